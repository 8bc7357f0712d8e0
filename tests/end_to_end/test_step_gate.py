"""--compare on the wall time of a step, several baselines, and --repeat."""

import itertools
import json
import re
import signal

import pytest

from harness import run
from looped_profile import MS, US, Loop
from made_profiles import MEMCPY
from stand_in import APP, checked
from stand_in import run as run_live

REGRESSION, UNREADABLE = 31, 20
UNCHANGED = [28.2, 31.3, 29.0, 30.1, 28.6]


@pytest.fixture
def saved(tmp_path):
    """The profile of a loop whose steps take that many milliseconds."""
    numbers = itertools.count()

    def saved(milliseconds, in_range=False, steps=30, kernel=100 * US):
        def step(made):
            made.train(stall=milliseconds * MS - 2400 * US).kernels("last", kernel)

        made = Loop().repeat(
            steps, lambda each, _: each.within("step", step) if in_range else step(each)
        )
        return made.saved(tmp_path / f"{next(numbers)}.nvvp")

    return saved


def gate(baselines, profile, *words):
    words += tuple(word for base in baselines for word in ("--compare", base))
    report = checked(run("--json", "--fail-above", "5", *words, "-i", profile))
    return report.status, report.document["comparison"]


def as_report(profile, *words):
    profile.with_suffix(".json").write_text(run("--json", *words, "-i", profile).stdout)
    return profile.with_suffix(".json")


@pytest.mark.parametrize(
    ("before", "after", "status"),
    [(28.2, 31.3, 0), (31.3, 28.2, 0), (31.3, 28.2 * 1.3, REGRESSION), (30, 46, REGRESSION)],
)
def test_one_baseline_passes_unchanged_runs_and_fails_thirty_percent(saved, before, after, status):
    found, comparison = gate([saved(before)], saved(after))
    assert (found, comparison["regressions"]) == (status, status != 0)
    assert comparison["step"]["change_percent"] == pytest.approx(
        100 * (after / before - 1), abs=0.1
    )


def test_five_baselines_catch_what_one_cannot(saved):
    baselines = [saved(time) for time in UNCHANGED]
    assert gate(baselines[1:2], saved(35.3))[0] == 0
    status, comparison = gate(baselines, saved(35.3))
    assert (status, comparison["baseline_runs"]) == (REGRESSION, 5)
    for index, unchanged in enumerate(baselines):
        assert gate(baselines[:index] + baselines[index + 1 :], unchanged)[0] == 0


@pytest.mark.parametrize(
    "stall", [lambda n: 160 * (n % 16 == 8), lambda n: 2 + 30 * (n < 70)], ids=["bursts", "early"]
)
def test_stalls_in_only_some_steps_fail(tmp_path, stall):
    before = Loop().set_up().repeat(160, lambda made, _: made.train(2 * MS))
    after = Loop().set_up().repeat(160, lambda made, n: made.train(stall(n) * MS))
    paths = before.saved(tmp_path / "before"), after.saved(tmp_path / "after")
    assert (gate(paths[:1], paths[1])[0], gate(paths[1:], paths[0])[0]) == (REGRESSION, 0)


def test_a_run_that_has_lost_its_steps_says_so(saved):
    assert "this run has none" in gate([saved(30)], saved(30, steps=2))[1]["notes"][0]


def test_unrelated_baselines_are_left_out(saved, tmp_path):
    others = [Loop().kernels("other " * 9, time).saved(tmp_path / str(time)) for time in (US, MS)]
    status, comparison = gate([saved(30), *others], saved(30))
    assert (status, comparison["baseline_runs"], comparison["notes"]) == (0, 1, [])


def test_work_in_a_step_that_one_side_set_aside_is_not_new(tmp_path):
    def evaluated_once(hiccup):
        def step(made, number):
            made.train(5 * MS).kernels("score " * 30 * (number == 10)).idle(hiccup * (number == 12))

        return Loop().set_up().repeat(60, step).saved(tmp_path / str(hiccup))

    assert gate([evaluated_once(40 * MS)], evaluated_once(0), "--steady")[0] == 0


def test_a_kernel_must_be_slower_than_in_every_baseline(saved):
    baselines = [saved(30, kernel=time * US) for time in (100, 100, 110)]
    assert gate(baselines, saved(30, kernel=110 * US))[0] == 0
    assert gate(baselines, saved(30, kernel=120 * US))[0] == REGRESSION


def test_tiny_memsets_may_differ_by_a_tenth(tmp_path):
    def memsets(time):
        made = Loop().kernels("k " * 20)
        for _ in range(2000):
            made.queue("MEMSET", MEMCPY, time, bytes=24)
        return made.saved(tmp_path / str(time))

    before = memsets(900)
    assert [gate([before], memsets(time))[0] for time in (1000, 1300)] == [0, REGRESSION]


def test_a_report_without_steps_is_gated_by_its_range_or_says_so(saved):
    status, comparison = gate([as_report(saved(30, in_range=True))], saved(46, in_range=True))
    assert (status, comparison["step"]["verdict"], comparison["notes"]) == (
        REGRESSION,
        "slower",
        [],
    )
    plain = as_report(saved(30))
    assert gate([plain], saved(46))[1]["step"] is None
    for words in [], ["--markdown"]:
        result = run("--compare", plain, *words, "-i", saved(46))
        assert "was saved without steps" in result.stdout + result.stderr
    assert gate([as_report(saved(30), "--advise")], saved(46))[0] == REGRESSION


def test_steady_reports_are_compared_step_for_step_and_only_with_each_other(saved):
    steady = as_report(saved(30, steps=20), "--steady")
    assert gate([steady], saved(30), "--steady")[0] == 0
    assert gate([saved(30, steps=20)], saved(30), "--steady")[0] == 0
    for words in ["--compare", steady], ["--steady", "--compare", as_report(saved(30))]:
        result = run(*words, "-i", saved(30))
        assert (result.returncode, "--steady" in result.stderr) == (UNREADABLE, True)


def test_a_row_shows_the_change_that_its_verdict_is_about(tmp_path):
    def uploads(size):
        made = Loop().kernels("k " * 20).upload(size, [20 * US] * 20)
        return made.saved(tmp_path / str(size))

    text = run("--compare", uploads(1000), "-i", uploads(3000)).stderr
    assert re.search(r"Copy +MORE BYTES +\+200.0% +- ", text)


def test_repeat_measures_each_run_and_reports_the_last(tmp_path):
    program = [APP, "init", "ticks 100"]
    report = checked(run_live("--json", "--repeat", "3", *program))
    assert len(report.document["earlier_step_times_ns"]) == 2
    assert re.findall(r"Run (\d) of 3: a step takes", report.stderr) == ["1", "2", "3"]
    assert report.calls("kernels") == {"tick": 100}
    (tmp_path / "base").write_text(json.dumps(report.document))
    compared = checked(
        run_live("--json", "--repeat", "2", "--compare", tmp_path / "base", *program)
    )
    assert compared.document["comparison"]["baseline_runs"] == 3


def test_repeat_saves_each_run_or_says_that_it_does_not(tmp_path):
    for name, files, notices in ("%p.each", 2, 0), ("1.last", 1, 1):
        result = run_live("--repeat", "2", "-o", tmp_path / name, APP, "init", "ticks 100")
        assert (result.returncode, len(list(tmp_path.glob(f"*{name[-5:]}")))) == (0, files)
        assert result.stderr.count("only the last run") == notices


@pytest.mark.parametrize(
    ("rest", "status", "why"),
    [("'ticks 100'; exit 3", 3, "failed"), ("'ticks 1'", 0, "has no steps")],
)
def test_a_run_that_fails_or_has_no_steps_is_the_last_and_is_reported(rest, status, why):
    report = checked(run_live("--json", "--repeat", "5", "sh", "-c", f"{APP} init {rest}"))
    assert (report.status, report.warnings) == (status, ["repeats_stopped"])
    assert (f"Run 1 of 5 {why}" in report.stderr, list(report.calls("kernels"))) == (True, ["tick"])


def test_an_interrupt_that_the_program_survives_ends_the_repeats():
    script = f"trap '' INT; {APP} init 'ticks 100'; kill -{int(signal.SIGINT)} $PPID"
    assert checked(run_live("--json", "--repeat", "5", "bash", "-c", script)).warnings == [
        "repeats_stopped"
    ]


def test_each_run_inherits_the_same():
    script = (
        f"grep Sig[BI] /proc/self/status; ulimit -n; echo $DEBUGINFOD_URLS; {APP} init 'ticks 100'"
    )
    result = run_live("--repeat", "2", "sh", "-c", script, env={"DEBUGINFOD_URLS": "file:///none"})
    lines = result.stdout.splitlines()
    assert (len(lines), lines[:4]) == (8, lines[4:])
