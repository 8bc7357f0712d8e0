"""A week of --continuous over the stand-in CUPTI, in minutes. Needs no GPU.

python tests/benchmarks/continuous_week.py [--bursts N] [--workers N]

A server takes a week's bursts, shortened to 0.1 ms, while its correlation ids wrap around and
workers come and go. It fails unless memory, descriptors and disk are flat in the second half.
"""

import argparse
import contextlib
import os
import re
import subprocess
import tempfile
import time
from pathlib import Path

from tools import TESTING, ours

APP = TESTING / "stand_in_app"
WEEK = 7 * 24 * 3600 // 2
MAX_FILES = 20
GROWTH_KB = 1500
STEP = "skip-ids 50000000;finish big 30000;graph node 1000 20;copy 1 1000;sleep 1"
WORK = ";".join(f"launch {letter}$number 1000 10" for letter in "abcde")
# The shell starts a worker for each line, and answers when that has ended.
JOB = f"""
{APP} init pid 'repeat 1000000000 each {STEP}' & server=$!
while read -r number; do
  RANK=1 {APP} init "repeat 8 each {WORK};sleep 1"; echo
done
kill $server
"""


def resident_kb(pid):
    return int(re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1])


def disk_kb(folder, launcher):
    """With the files that have no name."""
    sizes = {}
    for path in [*folder.rglob("*"), *Path(f"/proc/{launcher}/fd").iterdir()]:
        with contextlib.suppress(FileNotFoundError):
            if path.is_file():
                status = path.stat()
                sizes[status.st_ino] = status.st_size
    return sum(sizes.values()) // 1024


def bursts_of_server(metrics):
    found = re.search(r'bursts_total\{rank="0".* (\S+)', metrics.read_text())
    return int(float(found[1])) if found else 0


def simulate(folder, bursts, workers):
    """The figures after each tenth of the run."""
    metrics = folder / "gpu.prom"
    words = ours("--quiet", "--overhead-budget", "100", "--burst-length", "0.1")
    words += ["--prometheus", metrics, "--rolling", folder / "reports", "--rolling-period", "0.3"]
    words += ["--rolling-count", str(MAX_FILES), "sh", "-c", JOB]
    changes = {"GPROF_LITE_CUPTI": str(TESTING / "cupti/libcupti.so.13"), "TMPDIR": str(folder)}
    changes.update(REAL_CLOCK="1", REAL_TIMESTAMPS="1", RANK="0")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(words, env={**os.environ, **changes}, **pipes) as job:
        server = int(job.stdout.readline())
        for tenth in range(1, 11):
            for number in range((tenth - 1) * workers // 10, tenth * workers // 10):
                print(number, file=job.stdin, flush=True)
                job.stdout.readline()
            time.sleep(0.1)
            while bursts_of_server(metrics) < tenth * bursts // 10:
                if job.poll() is not None:
                    raise SystemExit("error: the job has ended")
                time.sleep(0.1)
            yield {
                "bursts": bursts_of_server(metrics),
                "workers": tenth * workers // 10,
                "launcher kB": resident_kb(job.pid),
                "server kB": resident_kb(server),
                "disk kB": disk_kb(folder, job.pid),
                "descriptors": sum(len(os.listdir(f"/proc/{p}/fd")) for p in (job.pid, server)),
                "series": metrics.read_text().count("\ngprof_lite"),
            }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bursts", type=int, default=WEEK)
    parser.add_argument("--workers", type=int, default=2000)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        rows = list(simulate(Path(folder), arguments.bursts, arguments.workers))
    for row in [{key: key for key in rows[0]}, *rows]:
        print("".join(f"{value:>13}" for value in row.values()))
    allowed = {"launcher kB": GROWTH_KB, "server kB": 300, "disk kB": GROWTH_KB}
    allowed.update(descriptors=4, series=6)
    for key, growth in allowed.items():
        # A worker that is still being read raises a single figure.
        if min(row[key] for row in rows[-2:]) > max(row[key] for row in rows[:6]) + growth:
            raise SystemExit(f"error: {key} grew")


if __name__ == "__main__":
    main()
