"""Measures what --continuous costs, against a run with no profiler. Needs a GPU and PyTorch.

python tests/benchmarks/continuous.py [train] [graph] [storm1] [gemm] [--sets N] [--rounds N]

Bursts hit one slice in fifty, so a plain mean would need hours to rise above the host's noise, and
a trimmed mean would drop them. The cost is therefore measured in two parts:

- Between bursts: the trimmed mean of each slice's time over the unprofiled slice of its round. A
  second unprofiled process shows how much two processes differ by themselves.
- Of bursts: the plain mean of a process that takes 20 times as many. Dividing by that factor
  narrows its interval too. Another such process takes stacks.

The floor is the cost between bursts of a minimal client that has traced once, and stopped.

Processes have the same addresses and hashes, which otherwise give each a speed of its own.
"""

import argparse
import json
import os
import random
import statistics
import subprocess
from pathlib import Path

import slices
from intervals import Sample, trimmed_mean
from overhead import print_table

TOOLS = ["bare", "bare again", "continuous", "floor, stopped", "continuous x20", "stacks x20"]
FACTOR = 20
# The part that runs each workload, and the most that it may be slowed.
TARGETS = {
    "train": ("torch", 0.01),
    "gemm": ("torch", 0.003),
    "graph": ("native", 0.01),
    "storm1": ("native", 0.01),
}


def measure(part, names, arguments):
    """For each workload, a group of rounds from each set of processes."""
    # Some containers forbid it.
    fixed = subprocess.run(["sh", "-c", "setarch -R true"], check=False).returncode == 0
    program = [*(["setarch", "-R"] if fixed else []), *slices.PROGRAMS[part][0]]
    # The sets of one generation start at once, which takes no longer than starting one.
    sets = range(arguments.sets)
    tools = [f"{tool} #{each}" for each in sets for tool in TOOLS]
    workloads = dict.fromkeys(names, tools)
    chance = random.Random(0)
    results = [
        slices.one_generation(program, workloads, arguments.rounds, chance)
        for _ in range(arguments.generations)
    ]
    return {
        name: [
            [{tool: one[f"{tool} #{each}"] for tool in TOOLS} for one in result[name]]
            for result in results
            for each in sets
        ]
        for name in names
    }


def measure_all(arguments):
    os.environ["PYTHONHASHSEED"] = "0"
    results = {}
    for part in slices.PROGRAMS:
        if names := [name for name in arguments.workloads if TARGETS[name][0] == part]:
            results.update(measure(part, names, arguments))
    return results


def load(paths):
    results = {}
    for path in paths:
        for name, groups in json.loads(path.read_text()).items():
            results.setdefault(name, []).extend(groups)
    return results


def summarise(rounds):
    """One group's figures, as fractions of the unprofiled time."""

    def each(tool):
        return [one[tool]["each"] for one in rounds]

    def paired(tool, *others):
        bases = map(statistics.fmean, zip(*map(each, others)))
        return trimmed_mean([time / base for time, base in zip(each(tool), bases)]) - 1

    def of_bursts(tool):
        return (sum(each(tool)) / sum(each("continuous")) - 1) / (FACTOR - 1)

    return {
        "control": paired("bare again", "bare"),
        "between": paired("continuous", "bare", "bare again"),
        "floor": paired("floor, stopped", "bare", "bare again"),
        "bursts": of_bursts("continuous x20"),
        "stacks": of_bursts("stacks x20"),
        "plain": sum(each("continuous")) / sum(each("bare")) - 1,
    }


def tail_of(tool, groups):
    """Of the slower of a slice's two steps, so about the 99th percentile of steps."""
    longest = [one[tool]["longest"] for rounds in groups for one in rounds]
    return statistics.quantiles(longest, n=50)[-1]


def of_groups(groups):
    figures = list(map(summarise, groups))
    means = {key: statistics.fmean(each[key] for each in figures) for key in figures[0]}
    return {**means, "tail": tail_of("continuous", groups) / tail_of("bare", groups) - 1}


def row_of(name, groups):
    sample = Sample(groups, resamples=400, summary=of_groups)
    total = sample.estimate(lambda figures: figures["between"] + figures["bursts"])
    parts = [sample.of(key) for key in ("between", "floor", "bursts", "stacks", "control", "plain")]
    tail = sample.of("tail").show(".1f", 100) if name == "train" else ""
    verdict = total.against(TARGETS[name][1])
    return [name, total.show(".2f", 100), verdict, *(one.show(".2f", 100) for one in parts), tail]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", default=["train", "gemm", "graph"])
    parser.add_argument("--generations", type=int, default=2)
    parser.add_argument("--sets", type=int, default=4)
    parser.add_argument("--rounds", type=int, default=50)
    parser.add_argument("--save", type=Path, help="write every measurement to this file")
    parser.add_argument("--load", type=Path, nargs="+", help="pool saved files; measure nothing")
    arguments = parser.parse_args()
    if unknown := set(arguments.workloads) - set(TARGETS):
        parser.error(f"no workload is named {unknown.pop()}")
    results = load(arguments.load) if arguments.load else measure_all(arguments)
    if arguments.save:
        arguments.save.write_text(json.dumps(results))
    rows = [row_of(name, groups) for name, groups in results.items()]
    titles = ["Workload", "Overhead, %", "Target", "Between bursts, %", "Floor, %"]
    titles += ["Bursts, %", "With stacks, %"]
    print_table([*titles, "Bare again, %", "Plain mean, %", "99th percentile, %"], rows)


if __name__ == "__main__":
    main()
