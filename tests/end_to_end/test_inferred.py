"""The work of backward() in each kind of report. tests/situations/hazards.py says whose it is."""

import csv
import json

import pytest

from stand_in import APP, checked, run


def save(path, nanoseconds=1000, thread="pt_autograd_0"):
    step = f"in-range backward each ticks 1;named {thread} launch gradient {nanoseconds} 20"
    run("-o", path, APP, "init", f"repeat 10 {step}").check_returncode()
    return path


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    return save(tmp_path_factory.mktemp("inferred") / "run")


@pytest.mark.parametrize("options", [[], ["--csv"], ["--merge"]])
def test_it_is_a_prefixed_line_under_the_table(saved, options):
    lines = run("-i", saved, *options).stderr.splitlines()
    (line,) = (line for line in lines if "Inferred" in line)
    assert line.startswith('========       Inferred for "backward": 200.00us of GPU time')
    assert line.endswith("in 200 kernels. The most, 200.00us, is in gradient.")
    assert sum("gradient" in "".join(row) for row in csv.reader(lines)) == 2


def test_a_merge_adds_it_up(saved, tmp_path):
    merged = checked(run("--json", "--merge", "-i", saved, save(tmp_path / "other"))).document
    (kernel,) = merged["merged"]["nvtx_ranges"][0]["inferred"]["kernels"]
    assert (kernel["calls"], kernel["spread"]["processes"]) == (400, 2)


def test_a_filter_keeps_the_range_for_it(saved):
    assert checked(run("--json", "--filter", "gradient", "-i", saved)).inferred_work() == {
        "backward": 200
    }


def verdicts(base, now):
    report = checked(run("--json", "--compare", base, "-i", now))
    rows = report.document["comparison"]["rows"]
    return {row["kind"]: row["verdict"] for row in rows if row["name"] == "backward"}


def test_it_is_compared_in_a_row_of_its_own(saved, tmp_path):
    (tmp_path / "base.json").write_text(run("--json", "-i", saved).stdout)
    slower = save(tmp_path / "slower", 50_000)
    for base in saved, tmp_path / "base.json":
        found = verdicts(base, slower)
        assert found["range_gpu_inferred"] == "slower"
        assert found["range_gpu"] in ("unchanged", "too_noisy")


def test_a_baseline_without_it_gives_no_regression(saved, tmp_path):
    old = save(tmp_path / "old", thread="python")
    result = run("--json", "--compare", old, "--fail-above", "5", "--filter", "back", "-i", saved)
    assert not any(row["regression"] for row in json.loads(result.stdout)["comparison"]["rows"])
