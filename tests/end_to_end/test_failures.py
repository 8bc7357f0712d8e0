"""The program runs on, and the report says what is missing."""

import json
import os
import shutil
import signal
import sys

import pytest

from harness import BUILD, GPROF_LITE
from stand_in import APP, CUPTI, checked, profile, run, start

WORK = (APP, "init", "launch k 10 1", "print ran")


def only_line(result):
    assert (result.returncode, result.stdout) == (0, "ran\n")
    (line,) = result.stderr.splitlines()
    return line


def test_a_program_without_cuda_gets_one_line():
    assert only_line(run("echo", "ran")).startswith("======== Warning: No profile: ")


def test_no_driver(tmp_path):
    # The loader stops at the first file of that name, so this hides a real driver too.
    (tmp_path / "libcuda.so.1").write_text("not a library, but long enough to be read as one" * 9)
    report = checked(run("--json", "true", env={"LD_LIBRARY_PATH": tmp_path}))
    assert (report.warnings, report.complete) == (["no_driver"], False)


def test_a_driver_that_finds_no_gpu_gets_one_line():
    assert "found no usable GPU" in only_line(run(APP, "init-without-gpu", "print ran"))


@pytest.mark.parametrize(
    ("env", "cause"),
    [
        ({"GPROF_LITE_CUPTI": "/absent/libcupti.so"}, "/absent/libcupti.so"),
        ({"GPROF_LITE_CUPTI": "libm.so.6"}, "has no cuptiGetResultString"),
        ({"STAND_IN_DRIVER_VERSION": "11080"}, "the driver stops at CUDA 11"),
        ({"STAND_IN_FAIL": "cuptiSubscribe"}, "subscribing gave CUPTI_ERROR_NOT_SUPPORTED"),
        ({"STAND_IN_FAIL": "cuptiActivityRegisterCallbacks"}, "registering buffers gave"),
        ({"STAND_IN_FAIL": "cuptiActivityEnable"}, "enabling GPU activities gave"),
        ({"STAND_IN_FAIL": "cuptiEnableCallback"}, "enabling API callbacks gave"),
    ],
)
def test_missing_or_failing_cupti_gets_one_line(env, cause):
    assert cause in only_line(run(*WORK, env=env))
    report = checked(run("--json", *WORK, env=env))
    assert report.warnings in (["cupti_missing"], ["cupti_failed"])
    assert not report.complete
    assert report.process["unified_memory"]["cpu_page_faults"] is None


def test_the_programs_own_cupti_comes_before_the_override():
    report = checked(
        run("--json", "env", f"LD_PRELOAD={CUPTI}", *WORK, env={"GPROF_LITE_CUPTI": "/absent"})
    )
    assert report.calls("kernels") == {"k": 1}


def test_a_launcher_without_its_library_says_so(tmp_path):
    (tmp_path / "bin").mkdir()
    result = run(*WORK, launcher=shutil.copy(GPROF_LITE, tmp_path / "bin"))
    assert (result.returncode, result.stdout) == (4, "")
    assert "cannot read the injection library" in result.stderr


def test_missing_unified_memory_counters_matter_only_to_their_users():
    env = {"STAND_IN_FAIL": "cuptiActivityConfigureUnifiedMemoryCounter"}
    plain = profile("launch k 10 1", env=env)
    assert plain.complete
    assert plain.process["unified_memory"]["cpu_page_faults"] is None
    managed = profile("call cudaMallocManaged/cuMemAllocManaged 2", env=env)
    assert (managed.warnings, managed.complete) == (["unified_memory_unavailable"], False)


def test_records_that_cupti_dropped_are_counted():
    report = profile("launch k 10 1", env={"STAND_IN_DROP": 7})
    assert report.warnings == ["records_dropped"]
    assert "Dropped 7 records" in report.stderr


def test_a_fatal_error_of_cupti_is_reported():
    report = profile("launch k 10 1", "fatal-error")
    assert (report.warnings, report.calls("kernels")) == (["cupti_failed"], {"k": 1})


def test_a_hanging_flush_does_not_hang_the_program():
    report = profile("launch k 10 2", env={"STAND_IN_HANG": 1})
    assert (report.status, report.warnings) == (0, ["flush_timed_out"])
    assert report.calls("api_calls") == {"cudaLaunchKernel": 2}


def test_a_long_kernel_survives_the_periodic_flush_and_the_exit():
    report = profile("running early 250", "sleep 350", "running late 50")
    assert (report.calls("kernels"), report.complete) == ({"early": 1, "late": 1}, True)


def test_a_kernel_that_runs_on_after_exit_is_untimed_and_its_neighbours_are_kept():
    report = profile("launch done 10 1", "running endless 600000")
    row = report.row("kernels", "endless")
    assert (row["calls"], row["untimed"], row["total_ns"], row["p50_ns"]) == (0, 1, None, None)
    assert report.row("kernels", "done")["calls"] == 1
    assert (report.warnings, report.complete) == (["untimed"], False)


def test_a_killed_process_keeps_its_earlier_work_and_is_marked():
    report = profile("launch k 10 3", "sleep 1000", f"raise {signal.SIGKILL:d}")
    assert (report.status, report.document["exit_status"]) == (137, 137)
    assert (report.calls("kernels"), report.warnings) == ({"k": 3}, ["cut_off"])


def test_a_forked_child_neither_hangs_nor_repeats_its_parent():
    report = profile("launch k 10 1", "fork call cudaGetDevice 1", "launch k 10 1")
    assert (report.calls("api_calls"), report.complete) == ({"cudaLaunchKernel": 2}, True)


def test_a_process_that_outlives_the_program_is_marked(tmp_path):
    os.mkfifo(tmp_path / "started")
    script = f"'{APP}' init 'launch k 10 1' 'print up' read <&3 >started 2>&- & read line <started"
    with start("--json", "sh", "-c", f"exec 3<&0; {script}", cwd=tmp_path) as launcher:
        launcher.wait(60)
        assert '"still_running"' in launcher.stdout.read()


def test_the_program_outlives_a_killed_launcher():
    steps = ["init", "print up", "read", "graph k 10 200000", "sleep 200", "print ran"]
    with start(APP, *steps) as launcher:
        assert launcher.stdout.readline() == "up\n"
        launcher.kill()
        launcher.wait()
        launcher.stdin.close()
        assert launcher.stdout.read() == "ran\n"


def test_a_stopped_launcher_does_not_stall_the_program_and_the_loss_is_counted(tmp_path):
    kernels = 100_000
    steps = ["init", "print up", "read", f"graph k 10 {kernels}", "print ran", "read", "sleep 1500"]
    log = tmp_path / "report.json"
    with start("--json", "--queue-size", "2", "--log-file", log, APP, *steps) as launcher:
        assert launcher.stdout.readline() == "up\n"
        launcher.send_signal(signal.SIGSTOP)
        try:
            print(file=launcher.stdin, flush=True)
            assert launcher.stdout.readline() == "ran\n"
        finally:
            launcher.send_signal(signal.SIGCONT)
        launcher.communicate()
    document = json.loads(log.read_text())
    (warning,), (process,) = document["warnings"], document["processes"]
    kept = sum(row["calls"] for row in process["kernels"] + process["api_calls"])
    assert warning["message"].startswith(f"Dropped {kernels + 1 - kept} records")


def test_rubbish_on_the_socket_costs_only_that_connection():
    send = (
        "import os, socket; s = socket.socket(socket.AF_UNIX);"
        "s.connect(os.environ['GPROF_LITE_SOCKET']); s.sendall(b'not an event stream')"
    )
    script = f'"$0" -c "$1" && {APP} init "launch k 10 1"'
    report = checked(run("--json", "sh", "-c", script, sys.executable, send))
    assert (report.warnings, report.calls("kernels")) == (["bad_data"], {"k": 1})


def test_the_injector_is_inert_without_the_launcher():
    env = {"CUDA_INJECTION64_PATH": BUILD / "lib/libgprof-lite-injector.so"}
    for socket in (None, "/absent/socket"):
        result = run(*WORK[1:], launcher=APP, env={**env, "GPROF_LITE_SOCKET": socket})
        assert (result.returncode, result.stdout, result.stderr) == (0, "ran\n", "")
