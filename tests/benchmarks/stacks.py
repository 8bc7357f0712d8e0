"""Measures what call stacks and --memory cost, and prints Markdown.

python tests/benchmarks/stacks.py [torch] [native] [memory] [many] [many-stand-in]

All but the last need a GPU.
"""

import argparse
import os
import random
import re
import subprocess
import tempfile
import time
from pathlib import Path

import slices
from intervals import Sample
from overhead import print_table, print_workload
from tools import GPROF_LITE, TESTING

STEADY = {
    "torch": ("train", ["bare", "gprof-lite", "advise", "torch.profiler with stacks"]),
    "native": ("storm1", ["bare", "gprof-lite", "stacks", "nsys backtraces"]),
    "memory": ("train", ["bare", "stacks", "memory", "torch's history"]),
}
STACKS, LAUNCHES = 1000, 10_000_000


def steady(part, generations):
    workload, tools = STEADY[part]
    program = slices.PROGRAMS["native" if part == "native" else "torch"][0]
    chance = random.Random(0)
    groups = [
        slices.one_generation(program, {workload: tools}, 30, chance)[workload]
        for _ in range(generations)
    ]
    sample = Sample([[{t: each[t]["each"] for t in tools} for each in g] for g in groups])
    print_workload({workload: groups}, workload, sample)
    _, default, ours, peer = tools
    rows = [
        ["Points", sample.estimate(lambda t: (t[ours] - t[default]) / t["bare"]).show(".1f", 100)],
        ["µs", sample.estimate(lambda t: t[ours] - t[default]).show(".2f", 1e6)],
        [f"Share of what {peer} adds", sample.added_ratio(ours, peer).show(".2f")],
    ]
    if part == "memory":
        rows[-1] = [f"Points that {peer} adds", sample.added(peer).show(".1f", 100)]
    print_table([f"{ours} above {default}", "Measured"], rows)


def private_megabytes(pid):
    found = re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) / 1000


def many(program, environment):
    rows = []
    for options in ([], ["--stacks"]):
        with tempfile.TemporaryDirectory() as folder:
            profile = Path(folder, "profile")
            tenth = f"from-stacks {STACKS} ticks {LAUNCHES // STACKS // 10}"
            steps = ["init", *[tenth, "pid"] * 10, "sleep 500"]
            words = [GPROF_LITE, "--quiet", "--strict", *options, "-o", profile, program, *steps]
            start = time.perf_counter()
            with subprocess.Popen(words, env=environment, stdout=subprocess.PIPE) as job:
                memory = [
                    (private_megabytes(int(line)), private_megabytes(job.pid))
                    for line in job.stdout
                ]
            if job.returncode != 0:
                raise RuntimeError(f"{words} ended with {job.returncode}")
            growth = [f"{early:.1f}, {late:.1f}" for early, late in zip(memory[1], memory[-1])]
            size = f"{profile.stat().st_size / LAUNCHES:.1f}"
            seconds = f"{time.perf_counter() - start:.0f}"
            rows.append([" ".join([*options, "-o"]), size, *growth, seconds])
    titles = ["Options", "Bytes a launch", "Program's MB at 20%, 100%", "Launcher's MB", "s"]
    print_table(titles, rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["torch", "native", "many"])
    parser.add_argument("--generations", type=int, default=5, help="sets of fresh processes")
    arguments = parser.parse_args()
    stand_in = {**os.environ, "GPROF_LITE_CUPTI": str(TESTING / "cupti/libcupti.so.13")}
    for part in arguments.parts:
        if part == "many":
            many(TESTING / "gpu_app", None)
        elif part == "many-stand-in":
            many(TESTING / "stand_in_app", stand_in)
        else:
            steady(part, arguments.generations)


if __name__ == "__main__":
    main()
