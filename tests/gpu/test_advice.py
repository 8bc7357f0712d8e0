"""Each rule of --advise fires on a program with its fault, is silent on the fixed twin, and comes
within a factor of two of what the fix gains without a profiler. They want the GPU to themselves.
"""

import sys
from statistics import median

import pytest

from harness import BUILD, run
from on_gpu import PROGRAMS, SAMPLES, profile

TWINS = BUILD / "testing/advice_twins"
RUNS = 3
# What a size means is the name of the twin's parameter in programs/advice/twins.h.
SIZES = {
    "launch_bound": (1024, 131072),
    "idle_gaps": (100000, 300000),
    "pageable_copies": (2, 16),
    "tiny_copies": (16, 1024),
    "needless_sync": (100, 1000),
    "allocation_in_loop": (8, 32),
    "unified_memory_faults": (2, 3),
    "small_grid": (4, 32),
    "low_occupancy": (80, 160),
    "local_memory": (16, 64),
    "slow_first_calls": (20, 400),
}


@pytest.fixture(autouse=True)
def nothing_compiled_before(monkeypatch):
    monkeypatch.setenv("CUDA_CACHE_DISABLE", "1")


def savings(*program):
    advice = profile("--advise", *program).process["advice"]
    assert sum(part["time_ns"] for part in advice["parts"]) == advice["wall_ns"]
    once = [found for found in advice["start_up"] if found["rule"] == "slow_first_calls"]
    return {each["rule"]: each["estimated_saving_ns"] / 1e9 for each in once + advice["findings"]}


def real_gain(rule, size):
    # A call is the first only once in a process.
    processes, pairs = (RUNS, 1) if rule == "slow_first_calls" else (1, RUNS)
    pair = [rule, "faulty", str(size), rule, "fixed", str(size)]
    seconds = []
    for _ in range(processes):
        result = run(*pair * pairs, launcher=TWINS)
        assert result.returncode == 0, result.stderr
        seconds += map(float, result.stdout.split())
    return median(seconds[::2]) - median(seconds[1::2])


@pytest.mark.parametrize(("rule", "size"), [(r, size) for r in SIZES for size in SIZES[r]])
def test_a_rule_tells_the_twins_apart_and_estimates_the_gain(rule, size):
    estimates = [savings(TWINS, rule, "faulty", size).get(rule) for _ in range(RUNS)]
    assert None not in estimates
    assert rule not in savings(TWINS, rule, "fixed", size)
    estimate, gain = median(estimates), real_gain(rule, size)
    print(
        f"| `{rule}` | {size} | {estimate * 1e3:.1f} | {gain * 1e3:.1f} | {estimate / gain:.2f} |"
    )
    assert gain / 2 <= estimate <= gain * 2


def test_start_up_is_split_from_the_call_that_hides_it():
    report = profile("--advise", SAMPLES / "blur", "--frames", 1)
    (start_up,) = (p for p in report.process["advice"]["parts"] if p["key"] == "start_up")
    assert start_up["detail"].endswith("for 1 context inside cudaMalloc")
    assert start_up["time_ns"] > report.row("api_calls", "cudaMalloc")["max_ns"]


def test_asking_the_driver_about_local_memory_adds_no_call_to_the_report():
    program = (sys.executable, PROGRAMS / "driver_api.py")
    assert profile("--advise", *program).calls("api_calls") == profile(*program).calls("api_calls")


def test_both_mistakes_of_blur_are_found_and_neither_once_they_are_fixed():
    mistakes = {"tiny_copies", "small_grid"}
    assert mistakes <= set(savings(SAMPLES / "blur"))
    assert not mistakes & set(savings(SAMPLES / "blur", "--whole-frames", "--full-grid"))
