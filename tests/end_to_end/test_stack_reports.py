"""Call stacks in each kind of report: text, CSV, imports, merges, exports and comparisons."""

import csv
import gzip
import re
import shutil
import sqlite3
import subprocess

import pytest

from stand_in import APP, checked, run
from with_stacks import by_line, folded, loads_the_library, report_of, run_script

pytestmark = loads_the_library
SCRIPT = """
import time
def model():
    gpu.launch("gemm", 3, 20_000)  # =SUM(A1); "quoted" <b>
for _ in range(5):
    time.sleep(0.03)
    gpu.do("copy 1 4096")
    model()
    time.sleep(0.001); gpu.do("call cudaDeviceSynchronize 1")
"""
LABEL = 'script.py:4  gpu.launch("gemm", 3, 20_000) # =SUM(A1); "quoted" <b>'


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """A profile whose script and library have been deleted, and its live report."""
    folder = tmp_path_factory.mktemp("stacks")
    options = ("--advise", "--cpu-profiling", "on", "-o", "run.nvvp")
    live = report_of(folder, SCRIPT, *options)
    shutil.rmtree(folder / "site-packages")
    (folder / "script.py").unlink()
    return folder / "run.nvvp", live


def test_each_line_has_its_kernels_copies_and_waits(saved):
    process = saved[1].process
    assert by_line(process, "kernel_ns") == {4: 300_000}
    assert by_line(process, "copy_ns") == {7: 2500}
    assert by_line(process, "wait_ns")[9] == 5000
    (idle,) = (part["time_ns"] for part in process["advice"]["parts"] if part["key"] == "idle")
    assert sum(site["idle_ns"] for site in process["call_sites"] + process["other_sites"]) == idle


@pytest.mark.parametrize(
    ("folder", "sign", "line"),
    [
        ("lib", "conda-meta", 5),
        ("include", "conda-meta", 5),
        ("include", "include/crt/host_config.h", 5),
        ("include", "notes", 2),
    ],
)
def test_code_in_a_conda_environment_or_a_toolkit_is_not_the_users(tmp_path, folder, sign, line):
    (tmp_path / "root" / sign).mkdir(parents=True)
    (tmp_path / "root" / folder).mkdir(exist_ok=True)
    (tmp_path / "root" / folder / "helper.py").write_text("import gpu\ndef work(): gpu.launch()")
    script = (
        f"\nimport sys\nsys.path.append('{tmp_path}/root/{folder}')\nimport helper\nhelper.work()"
    )
    assert by_line(report_of(tmp_path, script).process) == {line: 1}


def test_an_import_needs_no_sources_and_equals_the_live_report(saved):
    path, live = saved
    assert checked(run("--json", "--stacks", "--advise", "-i", path)).process == live.process


def test_text_and_csv_show_the_line(saved):
    text = run("--stacks", "--advise", "-i", saved[0]).stderr
    assert re.search(rf"(?m)^ *\S+  300.00us +0ns +15 .*  {re.escape(LABEL)}$", text)
    assert re.search(r"At: +\S+ms  script.py:6  time.sleep\(0.03\)", text)
    rows = list(csv.reader(run("--stacks", "--csv", "-i", saved[0]).stderr.splitlines()))
    assert [row[3] for row in rows if row[-1:] == [LABEL]] == ["15"]
    assert "Call site" not in run("-i", saved[0]).stderr


def test_a_merge_adds_up_each_line(saved, tmp_path):
    other = shutil.copy(saved[0], tmp_path / "other.nvvp")
    words = ("--merge", "--stacks", "-i", saved[0], other)
    assert by_line(checked(run("--json", *words)).document["merged"]) == {4: 30}
    assert re.search(rf"600.00us .*{re.escape(LABEL)}", run(*words).stderr)


@pytest.mark.parametrize(
    ("options", "has_stacks"),
    [
        ((), False),
        (("--advise",), True),
        (("--html", "page.html"), True),
        (("--advise", "--no-stacks"), False),
        (("--advise", "--trace", "gpu"), False),
    ],
)
def test_advice_and_the_page_take_stacks_unless_told_not_to(tmp_path, options, has_stacks):
    report = checked(run_script(tmp_path, SCRIPT, "--json", "-o", "run.nvvp", *options))
    assert ("call_sites" in report.process, report.warnings) == (has_stacks, [])
    with sqlite3.connect(tmp_path / "run.nvvp") as profile:
        columns = profile.execute("SELECT * FROM CUPTI_ACTIVITY_KIND_RUNTIME").description
    assert (columns[-1][0] == "stackId") == has_stacks
    findings = (report.process.get("advice") or {}).get("findings", [])
    assert all((finding["site"] is not None) == has_stacks for finding in findings)


def test_a_profile_without_stacks_says_so(tmp_path):
    run("-o", tmp_path / "plain", APP, "init", "launch k 10 1")
    assert checked(run("--json", "--stacks", "-i", tmp_path / "plain")).warnings == ["no_stacks"]
    result = run("--export-stacks", tmp_path / "out", "-i", tmp_path / "plain")
    assert (result.returncode, (tmp_path / "out").exists()) == (4, False)
    assert "no process has call stacks" in result.stderr


@pytest.mark.parametrize("other", ["--no-stacks", "--trace=gpu", "--metrics=ipc"])
def test_options_that_rule_stacks_out_are_refused(other):
    result = run("--stacks", other, APP, "print ran")
    assert (result.returncode, result.stdout) == (5, "")
    assert "--stacks" in result.stderr


def test_folded_stacks_have_the_chosen_weight(saved, tmp_path):
    path, live = saved
    out = tmp_path / "out.txt"
    for weight, keys in (
        ("gpu", ["kernel_ns", "copy_ns"]),
        ("wait", ["wait_ns"]),
        ("idle", ["idle_ns"]),
    ):
        assert run("--export-stacks", out, "--stacks-weight", weight, "-i", path).returncode == 0
        sites = live.process["call_sites"] + live.process["other_sites"]
        assert sum(time for _, time in folded(out)) == sum(s[key] for s in sites for key in keys)
    out.write_text("my notes")
    assert (run("--export-stacks", out, "-i", path).returncode, out.read_text()) == (4, "my notes")


def test_pprof_reads_the_export(saved, tmp_path):
    out = tmp_path / "out.pb.gz"
    for _ in range(2):
        assert run("--export-stacks", out, "-i", saved[0]).returncode == 0
    assert b"script.py" in gzip.decompress(out.read_bytes())
    if not shutil.which("go"):
        pytest.skip("no Go, which comes with pprof")

    def top(*options):
        words = ["go", "tool", "pprof", "-top", "-lines", "-unit=ns", *options, out]
        return subprocess.check_output(words, encoding="utf-8")

    assert re.search(r"300000ns +\S+%  model \S*script.py:4", top())
    assert re.search(r"5000ns +\S+%  <module> \S*script.py:9", top("-sample_index=wait"))


def test_a_comparison_names_the_line_that_got_slower(saved, tmp_path):
    (tmp_path / "base.json").write_text(run("--json", "-i", saved[0]).stdout)
    run_script(tmp_path, SCRIPT.replace("20_000", "60_000"), "--stacks", "-o", "edited")
    for base in saved[0], tmp_path / "base.json":
        words = ("--compare", base, "-i", tmp_path / "edited")
        lines = checked(run("--json", *words)).document["comparison"]["slower_lines"]
        slower = [(s["line"], s["base_gpu_ns"], s["gpu_ns"]) for s in lines if s["gpu_ns"] > 2500]
        assert slower == [(4, 300_000, 900_000)]
    assert re.search(r"GPU time 300us -> 900us.*: script.py:4  gpu.launch", run(*words).stderr)
    assert "- `script.py:4  gpu.launch" in run("--markdown", *words).stdout
    same = checked(run("--json", "--compare", tmp_path / "edited", "-i", tmp_path / "edited"))
    assert same.document["comparison"]["slower_lines"] == []


def test_a_line_that_only_moved_is_not_slower(saved, tmp_path):
    report = report_of(tmp_path, "\n\n\n" + SCRIPT, "--compare", saved[0])
    lines = report.document["comparison"]["slower_lines"]
    assert by_line(report.process) == {7: 15}
    assert [line for line in lines if line["gpu_ns"] > line["base_gpu_ns"]] == []


def cpu_profile(path, *options):
    text = run(*(f"--cpu-profiling-{option}" for option in options), "-i", path).stderr
    return text[text.index("======== CPU profiling result") :]


def test_cpu_profiling_has_nvprofs_layout(saved):
    lines = cpu_profile(saved[0]).splitlines()
    assert lines[:2] == ["======== CPU profiling result (bottom up):", "Time(%)      Time  Name"]
    assert lines[-2:] == ["", "======== Data collected at 100Hz frequency"]
    assert all(re.match(r"[ \d]{3}\.\d\d%  [ \w.]{8}  [| ]*\S", line) for line in lines[2:-2])
    assert re.search(
        r"(?m)%  \S+  [| ]*(clock_nanosleep|_*select)\n.*  [| ]+ <module> \(script.py\)$",
        "\n".join(lines),
    )


def test_each_option_of_cpu_profiling_shapes_the_tree(saved):
    def names(*options):
        return re.findall(r"(?m)^ *[\d.]+%  +\S+  (.*)", cpu_profile(saved[0], *options))

    flat = names("mode=flat")
    assert flat == names("unwind-stack=off") == names("max-depth=1")
    assert not any(name[0] in "| " for name in flat)
    assert "<module> (script.py)" in names("mode=top-down")
    assert "<module> (script.py:6)" in names("mode=top-down", "scope=instruction")
    assert any(name.endswith("/libc.so.6") for name in names("show-library=on"))
    assert len(names("mode=flat", "percentage-threshold=50")) <= 1
    assert re.search(
        r"(?m)^======== Thread \d+\nTime", cpu_profile(saved[0], "thread-mode=separated")
    )


def test_nvprofs_profile_of_the_cpu_alone_is_named(tmp_path):
    with sqlite3.connect(tmp_path / "cpu.nvvp") as profile:
        profile.execute("CREATE TABLE profStringTable(_id_ INTEGER PRIMARY KEY, value TEXT)")
    result = run("-i", tmp_path / "cpu.nvvp")
    assert result.returncode == 20
    assert "only the CPU samples of --cpu-profiling on" in result.stderr
