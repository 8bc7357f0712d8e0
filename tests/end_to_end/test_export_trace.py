import gzip
import json
from collections import Counter, defaultdict
from decimal import Decimal

import pytest

from harness import ROOT
from random_profile import write_profile
from stand_in import APP, RECORDINGS, START, STOP, WINDOWS_ONLY, run
from timelines import GRAPH_LAUNCH, HOSTILE, REPORTED, Plan, an_hour_apart, reported_events


class Trace:
    def __init__(self, path):
        text = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        document = json.loads(text, parse_float=lambda digits: int(Decimal(digits) * 1000))
        self.metadata, self.events = document["metadata"], document["traceEvents"]
        self.origin = int(self.metadata["origin_ns"])
        self.slices = [event for event in self.events if event["ph"] == "X"]
        self.processes = self.names("process_name", "pid")
        self.threads = self.names("thread_name", "tid")

    def names(self, kind, key):
        return {
            e[key]: e["args"]["name"] for e in self.events if e["ph"] == "M" and e["name"] == kind
        }

    def lanes(self):
        """The slices of each thread, by its name."""
        lanes = defaultdict(list)
        for event in sorted(self.slices, key=lambda event: event["ts"]):
            lanes[self.threads[event["tid"]]].append((event["name"], event["ts"], event["dur"]))
        return lanes

    def arrows(self):
        """The slices that each joins."""
        starting = {(event["tid"], event["ts"]): event for event in self.slices}
        ends = defaultdict(dict)
        for event in self.events:
            if event["ph"] in ("s", "f"):
                assert event["ph"] not in ends[event["id"]]
                ends[event["id"]][event["ph"]] = starting[event["tid"], event["ts"]]
        return [(arrow["s"], arrow["f"]) for arrow in ends.values()]

    def assert_viewers_keep_all(self):
        """They drop a slice that has a negative time, or crosses the end of another."""
        enclosing = defaultdict(list)
        for event in sorted(self.slices, key=lambda event: (event["ts"], -event["dur"])):
            ends = enclosing[event["tid"]]
            while ends and ends[-1] <= event["ts"]:
                ends.pop()
            assert event["ts"] >= 0
            assert not ends or event["ts"] + event["dur"] <= ends[-1], event
            ends.append(event["ts"] + event["dur"])


@pytest.fixture
def export(tmp_path):
    def export(*words, name="trace.json", **options):
        result = run("--export-trace", tmp_path / name, *words, **options)
        assert f"Generated trace: {tmp_path / name}" in result.stderr, result.stderr
        trace = Trace(tmp_path / name)
        trace.assert_viewers_keep_all()
        return trace

    return export


@pytest.mark.parametrize("source", [1, 2, 3, "format-1", "format-2"])
def test_every_event_is_there_to_the_nanosecond(export, tmp_path, source):
    profile = ROOT / f"tests/profiles/{source}.nvvp"
    if isinstance(source, int):
        write_profile(profile := tmp_path / "random.nvvp", source)
    trace = export("-i", profile)
    slices = [event for event in trace.slices if event["cat"] in REPORTED]
    assert slices
    assert Counter(
        (trace.origin + e["ts"], e["dur"], e["name"]) for e in slices
    ) == reported_events(profile)


def test_a_live_run_and_its_profile_have_one_trace_with_an_arrow_for_each_kernel(export, tmp_path):
    live = export("-o", tmp_path / "run", APP, f"replay {RECORDINGS}/train.rec")
    assert export("-i", tmp_path / "run", name="trace.json.gz").events == live.events
    work = [event for event in live.slices if event["cat"] in ("kernel", "copy", "memset")]
    assert len(live.arrows()) == len(work) > 50
    for call, started in live.arrows():
        assert call["args"]["correlation"] == started["args"]["correlation"]


def test_work_that_overlaps_on_a_stream_goes_beside_it(export, tmp_path):
    plan = Plan()
    graph = plan.api(0, 50, GRAPH_LAUNCH)
    for name, start, end in [
        ("a", 100, 301),
        ("inside", 150, 200),
        ("across", 250, 400),
        ("b", 301, 500),
    ]:
        plan.gpu(name, start, end, graph)
    trace = export("-i", plan.saved(tmp_path / "run"))
    assert trace.lanes() == {
        "Thread 5": [("cudaGraphLaunch", 0, 50)],
        "Stream 7 on Tesla T4 (0)": [("a", 100, 201), ("b", 301, 199)],
        "Stream 7 #2 on Tesla T4 (0)": [("inside", 150, 50), ("across", 250, 150)],
    }
    assert [(call["name"], work["name"]) for call, work in trace.arrows()] == [
        ("cudaGraphLaunch", name) for name in ("a", "inside", "across", "b")
    ]
    assert trace.slices[1]["args"]["grid"] == [40, 2, 1]


def test_ranges_that_cross_or_never_end_are_kept(export, tmp_path):
    plan = Plan()
    plan.api(0, 1000)
    for arguments in [("endless", 5), ("outer", 10, 900), ("first", 20, 60), ("second", 40, 80)]:
        plan.nvtx(*arguments)
    plan.nvtx_mark("here", 50)
    trace = export("-i", plan.saved(tmp_path / "run"))
    lanes = trace.lanes()
    assert lanes["NVTX, Thread 5"] == [("endless", 5, 995), ("outer", 10, 890), ("second", 40, 40)]
    assert lanes["NVTX, Thread 5 #2"] == [("first", 20, 40)]
    assert [event["name"] for event in trace.slices if "unfinished" in event["args"]] == ["endless"]
    assert [(e["name"], e["ts"]) for e in trace.events if e["ph"] == "i"] == [("here", 50)]


def test_names_are_those_that_the_program_gave(export):
    steps = ["name-main-thread loader", "name-stream 7 upload", "in-domain io read launch k 10 1"]
    trace = export(APP, "init", *steps, *(f"mark {name}" for name in HOSTILE))
    assert [name for _, name in sorted(trace.threads.items())] == [
        "NVTX, loader",
        "NVTX io, loader",
        "loader",
        "upload (stream 7) on Stand-in GPU (0)",
    ]
    assert tuple(event["name"] for event in trace.events if event["ph"] == "i") == HOSTILE


def test_ranks_are_in_order_each_with_its_own_threads_and_arrows(export, tmp_path):
    for rank in (1, 0):
        run("-o", tmp_path / f"{rank}", APP, "init", f"launch k{rank} 1001 1", env={"RANK": rank})
    trace = export("-i", tmp_path / "1", tmp_path / "0")
    assert [name[:6] for _, name in sorted(trace.processes.items())] == ["rank 0", "rank 1"]
    assert len(trace.threads) == 4
    arrows = [(call["pid"], work["pid"], work["name"]) for call, work in trace.arrows()]
    assert arrows == [(1, 1, "k0"), (2, 2, "k1")]


def test_profiles_share_one_clock(export, tmp_path):
    lanes = export("-i", *an_hour_apart(tmp_path)).lanes()
    assert lanes["Stream 7 on Tesla T4 (0)"] == [("early", 0, 5), ("late", 3600 * 10**9 + 1, 5)]


def test_the_time_between_windows_is_marked(export):
    window = [START, "launch k 10 1", STOP]
    lanes = export(*WINDOWS_ONLY, APP, "init", *window, "launch unseen 10 1", *window).lanes()
    ((name, start, length),) = lanes["Profiler"]
    first, second = (time for _, time, _ in lanes["Stream 7 on Stand-in GPU (0)"])
    assert name == "Profiling off"
    assert first < start < start + length <= second


def test_an_incomplete_run_says_so(export):
    trace = export(APP, "init", "launch k 10 1", "sleep 300", "raise 9")
    assert trace.metadata["complete"] is False
    assert trace.metadata["warnings"]
    assert "[incomplete]" in trace.processes[1]
