"""What is traced: windows, API layers, muting, threads, and the long run."""

import pytest

from stand_in import APP, START, STOP, WINDOWS_ONLY, checked, profile, run

GET_DEVICE = "call cudaGetDevice/cuCtxGetDevice"


def test_a_driver_call_inside_a_runtime_call_is_not_counted_again():
    report = profile("call cudaMalloc/cuMemAlloc 3", "call cuMemAlloc 2", "launch k 10 1")
    assert report.calls("api_calls") == {"cudaMalloc": 3, "cuMemAlloc": 2, "cudaLaunchKernel": 1}


def test_a_call_newer_than_our_headers_has_its_name():
    assert profile("call cudaFromTheFuture 2").calls("api_calls") == {"cudaFromTheFuture": 2}


@pytest.mark.parametrize("layers", ["all", "none"])
def test_a_kernel_does_not_take_the_name_of_one_that_was_unloaded(layers):
    steps = ["launch old 10 1", "unload old", "launch new 10 2"]
    report = profile(*steps, options=["--profile-api-trace", layers])
    assert report.calls("kernels") == {"old": 1, "new": 2}


def test_peer_copies_and_copies_of_an_unknown_kind():
    assert profile("copy 10 64", "copy 99 8").copies() == {"PtoP": (1, 64), "Unknown": (1, 8)}


@pytest.mark.parametrize("options", [(), ("--profile-api-trace", "none"), WINDOWS_ONLY])
@pytest.mark.parametrize(
    ("before", "after", "traced"),
    [
        ([], [], True),
        (["count-gpus 2"], [], True),
        (["count-gpus 1"], [], False),
        (["count-gpus 1"], ["call cuCtxCreate 1"], True),
        (["count-gpus 1"], ["call cudaIpcOpenMemHandle/cuIpcOpenMemHandle 1"], True),
        (["count-gpus 1", "call cuMemImportFromShareableHandle 1"], ["count-gpus 1"], True),
    ],
)
def test_peer_copies_are_traced_unless_there_can_be_none(options, before, after, traced):
    steps = [*before, START, *after, "copy 10 64", "copy 1 8", "launch k 10 1"]
    report = profile(*steps, options=options)
    assert report.copies() == {"HtoD": (1, 8), **({"PtoP": (1, 64)} if traced else {})}
    assert report.calls("kernels") == {"k": 1}


@pytest.mark.parametrize(
    ("layers", "expected"),
    [
        ("none", {}),
        ("runtime", {"cudaLaunchKernel": 1, "cudaMallocManaged": 1}),
        ("driver", {"cuMemAlloc": 1}),
        ("all", {"cudaLaunchKernel": 1, "cudaMallocManaged": 1, "cuMemAlloc": 1}),
    ],
)
def test_api_layers(layers, expected):
    steps = ["launch k 10 1", "call cuMemAlloc 1", "call cudaMallocManaged/cuMemAllocManaged 1"]
    report = profile(*steps, options=["--profile-api-trace", layers])
    assert report.calls("api_calls") == expected
    assert report.calls("kernels") == {"k": 1}


@pytest.mark.parametrize(
    ("option", "kernels", "calls", "faults"),
    [
        (["--trace", "gpu"], 1, 0, 1),
        (["--trace", "API"], 0, 1, None),
        (["--trace", "gpu,api", "--profile-api-trace", "none"], 1, 0, 1),
        (["--unified-memory-profiling", "off"], 1, 1, None),
        (["--concurrent-kernels", "off", "--profile-child-processes"], 1, 1, 1),
    ],
)
def test_options_choose_what_is_traced(option, kernels, calls, faults):
    report = profile("launch k 10 1", "migrate 3 0", options=option)
    assert report.warnings == []
    assert (len(report.process["kernels"]), len(report.process["api_calls"])) == (kernels, calls)
    assert report.process["unified_memory"]["cpu_page_faults"] == faults


def test_buffer_sizes_reach_cupti():
    report = profile(options=["--device-buffer-size", "16", "--device-cdp-buffer-size", "2"])
    assert report.output == [f"attribute 0 is {16 << 20}", f"attribute 1 is {2 << 20}"]


@pytest.mark.parametrize("wrapper", [[], ["sh", "-c", '"$@"; exit', "sh"]])
def test_a_timeout_stops_the_program_with_its_report_whole(wrapper):
    steps = ["sleep 1200", "init", "launch k 10 5", "print started", "sleep 600000"]
    report = checked(run("--json", "-t", "1", *wrapper, APP, *steps, timeout=60))
    assert (report.status, report.output, report.warnings) == (124, ["started"], ["timed_out"])
    assert (report.calls("kernels"), report.complete) == ({"k": 5}, True)


def test_a_timeout_kills_a_program_that_ignores_being_asked():
    script = 'trap "" TERM; exec "$@"'
    result = run("-t", "1", "sh", "-c", script, "sh", APP, "init", "sleep 600000", timeout=60)
    assert result.returncode == 124
    assert "Application received signal 9" in result.stderr


def test_any_number_of_windows():
    window = ["launch out 10 1", "migrate 1 4096", START, "launch in 10 2", "migrate 1 8", STOP]
    report = profile(*window * 50, "copy 1 8", options=WINDOWS_ONLY)
    assert report.complete
    assert (report.calls("kernels"), report.copies()) == ({"in": 100}, {})
    assert report.calls("api_calls") == {"cudaLaunchKernel": 100}
    assert report.process["unified_memory"]["devices"][0]["host_to_device"]["bytes"] == 400


def test_windows_do_not_nest_and_the_last_may_stay_open():
    steps = [STOP, START, START, "launch a 10 1", STOP, "launch b 10 1", START, "launch c 10 1"]
    assert profile(*steps, options=WINDOWS_ONLY).calls("kernels") == {"a": 1, "c": 1}


def test_stop_also_ends_profiling_from_the_start():
    assert profile("launch a 10 1", STOP, "launch b 10 1").calls("kernels") == {"a": 1}


def test_a_window_that_never_opens_is_named():
    report = profile("launch k 10 1", "watched cudaLaunchKernel", options=WINDOWS_ONLY)
    assert (report.warnings, report.complete) == (["profiling_never_started"], False)
    assert report.output == ["no"]


def test_a_getter_is_exact_up_to_its_limit():
    report = profile(f"{GET_DEVICE} 10000")
    row = report.row("api_calls", "cudaGetDevice")
    assert (row["calls"], row["muted"], report.warnings) == (10_000, False, [])


def test_a_hot_getter_is_muted_and_its_inner_call_does_not_take_its_place():
    report = profile(f"threads 4 {GET_DEVICE} 30000", "launch k 10 1", "call cuMemAlloc 1")
    assert report.calls("api_calls") == {
        "cudaGetDevice": 10_000,
        "cudaLaunchKernel": 1,
        "cuMemAlloc": 1,
    }
    assert report.row("api_calls", "cudaGetDevice")["muted"]
    assert (report.warnings, report.complete) == (["muted"], True)
    assert "cudaGetDevice" in report.stderr


def test_a_getter_is_switched_off_only_from_another_call_of_its_one_thread():
    def watched(*steps):
        names = ["cudaGetDevice", "cuCtxGetDevice", "cuCtxGetCurrent", "cuCtxSynchronize"]
        return profile(*steps, *(f"watched {name}" for name in names)).output

    getters = [f"{GET_DEVICE} 10500", "call cuCtxGetCurrent 10500", "sleep 5"]
    assert watched(*getters, STOP) == ["yes"] * 4
    assert watched(*getters, "threads 1 launch k 10 1") == ["yes"] * 4
    assert watched(*getters, "launch k 10 1") == ["no", "no", "no", "yes"]


def test_all_mutes_nothing():
    report = profile(f"{GET_DEVICE} 25000", options=["--profile-api-trace", "all"])
    assert (report.calls("api_calls"), report.warnings) == ({"cudaGetDevice": 25_000}, [])


def test_threads_that_come_and_go_lose_nothing():
    report = profile("threads 8 launch k 10 20000", *["threads 100 launch k 10 3"] * 5)
    assert report.complete
    assert report.calls("kernels") == {"k": 161_500}
    assert report.calls("api_calls") == {"cudaLaunchKernel": 161_500}


@pytest.mark.unsanitized("it measures memory")
def test_thirty_million_kernels_are_exact_in_flat_memory():
    steps = ["graph k 1500 3000000", "peak-memory", "graph k 1500 27000000", "peak-memory"]
    report = profile(*steps)
    row = report.row("kernels", "k")
    assert (row["calls"], row["total_ns"], report.complete) == (30_000_000, 45 * 10**9, True)
    (early_kb, _), (late_kb, launcher_kb) = (map(int, line.split()) for line in report.output)
    assert launcher_kb < 64_000
    # The events come to 2 GB. A starved launcher may make the injector queue a few of them.
    assert late_kb - early_kb < 32_000
