"""-o and -i."""

import json
import re
import resource
import signal
import time

import pytest

from harness import ROOT, without_framing
from situations.cuda import query
from stand_in import APP, RECORDINGS, checked, run, start

WORK = (APP, "init", "launch k 10 1")
EVERYTHING = [
    "init",
    "name-stream 7 compute",
    "push outer",
    "in-domain solver step launch _Z1kv 1500 3",
    "copy 1 4096",
    "copy 10 64",
    "migrate 1 4096",
    "migrate 3 0",
    "allocate 512",
    "call cudaFromTheFuture 1",
    "call cudaGetLastError 10001",
    "mark here",
    "pop",
    "exit 3",
]
VIEWS = [
    ["-s"],
    ["--print-summary-per-gpu", "-u", "us"],
    ["-s", "--print-gpu-trace", "--csv"],
    ["--print-gpu-trace", "--print-api-trace"],
]
RUNS = {
    "everything": EVERYTHING,
    "killed": ["init", "launch k 10 2", "sleep 400", "raise 9"],
    "train": [f"replay {RECORDINGS}/train.rec"],
    "managed": [f"replay {RECORDINGS}/vector_add.rec"],
}


@pytest.mark.parametrize("view", VIEWS, ids=" ".join)
@pytest.mark.parametrize("name", RUNS)
def test_a_saved_run_prints_as_it_did_live(tmp_path, name, view):
    live = run("-o", tmp_path / "run", *view, APP, *RUNS[name])
    saved = run("-i", tmp_path / "run", *view)
    assert saved.returncode == 0
    assert without_framing(live.stderr) == saved.stderr


@pytest.mark.parametrize("name", RUNS)
def test_a_saved_run_has_the_json_that_it_had_live(tmp_path, name):
    view = ["--json", "--print-gpu-trace", "--print-api-trace"]
    options = ["-o", tmp_path / "run", "--track-memory-allocations", "on"]
    live = run(*options, *view, APP, *RUNS[name], env={"RANK": 2})
    assert json.loads(run("-i", tmp_path / "run", *view).stdout) == json.loads(live.stdout)


@pytest.mark.parametrize(
    "profile", sorted((ROOT / "tests/profiles").glob("*.nvvp")), ids=lambda p: p.name
)
def test_a_profile_of_each_released_format_opens_whole(profile):
    def holds(now, then):
        if isinstance(then, dict):
            # A message may be reworded.
            return all(
                key in now and (key == "message" or holds(now[key], then[key])) for key in then
            )
        if isinstance(then, list):
            return len(now) == len(then) and all(map(holds, now, then))
        return now == then

    report = checked(run("--json", "--print-gpu-trace", "-i", profile))
    assert holds(report.document, json.loads(profile.with_suffix(".json").read_text()))


def test_saving_replaces_the_summary_and_names_the_file(tmp_path):
    lines = run("-o", "run.nvvp", *WORK, cwd=tmp_path).stderr.splitlines()
    assert lines[1].endswith(f"== Generated result file: {tmp_path}/run.nvvp")
    assert (len(lines), [path.name for path in tmp_path.iterdir()]) == (2, ["run.nvvp"])


def test_no_file_is_replaced_without_force(tmp_path):
    (tmp_path / "run").write_text("old")
    result = run("-o", tmp_path / "run", *WORK, "print ran")
    assert (result.returncode, result.stdout) == (4, "")
    assert "it exists. Add -f to replace it." in result.stderr
    assert run("-fo", tmp_path / "run", "true").returncode == 0
    assert (tmp_path / "run").read_text() == "old"  # there was no profile to put in its place
    run("-fo", tmp_path / "run", *WORK)
    assert query(tmp_path / "run", "SELECT version FROM Version") == [(26,)]


def test_the_file_appears_only_when_whole_and_spares_one_that_came_meanwhile(tmp_path):
    with start("-o", "run.nvvp", *WORK, "read", cwd=tmp_path) as launcher:
        pid = re.match(r"==(\d+)==", launcher.stderr.readline())[1]
        assert [path.name for path in tmp_path.iterdir()] == ["run.nvvp.partial"]
        (tmp_path / "run.nvvp").write_text("theirs")
        assert "run.nvvp is taken" in launcher.communicate("\n")[1]
    assert (tmp_path / "run.nvvp").read_text() == "theirs"
    assert {path.name for path in tmp_path.iterdir()} == {"run.nvvp", f"run.{pid}.nvvp"}


TWO = '"$0" init-without-gpu; "$0" init "launch a 10 1"; "$0" init "launch b 10 2"'


def test_the_first_process_gets_the_plain_name_and_we_say_so_of_the_others(tmp_path):
    result = run("-fo", "run.nvvp", "sh", "-c", TWO, APP, cwd=tmp_path)
    (pid,) = re.findall(r"==(\d+)== Warning: run.nvvp is taken", result.stderr)
    assert len(list(tmp_path.iterdir())) == 2
    for name, kernels in [("run.nvvp", {"a": 1}), (f"run.{pid}.nvvp", {"b": 2})]:
        assert checked(run("--json", "-i", tmp_path / name)).calls("kernels") == kernels


def test_several_files_are_imported_and_a_bad_one_does_not_stop_the_rest(tmp_path):
    run("-o", tmp_path / "%p.nvvp", "sh", "-c", TWO, APP)
    first, second = sorted(tmp_path.iterdir())
    text = run("-i", first, tmp_path / "absent", "-i", second)
    assert (text.returncode, text.stderr.count("======== Profiling application: ")) == (20, 2)
    assert f"======== Error: cannot read {tmp_path}/absent: " in text.stderr
    report = checked(run("-i", first, second, "--json"))
    assert [f"{p['pid']}.nvvp" for p in report.document["processes"]] == [first.name, second.name]


def test_the_log_replaces_no_profile(tmp_path):
    run("-o", tmp_path / "run", *WORK)
    assert run("-i", tmp_path / "run", "--log-file", tmp_path / "run").returncode == 5
    assert run("-o", "new", "--log-file", "./new", *WORK, cwd=tmp_path).returncode == 5
    assert run("-i", tmp_path / "run").returncode == 0


@pytest.mark.parametrize("options", [["-o", "run"], ["--print-gpu-trace"]])
@pytest.mark.unsanitized("it has a huge input")
def test_a_full_disk_leaves_no_file_and_gives_the_summary(tmp_path, options):
    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))

    words = [*options, APP, "init", "launch k 10 50000", "print ran"]
    result = run(*words, cwd=tmp_path, env={"TMPDIR": tmp_path}, preexec_fn=small_disk)
    assert (result.returncode, result.stdout, list(tmp_path.iterdir())) == (4, "ran\n", [])
    assert "Only the summary is left: cannot write " in result.stderr
    assert re.search(r" 50000 .* k\n", result.stderr)


def test_a_long_trace_has_every_row_in_order():
    rows = run("--print-gpu-trace", "--csv", APP, "init", "launch k 10 60000").stderr.splitlines()
    ids = [int(row.rsplit(",", 1)[1]) for row in rows if '"k"' in row]
    assert len(ids) == 60_000
    assert ids == sorted(set(ids))


def test_a_live_trace_leaves_no_file_behind(tmp_path):
    assert "k [" in run("--print-gpu-trace", *WORK, env={"TMPDIR": tmp_path}).stderr
    assert list(tmp_path.iterdir()) == []


def test_serialised_kernels_and_allocations_have_their_tables(tmp_path):
    options = ["--concurrent-kernels", "off", "--track-memory-allocations", "on"]
    run("-o", tmp_path / "run", *options, *WORK, "allocate 512")
    assert query(tmp_path / "run", "SELECT end - start FROM CUPTI_ACTIVITY_KIND_KERNEL") == [(10,)]
    assert query(tmp_path / "run", "SELECT bytes FROM CUPTI_ACTIVITY_KIND_MEMORY") == [(512,)]


@pytest.mark.unsanitized("it has a huge input")
def test_a_file_that_is_still_being_written_is_not_taken_for_a_profile(tmp_path):
    partial = tmp_path / "run.nvvp.partial"
    with start("-o", tmp_path / "run.nvvp", APP, "init", "launch k 10 50000", "read") as launcher:
        launcher.stderr.readline()
        while partial.stat().st_size < 2 << 20:
            assert launcher.poll() is None
            time.sleep(0.01)
        launcher.send_signal(signal.SIGSTOP)
        result = run("-i", partial)
        launcher.send_signal(signal.SIGCONT)
        launcher.communicate("\n")
    assert result.returncode == 20
    assert "still being written" in result.stderr
