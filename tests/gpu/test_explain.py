"""Each rule of --explain fires on a kernel with its fault, is silent on the fixed twin, and comes
within a factor of two of the gain."""

import pytest

from harness import BUILD
from on_gpu import count, profile

PROGRAM = BUILD / "testing/slow_kernels"


@pytest.fixture(scope="module")
def findings():
    found = count("--explain", PROGRAM).process["advice"]["findings"]
    return {each["kernel"].removeprefix("void ").partition("(")[0]: each for each in found}


@pytest.fixture(scope="module")
def times():
    rows = profile(PROGRAM).process["kernels"]
    return {row["name"].removeprefix("void ").partition("(")[0]: row["total_ns"] for row in rows}


@pytest.mark.parametrize(
    "rule", ["uncoalesced_access", "bank_conflicts", "atomic_contention", "divergence", "spills"]
)
def test_a_rule_tells_the_twins_apart_and_estimates_the_gain(findings, times, rule):
    faulty, fixed = f"{rule}<true>", f"{rule}<false>"
    assert findings[faulty]["rule"] == rule
    assert findings.get(fixed, {"rule": "memory_limit"})["rule"] == "memory_limit"
    estimate, gain = findings[faulty]["estimated_saving_ns"], times[faulty] - times[fixed]
    print(f"| `{rule}` | {estimate / 1e6:.2f} | {gain / 1e6:.2f} | {estimate / gain:.2f} |")
    assert gain / 2 <= estimate <= gain * 2


def test_a_copy_is_at_the_limit(findings):
    assert findings["memory_limit"]["rule"] == "memory_limit"
