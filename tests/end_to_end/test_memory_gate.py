"""--compare on the peak of GPU memory."""

import copy
import json
import re

import pytest

from harness import run
from stand_in import APP, checked
from stand_in import run as run_live
from with_memory import MB, run_with_allocators
from with_stacks import loads_the_library

REGRESSION, UNREADABLE = 31, 20
pytestmark = loads_the_library
SCRIPT = """
    import allocators
    torch = allocators.Torch()
    weights, scores = {weights}, {scores}
    torch.reserve(1000, 500){moved}
    torch.take(1000, weights)
    torch.take(1200, scores)
    gpu.launch(count=20)
    {last}
"""


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """Profiles by name. The peak is 120 MB, and in `grown` 180 MB."""
    folder = tmp_path_factory.mktemp("memory")
    usual = {"weights": 100, "scores": 20, "moved": "", "last": ""}
    for name, changes in {
        "base": {},
        "grown": {"scores": 80, "moved": "\n\n"},
        "refused": {"last": "torch.take(0, 900)"},
    }.items():
        run_with_allocators(folder, SCRIPT.format(**usual | changes), "--memory", "-o", name)
    run_with_allocators(folder, SCRIPT.format(**usual), "-o", "plain")
    run_live("-o", folder / "driver", APP, "init", "launch k 1000 20", f"allocate {MB}")
    return folder


@pytest.fixture(scope="module")
def document(saved):
    return json.loads(run("--json", "--memory", "-i", saved / "base").stdout)


def gate(baselines, *words, percent=5):
    words += tuple(word for base in baselines for word in ("--compare", base))
    report = checked(run("--json", "--fail-above", str(percent), *words))
    return report, report.document["comparison"].get("memory")


def as_report(path, profile, *words):
    path.write_text(run("--json", "--memory", *words, "-i", profile).stdout)
    return path


def test_a_higher_peak_fails_and_names_the_line_although_it_moved(saved, tmp_path):
    for base in saved / "base", as_report(tmp_path / "json", saved / "base"):
        report, memory = gate([base], "-i", saved / "grown")
        assert (report.status, report.document["comparison"]["regressions"]) == (REGRESSION, 1)
        assert "1 regression above 5%: peak GPU memory (+50.0%)." in report.stderr
        assert (memory["base_peak_bytes"], memory["peak_bytes"]) == (120 * MB, 180 * MB)
        assert [(it["line"], it["base_bytes"], it["bytes"]) for it in memory["larger_lines"]] == [
            (9, 20 * MB, 80 * MB)
        ]


def test_every_format_has_the_peak_and_the_line(saved):
    for words, row in [
        ([], r"Memory +MORE BYTES +\+50.0%[ -]+120.0+MB +180.0+MB +Peak GPU memory"),
        (["--csv"], r'"Memory","more bytes",1,50.000000,,,,,,120.0+,180.0+,"Peak GPU memory"'),
        (["--markdown"], r"\*\*more bytes\*\* \| Memory \|.* \+50.0% .* 120.0+MB → 180.0+MB"),
    ]:
        result = run(*words, "--compare", saved / "base", "-i", saved / "grown")
        text = result.stdout + result.stderr
        assert (result.returncode, bool(re.search(row, text))) == (0, True), text
        assert "20.0MB -> 80.0MB" in text
        assert "script.py:9  torch.take(1200, scores)" in text


def test_a_peak_must_exceed_the_threshold_in_every_baseline(saved):
    base, grown = saved / "base", saved / "grown"
    for baselines, now, percent, verdict in [
        ([base], grown, 50, "unchanged"),
        ([base, grown, base], grown, 5, "unchanged"),
        ([grown], base, 5, "fewer_bytes"),
    ]:
        report, memory = gate(baselines, "-i", now, percent=percent)
        assert (report.status, memory["verdict"], memory["larger_lines"]) == (0, verdict, [])


def with_peaks(path, document, *peaks):
    """A report with a process for each peak."""
    processes = [copy.deepcopy(document["processes"][0]) for _ in peaks]
    for process, peak in zip(processes, peaks):
        process["memory"]["peak_bytes"] = process["memory"]["gpus"][0]["peak_bytes"] = peak
    path.write_text(json.dumps({**document, "processes": processes}))
    return path


def test_a_megabyte_never_fails(saved, document, tmp_path):
    for peak, status in (119 * MB, 0), (119 * MB - 1, REGRESSION):
        base = with_peaks(tmp_path / "json", document, peak)
        assert gate([base], "-i", saved / "base", percent=0.1)[0].status == status


def test_a_process_that_grows_below_the_highest_peak_fails(saved, document, tmp_path):
    both = "-i", saved / "base", "-i", saved / "grown"
    same = with_peaks(tmp_path / "same", document, 180 * MB, 120 * MB)
    assert gate([same], *both)[0].status == 0
    report, memory = gate([with_peaks(tmp_path / "less", document, 180 * MB, 60 * MB)], *both)
    assert (report.status, memory["verdict"]) == (REGRESSION, "unchanged")
    assert memory["lower_peak"]["change_percent"] == 100


def test_a_trimmed_baseline_gates_the_peak_and_blames_no_line(saved, tmp_path):
    for words in ("--top", "1"), ("--filter", "^k"):
        base = as_report(tmp_path / "json", saved / "base", *words)
        report, memory = gate([base], "-i", saved / "grown")
        assert (report.status, memory["change_percent"]) == (REGRESSION, 50)
        assert memory["larger_lines"] == []
        assert "more memory are unknown" in report.document["comparison"]["notes"][-1]


def test_a_peak_that_cannot_be_judged_is_not_passed_in_silence(saved, document, tmp_path):
    limited = {**document, "warnings": [{"code": "memory_limited"}]}
    base, plain, driver = saved / "base", saved / "plain", saved / "driver"
    for baseline, now, code in [
        (base, plain, "memory_not_compared"),
        (plain, base, "memory_not_compared"),
        (as_report(tmp_path / "driver", driver), base, "memory_not_compared"),
        (base, saved / "refused", "memory_uncertain"),
        (with_peaks(tmp_path / "limited", limited, 120 * MB), base, "memory_uncertain"),
    ]:
        report, memory = gate([baseline], "-i", now)
        assert (report.status, memory["verdict"], code in report.warnings) == (0, "unknown", True)
    comment = run("--markdown", "--compare", base, "-i", plain).stdout
    assert "⚠️ gprof-lite: No regression above 5% (peak GPU memory could not be judged)" in comment
    assert gate([plain], "-i", plain)[1] is None


def test_a_wrong_type_in_a_baseline_is_named(saved, document, tmp_path):
    result = run("--compare", with_peaks(tmp_path / "json", document, "1"), "-i", saved / "base")
    assert result.returncode == UNREADABLE
    assert ".processes[0].memory.gpus[0].peak_bytes should be a number" in result.stderr
