"""gprof_lite.run, from the installed wheel."""

import os
import signal
import subprocess
import textwrap

import pytest

from harness import ROOT, environment
from packages import PROFILE, environment_with, package, pip_install
from stand_in import APP, with_stand_in

OPENING = f"""import contextlib, io, pathlib, gprof_lite
APP = pathlib.Path({str(APP)!r})
WORK = [APP, "init", "launch k 10 3"]
def calls(report):
    return [row["calls"] for row in report["processes"][0]["kernels"]]
"""


def start(python, script, **env):
    return subprocess.Popen(
        [python, "-c", OPENING + textwrap.dedent(script)],
        env=environment(with_stand_in(env)),
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        start_new_session=True,
    )


def printed(python, script, **env):
    with start(python, script, **env) as process:
        output, errors = process.communicate(timeout=60)
    assert process.returncode == 0, errors
    return output.splitlines()


@pytest.fixture
def python(wheel):
    return wheel / "bin/python"


def test_it_returns_the_report_and_leaves_the_program_its_output(python, tmp_path):
    (tmp_path / "100%p").mkdir()
    script = """
        print("before")
        report = gprof_lite.run([*WORK, "print hello", "exit 3"])
        print(calls(report), report["exit_status"])"""
    assert printed(python, script, TMPDIR=tmp_path / "100%p") == ["before", "hello", "[3] 3"]
    assert list((tmp_path / "100%p").iterdir()) == []


def test_it_takes_options_a_folder_and_variables(python):
    script = f"""
        report = gprof_lite.run(["--advise", "-i", {PROFILE.name!r}], cwd={str(PROFILE.parent)!r})
        print("advice" in report["processes"][0])
        gprof_lite.run(["/bin/sh", "-c", "echo $WORD"], env={{"WORD": "word"}})"""
    assert printed(python, script) == ["True", "word"]


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        ('["./absent"]', "13 False gprof-lite exited with status 13 and no report."),
        ('["--tpo", "3", *WORK]', "5 False gprof-lite exited with status 5 and no report."),
        ('["--log-file", "log", *WORK]', "0 False gprof-lite made no report. Leave out --log-file"),
        ('[*WORK, "exit 3"], check=True', "3 True gprof-lite exited with status 3."),
        ('["--strict", *WORK, "fatal-error"], check=True', "30 True gprof-lite exited"),
    ],
)
def test_a_failure_is_an_error_with_the_status_and_any_report(python, call, expected):
    script = f"""
        try:
            gprof_lite.run({call})
        except gprof_lite.Error as error:
            print(error.status, error.report is not None, error)"""
    assert printed(python, script)[0].startswith(expected)


def test_one_string_is_refused(python):
    with start(python, 'gprof_lite.run("./app.out")') as process:
        assert "TypeError: gprof_lite.run takes a list of arguments" in process.communicate()[1]


def test_a_redirected_stdout_gets_all_the_output(python):
    script = r"""
        with contextlib.redirect_stdout(io.StringIO()) as text:
            gprof_lite.run(["--quiet", "sh", "-c", r"yes é | head -n 99999; printf '\377' >&2"])
        print(text.getvalue() == "é\n" * 99999 + "\ufffd")"""
    assert printed(python, script) == ["True"]


@pytest.mark.parametrize("to_the_group", [True, False])
def test_an_interrupt_keeps_the_report(python, to_the_group):
    script = """
        import signal
        signal.signal(signal.SIGINT, signal.default_int_handler)
        try:
            gprof_lite.run(["--quiet", *WORK, "print ready", "sleep 60000"])
        except KeyboardInterrupt as interrupt:
            print(calls(interrupt.report), interrupt.report["exit_status"])"""
    with start(python, script) as process:
        assert process.stdout.readline() == "ready\n"
        if to_the_group:
            os.killpg(process.pid, signal.SIGINT)
        else:
            process.send_signal(signal.SIGINT)
            assert "Waiting for the report" in process.stderr.readline() + process.stderr.readline()
            process.send_signal(signal.SIGINT)
        assert process.stdout.read() == ("[3] 130\n" if to_the_group else "[3] 143\n")


def test_a_third_interrupt_leaves_nothing_running(python):
    script = """
        import signal
        signal.signal(signal.SIGINT, signal.default_int_handler)
        stubborn = "trap 'echo term' TERM; echo ready; while :; do sleep 0.05; done"
        try:
            gprof_lite.run(["sh", "-c", stubborn])
        except gprof_lite.Interrupted as interrupt:
            print(interrupt.report)"""
    with start(python, script) as process:
        assert process.stdout.readline() == "ready\n"
        process.send_signal(signal.SIGINT)
        assert "Waiting for the report" in process.stderr.readline() + process.stderr.readline()
        process.send_signal(signal.SIGINT)
        assert process.stdout.readline() == "term\n"
        process.send_signal(signal.SIGINT)
        # The pipe ends only when all who hold it have gone.
        assert process.communicate(timeout=60)[0].endswith("None\n")


def test_it_finds_its_program_after_an_install_into_a_folder(tmp_path):
    pip_install("--no-index", "--target", "folder", package("*.whl"))
    script = "print(calls(gprof_lite.run(WORK)))"
    assert printed("python3", script, PYTHONPATH=tmp_path / "folder") == ["[3]"]


@pytest.mark.slow
def test_the_oldest_python_installs_and_runs_it(tmp_path):
    oldest = ROOT / ".deps/oldest-python/bin/python3.6"
    environment_with(tmp_path / "env", "--no-index", package("*.whl"), python=oldest)
    script = """
        with contextlib.redirect_stdout(io.StringIO()) as text:
            report = gprof_lite.run(["--quiet", *WORK, "print hello"])
        print(calls(report), text.getvalue().strip())"""
    assert printed(tmp_path / "env/bin/python", script) == ["[3] hello"]
