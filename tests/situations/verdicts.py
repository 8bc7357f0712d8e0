import os

import pytest

from harness import without_framing
from situations.cuda import ticks_of

WINDOWS_ONLY = ("--profile-from-start", "off")
NO_API = ("--profile-api-trace", "none")


def warning(report, code):
    (found,) = (each for each in report.document["warnings"] if each["code"] == code)
    return found


class Verdicts:
    def test_cuda_never_started(self, cuda):
        report = cuda.report("true", env={"LD_LIBRARY_PATH": cuda.library_path})
        # Without a GPU's device file, the machine is blamed first.
        has_gpu = any(map(os.path.exists, ["/dev/nvidiactl", "/dev/dxg", "/dev/nvmap"]))
        assert report.warnings == ["cuda_never_started" if has_gpu else "no_gpu"]
        assert not report.complete

    def test_no_gpu(self, cuda):
        report = cuda.report(cuda.app, "init", env={"CUDA_VISIBLE_DEVICES": ""})
        assert (report.warnings, report.complete) == (["no_gpu"], False)

    def test_profiling_never_started(self, cuda):
        report = cuda.profile("ticks 3", options=WINDOWS_ONLY)
        assert (report.warnings, report.complete) == (["profiling_never_started"], False)

    def test_bystanders(self, cuda, tmp_path):
        worker = cuda.line("open-window", "ticks 2")
        script = f"{cuda.line()}; CUDA_VISIBLE_DEVICES= {cuda.line()}; {worker}"
        report = cuda.report(*WINDOWS_ONLY, "-o", tmp_path / "%p", "sh", "-c", script)
        assert (report.warnings, report.complete) == (["profiling_never_started", "no_gpu"], True)
        assert cuda.report("--merge", "-i", *tmp_path.iterdir()).complete

    def test_cupti_missing(self, cuda):
        env = {"GPROF_LITE_CUPTI": "/absent/libcupti.so"}
        report = cuda.report(cuda.app, "init", "ticks 1", "print ran", env=env)
        assert (report.status, report.output, report.warnings) == (0, ["ran"], ["cupti_missing"])

    @pytest.mark.parametrize("options", [(), NO_API])
    def test_launches_without_records(self, cuda, options):
        none = cuda.profile("rival-disables-kernels", "ticks 3", options=options)
        assert (none.warnings, none.complete) == (["no_gpu_records"], False)
        steps = ["build-graph plain", "ticks 2", "rival-disables-kernels", "ticks 3", "run-graph"]
        some = cuda.profile(*steps, options=options)
        assert (some.warnings, some.complete, ticks_of(some)) == (["kernels_missing"], False, [2])
        assert "no kernel for 4 of the launches" in some.stderr

    @pytest.mark.parametrize(
        ("step", "deed"),
        [("rival-shuts-down", "shut CUPTI down"), ("rival-changes-clock", "clock")],
    )
    def test_rival(self, cuda, step, deed):
        report = cuda.profile("ticks 2", step, "ticks 3", "print ran")
        if "cuptiActivityRegisterTimestampCallback failed" in report.stderr:
            pytest.skip("this CUPTI lets nobody change its clock while it traces")
        assert (report.status, report.output, report.complete) == (0, ["ran"], False)
        assert deed in warning(report, "profiler_conflict")["message"]

    @pytest.mark.parametrize("options", [(), NO_API])
    def test_failed_launch(self, cuda, options):
        report = cuda.profile("ticks 1", "repeat 3 too-many-threads", options=options)
        assert (report.warnings, report.complete, ticks_of(report)) == (["failed_call"], True, [1])
        found = warning(report, "failed_call")
        assert found["call"] == ("cuLaunchKernel" if options else "cudaLaunchKernel")
        assert (found["kernels"], found["count"]) == (["tick"], 3)
        assert "invalid" in found["error"].lower()
        assert "1024 threads" in found["message"]

    def test_failed_call(self, cuda):
        report = cuda.profile("spin 50", "poll", "too-much-memory", "sync")
        found = warning(report, "failed_call")
        assert (found["call"], found["error"]) == ("cudaMalloc", "cudaErrorMemoryAllocation")

    @pytest.mark.parametrize(
        ("after", "options", "call"),
        [
            (["sync", "sync"], (), "cudaDeviceSynchronize"),
            (["sync", "end-by abort"], (), "cudaDeviceSynchronize"),
            (["sync"], NO_API, "cuStreamQuery"),
            (["sleep 100"], (), "cuStreamQuery"),
            (["sleep 100", "end-by execv"], (), "cuStreamQuery"),
        ],
    )
    def test_kernel_fault(self, cuda, after, options, call):
        report = cuda.profile("ticks 2", "sleep 300", "spin 1", "trap", *after, options=options)
        assert (report.warnings, report.complete) == (["kernel_fault", "untimed"], False)
        found = warning(report, "kernel_fault")
        assert (found["call"], found["kernels"]) == (call, ["trap_now", "spin", "tick"])
        assert found["error"] in ("cudaErrorLaunchFailure", "CUDA_ERROR_LAUNCH_FAILED")
        assert report.calls("kernels")["tick"] == 2

    def test_whole_graphs(self, cuda):
        steps = ["build-graph plain", "repeat 3 run-graph", "ticks 2"]
        report = cuda.profile(*steps, options=("--graph-trace", "graph"))
        kernels = {name.rstrip("0123456789]"): n for name, n in report.calls("kernels").items()}
        assert (kernels, report.warnings) == ({"[CUDA graph ": 3, "tick": 2}, [])

    def test_graphs(self, cuda):
        early = cuda.profile(
            "build-graph plain", "open-window", "repeat 3 run-graph", options=WINDOWS_ONLY
        )
        assert (early.warnings, ticks_of(early)) == ([], [3])
        captured = cuda.profile("build-graph plain", "run-graph", "build-graph empty", "run-graph")
        assert (captured.warnings, ticks_of(captured)) == ([], [1])

    def test_conditional_nodes(self, cuda):
        whole = cuda.profile("build-graph loop", "repeat 2 run-graph")
        assert (whole.warnings, whole.calls("kernels")) == ([], {"turn": 20})
        early = cuda.profile(
            "build-graph loop", "open-window", "repeat 2 run-graph", options=WINDOWS_ONLY
        )
        assert (early.warnings, early.calls("kernels")) == ([], {"turn": 20})

    def test_graph_for_the_gpu_to_launch(self, cuda):
        report = cuda.profile("build-graph device", "run-graph")
        assert (report.warnings, report.complete) == (["graph_lower_bound"], False)
        assert report.calls("kernels") == {"launch_graph": 1}

    def test_strict(self, cuda, tmp_path):
        def status(*words):
            return cuda.run("--strict", *words).returncode

        whole, lacking = tmp_path / "whole", tmp_path / "lacking"
        assert status("-o", whole, cuda.app, "init", "ticks 1", "too-many-threads") == 0
        assert status("-o", lacking, *WINDOWS_ONLY, cuda.app, "init") == 30
        assert (status("true"), status("false")) == (30, 1)
        assert (status("-i", whole), status("-i", whole, lacking)) == (0, 30)

    def test_saved_verdict(self, cuda, tmp_path):
        saved = tmp_path / "run"
        steps = ["ticks 1", "too-many-threads", "build-graph device", "trap", "sync"]
        live = cuda.run("-s", "-o", saved, cuda.app, "init", *steps).stderr
        assert live.count("Warning:") == 4
        assert cuda.run("-i", saved).stderr == without_framing(live)
