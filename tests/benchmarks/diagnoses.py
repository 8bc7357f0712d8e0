"""Checks --advise on programs with one planted fault each, and prints Markdown.

python tests/benchmarks/diagnoses.py record FOLDER [PROGRAM...]   # needs a GPU
python tests/benchmarks/diagnoses.py judge FOLDER

Each program runs three times: with its fault under the profiler, fixed under the profiler, and both
ways unprofiled, three times in turn, which gives the real gain.
"""

import argparse
import fcntl
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from overhead import print_table
from tools import GPROF_LITE, ROOT, TESTING

SOURCES = ROOT / "tests/gpu/programs/faults"
PLANTED = {
    "loader.py": "idle_gaps",
    "accumulate.py": "scalar_reads",
    "precision.py": "full_precision",
    "generate.py": "scalar_reads",
    "solver.cu": "allocation_in_loop",
    "eager_jax.py": "launch_bound",
    "transfers.py": "pageable_copies",
    "small_model.py": "launch_bound",
    "compiled_upload.py": "pageable_copies",
    "empty_cache.py": "allocation_in_loop",
    "jax_batches.py": "idle_gaps",
    "cupy_gradients.py": "scalar_reads",
    "particles.cu": "needless_sync",
    "compiled_float32.py": "full_precision",
    "moderated.py": "idle_gaps",
    "cupy_waves.py": "launch_bound",
    "jax_debugging.py": "scalar_reads",
    "sensors.cu": "tiny_copies",
    # The rules are not fitted to these.
    "layer_timers.py": "needless_sync",
    "batch_completion.py": "full_precision",
    "jax_power.py": "scalar_reads",
    "numba_flocks.py": "idle_gaps",
    "frames.cu": "pageable_copies",
}
STAGE_SECONDS = 100


def commands(name, folder):
    stem = Path(name).stem
    program = (
        [TESTING / f"fault_{stem}"] if name.endswith(".cu") else [sys.executable, SOURCES / name]
    )
    yield f"{stem}-bare", [*program, *["faulty", "fixed"] * 3]
    for version in "faulty", "fixed":
        saving = ["--quiet", "--stacks", "-f", "-o", folder / f"{stem}-{version}.nvvp"]
        yield f"{stem}-{version}", [GPROF_LITE, *saving, *program, version]


def release_once_all_are(stage, lock, jobs):
    deadline = time.monotonic() + STAGE_SECONDS
    while time.monotonic() < deadline:
        if len(list(Path(lock.name).parent.glob(f"{stage}-*"))) >= sum(
            job.poll() is None for job in jobs
        ):
            break
        time.sleep(0.2)
    fcntl.flock(lock, fcntl.LOCK_UN)


def record(folder, names):
    folder.mkdir(exist_ok=True)
    with (
        tempfile.TemporaryDirectory() as turns,
        Path(turns, "turn").open("w") as turn,
        Path(turns, "end").open("w") as end,
    ):
        for lock in turn, end:
            fcntl.flock(lock, fcntl.LOCK_EX)
        environment = {**os.environ, "TURNS": turns, "XLA_PYTHON_CLIENT_PREALLOCATE": "false"}
        jobs = []
        for run, words in (each for name in names for each in commands(name, folder)):
            with (folder / f"{run}.txt").open("w") as log:
                jobs.append(subprocess.Popen(words, env=environment, stdout=log, stderr=log))
        release_once_all_are("ready", turn, jobs)
        release_once_all_are("done", end, jobs)
        return max(abs(job.wait()) for job in jobs)


def own_clock(folder, run):
    """The means, and the medians."""
    found = re.findall(r"([\d.]+) ([\d.]+) ms a step", (folder / f"{run}.txt").read_text())
    return [[float(figure) for figure in column] for column in zip(*found)]


def advised(folder, run):
    words = [GPROF_LITE, "--json", "--quiet", "--advise", "-i", folder / f"{run}.nvvp"]
    return json.loads(subprocess.check_output(words))["processes"][0]


def judge(folder, name):
    stem, rule = Path(name).stem, PLANTED[name]
    faulty, fixed = (advised(folder, f"{stem}-{version}") for version in ("faulty", "fixed"))
    (clock,) = own_clock(folder, f"{stem}-faulty")[1]
    means = own_clock(folder, f"{stem}-bare")[0]
    before, after = statistics.median(means[::2]), statistics.median(means[1::2])
    median = (faulty["steps"]["median_ns"] or 0) / 1e6
    findings = faulty["advice"]["findings"]
    first = findings[0] if findings else {"rule": "none", "site": None}
    line = (first["site"] or {}).get("line")
    at_fault = line and (SOURCES / name).read_text().splitlines()[line - 1].endswith("FAULT")
    estimate = (
        sum(each["saving_per_step_ns"] or 0 for each in findings if each["rule"] == rule) / 1e6
    )
    return [
        f"`{name}`",
        f"`{rule}`",
        f"{median:.3g} ({(median / clock - 1) * 100:+.1f}%)",
        "yes" if first["rule"] == rule and at_fault else f"no: `{first['rule']}`, line {line}",
        f"{estimate:.3g}",
        f"{before - after:.3g}",
        f"{estimate / (before - after):.2f}",
        "no" if any(each["rule"] == rule for each in fixed["advice"]["findings"]) else "yes",
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["record", "judge"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("programs", nargs="*", default=list(PLANTED))
    arguments = parser.parse_args()
    if arguments.action == "record":
        return record(arguments.folder, arguments.programs)
    titles = ["Program", "Fault", "Median step, ms (against its clock)", "Found first, at its line"]
    titles += ["Estimate, ms", "Real gain, ms", "Ratio", "Gone when fixed"]
    print_table(titles, [judge(arguments.folder, name) for name in arguments.programs])
    return 0


if __name__ == "__main__":
    sys.exit(main())
