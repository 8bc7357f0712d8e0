import os
import shutil
import subprocess
import sys

import pytest

from harness import BUILD
from situations.cuda import ticks_of
from situations.verdicts import WINDOWS_ONLY, warning

ODD_CLOCK = {"LD_PRELOAD": BUILD / "testing/libodd_clock.so"}
preloads = pytest.mark.unsanitized("the sanitizer's runtime must come first, and reads the clock")
BACKWARD = "named pt_autograd_0 ticks 20"


class Hazards:
    def test_many_threads(self, cuda):
        report = cuda.profile("threads 200 each ranged-ticks 3;sleep 1500")
        outer = [row for row in report.process["nvtx_ranges"] if row["name"] == "outer"]
        assert len({row["thread"] for row in outer}) == len(outer) == 200
        assert {(row["calls"], row["kernels"][0]["calls"]) for row in outer} == {(3, 3)}

    def test_threads_have_their_names(self, cuda):
        steps = [
            "ranged-ticks 1",
            "repeat 3 named loader ranged-ticks 1",
            "named io ranged-ticks 1",
        ]
        report = cuda.profile(*steps)
        rows = [row for row in report.process["nvtx_ranges"] if row["name"] == "outer"]
        calls = {}
        for row in rows:
            calls[row["thread_name"]] = calls.get(row["thread_name"], 0) + row["calls"]
        assert calls == {cuda.app.name: 1, "loader": 3, "io": 1}
        assert report.process["pid"] in [row["thread"] for row in rows]

    def test_backward(self, cuda, tmp_path):
        step = f"in-range step each ticks 1;in-range backward {BACKWARD};ticks 2"
        other = "background in-range idle sleep 300"
        unrelated = "in-range waiting named worker sync"
        steps = [other, f"repeat 5 {step}", BACKWARD, unrelated, "sleep 400"]
        live = cuda.profile(*steps, options=["-o", tmp_path / "run"])
        for report in live, cuda.report("-i", tmp_path / "run"):
            assert report.warnings == []
            assert report.inferred_work() == {"step": 100, "backward": 100}
            assert report.work_in_ranges() == {"step": 15, "backward": 0, "idle": 0, "waiting": 0}

    def test_another_threads_work_is_not_inferred(self, cuda):
        report = cuda.profile("in-range step each ticks 1;named worker ticks 20")
        assert (report.warnings, report.inferred_work()) == ([], {})

    def test_backward_with_two_possible_callers(self, cuda):
        report = cuda.profile(f"in-range step each ticks 1;named worker ticks 1;{BACKWARD}")
        assert (report.inferred_work(), report.complete) == ({}, False)
        assert "20 operations of PyTorch's" in warning(report, "range_work_lost")["message"]

    def test_conditional_nodes_in_ranges(self, cuda):
        queued = ["in-range a queue-graph", "in-range b repeat 2 queue-graph", "sync"]
        report = cuda.profile("build-graph headed-loop", "spin 20", *queued)
        assert (report.warnings, report.work_in_ranges()) == ([], {"a": 11, "b": 22})
        # Nothing shows where one launch of a bare loop ends, unless CUPTI says.
        report = cuda.profile("build-graph loop", "spin 20", *queued)
        if report.complete:
            assert report.work_in_ranges() == {"a": 10, "b": 20}
        else:
            assert "conditional" in warning(report, "range_work_lost")["message"]

    @pytest.mark.parametrize("launch", ["queue-graph", "run-graph"])
    def test_graph_launched_again_after_its_window(self, cuda, launch):
        window = f"open-window;{launch};{launch};close-window;repeat 2000 queue-graph"
        report = cuda.profile("build-graph plain", f"repeat 5 each {window}", options=WINDOWS_ONLY)
        (tick,) = report.process["kernels"]
        assert (tick["calls"], report.warnings) == (10, [])
        assert tick["max_ns"] < 1_000_000

    @pytest.mark.parametrize("blocked", [30, 400])
    def test_window_beside_a_thread_that_is_in_a_call(self, cuda, blocked):
        beside = (f"background blocked-copy {blocked}", "sleep 10")
        first = ("blocked-copy 1", "ticks 1")
        opening = (*beside, "open-window", "ticks 5", f"sleep {blocked}")
        closing = (*beside, "close-window", "ticks 7", f"sleep {blocked}")
        report = cuda.profile(*first, *opening, *closing, options=WINDOWS_ONLY)
        assert (report.calls("kernels"), report.warnings) == ({"tick": 5, "spin": 1}, [])
        assert blocked > 100 or report.output == []

    def test_conditional_graph_after_a_window_that_closes_during_a_call(self, cuda):
        beside = ("background blocked-copy 300", "sleep 50")
        steps = ("open-window", "run-graph", *beside, "close-window", "repeat 20 run-graph")
        report = cuda.profile("build-graph loop", *steps, "sleep 400", options=WINDOWS_ONLY)
        assert report.calls("kernels")["turn"] == 10

    def test_conditional_graph_launched_again_after_its_window(self, cuda):
        def profile(*inside):
            # A graph's first launch may wait for the GPU, and so may its first traced one.
            steps = ["run-graph", "open-window", *inside, "close-window", "repeat 20 run-graph"]
            return cuda.profile("build-graph headed-loop", *steps, options=WINDOWS_ONLY)

        waited = profile("run-graph")
        assert (sum(waited.calls("kernels").values()), waited.warnings) == (11, [])
        running = profile("run-graph", "spin 300", "queue-graph")
        assert "conditional" in warning(running, "graph_times_uncertain")["message"]
        assert not running.complete

    @pytest.mark.parametrize("window", [WINDOWS_ONLY, ("--delay", "3")])
    def test_whole_graphs_from_before_the_window(self, cuda, window):
        opening = "open-window" if window == WINDOWS_ONLY else "sleep 3200"
        steps = ["build-graph plain", "repeat 2 run-graph", opening, "repeat 3 run-graph"]
        steps += ["close-window", "run-graph"] if window == WINDOWS_ONLY else []
        report = cuda.profile(*steps, options=("--graph-trace", "graph", *window))
        ((name, calls),) = report.calls("kernels").items()
        assert (name.startswith("[CUDA graph"), calls, report.warnings) == (True, 3, [])

    @preloads
    @pytest.mark.parametrize("seconds", [60, -60])
    def test_clock_step(self, cuda, seconds):
        env = {**ODD_CLOCK, "CLOCK_STEP": seconds}
        steps = ("init", "ticks 1", "sleep 1200", "ticks 1")
        report = cuda.report("--strict", cuda.app, *steps, env=env)
        assert report.status == 30
        assert "60" in warning(report, "clock_stepped")["message"]

    @preloads
    def test_clock_that_counts_from_the_boot(self, cuda):
        options = ("--advise", "--print-gpu-trace", "--print-api-trace")
        steps = ("init", "ranged-ticks 3")
        report = cuda.report(*options, cuda.app, *steps, env={**ODD_CLOCK, "BOOT_CLOCK": 1})
        starts = [event["start_ns"] for event in report.process["events"] if "start_ns" in event]
        assert report.warnings == []
        assert 0 < min(starts) <= max(starts) < report.process["advice"]["wall_ns"] < 120e9

    @pytest.mark.parametrize("how", ["env", "posix_spawn"])
    def test_worker_with_an_empty_environment(self, cuda, how):
        path = f"LD_LIBRARY_PATH={os.getenv('LD_LIBRARY_PATH', '')}"
        worker = [str(cuda.app), "init", "ticks 5", "end-by _exit"]
        arguments = f"{worker[0]!r}, {worker}, dict([{path!r}.split('=')])"
        spawn = f"import os; os.waitpid(os.posix_spawn({arguments}), 0)"
        words = ["env", "-i", path, *worker] if how == "env" else [sys.executable, "-c", spawn]
        report = cuda.report(*words)
        assert (ticks_of(report), report.warnings) == ([5], [])

    def test_worker_that_opts_out(self, cuda):
        script = f"{cuda.line('ticks 3')}; env -u CUDA_INJECTION64_PATH {cuda.line('ticks 5')}"
        report = cuda.report("sh", "-c", script)
        assert (ticks_of(report), report.warnings) == ([3], [])

    @pytest.mark.parametrize(
        ("wrapper", "cause"),
        [
            ("setpriv --reuid 65534 --regid 65534 --clear-groups", "as user 65534"),
            (
                """unshare -m sh -c 'mount -t tmpfs none "$TMPDIR" && exec "$@"' sh""",
                "private /tmp",
            ),
        ],
    )
    def test_worker_that_cannot_connect(self, cuda, tmp_path_factory, wrapper, cause):
        env = {"TMPDIR": str(tmp_path_factory.mktemp("t"))}
        trial = f"{wrapper} test -r {BUILD}/lib/libgprof-lite-injector.so -a -x {cuda.app}"
        if not shutil.which(wrapper.split()[0]) or subprocess.call(
            trial, shell=True, env=os.environ | env
        ):
            pytest.skip("this user cannot run the program that way")
        script = f"{cuda.line('ticks 3')}; {wrapper} {cuda.line('ticks 5', 'print ran')}"
        report = cuda.report("--strict", "sh", "-c", script, env=env)
        assert (report.status, ticks_of(report), report.output) == (30, [3], ["ran"])
        assert report.warnings == ["process_unreachable"]
        assert cause in report.stderr

    @pytest.mark.parametrize("helper_first", [False, True])
    def test_helper_without_gpu_work(self, cuda, tmp_path, helper_first):
        lines = [cuda.line("ticks 3"), cuda.line()]
        script = "; ".join(reversed(lines) if helper_first else lines)
        report = cuda.report("-o", tmp_path / "run", "sh", "-c", script)
        assert (ticks_of(report), report.warnings, report.complete) == ([3], ["no_gpu_work"], True)
        assert "Warning" not in report.stderr
        assert [path.name for path in tmp_path.iterdir()] == ["run"]
        assert ticks_of(cuda.report("-i", tmp_path / "run")) == [3]
