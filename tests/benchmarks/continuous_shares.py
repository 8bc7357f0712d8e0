"""Compares the shares that --continuous estimates with a full trace's. Needs a GPU and PyTorch.

python tests/benchmarks/continuous_shares.py [--trials N] [--seconds N]

The default budget takes 30 bursts in a minute. A trial is one rolling report, with the budget
raised to take as many in its length. A signal then gets the full trace of the same process.
"""

import argparse
import json
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from overhead import print_table
from tools import ROOT, ours

PROGRAMS = {
    "launch-bound": [ROOT / "tests/gpu/programs/train.py", "--steps", "1000000"],
    "GPU-bound": [ROOT / "tests/gpu/programs/gpu_bound.py", "600"],
}
DEFAULT_BUDGET = 0.5
TOP_KERNELS = 10
START_UP_SECONDS = 40
WARM_UP_SECONDS = 6


def process_in(path):
    report = subprocess.run(ours("--json", "-i", path), check=True, capture_output=True).stdout
    return json.loads(report)["processes"][0]


def record(program, trials, seconds, folder):
    """The trials and the full trace. Reports that end during the warm-up are left out."""
    skipped = WARM_UP_SECONDS // seconds
    deadline = time.monotonic() + START_UP_SECONDS + seconds * (skipped + trials + 1)

    def wait_for(kind, count):
        while len(paths := sorted(folder.glob(f"*-{kind}.nvvp"))) < count:
            if job.poll() is not None:
                raise RuntimeError(f"the program ended with status {job.returncode}")
            if time.monotonic() > deadline:
                raise RuntimeError(f"only {len(paths)} of {count} {kind} reports came in time")
            time.sleep(0.1)
        return paths

    options = ["--overhead-budget", str(DEFAULT_BUDGET * 60 / seconds), "--trace-signal", "USR1"]
    options += ["--rolling", folder, "--rolling-period", str(seconds), "--log-file", folder / "log"]
    words = ours(*options, *program)
    with subprocess.Popen(words) as job:
        try:
            sampled = wait_for("sampled", skipped + trials)[skipped:]
            job.send_signal(signal.SIGUSR1)
            (trace,) = wait_for("trace", 1)
        finally:
            job.terminate()
    return list(map(process_in, sampled)), process_in(trace)


def errors_and_margins(trials, full):
    everything = sum(row["total_ns"] for row in full["kernels"] + full["copies"])
    top = sorted(full["kernels"], key=lambda row: -row["total_ns"])[:TOP_KERNELS]
    for trial in trials:
        rows = {row["name"]: row for row in trial["sampled_activities"]}
        for kernel in top:
            row = rows.get(kernel["name"], {})
            error = row.get("share_percent", 0) - 100 * kernel["total_ns"] / everything
            yield abs(error), row.get("share_margin_percent") or 0


def row_of(name, program, count, seconds):
    with tempfile.TemporaryDirectory() as folder:
        trials, full = record(program, count, seconds, Path(folder))
    pairs = list(errors_and_margins(trials, full))
    print(name, "errors and margins:", *(f"{e:.2f}/{m:.2f}" for e, m in pairs), file=sys.stderr)
    return [
        name,
        " ".join(str(trial["sampled_gpus"][0]["bursts"]) for trial in trials),
        f"{max(error for error, _ in pairs):.2f}",
        f"{sum(error <= 2 for error, _ in pairs)} of {len(pairs)}",
        f"{sum(error <= margin for error, margin in pairs)} of {len(pairs)}",
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=6)
    parser.add_argument("--seconds", type=int, default=3, help="the length of a trial")
    arguments = parser.parse_args()
    print_table(
        ["Loop", "Bursts", "Largest error, points", "Within 2 points", "Inside the interval"],
        [
            row_of(name, [sys.executable, *words], arguments.trials, arguments.seconds)
            for name, words in PROGRAMS.items()
        ],
    )


if __name__ == "__main__":
    main()
