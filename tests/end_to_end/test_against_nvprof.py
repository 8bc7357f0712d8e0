"""Real nvprof and gprof-lite print the same profiles, and the text must be the same.

Set GPROF_LITE_NVPROF to nvprof, which imports without a GPU. `comparable` and
`keep_calls_known_to_nvprof` allow the departures that docs/from-nvprof.md lists, and nothing else.
"""

import contextlib
import itertools
import os
import random
import re
import sqlite3
import struct
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

import counting
from harness import GPROF_LITE
from random_profile import ACTIONS, write_profile
from stand_in import APP, RECORDINGS, SENSORS, WITH_NVML, checked, run
from topologies import TOPOLOGY, connected_gpus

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
TYPE = r"(?:GPU activities|API calls|Open\w+ \(\w+\))"
TEXT_ROW = re.compile(rf"( {{16}}| +{TYPE}:)( +[\d.]+%? +(\S+) +\d+ .*)")
CSV_ROW = re.compile(rf'("{TYPE}")(,[^,]*,([^,]*),.*)')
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
    text = text.partition("\n======== Energy result:")[0]
    return with_ties_sorted(text.splitlines())


def assert_same_text(path, styles, views=VIEWS):
    cases = list(itertools.product(views, styles))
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


DIRECTIVE_VIEWS = [
    "",
    "--print-summary-per-gpu",
    "--print-gpu-summary --print-api-summary",
    "-s --print-openacc-summary --openacc-summary-mode inclusive",
    "--print-openacc-summary --print-openacc-constructs",
    "--print-openmp-summary",
    "--print-openacc-trace",
    "--print-openacc-trace --print-openacc-constructs --print-gpu-trace --print-api-trace",
]


@pytest.mark.parametrize(
    ("seed", "actions"),
    [
        (1, (*ACTIONS, "sensor", "openacc", "openacc", "openacc", "openmp")),
        (2, ("kernel", "openacc")),
        (3, ("call", "openmp")),
        (4, ("openacc", "openmp")),
        (5, ("kernel", "range")),
    ],
)
def test_openacc_and_openmp(tmp_path, seed, actions):
    write_profile(tmp_path / "directives.nvvp", seed, actions, 80)
    assert_same_text(tmp_path / "directives.nvvp", COMMON_STYLES, DIRECTIVE_VIEWS)


def test_sensors_in_every_view(tmp_path):
    write_profile(tmp_path / "sensors.nvvp", 5, (*ACTIONS, "sensor", "sensor", "sensor"))
    assert_same_text(tmp_path / "sensors.nvvp", COMMON_STYLES)


def test_sensors_that_we_saved(tmp_path):
    path = tmp_path / "sensors.nvvp"
    run(*SENSORS, "-o", path, APP, "init", "launch k 1000 1", env=WITH_NVML).check_returncode()
    theirs = comparable(NVPROF, path, "", "")
    assert "======== System profiling result:" in theirs
    assert comparable(GPROF_LITE, path, "", "") == theirs


def test_topology(tmp_path):
    views = ["--print-nvlink-topology", "--print-pci-topology", " ".join(TOPOLOGY)]
    assert_same_text(connected_gpus().saved(tmp_path / "linked.nvvp"), [""], views)
    assert_same_text(connected_gpus(links=False).saved(tmp_path / "unlinked.nvvp"), [""], views)


def test_a_call_with_several_kernels_is_named_for_the_last_that_was_recorded(tmp_path):
    path = tmp_path / "graph.nvvp"
    write_profile(path, 1, ["kernel"], 8)
    table = "CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL"
    with contextlib.closing(sqlite3.connect(path)) as database, database:
        first = database.execute(f"SELECT correlationId, start FROM {table}").fetchone()
        database.execute(f"UPDATE {table} SET correlationId = ?, start = ? - _id_", first)
    assert_same_text(path, COMMON_STYLES)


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


# Numbers of Kepler, Pascal and Volta, each with how it holds its value and the largest to try.
METRIC_IDS = {
    1001: ("d", 100),  # l1_cache_global_hit_rate, which is not served
    20971634: ("d", 100000),  # ipc
    1322: ("d", 400),  # gld_efficiency
    1266: ("Q", 1e13),  # flop_count_sp
    20971554: ("Q", 1e13),  # dram_read_throughput
    1165: ("Q", 11),  # tex_utilization, under an older label
}
EVENT_IDS = [67108932, 100663367]  # warps_launched, inst_executed


def add_counters(path, seed):
    """Makes it a counter run as nvprof saves one, with only kernels and no calls."""
    chance = random.Random(seed)
    with contextlib.closing(sqlite3.connect(path)) as database, database:
        kind = "CUPTI_ACTIVITY_KIND_"
        for table, columns in (
            ("EVENT", "id, value, domain, correlationId"),
            ("METRIC", "id, value, correlationId, flags"),
        ):
            database.execute(f"CREATE TABLE {kind}{table}(_id_ INTEGER PRIMARY KEY, {columns})")
        for table in "RUNTIME", "DRIVER", "KERNEL":
            database.execute(f"DELETE FROM {kind}{table}")
        database.execute(f"DELETE FROM {kind}CONCURRENT_KERNEL WHERE end <= start")
        database.execute(
            f"UPDATE {kind}CONCURRENT_KERNEL SET correlationId = _id_, "
            "end = start + 1000 + _id_ * 7919 % 5000"
        )
        for (launch,) in database.execute(f"SELECT _id_ FROM {kind}CONCURRENT_KERNEL").fetchall():
            for event in EVENT_IDS:
                row = event, int(10 ** chance.uniform(0, 12)), launch
                database.execute(f"INSERT INTO {kind}EVENT VALUES(NULL, ?, ?, 0, ?)", row)
            for metric, (form, most) in METRIC_IDS.items():
                value = most ** chance.random() - 1
                blob = struct.pack(form, value if form == "d" else int(value))
                row = metric, blob, launch, chance.choice([0] * 20 + [1, 2])
                database.execute(f"INSERT INTO {kind}METRIC VALUES(NULL, ?, ?, ?, ?)", row)


def counter_rows(tool, path, options):
    """nvprof orders kernels and counters by a hash, so each cell goes with what names it."""
    words = [tool, "-i", path, "--demangling", "off", *options.split()]
    text = subprocess.run(words, capture_output=True, encoding="utf-8", check=True).stderr
    lines = [line for line in text.splitlines() if "Warning:" not in line]
    if "trace" in options:
        split = re.compile("," if "csv" in options else r"(?<=\S)(?=  )").split
        titles, units, *rows = lines[1:]
        cells = [sorted(zip(split(titles), split(row))) for row in rows]
        return sorted(units.replace(",", " ").split()), cells
    device = kernel = ""
    rows = []
    for line in lines:
        device = line if line.startswith("Device") else device
        kernel = line if line.startswith("    Kernel") else kernel
        rows.append((device, kernel, line) if line.startswith("     ") else ("", "", line))
    return sorted(rows)


COUNTER_VIEWS = ["", "--csv", "--print-gpu-trace", "--print-gpu-trace --csv"]


@pytest.mark.parametrize("seed", range(3))
def test_counters_that_nvprof_saved(tmp_path, seed):
    path = tmp_path / "counters.nvvp"
    write_profile(path, seed, ("kernel",), 40)
    add_counters(path, seed)
    for view in COUNTER_VIEWS:
        assert counter_rows(GPROF_LITE, path, view) == counter_rows(NVPROF, path, view), view


def test_a_profile_with_nvprofs_counters_gets_no_advice_on_the_host(tmp_path):
    write_profile(tmp_path / "counters.nvvp", 1, ("kernel",), 40)
    add_counters(tmp_path / "counters.nvvp", 1)
    report = checked(run("--json", "--advise", "-i", tmp_path / "counters.nvvp"))
    assert report.process["advice"]["from_counters"]
    assert "host_times_left_out" in report.warnings


@pytest.mark.parametrize("steps", [2, 5, 12])
def test_the_cpus_faults_are_under_the_same_gpu(tmp_path, steps):
    for seed in range(12):
        path = tmp_path / f"{seed}.nvvp"
        write_profile(path, seed, ("unified_memory", "unified_memory", "kernel"), steps)
        view = ("--print-summary-per-gpu", "-u auto")
        assert comparable(GPROF_LITE, path, *view) == comparable(NVPROF, path, *view)


@counting.needs_range_profiler
def test_nvprof_prints_the_counters_that_we_saved(tmp_path):
    path = tmp_path / "saved.nvvp"
    names = "achieved_occupancy,shared_efficiency,flop_count_sp,dram_utilization,gld_throughput"
    steps = map(counting.launch, ["float_ops", "strided"])
    counting.run(["-o", path, "-m", names, "-e", "warps_launched"], *steps).check_returncode()
    for view in COUNTER_VIEWS[2:]:
        assert counter_rows(GPROF_LITE, path, view) == counter_rows(NVPROF, path, view), view
