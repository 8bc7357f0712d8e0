"""Times steady work. One process for each tool stays alive, and they take turns at short slices.

A host's speed drifts from one second to the next. Turns in random order, on the same cores, give
every tool the same drift.
"""

import os
import random
import select
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tools import TESTING, cancel_nsys, command

FLOORS = ["floor", "floor + launches", "floor + calls"]
STORM = ["bare", "gprof-lite", "api none", "nsys", *FLOORS]
OUTSIDE = ["before Start", "before --delay", "after --duration", "subscribed"]
NATIVE = {
    "storm1": STORM,
    "storm8": STORM,
    "graph": ["bare", "gprof-lite", "whole graphs", "nsys", "floor"],
}
TORCH = {
    "train": [
        "bare",
        "gprof-lite",
        "api none",
        "nsys",
        "floor",
        "torch.profiler",
        "proton",
        *OUTSIDE,
    ],
    "gemm": ["bare", "gprof-lite", "floor"],
    "conv": ["bare", "gprof-lite", "floor"],
}
PROGRAMS = {
    "native": ([TESTING / "resident"], NATIVE),
    "torch": ([sys.executable, Path(__file__).with_name("resident_torch.py")], TORCH),
}
FIGURES = ("each", "longest", "control")


class Resident:
    def __init__(self, tool, program, folder):
        folder.mkdir()
        self.tool, self.log = tool, folder / "log"
        pipes = [folder / "requests", folder / "answers"]
        for pipe in pipes:
            os.mkfifo(pipe)
        # Open both ways, so that neither waits for a program that failed to start.
        self.requests, self.answers = (os.open(pipe, os.O_RDWR) for pipe in pipes)
        with self.log.open("w") as log:
            words = command(tool, [*program, *pipes], folder)
            self.process = subprocess.Popen(words, stdin=subprocess.DEVNULL, stdout=log, stderr=log)

    def fail(self):
        raise RuntimeError(f"{self.tool} failed:\n{self.log.read_text()[:3000]}")

    def answer(self):
        while not select.select([self.answers], [], [], 1)[0]:
            if self.process.poll() is not None:
                self.fail()
        return os.read(self.answers, 256).split()

    def run(self, workload):
        os.write(self.requests, f"{workload}\n".encode())
        return dict(zip(FIGURES, map(float, self.answer())))

    def dismiss(self):
        os.close(self.requests)

    def wait(self):
        # Under --strict this also shows that no speed came from losing records.
        if self.process.wait() != 0 and not self.tool.startswith("nsys"):
            self.fail()
        os.close(self.answers)


def one_generation(program, workloads, rounds, chance):
    """For each workload, rounds that map each tool to its figures."""
    tools = list(dict.fromkeys(tool for each in workloads.values() for tool in each))
    with tempfile.TemporaryDirectory() as folder:
        residents = {t: Resident(t, program, Path(folder, str(n))) for n, t in enumerate(tools)}
        try:
            for resident in residents.values():
                resident.answer()
            time.sleep(0.5)
            results = {
                name: [
                    {tool: residents[tool].run(name) for tool in chance.sample(each, len(each))}
                    for _ in range(rounds + 1)
                ][1:]
                for name, each in workloads.items()
            }
            if any(tool.startswith("nsys") for tool in tools):
                cancel_nsys()
        finally:
            for resident in residents.values():
                resident.dismiss()
        for resident in residents.values():
            resident.wait()
    return results


def measure(part, generations, rounds):
    """For each workload, a group of rounds from each generation of processes."""
    program, workloads = PROGRAMS[part]
    chance = random.Random(0)
    results = [one_generation(program, workloads, rounds, chance) for _ in range(generations)]
    return {name: [result[name] for result in results] for name in workloads}
