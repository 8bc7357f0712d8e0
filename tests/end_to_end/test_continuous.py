"""--continuous, its rolling reports and its full traces."""

import csv
import json
import signal
import sys

import pytest

from harness import ROOT, Report, without_framing
from pages import NEEDS_BROWSER, names
from sampled_jobs import OFTEN, REAL_TIME, endless, estimates, loop
from stand_in import APP, START, STOP, WINDOWS_ONLY, checked, profile, run, start

pytest_plugins = ["pages"]
STEPS = 700


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def sample(*steps, options=()):
    return profile(*steps, options=(*OFTEN, *options), env=REAL_TIME)


def imported(*words):
    return checked(run("--json", "-i", *words))


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """A profile, and the report of its run. Its correlation ids wrap around."""
    path = tmp_path_factory.mktemp("saved") / "run.nvvp"
    return path, sample(f"skip-ids {2**32 - 2000}", loop(STEPS), options=("-o", path))


@pytest.mark.parametrize("threads", [1, 3])
def test_a_graph_launched_between_bursts_spoils_no_time(threads):
    report = sample("build-graph plain", f"threads {threads} repeat 700 each queue-graph;sleep 1")
    assert report.complete
    (row,) = report.process["sampled_activities"]
    assert (row["avg_ns"], report.row("kernels", "tick")["max_ns"]) == (1000, 1000)
    assert row["calls"] == pytest.approx(700 * threads, rel=0.3)


@pytest.mark.parametrize(("version", "skips"), [(26, False), (130100, True), (130200, False)])
def test_a_graphs_first_launch_is_skipped_only_where_cupti_could_crash(version, skips):
    steps = "repeat 200 each build-graph device;queue-graph;finish k 1000;sleep 1"
    report = profile(steps, options=OFTEN, env={**REAL_TIME, "STAND_IN_CUPTI_VERSION": version})
    assert ("first_launches_skipped" in report.warnings) == skips
    assert ("launch_graph" not in report.calls("kernels")) == skips
    assert estimates(report.process)["k"]["calls"] == pytest.approx(200, rel=0.4)


@pytest.mark.parametrize("imports", [0, 1])
def test_bursts_trace_peer_copies_once_there_can_be_any(imports):
    steps = "repeat 200 each copy 10 64;finish k 1000;sleep 1"
    report = sample("count-gpus 1", "sleep 50", f"call cuIpcOpenMemHandle {imports}", steps)
    assert ("PtoP" in report.copies()) == bool(imports)


def test_bursts_trace_a_part_and_estimate_the_whole(saved):
    report = saved[1]
    assert report.complete
    assert report.warnings[0] == "sampled"
    rows = estimates(report.process)
    assert rows["big"]["traced_calls"] == report.row("kernels", "big")["calls"] < 0.6 * STEPS
    for name, each in {"big": 300_000, "small": 100_000}.items():
        row = rows[name]
        assert row["avg_ns"] == each
        assert abs(row["calls"] - STEPS) < 3 * row["calls_margin"] + 0.15 * STEPS
        assert row["total_ns"] == pytest.approx(row["calls"] * each, rel=0.01)
    assert rows["big"]["share_percent"] == pytest.approx(75, abs=3)
    copies = rows["[CUDA memcpy HtoD]"]
    assert copies["bytes"] == pytest.approx(1000 * copies["calls"], rel=0.01)
    (gpu,) = report.process["sampled_gpus"]
    busy = gpu["busy_percent"] / 100 * gpu["covered_ns"]
    assert busy == pytest.approx(sum(row["total_ns"] for row in rows.values()), rel=0.01)


def test_a_saved_run_has_the_same_estimates(saved):
    path, live = saved
    for name, row in estimates(imported(path).process).items():
        assert row["total_ns"] == pytest.approx(estimates(live.process)[name]["total_ns"], rel=0.1)
    assert imported(path).process["sampled_gpus"][0]["bursts"] > 5


def test_text_and_csv_show_the_estimates_in_place_of_the_summary(saved):
    for words in ([], ["--merge"]):
        text = run("-i", saved[0], *words).stderr
        assert "Sampled: only the GPU work queued in a random 5.00ms of every 20.0ms" in text
        assert text.count("Sampled activity result:") == 1
        assert "GPU activities" not in text
    assert "GPU activities" in run("-i", saved[0], "-s").stderr
    lines = without_framing(run("-i", saved[0], "--csv").stderr).splitlines()
    table = csv.DictReader(lines[lines.index("======== Sampled activity result:") + 1 :])
    (big,) = (row for row in table if row["Name"] == "big")
    assert int(big["Calls"]) == estimates(imported(saved[0]).process)["big"]["calls"]


@NEEDS_BROWSER[0]
@NEEDS_BROWSER[1]
def test_the_page_says_that_it_is_sampled_and_opens_on_the_estimates(saved, show):
    page = show("-i", saved[0])
    assert "Sampled" in page.texts("#facts .badge")
    assert page.texts("#tabs [aria-pressed=true]") == ["Sampled activity 3"]
    assert page.evaluate("document.getElementById('overview').offsetHeight") == 0
    assert names(page)[0] == "big"


def test_a_merge_adds_estimates_and_takes_shares_of_all_processes(saved):
    sample("repeat 200 each finish only 400000;sleep 1", options=("-o", "other.nvvp"))
    report = imported(saved[0], "other.nvvp", "--merge")
    parts = [estimates(process) for process in report.document["processes"]]
    merged = estimates(report.document["merged"])
    everything = sum(row["total_ns"] for part in parts for row in part.values())
    assert merged["only"]["total_ns"] == parts[1]["only"]["total_ns"]
    for row in merged.values():
        assert row["share_percent"] == pytest.approx(100 * row["total_ns"] / everything, abs=0.01)
    assert len(report.document["merged"]["sampled_gpus"]) == 2
    mixed = imported(saved[0], ROOT / "tests/profiles/format-2.nvvp", "--merge")
    assert "sampled_and_full" in mixed.warnings


def test_a_comparison_ignores_how_many_calls_were_caught_and_finds_a_slower_kernel(saved):
    gate = ("--compare", saved[0], "--fail-above", "10")
    assert profile(loop(400), options=gate).status == 0
    slower = sample(loop(400, big=450_000), options=gate)
    assert slower.status == 31
    assert "sampled_comparison" in slower.warnings
    rows = slower.document["comparison"]["rows"]
    assert [row["name"] for row in rows if row["regression"]] == ["big"]


def test_getters_waits_and_the_runtime_have_no_callbacks():
    names = ["cudaLaunchKernel", "cuCtxGetCurrent", "cuStreamSynchronize", "cuEventQuery"]
    report = sample("call cuStreamBeginCapture 1", "sleep 50", *(f"watched {n}" for n in names))
    assert report.output == ["no"] * len(names)


@pytest.mark.parametrize("threads", [1, 3])
def test_tracing_is_never_switched_during_a_call(threads):
    report = sample(f"threads {threads} repeat 600 blocked-copy 1")
    assert report.output == []
    assert estimates(report.process)["spin"]["calls"] == pytest.approx(600 * threads, rel=0.4)


def test_a_thread_that_waits_in_each_copy_is_estimated_without_bias():
    report = sample("repeat 150 blocked-copy 13")
    assert "bursts_blocked" not in report.warnings
    row = estimates(report.process)["spin"]
    assert abs(row["calls"] - 150) < 2 * row["calls_margin"] + 10


def test_bursts_that_another_threads_call_blocks_are_reported_and_not_taken_as_traced():
    report = sample(
        "background blocked-copy 900", "sleep 50", START, loop(1200), options=WINDOWS_ONLY
    )
    assert report.output == []
    assert "bursts_blocked" in report.warnings
    (gpu,) = report.process["sampled_gpus"]
    assert gpu["traced_ns"] < 0.85 * gpu["bursts"] * 5_000_000


def test_time_spent_waiting_for_another_threads_call_is_not_taken_as_traced():
    report = sample("background repeat 100000 blocked-copy 4", loop(1500))
    assert "bursts_blocked" in report.warnings
    assert estimates(report.process)["big"]["calls"] > 1330


def test_conditional_work_that_cannot_be_dropped_is_reported():
    blocked = "background repeat 1000 blocked-copy 30"
    report = sample("build-graph loop", blocked, "repeat 1500 each run-graph;sleep 1")
    assert "conditions_overcounted" in report.warnings
    assert not report.complete


def test_a_new_graph_beside_a_blocked_thread_does_not_cost_the_last_records():
    blocked = ("background blocked-copy 3000", "sleep 20", STOP)
    new_graph = ("background build-graph device;queue-graph", "sleep 30")
    report = profile(START, "launch k 1000 50", *blocked, *new_graph, options=WINDOWS_ONLY)
    assert report.calls("kernels")["k"] == 50


def test_failed_launches_and_allocations_are_all_counted():
    steps = "repeat 100 each too-many-threads;too-much-memory;poll;finish k 1000;sleep 1"
    failed = [each for each in sample(steps).document["warnings"] if each["code"] == "failed_call"]
    assert [(each["call"], each["count"]) for each in failed] == [
        ("cuLaunchKernel", 100),
        ("cuMemAlloc", 100),
    ]


def test_a_fault_between_bursts_is_reported_and_blames_no_earlier_kernel():
    report = sample(loop(100), "failing-launch bad 700")
    (fault,) = (each for each in report.document["warnings"] if each["code"] == "kernel_fault")
    assert "Last launched" not in fault["message"]


def test_work_that_outlasts_many_cycles_is_timed_and_the_pause_is_reported():
    report = sample("repeat 60 each running long 1500;sleep 10", "sleep 1700")
    assert estimates(report.process)["long"]["avg_ns"] == 1_500_000_000
    assert "untimed" not in report.warnings
    assert "bursts_paused" in report.warnings


def test_a_run_that_is_too_short_is_incomplete():
    report = profile("launch k 1000 5", options=("--continuous", "--strict"))
    assert (report.status, report.warnings) == (30, ["sampled", "few_bursts"])


def test_bursts_keep_to_profiling_windows():
    outside = "repeat 60 each finish outside 1000;sleep 1"
    report = sample(outside, START, loop(100), STOP, "sleep 100", outside, options=WINDOWS_ONLY)
    assert set(estimates(report.process)) == {"big", "small", "[CUDA memcpy HtoD]"}


def test_kernels_that_follow_an_unloaded_one_have_their_own_names():
    report = sample("unload old", loop(200))
    assert set(report.calls("kernels")) == {"big", "small"}


@pytest.mark.parametrize(
    ("words", "why"),
    [
        ("--continuous --memory", "--memory cannot be combined with --continuous"),
        ("--rolling r --advise", "--advise cannot be combined with --rolling"),
        ("--continuous --graph-trace graph", "--graph-trace graph cannot be combined"),
        ("--continuous -m ipc", "--metrics or --events cannot be combined"),
        ("--overhead-budget 0", "a percentage from 0.01 to 100"),
        ("--trace-signal USR1", "--trace-signal needs --rolling"),
        ("--rolling r --trace-signal URG", "prints the summary"),
        ("--rolling /dev/null/r", "cannot make the folder /dev/null/r"),
    ],
)
def test_what_would_mislead_is_refused_before_the_program_starts(words, why):
    result = run(*words.split(), APP, "print ran")
    assert (result.returncode in (4, 5), result.stdout) == (True, "")
    assert why in result.stderr


def test_a_sampled_profile_gives_no_advice(saved):
    report = imported(saved[0], "--advise")
    assert "needs_full_trace" in report.warnings
    assert report.process["advice"] is None
    assert "--brief needs a full trace" in run("-i", saved[0], "--brief").stderr


def test_rolling_reports_add_up_to_the_run(tmp_path):
    live = sample(loop(600), options=("--rolling", "r", "--rolling-period", "0.3"))
    files = sorted(tmp_path.glob("r/*"))
    assert len(files) >= 2
    together = estimates(imported(*files, "--merge").document["merged"])
    assert together["big"]["traced_calls"] == estimates(live.process)["big"]["traced_calls"]
    largest = max(files, key=lambda path: imported(path).calls("kernels").get("big", 0))
    assert imported(*files, "--compare", largest, "--fail-above", "5").status == 0


def test_rolling_reports_stay_within_their_caps_and_spare_other_files(tmp_path):
    folder = tmp_path / "r"
    folder.mkdir()
    mine, old = folder / "mine.nvvp", folder / "20200101T000000.000Z-host-1-trace.nvvp"
    mine.write_bytes(bytes(2 << 20))
    old.write_bytes(bytes(1 << 20))
    sample(loop(30), options=("--rolling", "r", "--rolling-size", "1"))
    assert (mine.exists(), old.exists()) == (True, False)
    sample(
        loop(400), options=("--rolling", "r", "--rolling-period", "0.01", "--rolling-count", "2")
    )
    assert len(list(folder.glob("2*"))) == 2


def test_a_rolling_report_that_cannot_be_written_is_a_warning():
    job = f'rmdir r; exec {APP} init "{loop(200)}"'
    report = checked(run("--json", *OFTEN, "--rolling", "r", "sh", "-c", job, env=REAL_TIME))
    assert "rolling_report_lost" in report.warnings
    assert "big" in estimates(report.process)


def test_each_signal_saves_a_full_trace_that_stays_out_of_the_estimates(tmp_path):
    options = ("--rolling", "r", "--trace-signal", "USR1", "--trace-length", "0.2")
    with start("--json", *OFTEN, *options, *endless(), env=REAL_TIME) as job:
        assert "is profiling" in job.stderr.readline()
        for _ in range(3):
            job.send_signal(signal.SIGUSR1)
            assert "Saved a full trace" in job.stderr.readline()
        output, _ = job.communicate("\n")
    assert job.returncode == 0
    traces = sorted(tmp_path.glob("r/*-trace.nvvp"))
    assert len(traces) == 3
    traced = 0
    for path in traces:
        trace = Report(run("--json", "-i", path, "--print-gpu-trace"))
        assert trace.warnings == []
        ids = [each["correlation"] for each in trace.process["events"] if each["name"] == "big"]
        assert len({later - earlier for earlier, later in zip(ids, ids[1:])}) == 1
        traced += len(ids)
    in_bursts = sum(
        imported(path).calls("kernels").get("big", 0) for path in tmp_path.glob("r/*d.nvvp")
    )
    final = json.loads(output)["processes"][0]
    assert (
        sum(row["calls"] for row in final["kernels"] if row["name"] == "big") == in_bursts < traced
    )


@pytest.mark.unsanitized("it measures memory")
def test_workers_that_come_and_go_leave_memory_descriptors_and_disk_flat():
    script = ROOT / "tests/benchmarks/continuous_week.py"
    result = run(script, "--workers", "110", "--bursts", "1000", launcher=sys.executable)
    assert result.returncode == 0, result.stdout + result.stderr
