"""Times finding the steps among five million kernels, and prints Markdown. It needs no GPU."""

import os
import statistics
import subprocess
import tempfile
from pathlib import Path

from import_speed import measure
from overhead import print_table
from tools import GPROF_LITE, TESTING

KERNELS, RUNS = 5_000_000, 3
LOOPS = {
    "50 steps of 100,000": [f"launch k{n} 1000 {1 if n < 9 else 99_991}" for n in range(10)] * 50,
    "5,000 steps of 1,000": [f"launch k{n} 1000 {1 if n < 4 else 996}" for n in range(5)] * 5000,
    "5,000,000 steps of one": [f"ticks {KERNELS}"],
}


def main():
    stand_in = {**os.environ, "GPROF_LITE_CUPTI": str(TESTING / "cupti/libcupti.so.13")}
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        profile = Path(folder, "profile")
        for name, steps in LOOPS.items():
            saving = [GPROF_LITE, "--quiet", "--strict", "-f", "-o", profile]
            subprocess.check_call([*saving, TESTING / "stand_in_app", "init", *steps], env=stand_in)
            row = [name]
            # On import, --repeat only finds the steps.
            for options in [], ["--repeat", "1"], ["--brief"]:
                runs = [measure(GPROF_LITE, profile, options, Path(folder)) for _ in range(RUNS)]
                seconds, megabytes = map(statistics.median, zip(*runs))
                row.append(f"{seconds:.1f} s, {megabytes:.0f} MB")
            rows.append(row)
    print_table(["Loop", "Summary", "With the steps", "--brief"], rows)


if __name__ == "__main__":
    main()
