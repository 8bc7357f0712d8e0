"""Signals while gprof-lite is behind the program, because of its disk."""

import contextlib
import os
import re
import signal
import time

import pytest

from situations.cuda import ticks_of, wait_for_line
from stand_in import APP, checked, run, slow_disk, start

pytestmark = pytest.mark.unsanitized("it preloads a library into gprof-lite")


@contextlib.contextmanager
def behind(folder, speed, *words):
    """The launcher of a job that has printed "up". The job is killed afterwards."""
    options = {
        "env": slow_disk(speed),
        "cwd": folder,
        "start_new_session": True,
        "preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    }
    with start("-s", "-o", "run", *words, **options) as launcher:
        try:
            wait_for_line(launcher.stdout, "up")
            yield launcher
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(launcher.pid, signal.SIGKILL)


def read_until(stream, words):
    text = ""
    for line in stream:
        text += line
        if words in line:
            return text
    raise AssertionError(text)


@pytest.mark.parametrize("last_step", ["sleep 60000", "sleep 0"])
def test_sigterm_prints_what_has_been_read_and_says_what_has_not(tmp_path, last_step):
    with behind(tmp_path, 1, APP, "init", "ticks 200000", "print up", last_step) as launcher:
        time.sleep(0.5)
        launcher.terminate()
        text = read_until(launcher.stderr, "End of the partial summary")
    assert re.search(r"is behind, so this partial summary lacks \d+ MB of records\.", text)
    assert "tick" in text.partition("Partial result:")[2]


def test_sigint_stops_the_saving_without_a_terminal(tmp_path):
    with behind(tmp_path, 1, APP, "init", "ticks 200000", "print up") as launcher:
        time.sleep(1)
        while launcher.poll() is None:
            launcher.send_signal(signal.SIGINT)
            time.sleep(0.1)
        assert launcher.returncode == -signal.SIGINT
        assert "files that end in .partial" in launcher.stderr.read()
    assert checked(run("--json", "-i", tmp_path / "run.partial")).warnings == ["unfinished_profile"]


def test_a_stalled_disk_keeps_no_signal_from_the_program(tmp_path):
    script = f"trap 'echo got; exit' USR1; {APP} init 'ticks 50000'; echo up; sleep 30 & wait"
    with behind(tmp_path, 0, "sh", "-c", script) as launcher:
        launcher.send_signal(signal.SIGURG)
        text = read_until(launcher.stderr, "Partial summary")
        launcher.send_signal(signal.SIGUSR1)
        assert launcher.stdout.readline() == "got\n"
    assert re.search(r"lacks \d+ MB of records and 1 whole process\.", text)


def test_a_running_process_does_not_wait_behind_those_that_have_ended(tmp_path):
    script = f"for i in 1 2 3 4 5 6; do {APP} init 'ticks 100000'; done; "
    script += f"{APP} init 'ticks 7' 'print up' 'sleep 60000'"
    with behind(tmp_path, 1, "sh", "-c", script):
        time.sleep(3)
    assert [7] in [ticks_of(checked(run("--json", "-i", path))) for path in tmp_path.iterdir()]
