"""Times `-i` with one NVTX range open and with 4,000: python tests/benchmarks/open_ranges.py"""

import argparse
import tempfile
from pathlib import Path

from import_speed import GPROF_LITE, measure

from random_profile import END, PID, START, THREAD, Profile, object_id

LAUNCHES = 200_000


def write(path, count, shape):
    """`overlapping` ends the oldest range and starts another at every tenth launch."""
    profile = Profile(1)
    profile.describe()

    def marker(flags, number):
        profile.now += 10
        name = f"range {number % count}" if flags == START else 0
        thread = {"objectKind": THREAD, "objectId": object_id(PID, 5)}
        profile.add("MARKER", flags=flags, timestamp=profile.now, id=number, name=name, **thread)

    opened = range(count)
    for number in opened:
        marker(START, number)
    for launch in range(1, LAUNCHES + 1):
        profile.now += 5000
        row = {"start": profile.now, "end": profile.now + 4000, "correlationId": launch}
        profile.add("RUNTIME", **row, cbid=211, processId=PID, threadId=5)
        row |= {"start": profile.now + 4500, "end": profile.now + 6000 + launch % 500}
        profile.add("CONCURRENT_KERNEL", **row, name="tick")
        if shape == "overlapping" and launch % 10 == 0:
            marker(END, opened.start)
            marker(START, opened.stop)
            opened = range(opened.start + 1, opened.stop + 1)
    for number in () if shape == "never closed" else reversed(opened):
        marker(END, number)
    profile.save(path)
    return path


def main():
    argparse.ArgumentParser(description=__doc__).parse_args()
    for shape in ("never closed", "nested", "overlapping"):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            paths = [write(folder / f"{count}.nvvp", count, shape) for count in (1, 4000)]
            one, many = (min(measure(GPROF_LITE, p, [], folder) for _ in range(3)) for p in paths)
        print(f"{shape}: {one[0]:.2f} s with one range, {many[0]:.2f} s with 4,000", flush=True)


if __name__ == "__main__":
    main()
