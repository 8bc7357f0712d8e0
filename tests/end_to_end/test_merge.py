"""--merge, live and over saved profiles."""

import contextlib
import csv
import json
import os
import re
import resource
import shlex
import shutil
import socket
import sqlite3
import subprocess
from pathlib import Path

import pytest

from harness import without_framing
from random_profile import write_profile
from stand_in import APP, checked, run, start

HOST = socket.gethostname()
TRACES = ["--print-gpu-trace", "--print-api-trace"]
RANK_VARIABLES = ["RANK", "OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "SLURM_PROCID"]


def work(nanoseconds, *more):
    steps = [f"in-domain solver step launch _Z1kv {nanoseconds} 2", "copy 1 64", "migrate 1 4096"]
    return [*steps, *more]


RANKS = [(0, work(1000)), (1, work(4000, "launch extra 700 1")), (2, work(2500))]


@pytest.fixture(autouse=True)
def outside_any_job(monkeypatch):
    for variable in RANK_VARIABLES:
        monkeypatch.delenv(variable, raising=False)


def job(ranks):
    """A command that runs each rank's steps at once. A rank of None has no RANK."""
    commands = (
        ("" if rank is None else f"RANK={rank} ") + shlex.join([str(APP), "init", *steps])
        for rank, steps in ranks
    )
    return ["sh", "-c", " & ".join(commands) + " & wait"]


def save(folder, ranks):
    """As under srun: each rank has a gprof-lite of its own."""
    for rank, steps in ranks:
        run("-o", folder / "run.%q{SLURM_PROCID}", APP, "init", *steps, env={"SLURM_PROCID": rank})
    return [folder / f"run.{rank}" for rank, _ in ranks]


def rows_of(text):
    lines = [line for line in text.splitlines() if line.startswith('"')]
    return {row["Name"]: row for row in csv.DictReader(lines)}


def warnings_of(text):
    return re.findall(r"(?m)^======== Warning: (.*)", text)


def test_one_table_takes_the_place_of_each_process_own():
    result = run("--merge", "--csv", "-u", "ns", *job(RANKS))
    assert result.returncode == 0
    assert "Profiling result:" not in result.stderr
    assert "======== Merged result: 3 processes on 1 host, ranks 0-2\n" in result.stderr
    assert re.search(
        rf"Slowest by total GPU time: rank 1 \({HOST}:\d+\) with 9.2000us", result.stderr
    )
    rows = rows_of(result.stderr)
    columns = ["Time", "Calls", "Procs", "Least", "Mean", "Most"]
    assert [float(rows["k()"][c]) for c in columns] == [15000, 6, 3, 2000, 5000, 8000]
    assert [float(rows["extra"][c]) for c in columns] == [700, 1, 1, 700, 700, 700]
    assert rows["k()"]["Slowest"] == rows["extra"]["Slowest"] == "rank 1"
    assert (rows["step"]["Type"], rows["step"]["Procs"]) == ("Range:", "3")


def test_json_adds_the_merged_sections_to_the_processes():
    report = checked(run("--merge", "--json", *job(RANKS)))
    merged, processes = report.document["merged"], report.document["processes"]
    assert (report.warnings, merged["complete"]) == ([], True)
    assert set(processes[0]) - set(merged) == {"pid", "host", "rank", "command"}
    assert [m["name"] for m in merged["members"]] == [f"rank {p['rank']}" for p in processes]
    assert processes[merged["spread"]["slowest"]]["rank"] == 1
    assert processes[merged["kernels"][0]["spread"]["fastest"]]["rank"] == 0
    assert (merged["copies"][0]["calls"], merged["copies"][0]["bytes"]) == (3, 192)
    assert merged["unified_memory"]["devices"][0]["host_to_device"]["bytes"] == 3 * 4096
    (step,) = merged["nvtx_ranges"]
    assert (step["domain"], step["calls"], step["kernels"][0]["total_ns"]) == ("solver", 3, 15000)


def test_a_range_is_one_total_over_a_process_threads():
    steps = ["threads 3 in-domain d step launch k 10 1"]
    merged = checked(run("--merge", "--json", *job([(0, steps), (1, steps)]))).document["merged"]
    (step,) = merged["nvtx_ranges"]
    assert (step["calls"], step["spread"]["processes"]) == (6, 2)
    assert step["kernels"][0]["spread"]["min_ns"] == 30


@pytest.mark.parametrize(
    "view",
    [[], ["--csv"], ["--print-gpu-summary", "-u", "us", "--demangling", "off"]],
    ids=" ".join,
)
def test_a_live_merge_and_a_merge_of_its_profiles_print_the_same(tmp_path, view):
    ranks = [*RANKS, (4, work(9, "call cudaGetLastError 10001")), (None, work(8000))]
    live = run("--merge", "-o", tmp_path / "run.%p", *view, *job(ranks))
    assert "Merged result (incomplete): 5 processes" in live.stderr
    for backwards in (False, True):
        saved = run("--merge", *view, "-i", *sorted(tmp_path.iterdir(), reverse=backwards))
        assert saved.stderr == without_framing(live.stderr)


@pytest.mark.parametrize(("half", "other"), [("gpu", "api"), ("api", "gpu")])
def test_a_half_of_the_summary_is_merged_alone(half, other):
    text = run("--merge", f"--print-{half}-summary", *job(RANKS)).stderr
    titles = {"gpu": "GPU activities:", "api": "API calls:"}
    assert (text.count(titles[half]), text.count(titles[other])) == (1, 0)
    assert ("Unified Memory" in text) == (half == "gpu")


@pytest.mark.parametrize("view", ["--print-gpu-trace", "--print-summary-per-gpu"])
def test_traces_and_devices_stay_with_their_process_before_the_merged_table(tmp_path, view):
    for source in (job(RANKS), ["-i", *save(tmp_path, RANKS)]):
        own, merged = run("--merge", view, *source).stderr.split("Merged result")
        assert sorted(re.findall(r"Process: rank (\d)", own)) == ["0", "1", "2"]
        assert (own.count("Profiling result:"), "API calls:" in own) == (3, False)
        assert "API calls:" in merged


def test_with_a_log_for_each_process_the_table_is_in_the_program_own(tmp_path):
    shell, option, script = job(RANKS)
    result = run("--merge", "--log-file", tmp_path / "%p", shell, option, f"echo $$; {script}")
    holders = [log.name for log in tmp_path.iterdir() if "Merged result" in log.read_text()]
    assert holders == result.stdout.split()


def test_a_process_without_a_rank_is_named_by_host_and_pid():
    result = run("--merge", "--csv", *job([(None, work(10)), (None, work(5000))]))
    (pid,) = re.findall(r"profiling process (\d+), command: .* 5000 ", result.stderr)
    assert rows_of(result.stderr)["k()"]["Slowest"] == f"{HOST}:{pid}"
    assert warnings_of(result.stderr) == []


def test_nvprof_profiles_are_named_by_their_files(tmp_path):
    files = [tmp_path / f"{seed}.nvprof" for seed in range(3)]
    for seed, file in enumerate(files):
        write_profile(file, seed)
    document = checked(run("--merge", "--json", "-i", *files)).document
    assert document["merged"]["members"] == [{"name": f.name, "file": str(f)} for f in files]
    for section in ("kernels", "copies", "api_calls", "nvtx_ranges"):
        own = sum(row["calls"] for process in document["processes"] for row in process[section])
        assert sum(row["calls"] for row in document["merged"][section]) == own > 0


@pytest.mark.parametrize("output", [[], ["--json"]], ids=" ".join)
def test_equal_warnings_are_one_line_that_names_their_processes(output):
    muted = work(10, "call cudaGetLastError 10001")
    killed = [*muted, "sleep 400", "raise 9"]
    result = run("--merge", "--strict", *output, *job([(0, muted), (1, killed), (2, killed)]))
    whose = [line.partition(":")[0] for line in warnings_of(result.stderr)]
    assert (whose, result.returncode) == (["ranks 1-2"], 30)
    assert result.stderr.count("======== Note: all 3 processes: To keep the overhead low") == 1


def test_a_missing_rank_makes_the_result_incomplete(tmp_path):
    first, _, third = save(tmp_path, RANKS)
    report = checked(run("--merge", "--json", "-i", first, third))
    assert (report.warnings, report.status) == (["missing_ranks"], 0)
    assert (report.complete, report.document["merged"]["complete"]) == (False, False)
    strict = run("--merge", "--strict", "-i", first, third)
    assert (strict.returncode, "lacks rank 1." in strict.stderr) == (30, True)


@pytest.mark.parametrize(
    ("rank", "size"), [("RANK", "WORLD_SIZE"), ("SLURM_PROCID", "SLURM_STEP_NUM_TASKS")]
)
def test_the_jobs_size_shows_a_lost_node_but_not_in_a_live_run_of_one(tmp_path, rank, size):
    script = f"for n in 2 3; do {rank}=$n {size}=6 {APP} init 'ticks 1'; done"
    live = checked(run("--merge", "--json", "-o", tmp_path / "%p", "sh", "-c", script))
    assert (live.warnings, live.complete) == ([], True)
    saved = run("--merge", "--strict", "-i", *tmp_path.iterdir())
    assert (saved.returncode, "lacks ranks 0-1, 4-5." in saved.stderr) == (30, True)


def test_two_jobs_and_one_file_twice_are_each_pointed_out(tmp_path):
    (tmp_path / "other").mkdir()
    files, others = save(tmp_path, RANKS), save(tmp_path / "other", RANKS[:2])
    mixed = checked(run("--merge", "--json", "-i", *files, *others))
    assert (mixed.warnings, "ranks 0-1," in mixed.stderr) == (["duplicate_ranks"], True)
    twice = checked(run("--merge", "--json", "-i", *files, files[1]))
    assert (twice.warnings, str(files[1]) in twice.stderr) == (["duplicate_process"], True)


def test_an_unreadable_file_leaves_the_rest_merged_and_incomplete(tmp_path):
    files = save(tmp_path, RANKS)
    files[2].write_text("not a profile")
    result = run("--merge", "-i", *files)
    assert (result.returncode, f"cannot read {files[2]}" in result.stderr) == (20, True)
    assert "Merged result (incomplete): 2 processes" in result.stderr
    report = checked(run("--merge", "--json", "-i", *reversed(files)))
    assert report.document["merged"]["complete"] is False
    assert [m["name"] for m in report.document["merged"]["members"]] == ["rank 1", "rank 0"]


def test_ranks_that_failed_alike_share_a_line(tmp_path):
    files = save(tmp_path, [(0, work(10)), (1, work(10, "exit 3")), (2, work(10, "exit 3"))])
    errors = re.findall(r"Error: .*", run("--merge", "-i", *files).stderr)
    assert errors == ["Error: Application returned non-zero code 3 (ranks 1-2)"]


def test_a_program_without_cuda_has_the_reason_and_no_table():
    assert run("--merge", "true").stderr == run("true").stderr
    merged = checked(run("--merge", "--json", "true")).document["merged"]
    assert (merged["complete"], merged["members"], merged["spread"]) == (False, [], None)


def limit(kind, value):
    return lambda: resource.setrlimit(kind, (value, value))


@pytest.mark.parametrize("scratch", ["usable", "missing", "fills up"])
def test_the_json_of_several_profiles_has_each_in_full(tmp_path, scratch):
    files = save(tmp_path, RANKS)
    options = {
        "usable": {},
        "missing": {"env": {"TMPDIR": tmp_path / "missing"}},
        "fills up": {"preexec_fn": limit(resource.RLIMIT_FSIZE, 7000)},
    }[scratch]
    together = checked(run("--json", *TRACES, "-i", *files, **options)).document
    for file, process in zip(files, together["processes"], strict=True):
        alone = json.loads(run("--json", *TRACES, "-i", file).stdout)
        for event in alone["processes"][0]["events"]:
            for key in {"start_ns"} & set(event):
                event[key] += int(alone["origin_ns"]) - int(together["origin_ns"])
        assert alone["processes"] == [process]


def test_a_profile_that_vanishes_before_its_events_are_printed_is_an_error(tmp_path):
    files = save(tmp_path, [(0, ["launch k 10 5000"]), (1, work(10))])
    with start("--json", *TRACES, "-i", *files) as launcher:
        opening = launcher.stdout.read(1)  # the first's events are more than a pipe holds
        files[1].unlink()
        document = json.loads(opening + launcher.stdout.read())
        assert f"cannot read {files[1]}" in launcher.stderr.read()
    assert (launcher.returncode, document["processes"][1]["events"]) == (20, [])


KERNELS = 100


@pytest.fixture(scope="module")
def many_ranks(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ranks")
    steps = [
        f"in-domain d range{index % 20} launch kernel{index}{'_' * 100} {time} 1"
        for index in range(KERNELS)
        for time in (1000, 100_000)
    ]
    (recorded,) = save(folder, [(0, steps)])
    files = [Path(shutil.copy(recorded, folder / f"{rank}.nvvp")) for rank in range(256)]
    for rank, file in enumerate(files):
        with contextlib.closing(sqlite3.connect(file)) as database, database:
            database.execute("PRAGMA synchronous = OFF")
            database.execute("UPDATE GPROF_LITE_PROCESS_START SET rank = ?", [rank])
    yield files
    shutil.rmtree(folder)


def peak_kb(*words):
    """The launcher's peak resident kilobytes, with 16 descriptors allowed.

    Its rusage would include this process's memory. A small pipe keeps it alive to be asked.
    """
    peak = None
    sanitizer = os.environ.get("ASAN_OPTIONS", "") + ":quarantine_size_mb=0"
    with start(
        *["--log-file", "%1", *words],
        env={"ASAN_OPTIONS": sanitizer},
        stderr=subprocess.STDOUT,
        pipesize=4096,
        preexec_fn=limit(resource.RLIMIT_NOFILE, 16),
    ) as launcher:
        status = Path(f"/proc/{launcher.pid}/status")
        while os.read(launcher.stdout.fileno(), 4096):
            if found := re.search(r"VmHWM:\s*(\d+)", status.read_text()):
                peak = int(found[1])
    assert launcher.returncode == 0
    return peak


@pytest.mark.parametrize("view", [[], ["--json"], ["--json", "--print-gpu-trace"]], ids=" ".join)
@pytest.mark.unsanitized("it measures memory")
def test_256_profiles_merge_in_the_memory_of_a_few(many_ranks, view):
    few_kb = peak_kb("--merge", "--strict", *view, "-i", *many_ranks[:4])
    all_kb = peak_kb("--merge", "--strict", *view, "-i", *many_ranks)
    assert all_kb - few_kb < 4_000


@pytest.mark.unsanitized("it reads 256 profiles")
def test_256_profiles_are_all_counted(many_ranks):
    rows = rows_of(run("--merge", "--csv", "-i", *many_ranks).stderr)
    kernels = [row for name, row in rows.items() if name.startswith("kernel")]
    assert [(row["Calls"], row["Procs"]) for row in kernels] == [("512", "256")] * KERNELS
