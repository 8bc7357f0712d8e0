import contextlib
import shlex
import signal
import sqlite3
import subprocess
from dataclasses import dataclass, field
from pathlib import Path
from typing import Callable, Optional

import harness


@dataclass
class Cuda:
    """The stand-in or a GPU, with the test program and library that use it (tests/steps)."""

    app: Path
    library: Path
    library_path: Optional[str]  # on which the driver is
    env: dict = field(default_factory=dict)
    read: Callable = harness.Report

    def line(self, *steps):
        """The program with these steps, for a shell."""
        return shlex.join([str(self.app), "init", *steps])

    def run(self, *words, env=None, **options):
        return harness.run(*words, env={**self.env, **(env or {})}, **options)

    def report(self, *words, **options):
        return self.read(self.run("--json", *words, **options))

    def profile(self, *steps, options=()):
        return self.report(*options, self.app, "init", *steps)

    def start(self, *words, env=None, **options):
        streams = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        return subprocess.Popen(
            [harness.GPROF_LITE, *words],
            env=harness.environment({**self.env, **(env or {})}),
            encoding="utf-8",
            **{**streams, **options},
        )

    def finish(self, launcher):
        """The report of a launcher that was started with --json."""
        stdout, stderr = launcher.communicate(timeout=120)
        return self.read(subprocess.CompletedProcess([], launcher.returncode, stdout, stderr))


def wait_for_line(stream, wanted):
    assert f"{wanted}\n" in iter(stream.readline, "")


def run_while_stopped(launcher):
    """For a job that prints "up", reads a line, and prints "ended"."""
    wait_for_line(launcher.stderr, "up")
    launcher.send_signal(signal.SIGSTOP)
    try:
        print(file=launcher.stdin, flush=True)
        wait_for_line(launcher.stderr, "ended")
    finally:
        launcher.send_signal(signal.SIGCONT)


def query(path, sql):
    with contextlib.closing(sqlite3.connect(path)) as database:
        return database.execute(sql).fetchall()


def ticks_of(report):
    """How many each process ran, from the fewest."""
    return sorted(
        sum(row["calls"] for row in process["kernels"] if row["name"] == "tick")
        for process in report.document["processes"]
    )
