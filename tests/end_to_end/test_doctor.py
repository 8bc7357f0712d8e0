"""--doctor on machines that are made of a folder, a stand-in driver and a stand-in CUPTI."""

import contextlib
import fcntl
import json
import os
import pty
import re
import shutil
import struct
import termios
from pathlib import Path

import jsonschema
import pytest

import harness
from counting import HAS_SAMPLERS, needs_samplers
from harness import BUILD, GPROF_LITE, ROOT

DRIVER = BUILD / "testing/doctor/driver"
CUPTI = BUILD / "testing/counting/libcupti.so.13"
CUPTI_WITHOUT_COUNTERS = BUILD / "testing/cupti/libcupti.so.13"
SCHEMA = jsonschema.Draft202012Validator(json.loads((ROOT / "docs/doctor.schema.json").read_text()))
MANUAL = (ROOT / "docs/troubleshooting.md").read_text()
# A build without samplers has notes for those checks, which are ignored.
SAMPLERS = ["lines", "usage"] if HAS_SAMPLERS else []
IDS = ["driver", "gpus", "toolkit", "kernel", "cupti", "trace", "counters", *SAMPLERS]
MODULE = "NVRM version: NVIDIA UNIX Open Kernel Module for x86_64  580.1.2  Release Build\n"
# Not even root may write to it.
READ_ONLY = "/proc/sys/kernel/ostype"


class Diagnosis:
    def __init__(self, result):
        assert result.stderr == ""
        self.document = json.loads(result.stdout)
        SCHEMA.validate(self.document)
        self.checks = {check["id"]: check for check in self.document["checks"][: len(IDS)]}
        assert list(self.checks) == IDS
        assert all(
            f"`{check['code']}`" in MANUAL for check in self.checks.values() if check["code"]
        )
        self.tracing_works = self.document["tracing_works"]
        assert result.returncode == (0 if self.tracing_works else 1)

    def having(self, status):
        return {id: check["code"] for id, check in self.checks.items() if check["status"] == status}

    def text(self, id):
        check = self.checks[id]
        return "\n".join([check["summary"], *check["details"], check["fix"] or ""])


class Machine:
    """A healthy one, until a test breaks it."""

    def __init__(self, root):
        self.root = root
        for name in ["nvidiactl", "nvidia0", "nvidia-uvm"]:
            self.write(f"dev/{name}")
        self.write("proc/driver/nvidia/version", MODULE)
        self.write("sys/bus/pci/devices/1/vendor", "0x10de\n")
        self.write("sys/bus/pci/devices/1/class", "0x030200\n")
        self.nvcc("13.0")

    def write(self, name, text=""):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def remove(self, *names):
        for path in (self.root / name for name in names):
            shutil.rmtree(path) if path.is_dir() else path.unlink()

    def deny(self, name):
        (self.root / name).unlink(missing_ok=True)
        (self.root / name).symlink_to(READ_ONLY)

    def script(self, name, body):
        self.write(name, f"#!/bin/sh\n{body}\n").chmod(0o755)

    def nvcc(self, release, targets="sm_75 sm_80 sm_90 sm_120", folder="bin"):
        version = f"Cuda compilation tools, release {release}, V{release}.1"
        self.script(f"{folder}/nvcc", f'[ "$1" = --version ] && echo {version} || echo {targets}')

    def run(self, *words, env=None, **options):
        ours = {
            "GPROF_LITE_DOCTOR_ROOT": self.root,
            "GPROF_LITE_CUPTI": CUPTI,
            "LD_LIBRARY_PATH": DRIVER,
            "PATH": self.root / "bin",
            **dict.fromkeys(["CUDA_VISIBLE_DEVICES", "CUDA_HOME", "CUDA_PATH"]),
        }
        return harness.run("--doctor", *words, env={**ours, **(env or {})}, **options)

    def examine(self, *words, **env):
        return Diagnosis(self.run("--json", *words, env=env))


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path / "machine")


def test_a_healthy_machine_passes_every_check(machine):
    found = machine.examine(STAND_IN_GPUS="90 86")
    assert list(found.having("ok")) == IDS
    facts = found.document
    assert (facts["cuda_works"], facts["tracing_works"], facts["counters_allowed"]) == (True,) * 3
    assert facts["driver"] == {
        "library": str(DRIVER / "libcuda.so.580.1.2"),
        "library_version": "580.1.2",
        "module_version": "580.1.2",
        "cuda_version": "13.0",
    }
    assert facts["gpus"] == [
        {"id": id, "name": "Stand-in GPU", "compute_capability": level, "memory_bytes": 16 << 30}
        for id, level in enumerate(["9.0", "8.6"])
    ]
    assert facts["toolkit"] == {"nvcc": str(machine.root / "bin/nvcc"), "cuda_version": "13.0"}
    assert facts["cupti"] == {"library": str(CUPTI), "api_version": 130001}
    assert facts["trace"] == {"kernel_ns": 1234, "warnings": []}
    assert "PyTorch" in found.text("cupti")


def test_a_sandbox_that_hides_the_drivers_files_is_still_healthy(machine):
    machine.remove("dev", "proc", "sys")
    found = machine.examine()
    assert list(found.having("ok")) == IDS
    assert found.document["driver"]["module_version"] is None


def test_the_text_has_a_row_for_each_check_and_a_conclusion(machine):
    result = machine.run()
    assert (result.returncode, result.stderr) == (0, "")
    titles = re.findall(r"(?m)^(\w+) +ok ", result.stdout)
    assert [title.lower() for title in titles[: len(IDS)]] == IDS
    assert "0: Stand-in GPU, compute capability 9.0, 16384 MiB\n" in result.stdout
    assert result.stdout.endswith("\n\nCUDA works, and gprof-lite can trace it.\n")


@pytest.mark.parametrize(
    ("env", "title", "conclusion"),
    [
        ({"STAND_IN_FAULT": "cuInit:803"}, "Driver", "CUDA does not work here."),
        ({"GPROF_LITE_CUPTI": "/none"}, "CUPTI", "CUDA works, but gprof-lite cannot trace it."),
    ],
)
def test_the_text_shows_a_failure_with_its_fix(machine, env, title, conclusion):
    result = machine.run(env=env)
    assert result.returncode == 1
    assert re.search(rf"(?m)^{title} +FAILED .*\n( .*\n)* +Fix: ", result.stdout)
    assert re.search(r"(?m)^Trace +skipped +Needs ", result.stdout)
    assert result.stdout.endswith(conclusion + "\n")


@pytest.mark.parametrize(
    ("fault", "check", "code"),
    [
        ("cuDriverGetVersion:34", "driver", "stub_driver"),
        ("cuInit:802", "driver", "system_not_ready"),
        ("cuInit:803", "driver", "driver_mismatch"),
        ("cuInit:804", "driver", "compat_unsupported"),
        ("cuInit:805", "driver", "mps_failed"),
        ("cuInit:999", "driver", "cuda_failed"),
        ("cuInit:crash", "driver", "cuda_crashed"),
        ("cuInit:100", "gpus", "no_gpu"),
        ("cuDeviceGetName:999", "gpus", "cuda_failed"),
        ("cuDevicePrimaryCtxRetain:2", "kernel", "out_of_memory"),
        ("cuDevicePrimaryCtxRetain:46", "kernel", "gpu_busy"),
        ("cuDevicePrimaryCtxRetain:102", "kernel", "gpu_unlicensed"),
        ("cuDevicePrimaryCtxRetain:214", "kernel", "gpu_memory_error"),
        ("cuModuleLoadData:221", "kernel", "no_ptx_compiler"),
        ("cuModuleLoadData:223", "kernel", "ptx_compiler_disabled"),
        ("cuCtxSynchronize:719", "kernel", "kernel_failed"),
        ("cuLaunchKernel:crash", "kernel", "cuda_crashed"),
    ],
)
def test_a_failing_call_fails_one_check_and_what_needs_it_is_skipped(machine, fault, check, code):
    found = machine.examine(STAND_IN_FAULT=fault)
    assert found.having("failed") == {check: code}
    assert fault.split(":")[0] in found.text(check)
    later = IDS[IDS.index(check) + 1 :]
    assert list(found.having("skipped")) == [id for id in later if id != "toolkit"]
    assert not found.document["cuda_works"]
    assert (found.document["gpus"] is None) == (check != "kernel")


def test_a_kernel_that_computes_nothing_fails(machine):
    found = machine.examine(STAND_IN_FAULT="cuLaunchKernel:0")
    assert found.having("failed") == {"kernel": "kernel_failed"}
    assert "thread 0 of the kernel computed 2 instead of 4" in found.text("kernel")


@pytest.mark.parametrize(
    ("removed", "fix"),
    [
        ([], "--gpus all, apptainer --nv"),
        (["dev", "proc"], "Install the NVIDIA driver"),
        (["dev", "proc", "sys/bus/pci/devices/1/vendor"], "none is on this machine's PCI bus"),
    ],
)
def test_the_fix_for_a_missing_library_follows_what_else_is_there(machine, removed, fix):
    machine.remove(*removed)
    # An empty file hides any real driver.
    found = machine.examine(LD_LIBRARY_PATH=machine.write("lib/libcuda.so.1").parent)
    assert found.having("failed") == {"driver": "no_driver"}
    assert fix in found.checks["driver"]["fix"]
    assert found.document["driver"]["cuda_version"] is None


def test_the_toolkits_real_stub_is_recognised(machine):
    nvcc = Path(shutil.which("nvcc") or "/usr/local/cuda/bin/nvcc").resolve()
    stub = nvcc.parent.parent / "lib64/stubs/libcuda.so"
    if not stub.exists():
        pytest.skip("no stub")
    (machine.root / "libcuda.so.1").symlink_to(stub)
    found = machine.examine(LD_LIBRARY_PATH=machine.root)
    assert found.having("failed") == {"driver": "stub_driver"}
    assert str(stub.resolve()) in found.text("driver")


def test_a_mismatch_shows_both_versions(machine):
    older = "NVRM version: NVIDIA UNIX x86_64 Kernel Module  550.127.05  Tue Oct  8 2024\n"
    machine.write("proc/driver/nvidia/version", older)
    text = machine.examine(STAND_IN_FAULT="cuInit:803").text("driver")
    assert "libcuda.so.580.1.2\nKernel module: 550.127.05\n" in text


@pytest.mark.parametrize(
    ("removed", "error", "failure"),
    [
        (["dev"], 100, {"gpus": "no_device_files"}),
        (["dev", "proc"], 100, {"driver": "module_not_loaded"}),
        (["dev", "proc", "sys/bus/pci/devices/1/vendor"], 100, {"gpus": "no_gpu"}),
        (["dev/nvidia-uvm"], 999, {"driver": "no_uvm"}),
    ],
)
def test_the_machine_explains_a_vague_error(machine, removed, error, failure):
    machine.remove(*removed)
    assert machine.examine(STAND_IN_FAULT=f"cuInit:{error}").having("failed") == failure


def test_nouveau_is_named_when_it_holds_the_gpu(machine):
    machine.remove("dev", "proc")
    machine.write("sys/module/nouveau/refcnt")
    assert "nouveau" in machine.examine(STAND_IN_FAULT="cuInit:100").checks["driver"]["fix"]


@pytest.mark.parametrize("name", ["dev/nvidiactl", "dev/nvidia-uvm", "dev/nvidia0"])
def test_a_device_file_that_is_denied_is_named(machine, name):
    machine.deny(name)
    found = machine.examine(STAND_IN_FAULT="cuInit:100")
    assert found.having("failed") == {"gpus": "device_denied"}
    assert name in found.text("gpus")


def test_hidden_gpus_are_blamed_on_the_variable_and_not_on_another_jobs_gpu(machine):
    machine.deny("dev/nvidia1")
    found = machine.examine(CUDA_VISIBLE_DEVICES="")
    assert found.having("failed") == {"gpus": "gpus_hidden"}
    assert "cuInit returned CUDA_ERROR_NO_DEVICE (100)" in found.text("gpus")


def test_a_driver_that_counts_no_gpu_fails(machine):
    assert machine.examine(STAND_IN_GPUS="").having("failed") == {"gpus": "no_gpu"}


def test_an_old_driver_runs_cuda_but_cannot_be_traced(machine):
    machine.nvcc("11.8")
    found = machine.examine(STAND_IN_DRIVER_VERSION=11080)
    assert found.having("failed") == {"driver": "driver_too_old"}
    assert list(found.having("skipped")) == ["cupti", "trace", *SAMPLERS]
    assert found.document["cuda_works"]


@pytest.mark.parametrize(
    ("release", "gpus", "status", "code"),
    [
        ("12.4", "90", "ok", None),
        ("13.2", "90", "warning", "toolkit_newer"),
        ("14.0", "90", "failed", "toolkit_too_new"),
        ("13.0", "89", "ok", None),
        ("13.0", "90 61", "failed", "gpu_too_old"),
        ("13.0", "100", "warning", "gpu_too_new"),
        ("13.0", "130", "warning", "gpu_too_new"),
    ],
)
def test_nvcc_is_compared_with_the_driver_and_the_gpus(machine, release, gpus, status, code):
    machine.nvcc(release)
    found = machine.examine(STAND_IN_GPUS=gpus)
    assert (found.checks["toolkit"]["status"], found.checks["toolkit"]["code"]) == (status, code)
    explained = f"nvidia-smi says 13.0 and nvcc {release} because" in found.text("toolkit")
    assert explained == (release != "13.0")
    assert found.tracing_works


def test_the_worst_of_a_toolkits_problems_leads_and_none_is_lost(machine):
    machine.nvcc("13.2")
    found = machine.examine(STAND_IN_GPUS="61")
    assert found.having("failed")["toolkit"] == "gpu_too_old"
    assert "-arch=native" in found.text("toolkit")


@pytest.mark.parametrize(
    ("gpus", "version", "status", "words"),
    [
        ("70", 130001, "failed", ["needs CUPTI 12.", "pip install nvidia-cuda-cupti-cu12"]),
        ("100", 24, "failed", ["needs CUPTI 12.8 or later"]),
        ("121", 26, "failed", ["needs CUPTI 12.9 or later"]),
        ("90 70", 130001, "note", ["needs CUPTI 12."]),
    ],
)
def test_a_cupti_that_cannot_trace_a_gpu_is_named(machine, gpus, version, status, words):
    env = {"GPROF_LITE_CUPTI": None, "LD_LIBRARY_PATH": f"{DRIVER}:{CUPTI.parent}"}
    found = machine.examine(STAND_IN_GPUS=gpus, STAND_IN_CUPTI_VERSION=version, **env)
    assert found.having(status)["cupti"] == "cupti_mismatch"
    assert all(word in found.text("cupti") for word in words), found.text("cupti")


def test_no_nvcc_is_only_a_note(machine):
    machine.remove("bin")
    found = machine.examine()
    assert found.having("note") == {"toolkit": "no_nvcc"}
    assert found.document["toolkit"] == {"nvcc": None, "cuda_version": None}
    assert found.tracing_works


def test_an_nvcc_that_is_not_on_path_is_found(machine):
    machine.remove("bin")
    machine.nvcc("13.0", folder="usr/local/cuda/bin")
    found = machine.examine()
    assert found.having("note") == {"toolkit": "nvcc_not_on_path"}
    assert found.checks["toolkit"]["fix"] == f"export PATH={machine.root}/usr/local/cuda/bin:$PATH"


@pytest.mark.parametrize(
    ("body", "seen"),
    [("echo hello", "printed no release number"), ("echo oh no >&2; exit 3", "status 3: oh no")],
)
def test_a_broken_nvcc_is_a_warning(machine, body, seen):
    machine.script("bin/nvcc", body)
    found = machine.examine()
    assert found.having("warning") == {"toolkit": "nvcc_failed"}
    assert seen in found.text("toolkit")


@pytest.mark.parametrize(
    ("env", "code", "seen"),
    [
        ({"GPROF_LITE_CUPTI": "/none/libcupti.so"}, "cupti_missing", "/none/libcupti.so. Unset it"),
        ({"STAND_IN_DRIVER_VERSION": 12080, "PATH": "/none"}, "cupti_mismatch", "libcupti.so.12"),
        ({"STAND_IN_CUPTI_VERSION": 17}, "cupti_mismatch", "from before CUDA 12"),
        ({"STAND_IN_FAIL": "cuptiSubscribe"}, "cupti_failed", "CUPTI_ERROR_NOT_SUPPORTED"),
        ({"STAND_IN_TRACED_FAULT": "cuInit:crash"}, "tracing_broke_cuda", "(Aborted) in cuInit"),
    ],
)
def test_a_cupti_failure_is_told_apart_from_a_cuda_failure(machine, env, code, seen):
    found = machine.examine(**env)
    assert found.having("failed") == {"cupti": code}
    assert seen in found.text("cupti")
    assert "--doctor" not in found.text("cupti")
    assert list(found.having("skipped")) == ["trace", *SAMPLERS]
    assert found.document["cuda_works"]


@pytest.mark.parametrize(
    ("env", "code", "seen"),
    [
        ({"STAND_IN_SILENT_GPU": 1}, "nothing_traced", "lacks the test program's kernel"),
        ({"STAND_IN_DROP": 7}, "trace_incomplete", "Dropped 7 records"),
        ({"STAND_IN_TRACED_FAULT": "cuLaunchKernel:0"}, "tracing_broke_cuda", "instead of"),
        ({"STAND_IN_TRACED_FAULT": "cuCtxSynchronize:crash"}, "tracing_broke_cuda", "crashed"),
    ],
)
def test_the_trace_must_be_complete(machine, env, code, seen):
    found = machine.examine(**env)
    assert found.having("failed") == {"trace": code}
    assert seen in found.text("trace")
    assert list(found.having("skipped")) == SAMPLERS
    assert not found.tracing_works


@pytest.mark.parametrize(("version", "name"), [(26, "CUPTI 12 "), (130100, "CUPTI 13.1 ")])
def test_both_of_cuptis_ways_of_numbering_are_read(machine, version, name):
    found = machine.examine(STAND_IN_CUPTI_VERSION=version)
    assert found.checks["cupti"]["summary"].startswith(name)
    assert found.tracing_works


def test_a_launcher_without_its_injector_says_so(machine):
    alone = shutil.copy(GPROF_LITE, machine.root / "bin")
    found = Diagnosis(machine.run("--json", launcher=alone))
    assert found.having("failed") == {"trace": "profiler_failed"}
    assert str(machine.root / "lib") in found.text("trace")


@pytest.mark.parametrize(
    ("variable", "failure"),
    [
        ("STAND_IN_FAULT", {"kernel": "cuda_hung"}),
        ("STAND_IN_TRACED_FAULT", {"trace": "tracing_hung"}),
    ],
)
def test_a_hung_probe_is_killed_and_its_call_named(machine, variable, failure):
    found = machine.examine("-t", "8", **{variable: "cuCtxSynchronize:hang"})
    assert found.having("failed") == failure
    text = found.text(*failure)
    assert "did not respond for 8 s in cuCtxSynchronize" in text
    assert not Path("/proc", re.search(r"process (\d+) hangs", text)[1]).exists()


@pytest.mark.parametrize(
    ("fault", "allowed"),
    [
        ("cuptiProfilerInitialize:35", False),
        ("cuptiProfilerGetCounterAvailability:40", False),
        ("cuptiRangeProfilerEnable:35", False),
        ("cuptiRangeProfilerEnable:999", None),
        ("cuptiRangeProfilerEnable:crash", None),
    ],
)
def test_counters_that_cupti_does_not_grant_are_only_a_note(machine, fault, allowed):
    found = machine.examine(STAND_IN_FAULT=fault)
    assert found.document["counters_allowed"] is allowed
    code = "counters_unknown" if allowed is None else "counters_denied"
    assert found.having("note")["counters"] == code
    assert fault.split(":")[0] in found.text("counters")
    assert found.tracing_works


@pytest.mark.parametrize(
    ("admin_only", "capabilities", "allowed"),
    [(1, 0, False), (1, 1 << 21, None), (1, 1 << 38, None), (0, 0, None)],
)
def test_without_cuptis_answer_the_settings_can_only_deny(
    machine, admin_only, capabilities, allowed
):
    machine.write("proc/driver/nvidia/params", f"Mobile: 0\nRmProfilingAdminOnly: {admin_only}\n")
    machine.write("proc/self/status", f"CapPrm:\tffffffffff\nCapEff:\t{capabilities:016x}\n")
    found = machine.examine(GPROF_LITE_CUPTI=CUPTI_WITHOUT_COUNTERS)
    assert found.document["counters_allowed"] is allowed


def test_the_counters_are_tried_with_the_library_that_is_beside_cupti(machine, tmp_path):
    cupti = shutil.copy(CUPTI, tmp_path)
    library = shutil.copy(BUILD / "lib/libgprof-lite-preload.so", tmp_path / "libnvperf_host.so")
    machine.examine(GPROF_LITE_CUPTI=cupti, LD_DEBUG="libs", LD_DEBUG_OUTPUT=tmp_path / "loader")
    logs = [log.read_text() for log in tmp_path.glob("loader.*")]
    assert sum(f"calling init: {library}\n" in log for log in logs) == 1 + len(SAMPLERS)


@needs_samplers
@pytest.mark.parametrize(
    ("fault", "notes", "seen"),
    [
        ("cuptiProfilerInitialize:35", ["sampling_denied"] * 2, "Allow the counters, as above."),
        ("cuptiPmSamplingEnable:35", [None, "sampling_denied"], "--cap-add SYS_ADMIN"),
        ("cuptiPmSamplingGetCounterAvailability:26", ["sampling_busy"] * 2, "dcgmi profile"),
        ("cuptiPCSamplingEnable:27", ["sampling_failed", None], "CUPTI_ERROR_NOT_SUPPORTED"),
        ("cuptiPmSamplingStart:crash", [None, "sampling_broke_cuda"], "crashed (Aborted)"),
    ],
)
def test_a_sampler_that_does_not_work_is_only_a_note_with_its_cause(machine, fault, notes, seen):
    found = machine.examine(STAND_IN_FAULT=fault)
    assert [found.having("note").get(id) for id in SAMPLERS] == notes
    assert all((seen in found.text(id)) == (id in found.having("note")) for id in SAMPLERS)
    assert not any("modprobe" in found.text(id) for id in SAMPLERS)
    assert (found.tracing_works, found.having("failed")) == (True, {})


@needs_samplers
@pytest.mark.parametrize(
    ("env", "too_old"),
    [
        ({"STAND_IN_CUPTI_VERSION": 24}, ["lines"]),
        ({"GPROF_LITE_CUPTI": CUPTI_WITHOUT_COUNTERS}, SAMPLERS),
    ],
)
def test_a_cupti_too_old_to_sample_is_named_with_the_version_needed(machine, env, too_old):
    found = machine.examine(**env)
    assert [id for id in SAMPLERS if id not in found.having("ok")] == too_old
    for id in too_old:
        assert found.checks[id]["code"] == "sampling_cupti_too_old"
        assert "the CUPTI of CUDA 12." in found.text(id)


def test_text_from_the_machine_cannot_control_a_terminal(machine):
    name = "A\x1b[2J\nB"
    assert "0: A?[2J?B, compute" in machine.run(env={"STAND_IN_GPU_NAME": name}).stdout
    assert machine.examine(STAND_IN_GPU_NAME=name).document["gpus"][0]["name"] == name


def test_a_terminal_gets_the_same_words_wrapped(machine):
    env = {"STAND_IN_FAULT": "cuInit:804"}
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("HHHH", 24, 60, 0, 0))
    machine.run(env=env, stdout=theirs)
    os.close(theirs)
    shown = b""
    with contextlib.suppress(OSError):
        while piece := os.read(ours, 4096):
            shown += piece
    os.close(ours)
    assert shown.decode().split() == machine.run(env=env).stdout.split()
    assert all(len(line) <= 60 or len(line.split()) == 1 for line in shown.decode().splitlines())


def test_quiet_prints_only_failures(machine):
    healthy = machine.run("--quiet")
    assert (healthy.returncode, healthy.stdout, healthy.stderr) == (0, "", "")
    broken = machine.run("--quiet", env={"CUDA_VISIBLE_DEVICES": ""})
    assert broken.returncode == 1
    assert re.findall(r"(?m)^(\w+) +(\w+)", broken.stdout) == [("GPUs", "FAILED")]
    assert list(machine.examine("--quiet").having("ok")) == IDS


def test_a_log_file_takes_the_place_of_stdout(machine):
    log = machine.write("log", "old text")
    result = machine.run("--json", "--log-file", log)
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")
    assert json.loads(log.read_text())["tracing_works"]
    assert machine.run("--log-file", machine.root / "none/log").returncode == 4


@pytest.mark.parametrize(
    ("words", "named"),
    [(["./app"], "./app"), (["-i", "run.nvvp"], "--import-profile"), (["--csv"], "--csv")],
)
def test_what_the_doctor_cannot_use_is_refused(machine, words, named):
    result = machine.run(*words)
    assert (result.returncode, result.stdout) == (5, "")
    assert result.stderr.startswith("======== Error: --doctor ")
    assert named in result.stderr
