"""The clock of the programs here. Each has one fault, on the lines that end in FAULT.

PROGRAM [faulty] [fixed]... runs each version that is named, and prints the mean and the median of
its steps. With TURNS set to a folder, many programs can start together, take turns on the GPU, and
end together.
"""

import contextlib
import fcntl
import os
import statistics
import sys
import time
from pathlib import Path

times = []


def lap():
    times.append(time.perf_counter())


def laps(steps):
    for step in range(steps):
        yield step
        lap()


@contextlib.contextmanager
def turn():
    if "TURNS" not in os.environ:
        yield
        return
    folder = Path(os.environ["TURNS"])
    (folder / f"ready-{os.getpid()}").touch()
    with (folder / "turn").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield
    (folder / f"done-{os.getpid()}").touch()
    with (folder / "end").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_SH)


def main(prepare, wait, steps):
    """prepare(fixed) returns a function that does a given number of steps."""
    names = sys.argv[1:] or ["faulty"]
    loops = {name: prepare(name == "fixed") for name in dict.fromkeys(names)}
    for loop in loops.values():
        loop(max(3, steps // 10))
    wait()
    with turn():
        for name in names:
            times[:] = [time.perf_counter()]
            loops[name](steps)
            wait()
            end = time.perf_counter()
            mean = (end - times[0]) / steps
            # If the host ran ahead, its laps are not the steps.
            kept_pace = end - times[-1] < mean
            each = [later - earlier for earlier, later in zip(times, times[1:])]
            median = statistics.median(each) if kept_pace else mean
            print(f"{mean * 1e3:.4f} {median * 1e3:.4f} ms a step", flush=True)
