"""The clock of the programs here. Each has one fault, on the line that ends in FAULT.

PROGRAM [faulty] [fixed] runs each version that is named, and prints its milliseconds a step. With
TURNS set to a folder, many programs can start together and then take turns on the GPU.
"""

import contextlib
import fcntl
import os
import sys
import time
from pathlib import Path


@contextlib.contextmanager
def turn():
    if "TURNS" not in os.environ:
        yield
        return
    Path(os.environ["TURNS"], f"ready-{os.getpid()}").touch()
    with Path(os.environ["TURNS"], "lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def main(prepare, wait, steps):
    """prepare(fixed) returns a function that does a given number of steps."""
    loops = [prepare(name == "fixed") for name in sys.argv[1:] or ["faulty"]]
    for loop in loops:
        loop(max(4, steps // 10))
    wait()
    with turn():
        for loop in loops:
            start = time.perf_counter()
            loop(steps)
            wait()
            print(f"{(time.perf_counter() - start) / steps * 1e3:.4f} ms a step", flush=True)
