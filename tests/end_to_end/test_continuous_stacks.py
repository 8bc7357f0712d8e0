"""--continuous with --stacks."""

import csv

import pytest

from harness import without_framing
from pages import NEEDS_BROWSER, names
from sampled_jobs import OFTEN, REAL_TIME, loop
from stand_in import checked, profile, run
from with_stacks import loads_the_library, report_of

pytest_plugins = ["pages"]
pytestmark = loads_the_library
STEPS = 800
# It waits for each long kernel, or the next would have a record before its start time.
SCRIPT = f"""
    gpu.do("build-graph plain"); wait = lambda: gpu.do("sleep 1")
    for _ in range({STEPS}):
        gpu.do("finish same 300000"), wait()
        gpu.do("finish same 100000"), wait()
        gpu.do("copy 1 1000")
        gpu.do("queue-graph")
    """


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """A folder with a profile and rolling reports, and the report of their run."""
    folder = tmp_path_factory.mktemp("saved")
    options = ("-o", "run.nvvp", "--rolling", "r", "--rolling-period", "0.3")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("REAL_TIMESTAMPS", "1")
        # Under an older one, there is a warning if a burst meets the graph's first launch.
        patch.setenv("STAND_IN_CUPTI_VERSION", "130200")
        return folder, report_of(folder, SCRIPT, *OFTEN, *options)


def sites(part, key):
    return {row["line"]: row[key] for row in part["sampled_call_sites"]}


def imported(*words):
    return checked(run("--json", "-i", *words))


def test_each_line_has_an_estimate_and_they_add_up(saved):
    process = saved[1].process
    assert saved[1].complete
    shares = sites(process, "share_percent")
    assert set(shares) == {4, 5, 6, 7}
    assert (shares[4], shares[5]) == (pytest.approx(75, abs=3), pytest.approx(25, abs=3))
    for row in process["sampled_call_sites"]:
        assert abs(row["calls"] - STEPS) < 3 * row["calls_margin"] + 0.15 * STEPS
    everything = sum(row["total_ns"] for row in process["sampled_activities"])
    assert sum(sites(process, "total_ns").values()) == pytest.approx(everything, abs=10)
    assert process["api_calls"] == []


def test_a_profile_and_the_rolling_reports_have_the_same_lines(saved):
    folder, live = saved
    traced = sites(live.process, "traced_calls")
    assert sites(imported(folder / "run.nvvp").process, "traced_calls") == traced
    rolling = sorted(folder.glob("r/*"))
    assert len(rolling) >= 2
    assert sites(imported(*rolling, "--merge").document["merged"], "traced_calls") == traced


def test_text_and_csv_have_the_lines(saved):
    path = saved[0] / "run.nvvp"
    for words in ([], ["--stacks"], ["--merge"]):
        text = run("-i", path, *words).stderr
        assert 'script.py:4  gpu.do("finish same 300000")' in text
        assert "Warning" not in text
    lines = without_framing(run("-i", path, "--csv").stderr).splitlines()
    table = csv.DictReader(lines[lines.index("======== Sampled call site result:") + 1 :])
    assert any(row["Line"].startswith("script.py:4") for row in table)


@NEEDS_BROWSER[0]
@NEEDS_BROWSER[1]
def test_the_page_has_the_lines(saved, show):
    page = show("-i", saved[0] / "run.nvvp")
    assert page.texts("#tabs [aria-pressed=true]") == ["Sampled call site 4"]
    assert 'gpu.do("finish same 300000")' in names(page)[0]
    assert page.texts("#no-stacks") == []


def test_a_profile_without_stacks_says_so(tmp_path):
    live = profile(loop(200), options=(*OFTEN, "-o", tmp_path / "run.nvvp"), env=REAL_TIME)
    assert "sampled_call_sites" not in live.process
    assert "no_stacks" in imported(tmp_path / "run.nvvp", "--stacks").warnings


def test_a_burst_that_begins_as_a_rolling_report_ends_keeps_its_lines(tmp_path, monkeypatch):
    monkeypatch.setenv("REAL_TIMESTAMPS", "1")
    script = '\nfor _ in range(20_000): gpu.do("finish k 1000"), sum(range(2000))'
    options = ("--overhead-budget", "30", "--burst-length", "5", "--rolling-period", "0.01")
    report_of(tmp_path, script, *options, "--rolling", "r")
    merged = imported(*tmp_path.glob("r/*"), "--merge").document["merged"]
    assert set(sites(merged, "traced_calls")) == {2}
