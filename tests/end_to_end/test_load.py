"""Nothing is lost to a busy program, a slow disk, or many processes."""

import json
import os
import re
import resource
import shlex
import signal
import time

import pytest

from harness import GPROF_LITE, run_measured
from screen import Terminal
from situations.cuda import query, run_while_stopped, ticks_of, wait_for_line
from stand_in import APP, checked, profile, run, slow_disk, start, with_stand_in

KERNELS = "SELECT count(*) FROM CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL"
heavy = pytest.mark.unsanitized("it has a huge input")


def job(count, *steps, at_once=False):
    line = shlex.join([str(APP), "init", *steps])
    return ["sh", "-c", f"for i in $(seq {count}); do {line} {'&' if at_once else ';'} done; wait"]


def limited(kind, value):
    return lambda: resource.setrlimit(kind, (value, value))


@heavy
def test_eight_processes_whose_ranges_all_have_new_names(tmp_path):
    words = job(8, "new-ranges 150000 launch add 10 1", at_once=True)
    result = run("--strict", "-o", tmp_path / "%p", *words)
    assert result.returncode == 0, result.stderr
    counts = f"{KERNELS} UNION ALL SELECT count(*) FROM CUPTI_ACTIVITY_KIND_MARKER"
    assert [query(path, counts) for path in tmp_path.iterdir()] == [[(150_000,), (300_000,)]] * 8


@heavy
@pytest.mark.parametrize("saves", [True, False])
def test_a_million_launches_on_eight_threads_are_each_in_their_ranges(tmp_path, saves):
    options = ["-o", tmp_path / "run"] if saves else []
    report = profile("threads 8 ranged-ticks 125000", options=options)
    assert (report.warnings, ticks_of(report)) == ([], [1_000_000])
    assert report.work_in_ranges() == {"outer": 1_000_000, "inner": 1_000_000}
    if saves:
        assert query(tmp_path / "run", KERNELS) == [(1_000_000,)]


@heavy
def test_a_slow_disk_loses_nothing_and_the_program_ends_first(tmp_path):
    script = f"{APP} init 'ticks 200000'; ls"
    words = ["--json", "-o", "run", "sh", "-c", script]
    report = checked(run(*words, env=slow_disk(10), cwd=tmp_path))
    assert (report.warnings, ticks_of(report), report.output) == ([], [200_000], ["run.partial"])
    assert query(tmp_path / "run", KERNELS) == [(200_000,)]


@heavy
@pytest.mark.parametrize("interrupts", [False, True])
def test_a_terminal_shows_the_backlog_being_saved_and_can_stop_that(tmp_path, interrupts):
    disk = [f"{name}={value}" for name, value in slow_disk(2).items()]
    words = [GPROF_LITE, "-o", tmp_path / "run", APP, "init", "ticks 50000"]
    with Terminal("env", *disk, *words) as terminal:
        terminal.wait_until(lambda: re.search(r"Saving \[#* *\] +\d+%, \d+ MB left", terminal.text))
        terminal.type("\x03" * interrupts)
        assert terminal.finish() == (-signal.SIGINT if interrupts else 0)
    assert "Saving" not in terminal.text
    assert ("files that end in .partial" in terminal.text) == interrupts
    report = checked(run("--json", "-i", *tmp_path.iterdir()))
    assert report.warnings == ["unfinished_profile"] * interrupts
    assert (0 < ticks_of(report)[0] < 50_000) == interrupts


@heavy
def test_ranges_that_are_never_closed():
    report = profile("repeat 4000 push step", "ticks 200000")
    assert (report.warnings, ticks_of(report)) == (["unpaired_ranges"], [200_000])


@heavy
@pytest.mark.parametrize(
    ("options", "processes", "work"),
    [
        (["--advise"], 32, "ticks 100000"),
        (["--advise"], 500, "ticks 1"),
        (["-s", "--top", "1"], 24, "new-ranges 10000 launch k 10 1"),
    ],
)
def test_memory_does_not_grow_with_the_processes_that_have_ended(options, processes, work):
    report, peak = run_measured(
        *("--json", *options, *job(processes, work)),
        env=with_stand_in({}),
        preexec_fn=limited(resource.RLIMIT_AS, 12 << 30),
    )
    assert (report.status, report.warnings) == (0, [])
    assert len(report.document["processes"]) == processes
    assert peak.launcher_mb < 100


@heavy
@pytest.mark.parametrize("at_once", [False, True])
def test_more_processes_than_descriptors(tmp_path, at_once):
    words = job(150, "ticks 3", f"sleep {1500 * at_once}", at_once=at_once)
    few_descriptors = limited(resource.RLIMIT_NOFILE, 128)
    result = run("--strict", "-o", tmp_path / "%p", *words, preexec_fn=few_descriptors)
    assert result.returncode == 0, result.stderr
    assert [query(path, KERNELS) for path in tmp_path.iterdir()] == [[(3,)]] * 150


@heavy
def test_many_processes_at_once_under_a_limit_on_address_space(tmp_path):
    words = job(60, "ticks 3", "sleep 1500", at_once=True)
    # The limit is gprof-lite's alone: a process that uses CUDA needs far more.
    words[-1] = f"ulimit -v unlimited; {words[-1]}"
    limit = (1 << 30, resource.RLIM_INFINITY)
    options = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_AS, limit)}
    report = checked(run("--json", "-o", tmp_path / "%p", *words, **options))
    assert (report.warnings, ticks_of(report)) == ([], [3] * 60)


def test_the_reports_of_ended_processes_are_those_of_their_profiles(tmp_path):
    steps = ["in-domain d step launch _Z1kv 1500 300", "copy 1 4096", "migrate 1 4096", "mark m"]
    views = ["--json", "--print-summary-per-gpu", "--print-gpu-trace", "--advise", "--merge"]
    live = checked(run(*views, "-o", tmp_path / "%p", *job(3, *steps))).document
    paths = [tmp_path / str(process["pid"]) for process in live["processes"]]
    saved = checked(run(*views, "-i", *paths)).document
    assert live["processes"] == saved["processes"]
    assert live["merged"]["nvtx_ranges"] == saved["merged"]["nvtx_ranges"]


def test_a_program_that_closes_every_descriptor_goes_on_being_traced():
    steps = ["ticks 3", "close-descriptors", "sleep 100", "ticks 4"]
    report = profile(*steps)
    assert (report.warnings, ticks_of(report)) == ([], [7])
    killed = profile(*steps, "sleep 1000", f"raise {signal.SIGKILL:d}")
    assert (killed.warnings, ticks_of(killed)) == (["cut_off"], [7])


@pytest.mark.parametrize("kernels", [1000, 40_000])
def test_past_the_queues_size_the_loss_is_counted_though_the_process_has_ended(kernels):
    script = f"{APP} init 'print up' read 'graph k 10 {kernels}'; echo ended"
    with start("--json", "--queue-size", "1", "sh", "-c", script) as launcher:
        run_while_stopped(launcher)
        launcher.stdin.close()
        launcher.wait(60)
        text, report = launcher.stderr.read(), launcher.stdout.read()
    kept = sum(map(int, re.findall(r'"calls": (\d+)', report)))
    dropped = re.findall(r"Dropped (\d+) records because gprof-lite fell 1 MB behind", text)
    assert (kept + sum(map(int, dropped)), len(dropped)) == (kernels + 1, kernels > 1000)
    assert "cut_off" not in report


@heavy
def test_a_queue_that_the_limit_on_file_size_keeps_small_is_named():
    script = f"ulimit -f 2000; {APP} init 'print up' read 'ticks 50000'; echo ended"
    with start("--json", "sh", "-c", script) as launcher:
        run_while_stopped(launcher)
        document = json.loads(launcher.stdout.read())
    (warning,) = document["warnings"]
    assert (warning["code"], "ulimit -f" in warning["message"]) == ("cut_off", True)
    lost = int(re.search(r"at least (\d+) records", warning["message"])[1])
    (process,) = document["processes"]
    kept = sum(row["calls"] for row in process["kernels"] + process["api_calls"])
    assert kept + lost == pytest.approx(100_000, abs=20)


def test_a_low_limit_on_file_size_is_named():
    tiny = limited(resource.RLIMIT_FSIZE, 100_000)
    result = run(APP, "init", "ticks 1", "print ran", preexec_fn=tiny)
    assert (result.returncode, result.stdout) == (0, "ran\n")
    assert re.search("is missing.*queue needs ulimit -f to allow 192 KiB", result.stderr)
    assert "sent nothing" not in result.stderr


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([APP, "init", "raise 9"], "SIGKILL ended it"),
        ([APP, "init", "end-by system-call"], "a direct system call"),
        (["--preload", "off", APP, "init", "raise 9"], "If it had called exec"),
        (["--timeout", "4", APP, "init", "sleep 200", "raise 19"], "--timeout ended it"),
        (["--preload", "off", APP, "init", "end-by _exit"], "preload library was not loaded"),
        (["sh", "-c", f"{APP} init 'raise 9'; true"], "known only to the process that started it"),
    ],
)
def test_cut_off_names_the_cause_that_applied(words, cause):
    warnings = checked(run("--json", *words)).document["warnings"]
    (warning,) = (each for each in warnings if each["code"] != "timed_out")
    assert (warning["code"], cause in warning["message"]) == ("cut_off", True), warning


@heavy
@pytest.mark.parametrize("seconds", [0.3, 0.62, 0.97])
def test_a_launcher_killed_at_any_moment_leaves_a_profile(tmp_path, seconds):
    steps = ["init", "ticks 7", "print up", "new-ranges 100000000 launch k 10 1"]
    options = {"start_new_session": True, "cwd": tmp_path}
    with start("-o", "run", APP, *steps, **options) as launcher:
        wait_for_line(launcher.stdout, "up")
        time.sleep(1 + seconds)
        os.killpg(launcher.pid, signal.SIGKILL)
    report = checked(run("--json", "--top", "2", "-i", tmp_path / "run.partial"))
    assert set(report.warnings) - {"range_limit", "unpaired_ranges"} == {"unfinished_profile"}
    assert report.calls("kernels")["tick"] == 7
    assert query(tmp_path / "run.partial", KERNELS) == [(sum(report.calls("kernels").values()),)]


def test_the_next_run_clears_what_a_killed_one_left_and_nothing_else(tmp_path_factory):
    folder = tmp_path_factory.mktemp("t")
    (folder / "gprof-lite-notes").mkdir()
    words = ["--print-gpu-trace", APP, "init", "ticks 1", "print up", "read"]
    options = {"env": {"TMPDIR": folder}, "start_new_session": True}
    with start(*words, **options) as running:
        wait_for_line(running.stdout, "up")
        in_use = set(folder.iterdir())
        with start(*words, **options) as killed:
            killed.stderr.readline()
            os.killpg(killed.pid, signal.SIGKILL)
            killed.communicate()
        assert len(set(folder.iterdir()) - in_use) == 2
        run("true", **options)
        assert set(folder.iterdir()) == in_use
        assert "tick [" in running.communicate()[1]
    assert [path.name for path in folder.iterdir()] == ["gprof-lite-notes"]


def test_an_interrupt_while_printing_leaves_no_temporary_trace(tmp_path):
    words = ["--print-gpu-trace", APP, "init", "ticks 20000"]
    with start(*words, env={"TMPDIR": tmp_path}) as launcher:
        assert any("Profiling result" in line for line in launcher.stderr)
        launcher.terminate()
        assert launcher.wait(60) == -signal.SIGTERM
    assert list(tmp_path.iterdir()) == []


def test_a_profile_that_the_job_has_moved_is_left_alone(tmp_path):
    script = f"{APP} init 'ticks 3'; until mv run moved 2>&-; do sleep 0.01; done; echo new >run"
    result = run("--print-gpu-trace", "-o", "run", "sh", "-c", script, cwd=tmp_path)
    assert "it was moved or changed during the run" in result.stderr
    assert (tmp_path / "run").read_text() == "new\n"
    assert ticks_of(checked(run("--json", "-i", tmp_path / "moved"))) == [3]


def test_a_profile_that_the_job_has_only_touched_is_still_read(tmp_path):
    script = f"{APP} init 'ticks 3'; until [ -e run ]; do sleep 0.01; done; touch -d 2001-01-01 run"
    result = run("--print-gpu-trace", "-o", "run", "sh", "-c", script, cwd=tmp_path)
    assert (result.returncode, result.stderr.count("tick [")) == (0, 3)
