"""Which files --html and --export-trace write, and which they leave alone."""

import json
import os
import re
import resource
import shutil
import signal
import time

import pytest

from harness import ROOT, without_framing
from stand_in import APP, checked, run, start
from timelines import Plan, repeat_rows

PROFILE = ROOT / "tests/profiles/format-2.nvvp"
WORK = (APP, "init", "launch k 1000 2", "print ran")
BOTH = pytest.mark.parametrize("option", ["--html", "--export-trace"])


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def listed():
    return sorted(os.listdir())


def test_the_reports_stay_as_they_are():
    files = ("--html", "page", "--export-trace", "trace")
    text = without_framing(run("-i", PROFILE, *files).stderr)
    assert re.sub(r"======== Generated .*\n", "", text) == run("-i", PROFILE).stderr
    assert checked(run("-i", PROFILE, "--json", *files)).document == json.loads(
        run("-i", PROFILE, "--json").stdout
    )
    assert listed() == ["page", "trace"]


@BOTH
@pytest.mark.parametrize(
    ("name", "why"),
    [("missing/out", "No such file"), (".", "not a regular file"), ("notes", "Add -f")],
)
def test_a_file_that_cannot_be_written_fails_before_the_program_runs(tmp_path, option, name, why):
    (tmp_path / "notes").write_text("mine")
    result = run(option, name, *WORK)
    assert (result.returncode, result.stdout) == (4, "")
    assert re.search(f"Error: cannot write {name}: .*{why}", result.stderr)
    assert (listed(), (tmp_path / "notes").read_text()) == (["notes"], "mine")


@pytest.mark.parametrize(
    "words",
    [
        ("--html", "link", "-i", "input"),
        ("--export-trace", "./input", "-i", PROFILE, "--compare", "input"),
        ("--html", "app", "./app"),
        ("--html", "input", "./app", "input"),
        ("--html", "out", "--export-trace", "./out", *WORK),
        ("--html", "out.%p", "-o", "out.%p", *WORK),
        ("--export-trace", "out.%p", "--log-file", "out.%p", *WORK),
        ("--html", "input", "--log-file", "input", *WORK),
    ],
)
def test_not_even_f_replaces_an_input_or_another_output(tmp_path, words):
    shutil.copy(PROFILE, "input")
    shutil.copy("/bin/true", "app")
    os.symlink("input", "link")
    result = run("-f", *words)
    assert (result.returncode, result.stdout) == (5, "")
    assert "would replace" in result.stderr
    assert (tmp_path / "input").read_bytes() == PROFILE.read_bytes()


@pytest.mark.parametrize(
    ("option", "name"), [("--html", "a.html"), ("--export-trace", "a.json.gz")]
)
def test_an_earlier_file_of_its_kind_is_replaced_and_any_other_with_f(tmp_path, option, name):
    (tmp_path / "target").write_text("mine")
    (tmp_path / "target").chmod(0o600)
    os.symlink("target", name)
    assert run("-f", option, name, *WORK).returncode == 0
    first = (tmp_path / "target").read_bytes()
    assert run(option, name, "-i", PROFILE).returncode == 0
    assert b"mine" != first != (tmp_path / "target").read_bytes()
    assert (listed(), os.stat(name).st_mode & 0o777) == ([name, "target"], 0o600)


@BOTH
def test_a_full_disk_keeps_the_old_file_and_leaves_no_other(tmp_path, option):
    run(option, "out", *WORK)
    old = (tmp_path / "out").read_bytes()
    limit = (500, 500)
    result = run(
        option,
        "out",
        "-i",
        PROFILE,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, limit),
    )
    assert result.returncode == 4
    assert "Error: cannot write out: File too large." in result.stderr
    assert (listed(), (tmp_path / "out").read_bytes()) == (["out"], old)


@pytest.mark.unsanitized("it has a huge input")
def test_an_interrupt_leaves_no_half_file(tmp_path):
    plan = Plan()
    plan.gpu("k" * 100_000, 10, 20, plan.api(0, 5))
    repeat_rows(plan.saved("run"), 20_000, 100)
    with start("-i", "run", "--quiet", "--export-trace", "out.gz") as process:
        while process.poll() is None and not os.path.exists("out.gz.partial"):
            time.sleep(0.01)
        time.sleep(0.2)
        process.terminate()
    assert (process.returncode, listed()) == (-signal.SIGTERM, ["run"])


def test_placeholders_name_the_files():
    result = run("--html", "%q{JOB}.%p", "--export-trace", "%h%%", *WORK, env={"JOB": "job7"})
    pid = re.search(r"profiling process (\d+)", result.stderr)[1]
    assert set(listed()) == {f"job7.{pid}", f"{os.uname().nodename}%"}


@pytest.mark.parametrize("existed", [False, True])
def test_launchers_that_share_a_name_lose_nothing(tmp_path, existed):
    words = ("--export-trace", "run.json", APP, "init")
    if existed:
        run(*words)
    with start(*words, "launch slow 10 1", "print waiting", "read") as slow:
        slow.stdout.readline()
        run(*words, "launch quick 10 1")
        _, messages = slow.communicate("\n")
    pid = re.search(r"profiling process (\d+)", messages)[1]
    assert "run.json was created by another process" in messages
    assert '"name":"quick"' in (tmp_path / "run.json").read_text()
    assert '"name":"slow"' in (tmp_path / f"run.{pid}.json").read_text()
    assert len(listed()) == 2
