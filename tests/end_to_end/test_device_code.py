"""What is read from the cubins of tests/gpu/programs/device_calls.cu."""

import pytest

import counting
from harness import BUILD
from stand_in import profile

WHOLE, LINKED = (BUILD / f"testing/device_calls_{kind}.cubin" for kind in ("whole", "linked"))
pytestmark = pytest.mark.skipif(not LINKED.exists(), reason="the build has no nvcc")
KERNELS = ["plain", "take", "make", "drop"]


def test_only_a_launch_of_a_kernel_that_launches_kernels_is_warned_of():
    steps = [f"load-module {LINKED}", *(f"launch {name} 10 1" for name in KERNELS)]
    assert profile(*steps).warnings == []
    report = profile(*steps, "launch parent 10 2", options=["--strict"])
    assert (report.warnings, report.status) == (["child_kernels"], 30)
    assert "The kernel parent can launch" in report.stderr


@counting.needs_range_profiler
@pytest.mark.parametrize("cubin", [WHOLE, LINKED])
@pytest.mark.parametrize(("passes", "counted"), [(1, KERNELS), (3, ["plain"])])
def test_a_kernel_that_uses_the_heap_is_counted_only_in_one_pass(cubin, passes, counted):
    steps = [f"load-module {cubin}", *map(counting.launch, KERNELS)]
    report = counting.count(["-m", "ipc"], *steps, env={"STAND_IN_PASSES": passes})
    assert [k for k in KERNELS if counting.metrics(report, k)["ipc"]["launches"]] == counted
    assert report.complete == (passes == 1)
    assert ("a replay in 3 passes" in report.stderr) == (passes == 3)


def test_a_damaged_image_does_no_harm(tmp_path):
    image = LINKED.read_bytes()
    cuts = [image[:size] for size in (3, 40, 64, len(image) // 2, len(image) - 100)]
    for index, damaged in enumerate([*cuts, image[:40] + b"\xff" * 24 + image[64:]]):
        (tmp_path / str(index)).write_bytes(damaged)
    report = profile(*(f"load-module {path}" for path in tmp_path.iterdir()), "launch k 10 1")
    assert (report.status, report.calls("kernels")) == (0, {"k": 1})
