"""The wheel in dist/ profiles programs with the CUPTI of NVIDIA's wheels, and no toolkit's.

GPROF_LITE_WHEELS names another folder, such as one that `pip wheel git+URL` has filled.
"""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from harness import BUILD, ROOT, Report, run
from on_gpu import PROGRAMS, WINDOWS_ONLY, needs

WHEELS = list(Path(os.environ.get("GPROF_LITE_WHEELS", ROOT / "dist")).glob("gprof_lite*.whl"))
pytestmark = [pytest.mark.skipif(not WHEELS, reason="run scripts/release first"), needs("torch")]

# Runs the script that is its first argument, and then prints the files that are mapped.
WATCHED = """import runpy, sys
del sys.argv[0]
runpy.run_path(sys.argv[0], run_name="__main__")
print(open("/proc/self/maps").read())"""


@pytest.fixture(scope="module")
def launcher(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    words = ["install", "--no-index", "--target", folder, *WHEELS]
    subprocess.run([sys.executable, "-m", "pip", *words], check=True)
    return folder / "bin/gprof-lite"


def profile(launcher, options, stack):
    """The report of the stack's ten kernels, and the names of the profiling libraries it mapped."""
    words = (*WINDOWS_ONLY, *options, sys.executable, "-c", WATCHED, PROGRAMS / "stacks.py", stack)
    report = Report(run("--json", *words, launcher=launcher, env={"GPROF_LITE_CUPTI": None}))
    assert report.status == 0, report.stderr
    assert list(report.calls("kernels").values()) == [10]
    mapped = set(re.findall(r"/\S*lib(?:cupti|nvperf)\S*", "\n".join(report.output)))
    packages = os.path.realpath(sysconfig.get_path("purelib"))
    assert [file for file in mapped if not file.startswith(packages)] == []
    return report, {os.path.basename(file).partition(".")[0] for file in mapped}


# CuPy maps no CUPTI of its own, so the search has to find PyTorch's.
@pytest.mark.parametrize("stack", ["torch_eager", pytest.param("cupy_kernel", marks=needs("cupy"))])
def test_it_traces_with_pytorchs_cupti(launcher, stack):
    report, libraries = profile(launcher, (), stack)
    assert report.complete
    assert "libcupti" in libraries


def test_it_counts_with_pytorchs_cupti(launcher):
    report, libraries = profile(launcher, ("-m", "inst_executed"), "torch_eager")
    if "counters_denied" in report.warnings:
        pytest.skip("this user may not read counters")
    assert "libnvperf_host" in libraries
    assert report.process["kernels"][0]["metrics"]["inst_executed"]["avg"] > 0


@pytest.fixture
def ask(launcher, tmp_path):
    def answer(*words):
        result = run(*words, launcher=launcher, cwd=tmp_path, env={"GPROF_LITE_CUPTI": None})
        if "counters_denied" in result.stderr or "ERR_NVGPUCTRPERM" in result.stderr:
            pytest.skip("this user may not read counters")
        print(result.stderr)
        return result.returncode, result.stderr

    return answer


@pytest.mark.parametrize(
    ("words", "answer"),
    [
        ("--brief predicted host 1", r"A step takes \d"),
        ("--stacks lines", r"lines\.cu:\d+"),
        ("--source-lines slow_kernels", r"waiting for local memory +slow_kernels\.cu:\d+"),
        ("--explain slow_kernels", r"(?s)\[uncoalesced_access\].{,600}slow_kernels\.cu:\d+"),
        ("--memory memory leak", r"memory\.cu:\d+"),
    ],
    ids=["time", "line", "kernel", "kernel-counters", "memory"],
)
def test_it_answers(ask, words, answer):
    options = [word for word in words.split() if word.startswith("--")]
    program, *arguments = words.split()[len(options) :]
    status, text = ask(*options, BUILD / "testing" / program, *arguments)
    assert status == 0
    assert re.search(answer, text)


def test_it_finds_that_a_program_got_slower(ask):
    program = (BUILD / "testing/predicted", "streams")
    assert ask("-o", "run.nvvp", *program, "1")[0] == 0
    status, text = ask("--compare", "run.nvvp", "--fail-above", "20", *program, "3")
    assert (status, "changed" in text) == (31, True)


@pytest.mark.skipif(not shutil.which("nvcc"), reason="no nvcc")
def test_the_example_notebook_runs(launcher, tmp_path, monkeypatch):
    nbformat, nbclient, _ = map(pytest.importorskip, ("nbformat", "nbclient", "ipykernel"))
    monkeypatch.setenv("PYTHONPATH", str(launcher.parent.parent), prepend=os.pathsep)
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    notebook = nbformat.read(ROOT / "examples/saxpy.ipynb", as_version=4)
    nbclient.execute(notebook, cwd=str(tmp_path), timeout=120)
    *_, magic, report, fixed = (cell.outputs for cell in notebook.cells if cell.cell_type == "code")
    tables, rows = ("".join(part.get("text", "") for part in cell) for cell in (magic, report))
    assert "y[0] is 40, and should be 40." in tables
    assert "GPU activities:" in tables
    assert magic[-1].data["text/html"].startswith("<iframe")
    assert "20 calls of saxpy(" in rows
    assert re.search(r"cell\.cu:\d+ +saxpy<<<", "".join(part.get("text", "") for part in fixed))
    assert "40 calls of [CUDA memcpy HtoD]" in rows
