"""Runs scripts under --memory."""

import shutil
from pathlib import Path

from harness import BUILD
from stand_in import checked
from with_stacks import install, run_script

MB = 1 << 20
LIBRARIES = ["libc10_cuda.so", "cupy_backends/runtime.so", "cupy/cuda/memory_hook.so"]
LIBRARIES += ["xla_cuda_plugin.so", "libcublas.so"]
MALLOC, FREE = "take cudaMalloc/cuMemAlloc", "give cudaFree/cuMemFree"


def run_with_allocators(folder, text, *options):
    packages = install(folder)
    shutil.copy(Path(__file__).with_name("allocators.py"), packages)
    shutil.copy(BUILD / "testing/libc10.so", packages)
    for name in LIBRARIES:
        (packages / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(BUILD / "testing/libc10_cuda.so", packages / name)
    return run_script(folder, text, *options)


def followed(folder, text, *options):
    """The report, and its `memory`."""
    report = checked(run_with_allocators(folder, text, "--json", "--memory", *options))
    assert report.status == 0, report.stderr
    return report, report.process["memory"]


def megabytes(rows, key="bytes"):
    """By line."""
    return {row["line"]: row[key] / MB for row in rows}
