"""The comparison of ranks under --merge, in each format. The unit tests have its logic."""

import csv
import os
import re
import shlex

import pytest

from harness import PUBLIC, without_framing
from job_profiles import ALL_REDUCE, write_job
from pages import NEEDS_BROWSER
from stand_in import APP, checked, run
from timed_profile import MS, Program

pytest_plugins = ["pages"]

FOUR_GPUS = PUBLIC / "nccl-4gpu-v100.nvvp"
LOADER = "<b>load</b>\x1b[2J"


@pytest.fixture(scope="module")
def stalling_job(tmp_path_factory):
    def load(rank, step):
        return 30 * MS if rank == 2 and step % 10 == 0 else 0

    return write_job(tmp_path_factory.mktemp("job"), 4, 30, load, LOADER)


def across_ranks(*words):
    return checked(run("--merge", "--json", *words)).document["merged"]["across_ranks"]


def test_json_has_the_straggler_its_steps_and_what_it_did(stalling_job):
    found = across_ranks("-i", *stalling_job)
    (straggler,) = found["stragglers"]
    assert (straggler["process"], straggler["steps"]) == (2, "10, 20, 30")
    assert straggler["delay_ns"] == pytest.approx(90 * MS, rel=0.02)
    assert sorted(row["step"] for row in found["longest_delays"][:3]) == [10, 20, 30]
    (activity,) = found["straggler_activities"]
    assert (activity["kind"], activity["range"]) == ("host", "<b>load</b>?[#J")
    assert (found["collectives"], found["steps"], found["caveats"]) == (90, 29, [])
    assert found["ranks"][0]["hidden_percent"] == pytest.approx(200 / 3, abs=2)
    assert across_ranks("--steady", "-i", *stalling_job) == found


@pytest.mark.parametrize("late", [None, 2])
def test_a_copy_beside_a_collective_does_not_make_its_rank_a_straggler(tmp_path, late):
    ranks = [Program() for _ in range(4)]
    for _ in range(30):
        for number, rank in enumerate(ranks):
            rank.think(MS + 3 * MS * (number == late))
            rank.launch(6 * MS, "forward")
        end = max(rank.free_at[0, 7] for rank in ranks) + 5 * MS
        ranks[0].free_at[0, 30] = ranks[0].free_at[0, 7]
        ranks[0].move(4 * MS, 1 << 26, stream=30, blocking=False)
        for rank in ranks:
            rank.launch(end - rank.free_at[0, 7], ALL_REDUCE)
            rank.launch(MS, "update")
            rank.wait()
    files = [tmp_path / f"{number}.nvvp" for number in range(4)]
    for rank, file in zip(ranks, files):
        rank.save(file)
    named = [row["process"] for row in across_ranks("-i", *files)["stragglers"]]
    assert named == ([] if late is None else [late])


@pytest.mark.unsanitized("it reads many profiles")
def test_the_same_gpu_of_every_node_is_named(tmp_path):
    job = write_job(tmp_path, 60, 15, lambda rank, _: 5 * MS * (rank % 4 == 0))
    named = {row["rank"] for row in across_ranks("-i", *job)["stragglers"]}
    assert named == {file.name for file in job[::4]}


def test_text_and_csv_name_the_straggler(stalling_job):
    text = run("--merge", "-i", *stalling_job).stderr
    assert re.search(r"The others wait for run.2.nvvp: .* in steps 10, 20, 30.\n.* It spends", text)
    assert "\x1b" not in text
    table = run("--merge", "--csv", "-i", *stalling_job).stderr.split("Stragglers result:\n")[1]
    _units, row = csv.DictReader(table.split("\n\n")[0].splitlines())
    assert (row["Rank"], row["Steps"]) == ("run.2.nvvp", "10, 20, 30")


def test_reading_in_parallel_prints_what_reading_in_turn_does(stalling_job, tmp_path):
    (tmp_path / "bad").write_text("not a profile")
    files = [*stalling_job[:2], tmp_path / "bad", *stalling_job[2:], tmp_path / "absent"]
    core = min(os.sched_getaffinity(0))
    for view in (["--json"], ["--print-gpu-trace", "--advise"]):
        words = ["--merge", *view, "-i", *files]
        parallel, serial = (
            run(*words),
            run(*words, preexec_fn=lambda: os.sched_setaffinity(0, [core])),
        )
        assert (parallel.stdout, parallel.stderr) == (serial.stdout, serial.stderr)
        assert parallel.returncode == serial.returncode == 20


def test_a_live_job_prints_what_its_profiles_do(tmp_path):
    def rank(number):
        late = 3 * MS if number == 1 else 0
        step = [
            f"in-domain data read think {MS + late}",
            f"finish forward {5 * MS}",
            f"finish ncclDevKernel_AllReduce {4 * MS - late}",
        ]
        return f"RANK={number} " + shlex.join([str(APP), "init", *step * 8])

    job = ["sh", "-c", " & ".join(map(rank, range(3))) + " & wait"]
    live = run("--merge", "-o", tmp_path / "%p", *job).stderr
    assert without_framing(live) == run("--merge", "-i", *tmp_path.iterdir()).stderr
    assert re.search(
        r"The others wait for rank 1 .*: 21.0ms, .* steps 2-8.\n.* range \"read\"", live
    )
    assert across_ranks(*job)["stragglers"][0]["delay_ns"] == 21 * MS


@pytest.mark.skipif(not FOUR_GPUS.exists(), reason="no GPROF_LITE_PUBLIC_PROFILES")
def test_the_gpus_of_one_process_are_matched_across_four_communicators():
    found = across_ranks("-i", FOUR_GPUS)
    rows = {row["rank"]: row for row in found["ranks"]}
    assert [rows[f"GPU {gpu}"]["collectives"] for gpu in range(4)] == [4, 4, 2, 2]
    # Each of its two kernels, less the shortest that ended with it.
    assert rows["GPU 3"]["waited_ns"] == (86332915 - 28782410) + (30883506 - 30778779)
    assert rows["GPU 3"]["communication_ns"] == 86332915 + 30883506
    assert (found["stragglers"], found["hidden_ns"]) == ([], 0)
    assert [caveat["code"] for caveat in found["caveats"]] == ["partly_matched"]


class TestPage:
    pytestmark = NEEDS_BROWSER

    def test_a_card_has_the_findings_and_the_tables_as_text(self, show, stalling_job):
        page = show("--merge", "-i", *stalling_job)
        assert "<b>load</b>" in page.texts("#ranks-body > p")[2]
        assert page.texts("#ranks b") == []
        assert page.texts("#ranks details[open] td:first-child")[:2] == ["run.2.nvvp"] * 2
