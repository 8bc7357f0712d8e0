"""OpenACC, OpenMP, MPI, the topology and jobs that others start."""

import ctypes.util
import shutil
import signal
import subprocess
import sys

import pytest

from harness import BUILD, GPROF_LITE, Report, environment, run
from on_gpu import WORKLOADS, needs, profile

OFFLOADED = BUILD / "testing/offloaded"
OPENMP = """
#include <omp.h>
__global__ void step() {}
int main() {
  cudaFree(0);
  for (int count = 0; count < 5; ++count) {
    #pragma omp parallel num_threads(4)
    step<<<1, 1>>>();
  }
  return cudaDeviceSynchronize();
}
"""
# Rank 1 is 20 ms late for each sum.
RANKS = """
import time, cupy
from mpi4py import MPI
x = cupy.zeros(1024)
total = x.get()
for step in range(20):
    x += 1
    time.sleep(0.02 * MPI.COMM_WORLD.rank)
    MPI.COMM_WORLD.Allreduce(x.get(), total)
"""


@pytest.mark.skipif(not OFFLOADED.exists(), reason="the compiler does not offload OpenACC")
def test_openacc_rows_stand_beside_the_offloaded_kernels():
    report = profile("--openacc-profiling", "on", OFFLOADED)
    assert list(report.calls("kernels").values()) == [10]
    rows = {name.partition("[")[0]: calls for name, calls in report.calls("openacc").items()}
    assert rows["acc_compute_construct"] == 10
    assert sum(calls for name, calls in rows.items() if "acc_enqueue_launch" in name) == 10


@pytest.mark.skipif(not shutil.which("nvcc"), reason="no nvcc")
@pytest.mark.skipif(not ctypes.util.find_library("omp"), reason="no libomp")
def test_openmp_regions_that_launch_kernels(tmp_path):
    (tmp_path / "a.cu").write_text(OPENMP)
    flags = ["-arch=native", "-Xcompiler=-fopenmp", "-Xlinker=-l:libomp.so.5"]
    subprocess.run(["nvcc", *flags, "a.cu"], cwd=tmp_path, check=True)
    report = profile("--openmp-profiling", "on", tmp_path / "a.out")
    assert (report.calls("kernels"), report.calls("openmp")["omp_parallel"]) == ({"step()": 20}, 5)


@needs("cupy")
@needs("mpi4py")
@pytest.mark.skipif(not shutil.which("ompi_info"), reason="no Open MPI")
def test_time_in_mpi_names_the_late_rank():
    job = [
        "mpirun",
        "--allow-run-as-root",
        "--oversubscribe",
        "-n",
        "2",
        sys.executable,
        "-c",
        RANKS,
    ]
    report = Report(run("--json", "--merge", "--annotate-mpi", "openmpi", *job))
    assert report.status == 0, report.stderr
    merged = report.document["merged"]
    assert {row["name"]: row["calls"] for row in merged["nvtx_ranges"]}["MPI_Allreduce"] == 40
    late = merged["across_ranks"]["stragglers"][0]
    assert late["rank"] == "rank 1"


def test_a_job_that_another_starts_is_profiled():
    words = [GPROF_LITE, "--profile-all-processes"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(words, env=environment(None), text=True, **pipes) as launcher:
        try:
            assert any("Press Ctrl-C" in line for line in iter(launcher.stderr.readline, ""))
            variables = launcher.stdout.buffer.read1().decode()
            subprocess.run(["sh", "-c", f"set -a\n{variables}{WORKLOADS} nvtx"], check=True)
        finally:
            launcher.send_signal(signal.SIGINT)
        assert "inside()" in launcher.communicate(timeout=60)[1]


def test_the_topology_agrees_with_nvidia_smi():
    report = profile("--print-nvlink-topology", "--print-pci-topology", WORKLOADS, "nvtx")
    gpus = subprocess.check_output(["nvidia-smi", "-L"], text=True).count("UUID: GPU-")
    assert len(report.process["pci_topology"]) == gpus
    assert "GPU 0" in [row["gpu"] for row in report.process["pci_topology"]]
    status = subprocess.check_output(["nvidia-smi", "nvlink", "--status"], text=True)
    speeds = [float(line.split()[-2]) for line in status.splitlines() if line.endswith("GB/s")]
    rows = report.process["nvlink_topology"]
    ends = [(2 if row["to_ports"] else 1, row) for row in rows]
    assert sum(count * row["links"] for count, row in ends) == len(speeds)
    total = sum(count * row["bytes_per_second"] for count, row in ends)
    assert total == pytest.approx(2e9 * sum(speeds), rel=0.01)
