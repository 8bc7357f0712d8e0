import os
import time
from signal import SIGKILL, SIGTERM

import pytest

from situations.cuda import query, run_while_stopped, ticks_of, wait_for_line


def kill_job(launcher):
    os.killpg(launcher.pid, SIGKILL)
    launcher.wait()


class Teardown:
    def test_sigterm_then_sigkill_to_the_group(self, cuda, tmp_path):
        steps = ["init", "ticks 100", f"handle {SIGTERM:d} ignore", "print up", "sleep 60000"]
        options = {"start_new_session": True, "cwd": tmp_path}
        with cuda.start("-s", "-o", "run.nvvp", cuda.app, *steps, **options) as launcher:
            wait_for_line(launcher.stdout, "up")
            os.killpg(launcher.pid, SIGTERM)
            summary = ""
            while "End of the partial summary" not in summary and launcher.poll() is None:
                summary += launcher.stderr.readline()
            time.sleep(1)
            kill_job(launcher)
        assert " 100 " in summary.partition("Partial result:")[2]
        (left,) = tmp_path.iterdir()
        report = cuda.report("--strict", "-i", left)
        assert (left.name, report.calls("kernels")) == ("run.nvvp.partial", {"tick": 100})
        assert (report.status, report.warnings) == (30, ["unfinished_profile"])

    def test_a_profile_is_finished_when_its_process_ends(self, cuda, tmp_path):
        script = f"{cuda.line('ticks 3')}; read line"
        profile = tmp_path / "run.nvvp"
        with cuda.start("-o", profile, "sh", "-c", script, start_new_session=True) as launcher:
            while not profile.exists():
                assert launcher.poll() is None
                time.sleep(0.01)
            kill_job(launcher)
        report = cuda.report("-i", profile)
        assert (ticks_of(report), report.warnings) == ([3], [])
        assert report.document["exit_status"] is None
        assert query(profile, "PRAGMA integrity_check") == [("ok",)]

    def test_a_stopped_launcher_holds_up_no_exit_and_loses_nothing(self, cuda):
        script = f"{cuda.line('print up', 'read', 'ticks 20000')}; echo ended"
        with cuda.start("--json", "sh", "-c", script) as launcher:
            run_while_stopped(launcher)
            report = cuda.finish(launcher)
        assert (ticks_of(report), report.warnings) == ([20000], [])

    @pytest.mark.parametrize(
        ("then", "status", "ticks"), [("end-by execv", 7, [3]), ("exec ticks 4", 0, [3, 4])]
    )
    def test_closing_every_descriptor_before_exec(self, cuda, then, status, ticks):
        report = cuda.profile("ticks 3", "close-descriptors", then)
        assert (report.status, report.warnings, ticks_of(report)) == (status, [], ticks)

    @pytest.mark.parametrize("function", ["close", "close_range", "closefrom"])
    def test_records_are_flushed_before_the_drivers_descriptors_are_closed(self, cuda, function):
        report = cuda.profile("ticks 3", f"close-descriptors {function}", f"raise {SIGKILL:d}")
        assert (report.warnings, ticks_of(report)) == (["cut_off"], [3])

    @pytest.mark.unsanitized("a sanitizer's own memory would be locked")
    @pytest.mark.skipif(os.geteuid() != 0, reason="only root may lock much memory")
    @pytest.mark.parametrize("steps", [["lock-memory", "init"], ["init", "lock-memory"]])
    def test_mlockall_locks_little_of_ours(self, cuda, steps):
        words = [*steps, "ticks 20000", "peak-memory"]
        alone = cuda.run(*words, launcher=cuda.app)
        if "mlockall failed" in alone.stderr:
            pytest.skip("this container may not lock much memory")
        report = cuda.report(cuda.app, *words)
        assert (report.warnings, ticks_of(report)) == ([], [20000])
        assert int(report.output[0].split()[0]) - int(alone.stdout.split()[0]) < 97_000

    def test_ranges_on_eight_threads(self, cuda, tmp_path):
        report = cuda.profile("threads 8 ranged-ticks 5000", options=("-o", tmp_path / "run"))
        for each in (report, cuda.report("-i", tmp_path / "run")):
            assert (each.warnings, ticks_of(each)) == ([], [40_000])
            assert each.work_in_ranges() == {"outer": 40_000, "inner": 40_000}
