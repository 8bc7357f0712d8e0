"""The real NVTX, through the injector."""

import re

import pytest

from stand_in import APP, START, STOP, WINDOWS_ONLY, checked, profile, run

EVENTS = ["--print-gpu-trace", "--print-api-trace"]


def test_work_counts_in_its_range_and_in_the_enclosing_ranges():
    inner = ["push inner", "launch b 10 2", "pop"]
    report = profile("launch out 10 1", "push outer", "launch a 10 1", *inner * 3, "pop", "pop")
    assert report.ranges() == {"outer": (1, {"a": 1, "b": 6}), "inner": (3, {"b": 6})}
    assert report.output == ["1", "1", "1", "0", "-1"]  # the depths that NVTX promises
    assert report.warnings == []


def test_nvtx_can_be_switched_off():
    report = profile("push a", "launch k 10 1", "pop", options=["--nvtx", "off"])
    assert (report.ranges(), report.calls("kernels")) == ({}, {"k": 1})


def test_a_range_may_open_before_cuda_starts():
    report = checked(run("--json", APP, "push early", "init", "launch k 10 1", "pop"))
    assert (report.ranges(), report.warnings) == ({"early": (1, {"k": 1})}, [])


def test_a_worker_forked_after_nvtx_and_before_cuda_is_profiled():
    worker = "fork init;push work;launch k 10 1;pop"
    report = checked(run("--json", APP, "mark parent", worker))
    assert (report.ranges(), report.complete) == ({"work": (1, {"k": 1})}, True)


def test_a_process_with_nvtx_and_no_cuda_has_no_report():
    report = checked(run("--json", APP, "push a", "pop"))
    assert (report.status, report.document["processes"]) == (0, [])


def test_a_range_ended_on_another_thread_belongs_to_the_one_that_started_it():
    steps = ["start job", "launch in 10 1", "threads 1 launch other 10 1", "threads 1 end"]
    assert profile(*steps, "launch after 10 1").ranges() == {"job": (1, {"in": 1})}


def test_domains_have_stacks_of_their_own_and_registered_names():
    report = profile("push plain", "in-domain solver step pop", "in-domain solver step copy 1 8")
    rows = {(row["domain"], row["name"]): row["calls"] for row in report.process["nvtx_ranges"]}
    assert rows == {(None, "plain"): 1, ("solver", "step"): 2}


def test_wide_and_long_names():
    long = "n" * 10_000
    assert set(profile("push-wide", "pop", f"push {long}", "pop").ranges()) == {"wé核🙂", long}


def test_a_window_holds_the_ranges_that_start_in_it():
    steps = ["push before", "mark unseen", START, "pop", "push in", "launch k 10 1", STOP, "pop"]
    report = profile(*steps, options=WINDOWS_ONLY)
    assert (report.ranges(), report.warnings) == ({"in": (1, {"k": 1})}, [])


def test_names_from_nvtx_override_those_from_options():
    names = ["name-device main", "name-stream 7 compute", "threads 1 name-main-thread boss"]
    options = ["--stream-name", "s%i", "--context-name", "c%i-%p", "--process-name", "job %q{N}"]
    steps = ["init", *names, "push r", "launch k 10 1", "pop"]
    text = run("-s", "--print-gpu-trace", *options, APP, *steps, env={"N": 5}).stderr
    pid = re.match(r"==(\d+)==", text)[1]
    assert re.search(rf" main(?: \(0\))? +c1-{pid} +compute +k \[", text)
    assert 'Thread "boss"' in text
    assert "Profiling application: job 5\n" in text


def test_a_stream_may_be_named_after_its_work():
    steps = ["init", "launch k 10 1", "sleep 300", "name-stream 7 late", "name-context 1 home"]
    assert re.search(r" home +late +k \[", run("--print-gpu-trace", APP, *steps).stderr)


def test_the_trace_has_marks_and_ranges_in_their_order():
    report = profile("push a", "mark m", "launch k 10 1", "pop", options=EVENTS)
    kinds = [event["kind"] for event in report.process["events"]]
    assert kinds == ["name", "range_start", "mark", "api_call", "kernel", "range_end"]


@pytest.mark.skipif(b"payload-ranges" not in APP.read_bytes(), reason="NVTX is older than 3.2")
def test_the_payload_extension_opens_and_closes_ranges():
    report = profile("payload-ranges")
    names = ["pointer", "embedded", "registered", "schema", "plain"]
    assert (report.ranges(), report.warnings) == (dict.fromkeys(names, (1, {"k": 1})), [])


@pytest.mark.unsanitized("it measures memory")
def test_memory_stays_bounded_when_every_range_has_a_new_name(tmp_path):
    # The first reading comes once every bounded table is full.
    batch = ["new-ranges 400000 call cudaFree 0", "sleep 500", "peak-memory"]
    steps = ["init", "new-ranges 100000 launch k 10 1", "sleep 300", *batch, *batch]
    result = run("--log-file", tmp_path / "log", APP, *steps)
    (_, early_kb), (program_kb, late_kb) = (map(int, x.split()) for x in result.stdout.splitlines())
    assert late_kb - early_kb < 8_000
    assert max(program_kb, late_kb) < 150_000
    assert re.search(r"Warning: .*\b\d{6} ", (tmp_path / "log").read_text()[:2000])
