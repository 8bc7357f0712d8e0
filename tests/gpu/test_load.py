"""Eight busy processes lose nothing."""

import shlex
import sys

import pytest

from harness import BUILD, run_measured
from on_gpu import PROGRAMS, needs, profile
from situations.cuda import query

EIGHT = 'for rank in 1 2 3 4 5 6 7 8; do "$@" & done; wait'
KERNELS = "SELECT count(*) FROM CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL WHERE end > start"


def save_eight(folder, *words, options=()):
    saving = ["--strict", "-o", folder / "%p.nvvp", *options]
    return run_measured(*saving, "sh", "-c", EIGHT, "sh", *words)


@pytest.mark.parametrize("how", ["graphs", "launches"])
def test_thirty_seconds_at_full_speed_are_exact_in_bounded_memory(tmp_path, how):
    report, peak = save_eight(tmp_path, BUILD / "testing/load", how, "32", options=["--json"])
    counts, starts, ends = zip(*(map(int, line.split()) for line in report.output))
    rate = sum(counts) / (max(ends) - min(starts)) * 1e9
    profiles = list(tmp_path.iterdir())
    size = sum(path.stat().st_size for path in profiles)
    print(f"{how}: {sum(counts)} kernels, {rate:.0f} a second, {size >> 20} MB, {peak}")
    assert (report.status, report.warnings, len(counts)) == (0, [], 8)
    assert sorted(query(path, KERNELS)[0][0] for path in profiles) == sorted(counts)
    for process in report.document["processes"]:
        (total,) = (row["calls"] for row in process["kernels"])
        owned = {row["name"]: row["kernels"][0]["calls"] for row in process["nvtx_ranges"]}
        assert owned == {"launch": total} | {f"step {n}": 4000 for n in range(total // 4000)}
    assert peak.launcher_mb < 256
    for path in profiles:
        path.unlink()


@pytest.mark.parametrize("saves", [True, False])
def test_a_million_launches_on_eight_threads_are_each_in_their_ranges(tmp_path, saves):
    options = ["-o", tmp_path / "run"] if saves else []
    report = profile(*options, BUILD / "testing/gpu_app", "init", "threads 8 ranged-ticks 125000")
    assert report.work_in_ranges() == {"outer": 1_000_000, "inner": 1_000_000}
    if saves:
        assert query(tmp_path / "run", KERNELS) == [(1_000_000,)]


@needs("torch")
def test_pytorch_under_emit_nvtx(tmp_path):
    program = shlex.join([sys.executable, str(PROGRAMS / "many_ranges.py"), "150000"])
    report, peak = save_eight(tmp_path, "sh", "-c", program, options=["--json", "--top", "1"])
    print(peak)
    # The summary has no room for so many names. The profiles have.
    assert set(report.warnings) <= {"muted", "range_limit"}, report.stderr
    additions = f"{KERNELS} AND name IN (SELECT _id_ FROM StringTable WHERE value LIKE '%_add%')"
    ranges = (
        "SELECT count(*) FROM CUPTI_ACTIVITY_KIND_MARKER JOIN StringTable s ON s._id_ = name "
        "WHERE value LIKE 'aten::add_,%'"
    )
    found = [query(path, additions) + query(path, ranges) for path in tmp_path.iterdir()]
    assert found == [[(150_000,), (150_000,)]] * 8
