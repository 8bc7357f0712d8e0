"""nvprof's flags, NVTX and saved profiles."""

import re
import subprocess
import sys

import pytest

from harness import Report, run, without_framing
from on_gpu import PROGRAMS, SAMPLES, WORKLOADS, needs, profile

GPU_TRACE = "--print-gpu-trace"


def events(report, kind):
    return [event for event in report.process["events"] if event["kind"] == kind]


def test_every_kind_of_nvtx_range_has_its_work():
    report = profile(WORKLOADS, "nvtx")
    assert report.ranges() == {
        "whole": (1, {"inside()": 3, "tick()": 1}),
        "step": (3, {"inside()": 3}),
        "handed över": (1, {"tick()": 1}),
    }
    step = report.row("nvtx_ranges", "step")
    assert (step["domain"], step["thread_name"]) == ("solver", "main thread")
    assert "cuCtxGetCurrent" not in report.calls("api_calls")  # which naming a stream takes


def test_nvtx_names_devices_and_streams():
    text = run(GPU_TRACE, "--print-api-trace", "--context-name", "c%i", WORKLOADS, "nvtx").stderr
    assert len(re.findall(r" the card.* c1 +compute +inside\(\) \[", text)) == 3
    assert re.search(r" c1 +default +tick\(\) \[", text)
    assert "[Marker] checkpoint" in text


@pytest.mark.parametrize("view", [["-s"], [GPU_TRACE, "--print-api-trace"], ["--csv", GPU_TRACE]])
@pytest.mark.parametrize("program", [[WORKLOADS, "nvtx"], [SAMPLES / "vector_add"]])
def test_a_saved_run_prints_as_it_did_live(tmp_path, program, view):
    live = run("-o", tmp_path / "run", *view, *program)
    assert without_framing(live.stderr) == run("-i", tmp_path / "run", *view).stderr


def test_the_trace_has_the_shape_of_a_launch():
    report = profile(GPU_TRACE, SAMPLES / "vector_add", "--explicit-copies")
    (kernel,) = events(report, "kernel")
    assert (kernel["grid"], kernel["block"]) == ([1024, 1, 1], [256, 1, 1])
    assert kernel["registers_per_thread"] > 0
    assert kernel["queued_ns"] is None
    assert 0 < kernel["start_ns"] < 60e9


@pytest.mark.parametrize(("concurrent", "overlaps"), [("on", True), ("off", False)])
def test_kernels_overlap_unless_told_not_to(concurrent, overlaps):
    report = profile(GPU_TRACE, "--concurrent-kernels", concurrent, WORKLOADS, "overlap")
    _, first, second = events(report, "kernel")
    assert (second["start_ns"] < first["start_ns"] + first["duration_ns"] - 1e6) == overlaps


def test_latency_timestamps_and_allocations():
    options = ["--kernel-latency-timestamps", "on", "--track-memory-allocations", "on"]
    report = profile(GPU_TRACE, *options, WORKLOADS, "overlap")
    for kernel in events(report, "kernel"):
        assert 0 < kernel["queued_ns"] <= kernel["submitted_ns"] <= kernel["start_ns"] + 100_000
    for kind in ("allocation", "free"):
        assert [event["bytes"] for event in events(report, kind)].count(4096) == 1


def test_options_choose_what_is_traced():
    sizes = ["--device-buffer-size", 16, "--device-cdp-buffer-size", 4]
    gpu = profile("--trace", "gpu", *sizes, WORKLOADS, "graph", 5)
    assert (gpu.calls("kernels"), gpu.calls("api_calls")) == ({"tick()": 10}, {})
    api = profile("--trace", "api", WORKLOADS, "graph", 5)
    assert (api.calls("kernels"), api.calls("api_calls")["cudaGraphLaunch"]) == ({}, 5)
    plain = profile("--unified-memory-profiling", "off", SAMPLES / "vector_add")
    assert plain.process["unified_memory"]["devices"] == []


def test_a_timeout_leaves_a_whole_report():
    report = Report(run("--json", "-t", "2", WORKLOADS, "endless"))
    assert (report.status, report.complete, report.calls("kernels")) == (124, True, {"tick()": 1})


def test_a_long_run_is_saved_whole(tmp_path):
    profile("-o", tmp_path / "run", WORKLOADS, "threads", 40_000)
    report = profile("-i", tmp_path / "run")
    assert report.calls("kernels") == {"tick()": 320_000}
    assert report.calls("api_calls")["cudaLaunchKernel"] == 320_000


LOAD = """
import sys, torch
for event in torch.autograd.profiler.load_nvprof(sys.argv[1]):
    if event.kernels:
        print(event.name.split(",")[0], len(event.kernels))
"""


@needs("torch")
def test_pytorch_ranges_are_reported_and_pytorch_loads_the_profile(tmp_path):
    report = profile("-o", tmp_path / "run", sys.executable, PROGRAMS / "emit_nvtx.py")
    launches = {name: sum(kernels.values()) for name, (_, kernels) in report.ranges().items()}
    assert (launches["script"], launches["sine"]) == (17, 1)
    assert [n for name, n in launches.items() if name.startswith("aten::add,")] == [1] * 5
    loaded = subprocess.check_output([sys.executable, "-c", LOAD, tmp_path / "run"], text=True)
    for operation in ("aten::add", "aten::relu", "aten::mul"):
        assert loaded.splitlines().count(f"{operation} 1") == 5
