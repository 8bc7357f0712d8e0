"""Each sample passes its own check under the profiler, and its profile is what it did."""

import re
import sys

from harness import run
from on_gpu import SAMPLES, WINDOWS_ONLY, needs, profile

MIB = 1 << 20
ADD_VEC = "addVec(float*, float*, float*)"


def profile_sample(*words):
    report = profile(*words)
    assert report.complete
    assert any(line.startswith("Check passed") for line in report.output)
    return report


def test_vector_add_moves_its_managed_arrays():
    report = profile_sample(SAMPLES / "vector_add")
    assert report.calls("kernels") == {ADD_VEC: 1}
    assert report.copies() == {}
    calls = report.calls("api_calls")
    assert (calls["cudaMallocManaged"], calls["cudaLaunchKernel"], calls["cudaFree"]) == (3, 1, 3)
    assert not {"cuMemAllocManaged", "cuLaunchKernel", "cuMemFree"} & set(calls)
    memory = report.process["unified_memory"]
    (device,) = memory["devices"]
    assert device["host_to_device"]["bytes"] == 3 * MIB
    assert 0 < device["device_to_host"]["bytes"] <= 2 * MIB
    assert device["gpu_page_fault_groups"]["count"] > 0
    assert memory["cpu_page_faults"] > 0


def test_vector_add_prints_all_three_tables():
    result = run(SAMPLES / "vector_add")
    assert "Check passed" in result.stdout
    assert re.match(r"==(\d+)== GPROF-LITE is profiling process \1, command: ", result.stderr)
    assert re.search(r" GPU activities:  100.00% .* 1 .*addVec\(", result.stderr)
    assert "\n      API calls: " in result.stderr
    assert re.search(r"3.000000MB +\S+  Host To Device\n", result.stderr)
    assert re.search(r'\nDevice "(?!Unknown).+ \(0\)"\n', result.stderr)


def test_vector_add_with_explicit_copies():
    report = profile_sample(SAMPLES / "vector_add", "--explicit-copies")
    assert report.calls("kernels") == {ADD_VEC: 1}
    assert report.copies() == {"HtoD": (2, 2 * MIB), "DtoH": (1, MIB)}
    assert report.process["unified_memory"]["devices"] == []


def test_gemm():
    report = profile_sample(SAMPLES / "gemm")
    kernels = report.calls("kernels")
    launches = 11  # ten and a warm-up
    assert [calls for name, calls in kernels.items() if "tiled_gemm" in name] == [launches] * 2
    from_cublas = [calls for name, calls in kernels.items() if "tiled_gemm" not in name]
    assert len(from_cublas) >= 2
    assert all(calls % launches == 0 for calls in from_cublas)
    both_precisions = 2000 * 2000 * (4 + 8)
    assert report.copies()["HtoD"] == (12, 6 * both_precisions)
    assert report.copies()["DtoH"] == (4, 2 * both_precisions)


def test_gemm_row_major():
    words = ["--layout", "row", "--size", 333, "--precision", "double", "--runs", 2]
    report = profile_sample(SAMPLES / "gemm", *words)
    assert [n for name, n in report.calls("kernels").items() if "tiled_gemm" in name] == [3]


def test_conv():
    report = profile_sample(SAMPLES / "conv")
    assert list(report.calls("kernels").values()) == [11, 11, 11]
    images, filters = 100 * 100 * 100 * 3 * 4, 32 * 7 * 7 * 3 * 4
    outputs = 100 * 32 * 94 * 94 * 4
    assert report.copies() == {"HtoD": (2, images + filters), "DtoH": (12, outputs + 11 * 8)}


def test_encounters_has_only_its_kernel_in_the_windows():
    report = profile_sample(*WINDOWS_ONLY, SAMPLES / "encounters", "--launches", 4)
    ((name, launches),) = report.calls("kernels").items()
    assert name.startswith("evolve_binaries(")
    assert launches == 4
    assert report.copies() == {}
    calls = report.calls("api_calls")
    assert (calls["cudaLaunchKernel"], calls["cudaDeviceSynchronize"]) == (4, 4)
    assert not {"cudaMalloc", "cudaMemcpy", "cudaProfilerStart", "cudaProfilerStop"} & set(calls)


@needs("numba")
def test_median_filter_leaves_its_warm_up_out():
    report = profile_sample(*WINDOWS_ONLY, sys.executable, SAMPLES / "median_filter.py")
    ((name, launches),) = report.calls("kernels").items()
    assert "median_filter" in name
    assert launches == 1
    image = (1, 1024 * 768 * 3)
    assert report.copies() == {"HtoD": image, "DtoH": image}
