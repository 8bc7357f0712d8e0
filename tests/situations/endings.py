import os
import resource
import signal
import sys
from pathlib import Path
from signal import SIGABRT, SIGINT, SIGKILL, SIGPIPE, SIGSEGV, SIGTERM, SIGUSR1

import pytest

from situations.cuda import ticks_of, wait_for_line

WORKERS = Path(__file__).with_name("workers.py")
EXECS = ["execl", "execlp", "execle", "execv", "execve", "execvp", "execvpe", "fexecve"]


def assert_whole(report, status, ticks=3):
    assert (report.status, report.warnings) == (status, []), report.stderr
    assert report.calls("kernels") == {"tick": ticks}
    assert report.calls("api_calls")["cudaLaunchKernel"] == ticks


def assert_every_launch_has_its_kernel(report):
    """One launch may have been stopped on its way back to the program."""
    assert report.warnings == [], report.stderr
    launches = report.calls("api_calls")["cudaLaunchKernel"]
    assert launches > 0
    assert report.calls("kernels")["tick"] - launches in (0, 1)


def with_default_signals():
    for number in (SIGINT, SIGTERM):
        signal.signal(number, signal.SIG_DFL)


class Endings:
    def test_return(self, cuda):
        assert_whole(cuda.profile("ticks 3"), 0)

    @pytest.mark.parametrize("how", ["exit", "_exit", "_Exit", "quick_exit"])
    def test_exits(self, cuda, how):
        assert_whole(cuda.profile("ticks 3", f"end-by {how}"), 7)

    @pytest.mark.parametrize(
        ("how", "number"),
        [
            ("abort", SIGABRT),
            ("terminate", SIGABRT),
            ("crash", SIGSEGV),
            ("stack-overflow", SIGSEGV),
            ("sigsuspend", SIGTERM),
        ],
    )
    def test_crashes(self, cuda, how, number):
        assert_whole(cuda.profile("ticks 3", f"end-by {how}"), 128 + number)

    @pytest.mark.parametrize("number", [SIGTERM, SIGPIPE, SIGUSR1])
    def test_fatal_signals(self, cuda, number):
        assert_whole(cuda.profile("ticks 3", f"raise {number:d}"), 128 + number)

    @pytest.mark.parametrize("how", EXECS)
    def test_exec(self, cuda, how):
        assert_whole(cuda.profile("ticks 3", f"end-by {how}"), 7)

    def test_exec_of_another_cuda_program(self, cuda):
        report = cuda.profile("ticks 3", "exec ticks 4")
        assert (ticks_of(report), report.warnings) == ([3, 4], [])

    def test_failed_exec(self, cuda):
        steps = ["background ticks 2000;print done", "ticks 1", "repeat 5 failing-exec", "read"]
        with cuda.start("--json", cuda.app, "init", *steps, "ticks 2") as launcher:
            wait_for_line(launcher.stderr, "done")
            assert_whole(cuda.finish(launcher), 0, 2003)
        assert_whole(cuda.profile("threads 4 repeat 5 failing-exec", "ticks 3"), 0)

    @pytest.mark.parametrize(
        "steps", [["failing-exec"], [f"handle {SIGABRT:d} return", f"raise {SIGABRT:d}"]]
    )
    def test_a_kill_after_an_ending_that_was_survived(self, cuda, steps):
        report = cuda.profile("ticks 1", *steps, "ticks 5", f"raise {SIGKILL:d}")
        assert report.warnings == ["cut_off"]

    @pytest.mark.parametrize(
        ("how", "status", "ticks"),
        [
            ("os._exit", 7, 3),
            ("os.execvp", 7, 3),
            ("KeyboardInterrupt", 128 + SIGINT, 3),
            ("faulthandler", 128 + SIGSEGV, 3),
            ("subprocess", 0, 5),
        ],
    )
    @pytest.mark.unsanitized("Python cannot load an instrumented library")
    def test_python_endings(self, cuda, how, status, ticks):
        report = cuda.report(sys.executable, WORKERS, cuda.library, how)
        assert_whole(report, status, ticks)
        assert ("Fatal Python error" in report.stderr) == (how == "faulthandler")

    def test_device_reset(self, cuda):
        assert_whole(cuda.profile("ticks 1", "reset", "ticks 2", "reset", "end-by _exit"), 7)

    @pytest.mark.parametrize("how", ["exit", "_exit", "abort", "execv"])
    def test_ending_with_a_kernel_running(self, cuda, how):
        report = cuda.profile("ticks 3", "spin 200", f"end-by {how}")
        assert (report.calls("kernels"), report.warnings) == ({"tick": 3, "spin": 1}, [])
        assert report.row("kernels", "spin")["total_ns"] == pytest.approx(200e6, rel=0.02)

    def test_ending_with_a_long_kernel_running(self, cuda):
        report = cuda.profile("ticks 3", "spin 3000", "end-by _exit")
        assert (report.calls("kernels"), report.warnings) == ({"tick": 3, "spin": 0}, ["untimed"])

    @pytest.mark.parametrize("how", ["exit", "_exit", "crash", "execv"])
    def test_ending_while_another_thread_launches(self, cuda, how):
        report = cuda.profile("ticks 1", "background storm", "sleep 150", f"end-by {how}")
        # Profiled or not, CUDA may crash when exit() takes it from under the other thread.
        statuses = {"crash": [128 + SIGSEGV], "exit": [7, 128 + SIGSEGV]}
        assert report.status in statuses.get(how, [7])
        assert_every_launch_has_its_kernel(report)

    def test_work_in_exit_handlers(self, cuda):
        assert_whole(cuda.profile("ticks 1", "at-exit ticks 2"), 0)
        assert_whole(
            cuda.report(cuda.app, "at-exit ticks 2", "init", "ticks 1", "end-by quick_exit"), 7
        )

    @pytest.mark.parametrize(("number", "kill"), [(SIGINT, os.killpg), (SIGTERM, os.kill)])
    def test_interrupt(self, cuda, number, kill):
        steps = ["ticks 1", "background sleep 150;print up", "storm"]
        options = {"start_new_session": True, "preexec_fn": with_default_signals}
        with cuda.start("--json", cuda.app, "init", *steps, **options) as launcher:
            wait_for_line(launcher.stderr, "up")
            kill(launcher.pid, number)
            report = cuda.finish(launcher)
        assert report.status == 128 + number
        assert_every_launch_has_its_kernel(report)

    @pytest.mark.parametrize(("number", "kill"), [(SIGINT, os.killpg), (SIGTERM, os.kill)])
    def test_interrupt_arrives_once(self, cuda, number, kill):
        steps = [f"handle {number:d} return", "ticks 1", "print up", "sleep 500", "ticks 2"]
        with cuda.start("--json", cuda.app, "init", *steps, start_new_session=True) as launcher:
            wait_for_line(launcher.stderr, "up")
            kill(launcher.pid, number)
            report = cuda.finish(launcher)
        assert report.output == ["handled"]
        assert_whole(report, 0)

    def test_interrupt_while_waiting_for_a_long_kernel(self, cuda):
        steps = ["ticks 3", "background sleep 300;print up", "wait-inside 8000", "print woke"]
        options = {"preexec_fn": with_default_signals, "env": {"STAND_IN_HANG_QUERY": 1}}
        with cuda.start("--json", cuda.app, "init", *steps, **options) as launcher:
            wait_for_line(launcher.stderr, "up")
            launcher.terminate()
            report = cuda.finish(launcher)
        assert (report.status, report.output) == (128 + SIGTERM, [])
        # A real cudaFree holds a lock that the flush needs.
        assert report.warnings in (["untimed"], ["flush_timed_out"])

    def test_sigkill(self, cuda):
        report = cuda.profile("ticks 3", "sleep 250", f"raise {SIGKILL:d}")
        assert (report.status, report.warnings) == (128 + SIGKILL, ["cut_off"])
        assert report.calls("kernels") == {"tick": 3}

    @pytest.mark.parametrize(
        ("options", "how"), [((), "system-call"), (("--preload", "off"), "_exit")]
    )
    def test_unseen_endings(self, cuda, options, how):
        report = cuda.profile("ticks 3", "sleep 250", f"end-by {how}", options=options)
        assert (report.status, report.warnings) == (7, ["cut_off"])
        assert report.calls("kernels") == {"tick": 3}

    @pytest.mark.parametrize("before_cuda", [True, False])
    @pytest.mark.parametrize(
        ("handler", "ending", "status"),
        [
            (f"{SIGSEGV:d} _exit", "end-by crash", 7),
            (f"{SIGSEGV:d} default", "end-by crash", 128 + SIGSEGV),
            (f"{SIGSEGV:d} restore", "end-by crash", 128 + SIGSEGV),
            (f"{SIGSEGV:d} once", "end-by crash", 128 + SIGSEGV),
            (f"{SIGABRT:d} return", "end-by abort", 128 + SIGABRT),
        ],
    )
    def test_own_crash_handlers(self, cuda, before_cuda, handler, ending, status):
        start = [f"handle {handler}", "init"][:: 1 if before_cuda else -1]
        report = cuda.report(cuda.app, *start, "ticks 3", ending)
        assert report.output == ["handled"]
        assert_whole(report, status)

    def test_own_handlers_that_go_on(self, cuda):
        report = cuda.report(
            cuda.app,
            *(f"handle {SIGSEGV:d} jump", f"handle {SIGPIPE:d} ignore", "init", "ticks 1"),
            *("survive-crash", f"raise {SIGPIPE:d}", f"handle {SIGABRT:d} return"),
            *(f"raise {SIGABRT:d}", f"chain {SIGUSR1:d}", f"raise {SIGUSR1:d}", "ticks 2"),
            *(f"action {number:d}" for number in (SIGTERM, SIGPIPE, SIGABRT)),
        )
        assert report.output == ["handled", "handled", "handled", "default", "ignored", "own"]
        assert_whole(report, 0)

    def test_launcher_dies(self, cuda):
        steps = ["print up", "read", "ticks 20000", "print ran", "end-by _exit"]
        script = f"{cuda.line(*steps)}; echo status $?"
        with cuda.start("sh", "-c", script) as launcher:
            wait_for_line(launcher.stdout, "up")
            launcher.kill()
            launcher.wait()
            launcher.stdin.close()
            assert launcher.stdout.read() == "ran\nstatus 7\n"

    def test_duration(self, cuda):
        steps = [
            "build-graph plain",
            "background threads 4 repeat 100000 ticks 20",
            "background repeat 1000000 run-graph",
            "read",
            "sleep 300",
            "ticks 1",
        ]
        with cuda.start(
            "--duration", "0.3", cuda.app, "init", *steps, "print ran", "succeed"
        ) as launcher:
            assert any("Profiling result" in line for line in launcher.stderr)
            stdout, _ = launcher.communicate(timeout=120)
        assert (launcher.returncode, stdout) == (0, "ran\n")

    def test_delay(self, cuda):
        steps = ["spin 1", "sync", "sleep 3000", "ticks 3"]
        report = cuda.profile(*steps, options=("--delay", "2.8"))
        assert (report.calls("kernels"), report.warnings) == ({"tick": 3}, [])

    @pytest.mark.unsanitized("it has a huge input")
    def test_disk_fills(self, cuda, tmp_path):
        def small_disk():
            resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, resource.RLIM_INFINITY))

        script = f"ulimit -f unlimited; {cuda.line('ticks 50000', 'print ran')}"
        report = cuda.report("-o", tmp_path / "run", "sh", "-c", script, preexec_fn=small_disk)
        assert (report.status, report.output) == (4, ["ran"])
        assert (report.warnings, ticks_of(report)) == (["profile_not_written"], [50000])
        assert list(tmp_path.iterdir()) == []
