"""Real nvprof and gprof-lite print the same profiles, and the text must be the same.

Set GPROF_LITE_NVPROF to nvprof, which imports without a GPU. `comparable` and
`keep_calls_known_to_nvprof` allow the departures that docs/reports.md lists, and nothing else.
"""

import contextlib
import itertools
import os
import re
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import GPROF_LITE
from random_profile import ACTIONS, write_profile
from stand_in import APP, RECORDINGS, run

NVPROF = os.environ.get("GPROF_LITE_NVPROF")
pytestmark = pytest.mark.skipif(not NVPROF, reason="GPROF_LITE_NVPROF does not name real nvprof")

VIEWS = [
    "",
    "--print-gpu-summary",
    "--print-api-summary",
    "--print-summary-per-gpu",
    "--print-gpu-trace",
    "--print-api-trace",
    "--print-gpu-trace --print-api-trace",
]
UNITS = ("auto", "col", "ns", "us", "ms", "s")
STYLES = [f"-u {unit}{csv}" for csv in ("", " --csv") for unit in UNITS]
COMMON_STYLES = ["-u auto", "-u auto --csv"]
LAST_KNOWN_ID = {"RUNTIME": 486, "DRIVER": 783}  # to nvprof 12.9

LEGEND = re.compile(r"^(Regs|SSMem|DSMem|SrcMemType|DstMemType): .*", re.MULTILINE)
TEXT_ROW = re.compile(r"( {16}| GPU activities:| {6}API calls:)( +[\d.]+%? +(\S+) +\d+ .*)")
CSV_ROW = re.compile(r'("GPU activities"|"API calls")(,[^,]*,([^,]*),.*)')
UNIFIED_MEMORY = re.compile(r"(?<=Unified Memory profiling result:\n)(.+\n)*")


def with_ties_sorted(lines):
    """Summary rows whose totals print the same may come in any order."""
    result, ties, last_total = [], [], None
    for line in [*lines, ""]:
        row = TEXT_ROW.fullmatch(line) or CSV_ROW.fullmatch(line)
        same_section = row and ties and (row[1].isspace() or row[1] == ties[0][1])
        if not same_section or row[3] != last_total:
            rests = sorted(tie[2] for tie in ties)
            result += [tie[1] + rest for tie, rest in zip(ties, rests)]
            ties = []
        if row:
            ties.append(row)
            last_total = row[3]
        else:
            result.append(line)
    return result


def without_misplaced_values(block, style):
    """What nvprof gets right of the unified memory summary, in a style where it gets some wrong."""
    if "--csv" in style:
        return re.sub(r'^(".*\)"),.*,(".*")$', r"\1 \2", block, flags=re.MULTILINE)
    if "col" in style:
        return re.sub(r"^( .{49}) +\S+", r"\1", block, flags=re.MULTILINE)
    return block


def comparable(tool, path, view, style):
    words = [tool, "-i", path, "--demangling", "off", *view.split(), *style.split()]
    text = subprocess.run(words, capture_output=True, encoding="utf-8", check=True).stderr
    text = text[text.index("======== Profiling result:") :]  # the warnings are our own
    text = LEGEND.sub(r"\1", text)
    text = UNIFIED_MEMORY.sub(lambda block: without_misplaced_values(block[0], style), text)
    return with_ties_sorted(text.splitlines())


def assert_same_text(path, styles):
    cases = list(itertools.product(VIEWS, styles))
    with ThreadPoolExecutor(4) as pool:
        ours, theirs = (
            pool.map(lambda case, tool=tool: comparable(tool, path, *case), cases)
            for tool in (GPROF_LITE, NVPROF)
        )
        for case, our_lines, their_lines in zip(cases, ours, theirs):
            for our_line, their_line in itertools.zip_longest(our_lines, their_lines):
                assert our_line == their_line, case


@pytest.mark.parametrize("seed", range(6))
def test_random_profiles_in_every_view_and_style(tmp_path, seed):
    write_profile(tmp_path / "random.nvvp", seed)
    assert_same_text(tmp_path / "random.nvvp", STYLES)


@pytest.mark.parametrize("seed", range(10, 16))
def test_ranges_that_overlap_and_end_on_other_threads(tmp_path, seed):
    write_profile(tmp_path / "ranges.nvvp", seed, ("range", "range", "kernel", "copy", "call"), 400)
    assert_same_text(tmp_path / "ranges.nvvp", COMMON_STYLES)


@pytest.mark.parametrize("actions", [(), *zip(ACTIONS)], ids=lambda actions: "".join(actions))
def test_profiles_with_one_kind_of_record_or_none(tmp_path, actions):
    write_profile(tmp_path / "sparse.nvvp", 20, actions, 20)
    assert_same_text(tmp_path / "sparse.nvvp", COMMON_STYLES)


def test_records_without_valid_times_are_left_out(tmp_path):
    path = tmp_path / "invalid.nvvp"
    write_profile(path, 30)
    with contextlib.closing(sqlite3.connect(path)) as database, database:
        for table in ("CONCURRENT_KERNEL", "MEMCPY", "MEMSET", "RUNTIME", "UNIFIED_MEMORY_COUNTER"):
            update = f"UPDATE CUPTI_ACTIVITY_KIND_{table} SET"
            database.execute(f"{update} end = start WHERE _id_ % 5 = 1")
            database.execute(f"{update} end = 0 WHERE _id_ % 5 = 2")
    assert_same_text(path, COMMON_STYLES)


def keep_calls_known_to_nvprof(path):
    with contextlib.closing(sqlite3.connect(path)) as database, database:
        for table, last in LAST_KNOWN_ID.items():
            database.execute(f"DELETE FROM CUPTI_ACTIVITY_KIND_{table} WHERE cbid > {last}")


@pytest.mark.parametrize("recording", sorted(RECORDINGS.glob("*.rec")), ids=lambda path: path.stem)
def test_profiles_that_we_saved(tmp_path, recording):
    path = tmp_path / "saved.nvvp"
    run("-o", path, APP, f"replay {recording}").check_returncode()
    keep_calls_known_to_nvprof(path)
    assert_same_text(path, COMMON_STYLES)
