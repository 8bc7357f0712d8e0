"""--advise on saved and live runs. The rules themselves have unit tests."""

import contextlib
import re
import sqlite3

import pytest

from harness import ROOT, run, without_framing
from random_profile import write_profile
from stand_in import APP, RECORDINGS, WINDOWS_ONLY, checked, profile, replay
from stand_in import run as run_live
from timed_profile import KIB, MS, PAGEABLE, Program

REAL = ROOT / "tests/profiles/format-1.nvvp"


class Advice:
    def __init__(self, report):
        advice = report.process["advice"]
        self.wall = advice["wall_ns"]
        self.parts = {part["key"]: part["time_ns"] for part in advice["parts"]}
        self.savings = {found["rule"]: found["estimated_saving_ns"] for found in advice["findings"]}
        self.evidence = "\n".join(line for f in advice["findings"] for line in f["evidence"])
        self.notes = "\n".join(advice["notes"])
        # These hold of every run.
        assert sum(self.parts.values()) == self.wall
        savings = list(self.savings.values())
        assert savings == sorted(savings, reverse=True)
        assert sum(savings) <= self.wall - self.parts["start_up"] - self.parts["before_cuda"]
        assert all(found["evidence"] and found["fix"] for found in advice["findings"])


def imported(path):
    return Advice(checked(run("--json", "--advise", "-i", path)))


def test_a_real_run_counts_from_the_start_of_the_program_to_its_end():
    advice = imported(REAL)
    # The times in the profile's tables: the run's origin, the process's start, its first call and
    # its end.
    origin, start, first_call, end = 547_058_330, 578_525_039, 701_553_139, 825_605_028
    assert advice.wall == end - origin
    assert advice.parts["before_cuda"] == start - origin
    assert advice.parts["start_up"] == pytest.approx(first_call - start + 122_664_705, abs=MS)
    assert advice.notes == ""


def test_the_time_between_windows_is_left_out():
    # When cuProfilerStart and cuProfilerStop returned, in turn.
    edges = re.findall(r"exit driver 30[89] \d+ (\d+)", (RECORDINGS / "windows.rec").read_text())
    advice = Advice(replay("windows", "--advise", *WINDOWS_ONLY))
    in_windows = sum(map(int, edges[1::2])) - sum(map(int, edges[::2]))
    # A kernel may outlast its window.
    assert in_windows <= advice.wall <= in_windows + advice.parts["kernels"]
    assert advice.parts["start_up"] == advice.parts["before_cuda"] == 0
    assert "in which tracing was on" in advice.notes


def test_a_profile_keeps_what_the_rules_need(tmp_path):
    program = Program()
    program.launch(8 * MS, call=10 * MS, gridX=33, localMemoryPerThread=128)
    program.launch(8 * MS, dynamicSharedMemory=200 * KIB)
    program.fault_in(program.launch(10 * MS), 9 * MS, 5_000_000)
    program.wait()
    for _ in range(10):
        program.move(5 * MS, 50_000_000, host=PAGEABLE)
    program.launch(20 * MS, localMemoryPerThread=128)
    program.save(tmp_path / "run.nvvp")
    advice = imported(tmp_path / "run.nvvp")
    assert set(advice.savings) == {
        "slow_first_calls",
        "small_grid",
        "low_occupancy",
        "local_memory",
        "unified_memory_faults",
        "pageable_copies",
    }
    assert "The first launch of work: 10.0ms" in advice.evidence


def test_the_manual_describes_every_rule():
    rules = re.findall(r'\{"(\w+)", make_rule<', (ROOT / "analysis/advice/advice.cpp").read_text())
    manual = (ROOT / "docs/advice.md").read_text()
    assert rules
    assert [rule for rule in rules if f"| `{rule}` |" not in manual] == []


def test_what_was_not_traced_is_said():
    assert "No API calls" in Advice(replay("copies", "--advise", "--profile-api-trace=none")).notes
    assert "No GPU work" in Advice(profile(options=["--advise"])).notes
    assert "incomplete" in imported(ROOT / "tests/profiles/format-2.nvvp").notes


@pytest.mark.parametrize("seed", range(8))
def test_the_parts_add_up_whatever_the_profile_holds(tmp_path, seed):
    write_profile(tmp_path / "random.nvvp", seed)
    assert imported(tmp_path / "random.nvvp").wall > 0


def test_a_live_run_and_its_profile_get_the_same_advice(tmp_path):
    saved = tmp_path / "train.nvvp"
    live = run_live(
        "--advise", "--print-summary", "-o", saved, APP, f"replay {RECORDINGS}/train.rec"
    )

    def words(text):
        return text[text.index("Where the wall time") :].replace("========", "").split()

    assert words(without_framing(live.stderr)) == words(run("--advise", "-i", saved).stderr)


@pytest.mark.parametrize("style", [[], ["--csv"]])
def test_advice_follows_the_tables_on_lines_with_a_prefix(tmp_path, style):
    program = Program()
    for _ in range(10):
        program.think_in_range(3 * MS, "\x1b[2J\n" + "é" * 300)
        program.launch(1 * MS, name="k\r" + "x" * 5000, gridX=1)
    program.save(tmp_path / "names.nvvp")
    tables = run(*style, "-i", tmp_path / "names.nvvp").stderr
    text = run(*style, "--advise", "-i", tmp_path / "names.nvvp").stderr
    assert text.startswith(tables)
    advice = text[len(tables) :]
    assert re.fullmatch(r"\n(======== [^\x00-\x1f]{1,101}\n)+", advice)
    assert re.search(
        r" 1\. The GPU is idle .*: an estimated 1.80ms a step \([\d.]+%\)[\s=]+\[idle_gaps\]",
        advice,
    )
    assert '"?[2J?é' in advice


def test_a_slow_start_of_cupti_is_not_taken_for_a_window(tmp_path):
    run_live("-o", tmp_path / "run", APP, "init", "launch k 1000 3").check_returncode()
    with contextlib.closing(sqlite3.connect(tmp_path / "run")) as database, database:
        start = "(SELECT timestamp FROM GPROF_LITE_WINDOW) - 300000000"
        database.execute(f"UPDATE GPROF_LITE_PROCESS_START SET timestamp = {start}")
        database.execute(f"UPDATE GPROF_LITE_RUN_END SET origin = {start} - 5000000")
    advice = imported(tmp_path / "run")
    assert (advice.parts["before_cuda"], advice.parts["start_up"] // MS) == (5 * MS, 300)
    assert "tracing was on" not in advice.notes
