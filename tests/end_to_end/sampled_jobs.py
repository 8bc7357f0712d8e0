"""Stand-in jobs that run in real time, for --continuous."""

import time

from stand_in import APP

REAL_TIME = {"REAL_CLOCK": 1, "REAL_TIMESTAMPS": 1}
# A burst of 5 ms in every 20.
OFTEN = ("--overhead-budget", "20", "--burst-length", "5")


def loop(steps, big=300_000):
    """Each step takes about a millisecond, and has two kernels and a copy."""
    return f"repeat {steps} each finish big {big};finish small 100000;copy 1 1000;sleep 1"


def endless(**options):
    """A job that loops until it reads a line."""
    return (APP, "init", "background read;exit 0", loop(10**6, **options))


def wait_until(find, seconds=30):
    """Returns the first result that is true."""
    deadline = time.monotonic() + seconds
    while not (found := find()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def estimates(part):
    return {row["name"]: row for row in part["sampled_activities"]}
