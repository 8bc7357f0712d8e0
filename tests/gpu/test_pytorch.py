import json
import subprocess
import sys

from on_gpu import PROGRAMS, WINDOWS_ONLY, needs, profile

STEPS = 400
TRAIN = (sys.executable, PROGRAMS / "train.py", "--steps", str(STEPS))


@needs("torch")
def test_a_training_loop_has_the_kernels_that_torch_profiler_sees():
    alone = subprocess.run([*TRAIN, "--self-profile"], capture_output=True, check=True)
    seen = json.loads(alone.stdout)
    report = profile(*WINDOWS_ONLY, *TRAIN, warnings=["muted"])
    assert report.complete

    kernels = report.calls("kernels")
    print(f"{sum(kernels.values())} kernels of {len(kernels)} names")
    assert kernels == {n: c for n, c in seen.items() if not n.startswith(("Memcpy", "Memset"))}
    launches = [n for name, n in report.calls("api_calls").items() if "LaunchKernel" in name]
    assert sum(launches) == sum(kernels.values())
    batch = 64 * 256 * 4 + 64 * 8
    assert report.copies()["HtoD"] == (2 * STEPS, batch * STEPS)
    assert report.copies()["DtoH"] == (STEPS, 4 * STEPS)
