"""The benchmarks that need a GPU, as far as they run without one."""

import sys

import pytest

from harness import ROOT
from sampled_jobs import REAL_TIME, loop
from stand_in import APP, CUPTI


@pytest.fixture(autouse=True)
def _with_benchmarks(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "tests/benchmarks")
    for name, value in {**REAL_TIME, "GPROF_LITE_CUPTI": CUPTI, "NSYS": "nsys"}.items():
        monkeypatch.setenv(name, str(value))


def test_every_row_has_a_command_and_one_turn(tmp_path):
    import continuous
    import slices

    rows = [continuous.TOOLS, *slices.NATIVE.values(), *slices.TORCH.values()]
    assert all(len(set(each)) == len(each) for each in rows)
    for tool in {tool for each in rows for tool in each}:
        assert sys.executable in slices.command(f"{tool} #1", [sys.executable], tmp_path)


def test_the_cost_of_bursts_is_scaled_down_and_added_to_that_between_them():
    import continuous

    times = dict.fromkeys(continuous.TOOLS, 1.0)
    times.update({"continuous": 1.04, "continuous x20": 1.04 * 1.19, "stacks x20": 1.04 * 1.38})
    rounds = [{tool: {"each": time, "longest": time} for tool, time in times.items()}] * 10
    row = continuous.row_of("train", [rounds])
    figures = [cell.split()[0] for cell in row[1:7]]
    assert figures == ["5.00", "missed", "4.00", "0.00", "1.00", "2.00"]


@pytest.mark.unsanitized("it takes long enough")
def test_shares_are_compared_with_a_full_trace_of_the_same_process():
    import continuous_shares

    row = continuous_shares.row_of("loop", [APP, "init", loop(10**6)], 1, 3)
    assert row[3] == "2 of 2"
