"""Times `-i` beside real nvprof: python tests/benchmarks/import_speed.py NVPROF

Each profile is printed by the two in turn, several times, into a file. A second profile, ten times
the size, shows how gprof-lite's time and memory grow.
"""

import argparse
import multiprocessing
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TESTS = Path(__file__).resolve().parent.parent
sys.path += [str(TESTS), str(TESTS / "end_to_end")]

from harness import GPROF_LITE  # noqa: E402
from random_profile import ACTIONS, write_profile  # noqa: E402

REPORTS = {
    "summary": [],
    "CSV GPU trace": ["--csv", "--print-gpu-trace"],
    "CSV of both traces": ["--csv", "--print-gpu-trace", "--print-api-trace"],
}


def generate(path, operations, nvtx):
    # Elsewhere, since a child's peak memory starts from its parent's.
    actions = [action for action in ACTIONS if nvtx or action not in ("mark", "range")]
    worker = multiprocessing.Process(target=write_profile, args=(path, 1, actions, operations))
    worker.start()
    worker.join()
    return path


def measure(tool, profile, options, folder):
    """Seconds, and peak megabytes."""
    with open(folder / "report", "wb") as report:
        start = time.perf_counter()
        process = subprocess.Popen([tool, "-i", profile, *options], stderr=report)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
    if status != 0:
        sys.exit(f"{tool} failed on {profile}")
    return seconds, usage.ru_maxrss * 1024 / 1e6


def compare(nvprof, small, large, runs, folder):
    print("| Report | nvprof | gprof-lite | Speed-up (range) | At ten times the size |")
    print("|---|---|---|---|---|")
    cases = [(nvprof, small), (GPROF_LITE, small), (GPROF_LITE, large)]
    for name, options in REPORTS.items():
        rounds = [[measure(*case, options, folder) for case in cases] for _ in range(runs)]
        theirs, ours, bigger = (statistics.median(r[i][0] for r in rounds) for i in range(3))
        ratios = [r[0][0] / r[1][0] for r in rounds]
        print(
            f"| {name} | {theirs:.2f} s | {ours:.2f} s "
            f"| {statistics.median(ratios):.1f} ({min(ratios):.1f} to {max(ratios):.1f}) "
            f"| {bigger:.2f} s, {max(r[2][1] for r in rounds):.0f} MB |",
            flush=True,
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("nvprof")
    parser.add_argument("--operations", type=int, default=500_000)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--nvtx", action="store_true", help="put ranges and marks in the profiles")
    parser.add_argument("--profiles", nargs=2, metavar=("SMALL", "LARGE"), help="time these")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        small, large = arguments.profiles or (
            generate(folder / f"{scale}.nvvp", scale * arguments.operations, arguments.nvtx)
            for scale in (1, 10)
        )
        compare(arguments.nvprof, small, large, arguments.runs, folder)


if __name__ == "__main__":
    main()
