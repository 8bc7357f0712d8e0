"""--annotate-mpi, with the real Open MPI and MPICH."""

import functools
import re
import shutil
import subprocess
import sys

import pytest

from harness import BUILD, ROOT
from stand_in import APP, checked, profile, run

SOURCES = ROOT / "tests/end_to_end/mpi"
LIBRARY = BUILD / "testing/libstand_in_library.so"
ENVIRONMENT = {
    "STAND_IN_LIBRARY": LIBRARY,
    "REAL_CLOCK": 1,
    "REAL_TIMESTAMPS": 1,
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_pml": "ob1",
    "UCX_TLS": "self,sm",
}
LAUNCH_OPTIONS = {
    "openmpi": ["--allow-run-as-root", "--oversubscribe", "--bind-to", "none"],
    "mpich": [],
}
SOLVER_CALLS = {
    "MPI_Init": 2,
    "MPI_Allreduce": 10,
    "MPI_Sendrecv": 10,
    "MPI_Send": 2,
    "MPI_Finalize": 2,
}
loads_the_stand_in = pytest.mark.unsanitized("it loads the stand-in into an MPI program")


@functools.cache
def declarations(mpi):
    """The parameters of each function in its mpi.h."""
    if not shutil.which(f"mpicc.{mpi}"):
        return {}
    command = [f"mpicc.{mpi}", "-E", SOURCES / "solver.c"]
    header = subprocess.run(command, capture_output=True, encoding="utf-8", check=False).stdout
    return dict(re.findall(r"int (MPI_\w+)\(([^)]*)\)", header))


@pytest.fixture(params=LAUNCH_OPTIONS)
def mpi(request):
    if not shutil.which(f"mpirun.{request.param}") or not declarations(request.param):
        pytest.skip(f"no {request.param} with its mpi.h")
    return request.param


def build(compiler, output, *words):
    subprocess.run([compiler, "-o", output, *words], check=True)
    return output


def merged(mpi, *program):
    job = [f"mpirun.{mpi}", *LAUNCH_OPTIONS[mpi], "-n", "2", *program]
    report = checked(run("--annotate-mpi", mpi, "--merge", "--json", *job, env=ENVIRONMENT))
    assert (report.status, report.warnings) == (0, [])
    return report.document["merged"]


def calls_of(summary):
    return {row["name"]: row["calls"] for row in summary["nvtx_ranges"] if row["domain"] == "MPI"}


@loads_the_stand_in
def test_calls_are_ranges_and_the_rank_that_they_wait_for_is_named(mpi, tmp_path):
    summary = merged(mpi, build(f"mpicc.{mpi}", tmp_path / "solver", SOURCES / "solver.c"))
    assert calls_of(summary) == SOLVER_CALLS
    slowest = summary["members"][summary["spread"]["slowest"]]["name"]
    assert (summary["spread"]["measure"], slowest) == ("time_outside_mpi", "rank 1")
    found = summary["across_ranks"]
    assert ([row["rank"] for row in found["stragglers"]], found["collectives"]) == (["rank 1"], 5)
    assert found["straggler_activities"][0]["range"] == "boundary"


@loads_the_stand_in
def test_an_mpi_that_python_loads_late_and_privately_is_annotated(mpi, tmp_path):
    module = build(f"mpicc.{mpi}", tmp_path / "solver.so", "-shared", "-fPIC", SOURCES / "solver.c")
    script = f"import ctypes; exit(ctypes.CDLL('{module}', ctypes.RTLD_LOCAL).main())"
    assert calls_of(merged(mpi, sys.executable, "-c", script)) == SOLVER_CALLS


@pytest.mark.unsanitized("it loads the wrappers into Python")
@pytest.mark.skipif(not shutil.which("cc"), reason="no C compiler")
def test_a_call_goes_to_the_callers_own_of_two_private_mpis(tmp_path):
    source = tmp_path / "mpi.c"
    source.write_text(
        "int MPI_Barrier(int all) { return NUMBER; } int call() { return MPI_Barrier(0) + 1; }"
    )
    first, second = (
        build("cc", tmp_path / f"{n}.so", "-shared", "-fPIC", f"-DNUMBER={n}", source)
        for n in (3, 6)
    )
    script = f"from ctypes import CDLL; CDLL('{first}'); exit(CDLL('{second}').call())"
    assert run("--annotate-mpi", "mpich", sys.executable, "-c", script).returncode == 7


@loads_the_stand_in
@pytest.mark.skipif(not shutil.which("gfortran"), reason="no gfortran")
def test_a_fortran_call_is_one_range(mpi, tmp_path):
    link = [f"-L{LIBRARY.parent}", "-lstand_in_library", f"-Wl,-rpath,{LIBRARY.parent}"]
    program = build(f"mpifort.{mpi}", tmp_path / "sum", SOURCES / "sum.f90", *link)
    assert calls_of(merged(mpi, program)) == {
        "MPI_Init": 2,
        "MPI_Allreduce": 2,
        "MPI_Barrier": 2,
        "MPI_Finalize": 2,
    }


def test_each_wrapper_has_as_many_parameters_as_mpi_h_declares(mpi):
    table = (ROOT / "preload/mpi/calls.inc").read_text()
    wrappers = re.findall(r"CALL\((\w+), (\d+), (\w+), (\d+)\)", table)
    assert len(wrappers) > 50
    for name, count, fortran_name, fortran_count in wrappers:
        parameters = [each for each in declarations(mpi)[name].split(",") if each != "void"]
        assert (int(count), fortran_name) == (len(parameters), name.lower())
        in_fortran = [each for each in parameters if not each.endswith(("*argc", "*argv"))]
        assert int(fortran_count) == len(in_fortran) + 1, name


@pytest.mark.parametrize("options", [[], ["--annotate-mpi", "off"], ["--annotate-mpi", "mpich"]])
def test_the_wrappers_are_loaded_only_when_asked_for(options):
    loaded = run(*options, "cat", "/proc/self/maps").stdout
    assert ("libgprof-lite-mpi.so" in loaded) == ("mpich" in options)


def test_a_program_that_made_no_annotated_call_is_pointed_out():
    assert profile("ticks 1", options=["--annotate-mpi", "openmpi"]).warnings == ["no_mpi_calls"]


def test_a_call_without_any_mpi_library_fails_with_the_reason():
    script = "import ctypes; exit(ctypes.CDLL(None).MPI_Barrier(0))"
    result = run("--annotate-mpi", "mpich", sys.executable, "-c", script)
    assert (result.returncode, "has loaded no MPI library" in result.stderr) == (1, True)


@pytest.mark.parametrize("needed", ["--nvtx", "--preload"])
def test_it_is_refused_without_what_it_needs(needed):
    result = run("--annotate-mpi", "mpich", needed, "off", APP)
    assert f"--annotate-mpi cannot be combined with {needed} off" in result.stderr
    assert result.returncode != 0
