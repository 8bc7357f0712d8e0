"""Times the report of --memory on 10 million simulated allocations, and prints Markdown."""

import os
import subprocess
import tempfile
import time
from pathlib import Path

from overhead import print_table
from tools import GPROF_LITE, TESTING

ALLOCATIONS = 10_000_000


def measure(live, *options):
    with tempfile.TemporaryDirectory() as folder:
        profile = Path(folder, "profile")
        saving = ["--quiet", "--strict", "--memory", "--queue-size", "4095", "-o", profile]
        program = [TESTING / "stand_in_app", "init", f"churn {ALLOCATIONS} {live}"]
        stand_in = {**os.environ, "GPROF_LITE_CUPTI": str(TESTING / "cupti/libcupti.so.13")}
        subprocess.run([GPROF_LITE, *saving, *options, *program], env=stand_in, check=True)
        os.sync()
        start = time.perf_counter()
        words = [GPROF_LITE, "--strict", "--memory", "--log-file", os.devnull, "-i", profile]
        _, status, usage = os.wait4(subprocess.Popen(words).pid, 0)
        seconds = time.perf_counter() - start
    if status != 0:
        raise RuntimeError(f"{words} ended with {status}")
    return [f"{live:,}", " ".join(options), f"{seconds:.1f}", f"{usage.ru_maxrss / 1000:.0f}"]


if __name__ == "__main__":
    rows = [measure(1000), measure(1_000_000), measure(1000, "--trace", "gpu")]
    print_table(["Live blocks", "Recorded with", "Report, s", "Memory, MB"], rows)
