"""Runs scripts and compiled programs that use the stand-in as an installed library."""

import shutil
import sys
import textwrap

import pytest

from harness import BUILD
from stand_in import checked, run

MS = 1_000_000
ENVIRONMENT = {"REAL_CLOCK": 1, "LD_LIBRARY_PATH": BUILD / "testing/driver"}
# The stand-in's steps are called as a framework's functions would be.
MODULE = """
import ctypes, os
step = ctypes.CDLL(os.path.join(os.path.dirname(__file__), "libsteps.so")).try_step
def do(text): assert step(text.encode()) == 0
def launch(name="k", count=1, nanoseconds=1000): do(f"launch {name} {nanoseconds} {count}")
do("init")
"""

loads_the_library = pytest.mark.unsanitized("the program is not built with the sanitizer")


def install(folder):
    packages = folder / "site-packages"
    if not packages.exists():
        packages.mkdir()
        shutil.copy(BUILD / "testing/libstand_in_library.so", packages / "libsteps.so")
        (packages / "gpu.py").write_text(MODULE)
    return packages


def run_script(folder, text, *options, python=sys.executable, name="script.py"):
    """Its first line is line 2."""
    source = text if isinstance(text, bytes) else ("import gpu" + textwrap.dedent(text)).encode()
    (folder / name).write_bytes(source)
    env = {**ENVIRONMENT, "PYTHONPATH": install(folder)}
    return run(*options, python, name, env=env, cwd=folder)


def report_of(folder, text, *options, **more):
    report = checked(run_script(folder, text, "--json", "--stacks", *options, **more))
    assert report.status == 0, report.stderr
    return report


def by_line(process, key="kernel_calls"):
    figures = {}
    for site in process["call_sites"]:
        figures[site["line"]] = figures.get(site["line"], 0) + site[key]
    return {line: figure for line, figure in figures.items() if figure}


def folded(path):
    """Each stack's frames below the root, with its weight."""
    lines = [line.rpartition(" ") for line in path.read_text().splitlines()]
    return [(frames.split(";")[1:], int(weight)) for frames, _, weight in lines]
