"""Programs whose right profile is known by construction."""

import sys

import pytest

from harness import WORKLOAD_COPIES, run
from on_gpu import PROGRAMS, WINDOWS_ONLY, WORKLOADS, profile


@pytest.mark.parametrize("nanoseconds", [1_000_000, 20_000_000, 300_000_000])
def test_a_spinning_kernel_is_timed_within_one_percent(nanoseconds):
    (row,) = profile(WORKLOADS, "spin", nanoseconds).process["kernels"]
    print(f"asked for {nanoseconds} ns, reported {row['min_ns']} to {row['max_ns']}")
    assert row["calls"] == 5
    assert 0.99 * nanoseconds <= row["min_ns"] <= row["max_ns"] <= 1.01 * nanoseconds


def test_every_kind_of_copy_has_its_count_and_bytes():
    assert profile(WORKLOADS, "copies").copies() == WORKLOAD_COPIES


def test_work_inside_graphs_is_counted():
    report = profile(WORKLOADS, "graph", 50)
    assert report.calls("kernels") == {"tick()": 100}
    assert report.copies() == {"memset": (50, 50 * 64), "DtoD": (50, 50 * 32)}
    assert report.calls("api_calls")["cudaGraphLaunch"] == 50


def test_thirty_million_kernels_are_exact_in_flat_memory():
    report = profile(WORKLOADS, "storm", 30_000_000)
    early_kb, late_kb, launcher_kb = map(int, report.output[0].split())
    print(f"program {early_kb} kB early and {late_kb} kB late, launcher {launcher_kb} kB")
    assert report.calls("kernels") == {"tick()": 30_000_000}
    assert 0 < launcher_kb < 64_000
    assert late_kb - early_kb < 16_000


def test_many_windows_hold_exactly_their_work():
    report = profile(*WINDOWS_ONLY, WORKLOADS, "windows", 1000)
    assert report.calls("kernels") == {"inside()": 1000, "tick()": 1000}
    calls = report.calls("api_calls")
    assert (calls["cudaLaunchKernel"], calls["cudaGraphLaunch"]) == (1000, 1000)
    assert "cudaDeviceSynchronize" not in calls


def test_a_window_keeps_the_migrations_of_its_kernel_and_no_others():
    memory = profile(*WINDOWS_ONLY, WORKLOADS, "managed-window").process["unified_memory"]
    (device,) = memory["devices"]
    assert device["host_to_device"]["bytes"] == 2 << 20
    assert device["device_to_host"]["count"] == 0
    assert memory["cpu_page_faults"] == 0


def test_the_driver_api_alone():
    program = (sys.executable, PROGRAMS / "driver_api.py")
    whole, window = profile(*program), profile(*WINDOWS_ONLY, *program)
    assert (whole.calls("kernels"), whole.copies()) == ({"f": 3}, {"HtoD": (2, 400)})
    assert (window.calls("kernels"), window.copies()) == ({"f": 1}, {"HtoD": (1, 300)})
    calls = {"cuLaunchKernel": 1, "cuMemcpyHtoD": 1, "cuCtxSynchronize": 1}
    assert window.calls("api_calls") == calls


def test_no_copy_is_lost_when_the_program_is_known_to_see_one_gpu():
    program = (sys.executable, "-B", PROGRAMS / "peer_copies.py")
    copies = profile(*program, "count").copies()
    print(copies)
    assert copies == profile(*program).copies()
    assert sum(size for _, size in copies.values()) >= 303


@pytest.mark.parametrize("layers", ["all", "none"])
def test_kernels_keep_their_names_when_modules_come_and_go(layers):
    report = profile(
        "--profile-api-trace", layers, sys.executable, "-B", PROGRAMS / "reload_modules.py"
    )
    assert report.calls("kernels") == {f"kernel_{number:03}": 1 for number in range(300)}


def test_muted_getters_do_not_show_up_as_driver_calls():
    once = profile(WORKLOADS, "getters", 1).calls("api_calls")
    report = profile(WORKLOADS, "getters", 50_000, warnings=["muted"])
    assert report.complete
    muted = {row["name"] for row in report.process["api_calls"] if row["muted"]}
    assert len(muted) == 7
    assert report.calls("api_calls") == {n: 10_000 if n in muted else once[n] for n in once}


def test_getters_can_all_be_traced():
    report = profile("--profile-api-trace", "all", WORKLOADS, "getters", 50_000)
    assert report.calls("api_calls")["cudaGetDevice"] == 50_000


def test_eight_threads():
    report = profile(WORKLOADS, "threads", 50_000)
    assert report.calls("kernels") == {"tick()": 400_000}
    assert report.calls("api_calls")["cudaLaunchKernel"] == 400_000


@pytest.mark.parametrize("attempt", range(4))
def test_no_thread_is_lost_when_tracing_is_switched_under_it(attempt):
    report = profile(*WINDOWS_ONLY, WORKLOADS, "switching", warnings=["muted"])
    assert report.calls("kernels") == {"tick()": 800}
    assert report.calls("api_calls")["cudaLaunchKernel"] == 800


def test_kernels_survive_a_device_reset():
    assert profile(WORKLOADS, "reset").calls("kernels") == {"tick()": 2}


def test_a_kernel_that_ends_soon_after_exit_is_timed():
    (row,) = profile(WORKLOADS, "exit-while-running", 200_000_000).process["kernels"]
    assert row["total_ns"] == pytest.approx(200_000_000, rel=0.01)


def test_a_kernel_that_runs_on_after_exit_is_untimed():
    report = profile(WORKLOADS, "exit-while-running", 3_000_000_000, warnings=["untimed"])
    (row,) = report.process["kernels"]
    assert (row["calls"], row["untimed"], row["total_ns"]) == (0, 1, None)


@pytest.mark.parametrize(
    ("words", "env", "reason"),
    [
        ([WORKLOADS, "ask-for-gpu"], {"CUDA_VISIBLE_DEVICES": ""}, "no usable GPU"),
        ([WORKLOADS, "graph", "1"], {"GPROF_LITE_CUPTI": "/absent.so"}, "cannot load CUPTI"),
        (["true"], {}, "never started CUDA"),
    ],
)
def test_one_line_says_why_there_is_no_profile(words, env, reason):
    lines = run(*words, env=env).stderr.splitlines()
    (line,) = (line for line in lines if line.startswith("==") and "Application" not in line)
    assert "No profile" in line
    assert reason in line
