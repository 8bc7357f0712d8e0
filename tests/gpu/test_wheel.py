"""The wheel in dist/ profiles programs with the CUPTI of NVIDIA's wheels, and no toolkit's."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig

import pytest

from harness import ROOT, Report, run
from on_gpu import PROGRAMS, WINDOWS_ONLY, needs

WHEELS = list(ROOT.glob("dist/*.whl"))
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


@pytest.mark.skipif(not shutil.which("nvcc"), reason="no nvcc")
def test_the_example_notebook_runs(launcher, tmp_path, monkeypatch):
    nbformat, nbclient, _ = map(pytest.importorskip, ("nbformat", "nbclient", "ipykernel"))
    monkeypatch.setenv("PYTHONPATH", str(launcher.parent.parent), prepend=os.pathsep)
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    notebook = nbformat.read(ROOT / "examples/saxpy.ipynb", as_version=4)
    nbclient.execute(notebook, cwd=str(tmp_path), timeout=120)
    *_, magic, report = (cell.outputs for cell in notebook.cells if cell.cell_type == "code")
    tables, rows = ("".join(part.get("text", "") for part in cell) for cell in (magic, report))
    assert "y[0] is 40, and should be 40." in tables
    assert "GPU activities:" in tables
    assert magic[-1].data["text/html"].startswith("<iframe")
    assert "20 calls of saxpy(" in rows
    assert "40 calls of [CUDA memcpy HtoD]" in rows
