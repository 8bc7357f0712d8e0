"""Measures what gprof-lite costs beside its peers, and prints Markdown. Needs a GPU."""

import argparse
import json
import subprocess
import sys
import time
from pathlib import Path

import slices
import whole_runs
from intervals import Sample

TITLES = {
    "train": ("PyTorch training loop", "ms a step", 1e3),
    "storm1": ("Tiny launches, 1 thread", "µs a launch", 1e6),
    "storm8": ("Tiny launches, 8 threads", "µs a launch", 1e6),
    "graph": ("Graph replay", "µs a node", 1e6),
    "gemm": ("GEMM", "µs a kernel", 1e6),
    "conv": ("Convolution", "µs a call", 1e6),
    "one-kernel": ("One kernel, start to report", "s", 1),
    "saved": ("320,000 kernels, start to closed file", "s", 1),
    "counters": ("100 launches with three metrics", "s", 1),
}
WHOLE_RUNS = ("one-kernel", "saved", "counters")
# The most that one tool may add, as a multiple of what another adds.
RATIOS = [
    ("train", "gprof-lite", "nsys", 0.5),
    ("train", "gprof-lite", "torch.profiler", 1),
    ("train", "gprof-lite", "proton", 1),
    ("storm1", "gprof-lite", "nsys", 0.85),
    ("storm8", "gprof-lite", "nsys", 0.85),
    ("storm1", "api none", "floor", 1.1),
    ("storm8", "api none", "floor", 1.1),
    ("graph", "gprof-lite", "floor", 1.1),
    ("one-kernel", "gprof-lite", "nsys", 1 / 20),
    ("saved", "gprof-lite", "nsys", 1 / 8),
]
# The most that it may add beyond another, as a share of the bare time.
MARGINS = [
    ("gemm", "gprof-lite", "floor", 0.005),
    ("conv", "gprof-lite", "floor", 0.005),
    ("train", "before Start", "bare", 0.03),
    ("train", "before --delay", "bare", 0.03),
]


def measure(arguments):
    repeats = arguments.generations
    parts = {
        "native": lambda: slices.measure("native", repeats, arguments.rounds),
        "torch": lambda: slices.measure("torch", repeats, arguments.rounds),
        "one-kernel": lambda: {"one-kernel": whole_runs.one_kernel(3 * repeats)},
        "saved": lambda: {"saved": whole_runs.saved(repeats)},
        "counters": lambda: {"counters": whole_runs.counters(repeats)},
        "long": lambda: {"long": whole_runs.long_run()},
        "interrupted": lambda: {"interrupted": whole_runs.interrupted(repeats)},
        "accuracy": lambda: {"accuracy": whole_runs.accuracy()},
    }
    query = ["nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader"]
    data = {"card": subprocess.check_output(query, encoding="utf-8").strip(), "failed": []}
    for name in arguments.parts or parts:
        start = time.perf_counter()
        try:
            data.update(parts[name]())
        except RuntimeError as error:
            data["failed"].append(name)
            print(error, file=sys.stderr)
        print(f"{name}: {time.perf_counter() - start:.0f} s", file=sys.stderr)
        if arguments.save:
            arguments.save.write_text(json.dumps(data))
    return data


def sample_of(data, workload, figure="each"):
    if workload in WHOLE_RUNS:
        return Sample([data[workload]])
    return Sample([[{t: f[figure] for t, f in each.items()} for each in g] for g in data[workload]])


def print_table(titles, rows):
    for row in (titles, ["---"] * len(titles), *rows):
        print("| " + " | ".join(row) + " |")
    print()


def print_workload(data, workload, sample):
    title, unit, scale = TITLES[workload]
    titles = [title, unit, "Added, %"]
    tools = sorted(sample.figures, key=sample.figures.get)
    rows = [
        [t, f"{sample.figures[t] * scale:.4g}", sample.added(t).show(".1f", 100)] for t in tools
    ]
    if workload not in WHOLE_RUNS:
        titles += ["Longest, ms: usual, worst", "Control, %"]
        usual, control = sample_of(data, workload, "longest"), sample_of(data, workload, "control")
        for tool, row in zip(tools, rows):
            worst = max(each[tool]["longest"] for group in data[workload] for each in group)
            row.append(f"{usual.figures[tool] * 1e3:.2f}, {worst * 1e3:.2f}")
            row.append(f"{control.added(tool).value * 100:+.1f}")
    print_table(titles, rows)


def met(holds):
    return "met" if holds else "missed"


def targets(data, samples):
    for workload, tool, other, most in RATIOS:
        if workload in samples:
            found = samples[workload].added_ratio(tool, other)
            goal = f"{tool} adds at most {most:.3g} of what {other} does"
            yield TITLES[workload][0], goal, found.show(".3f"), found.against(most)
    for workload, tool, other, most in MARGINS:
        if workload in samples:
            found = samples[workload].estimate(lambda t, a=tool, b=other: (t[a] - t[b]) / t["bare"])
            goal = f"{tool} within {most * 100:g} points of {other}"
            yield TITLES[workload][0], goal, found.show(".2f", 100), found.against(most)
    if "counters" in samples:
        found = samples["counters"].estimate(lambda t: t["gprof-lite"] / t["ncu"])
        goal = "gprof-lite takes at most 0.5 of ncu's time"
        yield TITLES["counters"][0], goal, found.show(".3f"), found.against(0.5)
    if long := data.get("long"):
        title = "30 million kernels"
        yield title, "exact", str(long["exact"]), met(long["exact"])
        for key, goal, most in (
            ("report_ms", "ms from exit to report", 100),
            ("launcher_mb", "MB in the launcher", 64),
            ("program_mb", "MB in the program beyond the floor's", 64),
        ):
            yield title, f"at most {most} {goal}", f"{long[key]:.1f}", met(long[key] <= most)
    if stop := data.get("interrupted"):
        holds = stop["exact"] and stop["longest_s"] <= 2
        yield "Ctrl-C in a storm", "a whole report in 2 s", f"{stop['longest_s']:.2f}", met(holds)
    if kernels := data.get("accuracy"):
        same = sum(ours[0] == theirs[0] for ours, theirs in kernels.values())
        near = sum(abs(a[1] - b[1]) <= max(100, 0.02 * b[1]) for a, b in kernels.values())
        for goal, count in (("counts equal nsys's", same), ("medians within 2% or 100 ns", near)):
            yield "Accuracy", goal, f"{count} of {len(kernels)}", met(count == len(kernels))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help="native, torch, one-kernel, saved, long, ...")
    parser.add_argument("--generations", type=int, default=5, help="sets of fresh processes")
    parser.add_argument("--rounds", type=int, default=30, help="slices for each process")
    parser.add_argument("--save", type=Path, help="write every measurement to this file")
    parser.add_argument("--load", type=Path, help="print a saved file, and measure nothing")
    arguments = parser.parse_args()
    data = json.loads(arguments.load.read_text()) if arguments.load else measure(arguments)
    print(f"{data['card']}\n")
    samples = {workload: sample_of(data, workload) for workload in TITLES if workload in data}
    print_table(["Work", "Target", "Measured", "Verdict"], list(targets(data, samples)))
    for workload, sample in samples.items():
        print_workload(data, workload, sample)
    return 1 if data["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())
