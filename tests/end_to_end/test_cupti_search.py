"""Which CUPTI is loaded.

The driver here claims CUDA 99, so that a copy named for it comes before any on the machine.
"""

import re
import shutil
import sys
import venv
from pathlib import Path

import pytest

import counting
from harness import BUILD, GPROF_LITE
from stand_in import APP, CUPTI, checked, run

STEPS = ("init", "launch k 10 1")
NATIVE = (APP, *STEPS)
LIBRARY = str(BUILD / "testing/libstand_in_library.so")
SCRIPT = f"""import ctypes
for step in {STEPS}:
    assert ctypes.CDLL({LIBRARY!r}).try_step(step.encode()) == 0
"""
SITE = "lib/python3.12/site-packages"
WHEEL = f"{SITE}/nvidia/cu13/lib"
in_python = pytest.mark.unsanitized("Python lacks the sanitizer's runtime")


def put(folder, major=99):
    folder.mkdir(parents=True, exist_ok=True)
    return Path(shutil.copy(CUPTI, folder / f"libcupti.so.{major}"))


def loaded(*command, launcher=GPROF_LITE, cwd=None, **env):
    """The CUPTI that traced the command's kernel."""
    env = {"GPROF_LITE_CUPTI": None, "STAND_IN_DRIVER_VERSION": 99000, **env}
    words = ("--json", "/usr/bin/env", "LD_DEBUG=libs", *command)
    report = checked(run(*words, launcher=launcher, cwd=cwd, env=env))
    assert report.calls("kernels") == {"k": 1}
    (path,) = re.findall(r"calling init: (.*/libcupti\.so.*)", report.stderr)
    return Path(path).resolve()


@pytest.mark.parametrize(
    ("variable", "value", "folder"),
    [
        ("LD_LIBRARY_PATH", "{}", "."),
        ("CUDA_HOME", "{}", "extras/CUPTI/lib64"),
        ("CUDA_PATH", "{}/", "lib64"),
        ("CONDA_PREFIX", "{}", "lib"),
        ("CONDA_PREFIX", "{}", WHEEL),
        ("VIRTUAL_ENV", "{}", f"{SITE}/nvidia/cuda_cupti/lib"),
        ("VIRTUAL_ENV", "{}", "lib64/python3.9/site-packages/nvidia/cu13/lib"),
        ("PYTHONPATH", "/absent::{}", "nvidia/cu13/lib"),
        ("PATH", "/absent:{}/bin", "lib/python3.10/dist-packages/nvidia/cuda_cupti/lib"),
        ("PATH", "{}/bin/", "extras/CUPTI/lib64"),
        ("HOME", "{}", f".local/{WHEEL}"),
    ],
)
def test_a_variable_leads_to_it(tmp_path, variable, value, folder):
    root = tmp_path / "my [1] env*"
    library = put(root / folder)
    assert loaded(*NATIVE, **{variable: value.format(root)}) == library


@pytest.mark.parametrize("libraries", ["lib", "libexec/gprof-lite"])
@pytest.mark.parametrize("folder", [WHEEL, "nvidia/cu13/lib", "lib"])
def test_it_is_found_where_gprof_lite_is_installed(tmp_path, libraries, folder):
    shutil.copytree(BUILD / "bin", tmp_path / "bin")
    shutil.copytree(BUILD / "lib", tmp_path / libraries)
    (tmp_path / "conda-meta").mkdir()
    library = put(tmp_path / folder)
    assert loaded(*NATIVE, launcher=tmp_path / "bin/gprof-lite") == library


def test_the_newest_that_suits_the_driver_wins_wherever_it_is(tmp_path):
    put(tmp_path / "toolkit/lib64", 100)
    put(tmp_path / "toolkit/lib64", 98)
    suitable = put(tmp_path / WHEEL)
    assert loaded(*NATIVE, CUDA_HOME=tmp_path / "toolkit", VIRTUAL_ENV=tmp_path) == suitable


def test_a_native_program_gets_a_toolkits_before_a_wheels(tmp_path):
    put(tmp_path / WHEEL)
    toolkit = put(tmp_path / "toolkit/lib64")
    assert loaded(*NATIVE, CUDA_HOME=tmp_path / "toolkit", VIRTUAL_ENV=tmp_path) == toolkit


@in_python
@pytest.mark.parametrize("command", ["{}/env/bin/python app", "env/bin/python3 app", "./app"])
def test_python_gets_that_of_its_own_environment_before_a_toolkits(tmp_path, command):
    venv.create(tmp_path / "env", symlinks=True)
    (tmp_path / "app").write_text(f"#!{tmp_path}/env/bin/python\n{SCRIPT}")
    (tmp_path / "app").chmod(0o755)
    own = put(tmp_path / "env" / WHEEL)
    toolkit = put(tmp_path / "toolkit")
    put(tmp_path / ".local" / WHEEL)
    words = command.format(tmp_path).split()
    assert loaded(*words, cwd=tmp_path, LD_LIBRARY_PATH=toolkit.parent, HOME=tmp_path) == own


@in_python
def test_a_python_that_is_not_virtual_gets_the_users_before_a_toolkits(tmp_path):
    users, toolkit = put(tmp_path / ".local" / WHEEL), put(tmp_path / "toolkit")
    command = (Path(sys.executable).resolve(), "-c", SCRIPT)
    assert loaded(*command, LD_LIBRARY_PATH=toolkit.parent, HOME=tmp_path) == users


@in_python
def test_the_working_folder_is_never_searched(tmp_path):
    for folder in (WHEEL, "lib", "nvidia/cu13/lib"):
        put(tmp_path / folder)
    older = put(tmp_path / "toolkit/lib64", 98)
    env = {"PATH": "bin:./bin::.", "PYTHONPATH": ".", "VIRTUAL_ENV": ".", "CUDA_PATH": "."}
    command = (sys.executable, "-c", SCRIPT)
    assert loaded(*command, cwd=tmp_path, CUDA_HOME=tmp_path / "toolkit", **env) == older


@counting.needs_range_profiler
@pytest.mark.parametrize(("options", "loads"), [(["-m", "ipc"], True), ([], False)])
def test_counters_get_the_counter_library_that_is_beside_cupti(tmp_path, options, loads):
    cupti = shutil.copy(counting.CUPTI, tmp_path)
    library = shutil.copy(BUILD / "lib/libgprof-lite-preload.so", tmp_path / "libnvperf_host.so")
    env = {"GPROF_LITE_CUPTI": cupti, "LD_DEBUG": "libs"}
    result = counting.run(options, counting.launch("k"), env=env)
    assert (f"calling init: {library}\n" in result.stderr) == loads


V100, H100, B200 = "0x1db6", "0x2330", "0x2901"


def machine_with(root, gpus, versions):
    """The variables of a machine with those PCI ids, and with copies of CUPTI in that order."""
    for bus, device in enumerate(gpus):
        (root / f"proc/driver/nvidia/gpus/{bus}").mkdir(parents=True)
        (root / f"sys/bus/pci/devices/{bus}").mkdir(parents=True)
        (root / f"sys/bus/pci/devices/{bus}/device").write_text(f"{device}\n")
    for version in versions:
        library = put(root / f"{version}/lib64", 13 if version > 100 else 12)
        Path(f"{library}.version").write_text(str(version))
    path = ":".join(str(root / str(version)) for version in versions)
    places = {"LD_LIBRARY_PATH": root / f"{versions[0]}/lib64", "CUDA_HOME": path}
    return {"GPROF_LITE_CUPTI": None, "GPROF_LITE_DOCTOR_ROOT": root, **places}


@pytest.mark.parametrize(
    ("gpus", "driver", "chosen"),
    [([H100], 13000, 130001), ([V100], 13000, 24), ([H100, V100], 13000, 24), ([B200], 12080, 26)],
)
def test_it_is_chosen_for_the_gpus(tmp_path, gpus, driver, chosen):
    env = machine_with(tmp_path, gpus, [130001, 24, 26])
    env |= {"STAND_IN_DRIVER_VERSION": driver, "LD_DEBUG": "libs"}
    report = checked(run("--json", *NATIVE, env=env))
    last = re.findall(r"calling init: .*/(\d+)/lib64/libcupti", report.stderr)[-1]
    assert (int(last), "cupti_mismatch" in report.warnings) == (chosen, False)


@pytest.mark.unsanitized("the sanitizer's runtime must come first")
def test_the_programs_own_copy_is_refused_by_name_if_it_cannot_trace_the_gpu(tmp_path):
    env = machine_with(tmp_path, [V100], [130001])
    own = ("/usr/bin/env", f"LD_PRELOAD={tmp_path}/130001/lib64/libcupti.so.13")
    report = checked(run("--json", *own, *NATIVE, env=env))
    assert report.warnings == ["cupti_mismatch"]
    assert "cannot trace a GPU older than Turing, which needs CUPTI 12." in report.stderr
