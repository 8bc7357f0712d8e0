"""--continuous on a GPU. Counts are checked closely and times loosely, as the GPU may be shared."""

import json
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from harness import BUILD, GPROF_LITE, Report, run
from on_gpu import plain_name

MIX = BUILD / "testing/steady_mix"
PROGRAMS = Path(__file__).with_name("programs")
MOST_OFTEN = ("--overhead-budget", "100", "--burst-length", "0.5")
HARMLESS = {
    "sampled",
    "sampled_overlap",
    "bursts_paused",
    "bursts_blocked",
    "first_launches_skipped",
}


def mix(*words):
    """The report, and the program's own count of each kernel. It has checked those on the GPU."""
    report = Report(run("--json", *words, timeout=58))
    assert report.status == 0, report.stderr
    assert set(report.warnings) <= HARMLESS, report.stderr
    return report, json.loads(report.output[-1])


def by_name(rows):
    return {plain_name(row["name"]): row for row in rows}


def test_ten_thousand_bursts_beside_threads_and_graphs_do_no_harm():
    report, launched = mix(*MOST_OFTEN, MIX, "threads", "30")
    (gpu,) = report.process["sampled_gpus"]
    assert gpu["bursts"] >= 10_000
    assert {row["untimed"] for row in report.process["kernels"]} == {0}
    traced = by_name(report.process["kernels"])
    for name, count in launched.items():
        assert 0 < traced[name]["calls"] < count
        assert traced[name]["avg_ns"] < 20_000


@pytest.mark.parametrize("mode", ["shallow", "deep"])
def test_shares_are_a_full_traces_and_calls_are_the_programs(mode):
    full = by_name(mix("--profile-api-trace", "none", MIX, mode, "3")[0].process["kernels"])
    report, launched = mix("--overhead-budget", "5", MIX, mode, "14")
    rows = by_name(report.process["sampled_activities"])
    everything = sum(row["total_ns"] for row in full.values())
    for name, count in launched.items():
        row = rows[name]
        share = 100 * full[name]["total_ns"] / everything
        print(mode, name, f"{share:.2f}% and {count} calls:", row)
        assert abs(row["share_percent"] - share) < 2 + 2 * row["share_margin_percent"]
        assert abs(row["calls"] - count) < 0.1 * count + 2 * row["calls_margin"]


def lines_of(report):
    """The share of each line's text."""
    rows = report.process["sampled_call_sites"]
    return {row["name"].partition("  ")[2]: row["share_percent"] for row in rows}


def test_each_line_has_the_share_of_its_kernel():
    report, _ = mix("--overhead-budget", "10", "--stacks", MIX, "shallow", "4")
    kernels = by_name(report.process["sampled_activities"])
    for kernel, call in {"long_kernel": "long_kernel<<<", "graph_kernel": "GraphLaunch"}.items():
        (share,) = (share for text, share in lines_of(report).items() if call in text)
        assert share == pytest.approx(kernels[kernel]["share_percent"], abs=0.01)


def test_pytorch_loads_its_modules_between_bursts_and_has_its_lines():
    program = (sys.executable, PROGRAMS / "train.py", "--steps", "3000")
    report = Report(run("--json", *MOST_OFTEN, "--stacks", *program, timeout=120))
    assert report.status == 0, report.stderr
    assert set(report.warnings) <= HARMLESS, report.stderr
    lines = lines_of(report)
    step = [text for text in lines if text.startswith(("loss", "optimiser.step", "return loss"))]
    assert {"loss.backward()", "optimiser.step()"} <= set(step)
    assert sum(lines[text] for text in step) > 95


def test_failed_calls_and_a_fault_are_seen_between_bursts():
    steps = ("ticks 1", "repeat 3 too-much-memory", "trap", "sync", "too-much-memory")
    report = Report(run("--json", "--continuous", BUILD / "testing/gpu_app", "init", *steps))
    found = {each["code"]: each for each in report.document["warnings"]}
    assert (found["failed_call"]["call"], found["failed_call"]["count"]) == ("cuMemAlloc", 3)
    assert "kernel_fault" in found


def test_each_signal_saves_a_full_trace(tmp_path):
    words = ["--rolling", tmp_path, "--trace-signal", "USR1", "--trace-length", "0.5"]
    streams = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([GPROF_LITE, *words, MIX, "shallow", "8"], **streams) as job:
        next(line for line in job.stderr if "running" in line and not line.startswith("=="))
        for _ in range(2):
            job.send_signal(signal.SIGUSR1)
            assert "Saved a full trace" in job.stderr.readline()
        job.communicate()
    assert job.returncode == 0
    first, second = (Report(run("--json", "-i", each)) for each in tmp_path.glob("*-trace.nvvp"))
    for trace in (first, second):
        assert trace.complete
        calls = {name: row["calls"] for name, row in by_name(trace.process["kernels"]).items()}
        assert calls["long_kernel"] > 10
        assert calls["short_kernel"] == pytest.approx(4 * calls["long_kernel"], abs=8)
        assert calls["graph_kernel"] == pytest.approx(10 * calls["long_kernel"], abs=20)
