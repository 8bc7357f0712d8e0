"""The wheel with NVIDIA's own libraries, as far as that goes without a GPU."""

import re

import pytest

from harness import BUILD, ROOT
from packages import pip_install
from stand_in import APP, checked, run

OLDEST, NEWEST = "nvidia-cuda-cupti-cu12==12.0.90", "nvidia-cuda-cupti==13.5.76"


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folders = {}

    def installed(requirement, pattern):
        if requirement not in folders:
            folders[requirement] = tmp_path_factory.mktemp("library")
            pip_install("--no-deps", "--target", folders[requirement], requirement)
        return next(folders[requirement].glob(pattern))

    return installed


@pytest.mark.parametrize(
    ("requirement", "code"),
    [
        ("nvidia-cuda-cupti-cu11==11.8.87", "cupti_mismatch"),
        # It is accepted and has every function, and then finds that the driver is not NVIDIA's.
        (OLDEST, "cupti_failed"),
        (NEWEST, "cupti_failed"),
    ],
)
def test_cupti_is_accepted_from_cuda_12_on(wheel, installed, requirement, code):
    env = {"GPROF_LITE_CUPTI": installed(requirement, "**/libcupti.so.*")}
    words = ("--json", APP, "init-without-gpu", "print ran")
    report = checked(run(*words, env=env, launcher=wheel / "bin/gprof-lite"))
    assert (report.status, report.output[-1], report.warnings) == (0, "ran", [code])
    assert ("subscribing gave" in report.stderr) == (code == "cupti_failed")


@pytest.mark.parametrize("requirement", [OLDEST, NEWEST])
def test_every_way_to_capture_or_instantiate_a_graph_has_a_role(installed, requirement):
    header = installed(requirement, "**/cupti_driver_cbid.h").read_text()
    stems = "cuStream(?:Begin|End)(?:Rec|C)apture|cuGraphInstantiate|cuGraphExecUpdate"
    names = set(re.findall(rf"CBID_((?:{stems})[A-Za-z]*)", header))
    table = (ROOT / "injector/collectors/api/api_table.cpp").read_text()
    assert len(names) >= 5
    assert {name for name in names if f'{{"{name}", ' not in table} == set()


@pytest.mark.parametrize("version", ["0.2.12", "0.2.17"])
def test_pythons_nvtx_gives_ranges(wheel, tmp_path, version):
    python = wheel / "bin/python"
    pip_install("--target", tmp_path / "site", f"nvtx=={version}", python=python)
    script = f"""import ctypes, nvtx
step = ctypes.CDLL("{BUILD}/testing/libstand_in_library.so").try_step
step(b"init")
with nvtx.annotate("work"):
    step(b"launch k 10 2")
"""
    words = ("--json", python, "-c", script)
    result = run(*words, env={"PYTHONPATH": tmp_path / "site"}, launcher=wheel / "bin/gprof-lite")
    assert checked(result).ranges() == {"work": (1, {"k": 2})}
