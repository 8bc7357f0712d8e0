"""Records that only nvprof saves: kernels launched by kernels, PC samples, counters of one unit."""

import contextlib
import sqlite3

import pytest

from stand_in import APP, checked, run

KERNEL = "FROM @CONCURRENT_KERNEL"
ACTIVE_CYCLES = 100663390
MEMORY_DEPENDENCY, BARRIER = 4, 6


@pytest.fixture
def imported(tmp_path):
    """The report of a run with one kernel of 1 ms, after these statements."""

    def report(*statements):
        path = tmp_path / "run.nvvp"
        run("-o", path, APP, "init", "launch parent 1000000 1").check_returncode()
        with contextlib.closing(sqlite3.connect(path)) as database:
            database.execute("INSERT INTO StringTable VALUES (900, 'child'), (901, '/src/a.cu')")
            database.executescript(";".join(statements).replace("@", "CUPTI_ACTIVITY_KIND_"))
        return checked(run("--json", "-i", path))

    return report


CHILD = (
    "INSERT INTO @CDP_KERNEL SELECT NULL, cacheConfig, 0, 16, start + 100, start + 600, deviceId, "
    "contextId, streamId, 1, 1, 1, 32, 1, 1, 0, 0, 0, 0, correlationId, -7, gridId, 0, 0, 0, "
    f"0, 0, 0, 900 {KERNEL}"
)


def test_kernels_that_a_kernel_launched_are_counted(imported):
    report = imported(CHILD, CHILD)
    assert (report.warnings, report.calls("kernels")) == ([], {"parent": 1, "child": 2})
    assert report.row("kernels", "child")["total_ns"] == 1000


def test_each_units_count_is_an_event_of_the_kernel_that_the_host_launched(imported):
    report = imported(
        CHILD,
        *(
            f"INSERT INTO @EVENT_INSTANCE SELECT NULL, {ACTIVE_CYCLES}, 1, {unit}, {value}, "
            f"correlationId {KERNEL}"
            for unit, value in enumerate([5, 7])
        ),
    )
    events = report.row("kernels", "parent")["event_counts"]
    assert {name: each["total"] for name, each in events.items()} == {
        "active_cycles_pm (0)": 5,
        "active_cycles_pm (1)": 7,
    }


def test_pc_samples_are_added_up_by_line(imported):
    report = imported(
        f"INSERT INTO @FUNCTION SELECT NULL, 3, 1, 1, 0, name {KERNEL}",
        "INSERT INTO @SOURCE_LOCATOR VALUES (NULL, 1, 12, 901), (NULL, 2, 14, 901)",
        "INSERT INTO @PC_SAMPLING VALUES "
        f"(NULL, 0, 1, 1, 3, 0, 400, {MEMORY_DEPENDENCY}, 16), "
        f"(NULL, 0, 1, 1, 3, 0, 350, {MEMORY_DEPENDENCY}, 32), "
        f"(NULL, 0, 2, 1, 3, 0, 250, {BARRIER}, 48), (NULL, 0, 2, 1, 4, 0, 9, {BARRIER}, 48)",
    )
    lines = report.row("kernels", "parent")["lines"]
    assert [(row["file"], row["line"], row["samples"]) for row in lines] == [
        ("/src/a.cu", 12, 750),
        ("/src/a.cu", 14, 250),
    ]
    assert report.warnings == ["not_shown"]
    assert "belong to no function" in report.document["warnings"][0]["message"]
