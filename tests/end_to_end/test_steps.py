"""Finding the steps, and the reports that are about them."""

import random
import re

import pytest

from harness import GPROF_LITE, run
from looped_profile import ADAM, FLOAT32_GEMM, MS, US, Loop
from made_profiles import MEMCPY
from pages import NEEDS_BROWSER, view
from screen import Terminal
from stacked_profile import LIBRARY, USER, Frame, StackedPlan
from stand_in import APP, checked
from stand_in import run as run_live

pytest_plugins = ["pages"]

STEP = 2300 * US


@pytest.fixture
def advised(tmp_path):
    def advised(made, *words):
        return checked(
            run("--json", "--advise", *words, "-i", made.saved(tmp_path / "run"))
        ).process

    return advised


def stalled():
    return Loop().set_up().repeat(30, lambda made, _: made.train(stall=5 * MS))


def autotuned(made):
    for size in range(12):
        made.kernels(f"flush tuned_{size} " * 200, 20 * US).idle(90 * MS)
    return made.repeat(40, lambda each, _: each.train())


def autotuned_by_xla(made):
    made.repeat(40, lambda each, _: each.kernels("sine a b c d e f g RedzoneAllocatorKernel", MS))
    return made.idle(300 * MS).repeat(40, lambda each, _: each.kernels("sine product"))


def evaluated(made, number):
    made.train()
    if number % 10 == 5:
        made.repeat(6, lambda each, _: each.upload(1000, [100 * US]).forward().read())


def evaluated_at_length(made, epochs):
    for _ in range(epochs):
        made.repeat(100 // epochs, lambda each, _: each.train())
        made.repeat(400 // epochs, lambda each, _: each.upload(1000, [100 * US]).forward().read())
    return made


def generated(made, _):
    made.upload(1000, [US]).kernels("prefill mask " * 6)
    made.repeat(25, lambda each, _: each.forward().kernels("argmax").read())


def growing(made, number):
    layer = f"norm query rotate scores_{number % 3} softmax values project add up gelu down "
    made.kernels("embed " + layer * 3 + "head argmax").read()


def solved(made, number):
    made.kernels("relax blend")
    if number % 50 == 49:
        made.kernels("residual").read()


def in_two_phases(made, _):
    made.kernels("scale add stencil product sum").read()
    made.kernels("scale add scale subtract product sum").read()


def varied(made, number):
    kernel = random.Random(number).choice(["matmul_64", "matmul_128", "matmul_256"])
    made.kernels(f"embed {kernel} activate {kernel} activate loss {ADAM}")


# The program, about how many steps it has, and their median.
LOOPS = {
    "layers": (lambda made: made.repeat(40, lambda each, _: each.train()), 40, STEP),
    "accumulation": (lambda made: made.repeat(20, lambda each, _: each.train(0, 4)), 20, 8600 * US),
    "autotuning": (autotuned, 40, STEP),
    "autotuning by XLA": (autotuned_by_xla, 40, 200 * US),
    "evaluation": (lambda made: made.repeat(40, evaluated), 40, STEP),
    "a long evaluation": (lambda made: evaluated_at_length(made, 1), 100, STEP),
    "long evaluations": (lambda made: evaluated_at_length(made, 10), 100, STEP),
    "generation": (lambda made: made.repeat(4, generated), 100, 1102 * US),
    "a growing cache": (lambda made: made.repeat(60, growing), 60, 3602 * US),
    "solver": (lambda made: made.repeat(500, solved), 500, 200 * US),
    "two phases": (lambda made: made.repeat(100, in_two_phases), 100, 1104 * US),
    "varying shapes": (lambda made: made.repeat(60, varied), 60, 700 * US),
    "one kernel": (lambda made: made.kernels("sweep " * 300), 300, 100 * US),
    "two workers": (
        lambda made: made.repeat(41, lambda each, n: each.train(n % 2 * 2 * MS)),
        41,
        STEP + MS,
    ),
}


@pytest.mark.parametrize("name", LOOPS)
def test_the_step_is_found_between_set_up_and_shut_down(advised, name):
    program, count, median = LOOPS[name]
    steps = advised(program(Loop().set_up()).idle(900 * MS).kernels("save").read(1 << 20))["steps"]
    assert steps["median_ns"] == pytest.approx(median, 0.001)
    assert 0.9 * count <= steps["count"] <= count


def test_a_program_without_a_loop_is_said_to_have_none(advised, tmp_path):
    made = Loop().set_up().kernels("scan scan scan scan", US).kernels("sort merge sum", 30 * MS)
    process = advised(made)
    assert (process["steps"]["count"], process["steps"]["median_ns"]) == (0, None)
    assert [each["saving_per_step_ns"] for each in process["advice"]["findings"]] == [None]
    assert "No steps" in run("--brief", "-i", tmp_path / "run").stderr
    steady = checked(run("--json", "--steady", "-i", tmp_path / "run"))
    assert (steady.warnings, steady.calls("kernels")["sort"]) == (["no_steps"], 1)


def test_the_layers_of_two_training_steps_are_no_steps(advised):
    assert advised(Loop().train().train())["steps"]["count"] == 0


def test_a_step_ends_with_the_last_work_on_any_stream(advised):
    def step(made, _):
        made.kernels("long", 3 * MS).idle(-2 * MS).kernels("short").idle(2900 * US)

    steps = advised(Loop().set_up().repeat(20, step))["steps"]
    assert (steps["median_ns"], steps["idle_ns"]) == (4 * MS, MS + 100)


def test_slow_steps_say_what_differed(advised):
    def step(made, number):
        made.train(stall=3 * MS * (number == 20)).kernels("rehash" * (number == 30), 2 * MS)

    first, second = advised(Loop().repeat(40, step))["steps"]["slow"]
    assert (first["number"], first["difference"]) == (21, "the GPU was idle for 3.00ms more")
    assert (
        second["difference"] == "2.00ms more GPU work and 1 more operation, most of all in rehash"
    )


def test_advice_is_about_the_step_and_start_up_is_apart(advised):
    advice = advised(stalled())["advice"]
    (finding,), (start_up,) = advice["findings"], advice["start_up"]
    assert (finding["rule"], start_up["saving_per_step_ns"]) == ("idle_gaps", None)
    assert finding["saving_per_step_ns"] == pytest.approx(5 * MS, 0.001)
    assert "num_workers" in finding["fix"]
    assert start_up["estimated_saving_ns"] == pytest.approx(7005 * MS, 0.001)


def test_reads_of_scalars_are_not_called_launch_bound(advised):
    def step(made, _):
        made.train()
        for _ in range(30):
            made.idle(20 * US).kernels("norm", 3 * US).idle(10 * US).read()

    findings = advised(Loop().repeat(20, step))["advice"]["findings"]
    assert [each["rule"] for each in findings] == ["scalar_reads"]
    # Three quarters of each gap, the copy, and the start of the kernel.
    assert findings[0]["saving_per_step_ns"] == pytest.approx(30 * (22.5 + 2 + 2) * US, 0.1)


def test_a_quarter_of_a_frameworks_time_between_launches_is_the_profilers(advised):
    def step(made, _):
        for layer in range(50):
            made.idle(16 * US).kernels(f"layer{layer}", 2 * US)
        made.idle(16 * US).kernels(ADAM, 2 * US)

    (finding,) = advised(Loop().repeat(20, step))["advice"]["findings"]
    assert finding["rule"] == "launch_bound"
    assert finding["saving_per_step_ns"] == pytest.approx(51 * (16 - 18 / 4) * US, 0.05)


@pytest.mark.parametrize(("line_of_download", "saving"), [(5, 2 * MS), (6, 1.2 * MS)])
def test_an_array_that_one_line_copies_both_ways_need_not_move(advised, line_of_download, saving):
    made = StackedPlan()
    for step in range(100):
        for kind, line, start in (1, 5, 2 * step * MS), (2, line_of_download, (2 * step + 1) * MS):
            stack = [Frame(USER, "main", "smooth.py", line)]
            call = made.call_at(stack, start + 1, start + MS, MEMCPY)
            ends = {"srcKind": 1, "dstKind": 3} if kind == 1 else {"srcKind": 3, "dstKind": 1}
            copy = {"copyKind": kind, "bytes": 5 << 20, "correlationId": call, **ends}
            made.add("MEMCPY", **made.times(start + 2, start + MS), **copy)
    (finding,) = advised(made)["advice"]["findings"]
    assert finding["estimated_saving_ns"] == pytest.approx(100 * saving, 0.1)


@pytest.mark.parametrize("waking", [500 * US, 1200 * US])
def test_a_read_that_jax_waits_for_outside_cuda_is_found(advised, waking):
    def step(made, _):
        made.idle(waking).kernels("loop_add_fusion", 4 * MS).idle(250 * US).read()

    (finding,) = advised(Loop().repeat(100, step))["advice"]["findings"]
    assert (finding["rule"], "lax.cond" in finding["fix"]) == ("scalar_reads", True)
    assert finding["saving_per_step_ns"] == pytest.approx(waking + 250 * US, 0.1)


def test_a_read_by_a_thread_of_jaxs_is_at_the_line_that_waited(advised):
    made = StackedPlan()
    for start in range(0, 500 * MS, 5 * MS):
        launch = made.call_at([Frame(USER, "main", "fit.py", 3)], start + 1, start + US)
        made.gpu("loop_add_fusion", start + 2 * US, start + 4 * MS, launch)
        made.sample([Frame(USER, "main", "fit.py", 4)], start + 4200 * US, 10 * MS)
        made.sample([Frame(USER, "main", "fit.py", 4)], start + 4700 * US, 10 * MS)
        worker = [Frame(LIBRARY, "transfer", library="xla_cuda_plugin.so")]
        call = made.call_at(worker, start + 4400 * US, start + 4410 * US, MEMCPY, thread=6)
        copy = {"copyKind": 2, "bytes": 4, "correlationId": call}
        made.add("MEMCPY", **made.times(start + 4410 * US, start + 4412 * US), **copy)
    (finding,) = advised(made)["advice"]["findings"]
    assert (finding["rule"], finding["site"]["line"]) == ("scalar_reads", 4)


@pytest.mark.parametrize(
    ("kernel", "rules"),
    [(FLOAT32_GEMM, ["full_precision"]), ("sm90_xmma_gemm_f32f32_tf32f32_f32_nn", [])],
)
def test_float32_matrix_work_is_found_unless_it_uses_tensor_cores(advised, kernel, rules):
    process = advised(Loop().repeat(20, lambda made, _: made.train().kernels(kernel, 10 * MS)))
    findings = process["advice"]["findings"]
    assert [each["rule"] for each in findings] == rules
    assert all(
        "autocast" in each["fix"] and each["saving_per_step_ns"] > 7 * MS for each in findings
    )
    assert process["steps"]["kernel_ns_by_kind"]["matrix"] == pytest.approx(10800 * US, 0.001)


def test_without_a_finding_it_names_the_hottest_kernel_and_the_next_command(tmp_path):
    made = Loop().repeat(5, lambda made, _: made.kernels("fast").kernels("_Z4slowPi", 70 * MS))
    for option in "--advise", "--brief":
        text = run(option, "-i", made.saved(tmp_path / option)).stderr
        assert re.search(r"100% +70.0ms  slow\n", text)
        assert "gprof-lite --kernels ::slow:1 --roofline" in text


def test_steady_limits_every_report_to_the_steps(tmp_path):
    saved = stalled().saved(tmp_path / "run")
    report = checked(run("--json", "--steady", "--print-gpu-trace", "-s", "-i", saved))
    assert report.process["steps"]["count"] == 29
    assert (report.calls("kernels")["loss"], report.calls("copies")) == (
        29,
        {"[CUDA memcpy HtoD]": 29},
    )
    assert report.calls("api_calls")["cudaLaunchKernel"] == 29 * 22
    assert len(report.process["events"]) == 29 * 23
    merged = checked(run("--json", "--steady", "--merge", "-i", saved, "-i", saved)).document[
        "merged"
    ]
    assert {row["name"]: row["calls"] for row in merged["kernels"]}["loss"] == 58
    assert "random" not in run("--steady", "--csv", "-i", saved).stderr


def test_a_live_run_has_the_steps_of_its_profile(tmp_path):
    words = ["--json", "--advise", "-o", tmp_path / "run", APP, "init", "ticks 100"]
    steps = checked(run_live(*words)).process["steps"]
    assert steps["count"] >= 90
    assert steps == checked(run("--json", "--advise", "-i", tmp_path / "run")).process["steps"]


def test_brief_is_one_screen_of_short_names(tmp_path):
    long = "_ZN2at6native18elementwise_kernelILi128E3AddI" + "i" * 300 + "EEEvT0_"

    def step(made, number):
        made.train(stall=(5 + 40 * (number == 20)) * MS).kernels(
            f"{long} {FLOAT32_GEMM} \x1b[2J{'é' * 300}", 3 * MS
        )
        made.repeat(30, lambda each, _: each.idle(60 * US).kernels("norm", 3 * US).read())

    lines = run(
        "--brief", "-i", Loop().repeat(30, step).saved(tmp_path / "run")
    ).stderr.splitlines()
    text = "\n".join(lines)
    assert (len(lines) <= 40, max(map(len, lines)) <= 120) == (True, True)
    assert ("elementwise_kernel (Add)" in text, "<" in text, "\x1b" in text) == (True, False, False)
    assert re.findall(r"\[(\w+)\]$", text, re.MULTILINE) == [
        "idle_gaps",
        "full_precision",
        "scalar_reads",
    ]


def on_terminal(*words):
    with Terminal(GPROF_LITE, *words) as terminal:
        assert terminal.finish() == 0
        return terminal.written


def test_a_terminal_is_not_flooded_and_a_pipe_gets_everything(tmp_path):
    made = Loop()
    for number in range(500):
        made.within(f"range {number}", lambda each, n=number: each.kernels(f"kernel_{n}"))
    saved = made.saved(tmp_path / "run")
    shown = on_terminal("-i", saved)
    assert (len(shown.splitlines()) < 100, "-s prints all" in shown) == (True, True)
    for whole in on_terminal("-s", "-i", saved), run("-i", saved).stderr:
        assert whole.count("kernel_") == 1000


class TestPage:
    pytestmark = NEEDS_BROWSER

    def test_it_opens_on_a_typical_step_and_leads_to_a_slow_one(self, show, tmp_path):
        made = (
            Loop().set_up().repeat(30, lambda each, n: each.train(stall=(2 + 4 * (n == 20)) * MS))
        )
        page = show("-i", made.saved(tmp_path / "run"), as_opened=True)
        start, end = view(page)
        assert end - start == pytest.approx(1.3 * (STEP + 2 * MS))
        assert page.texts("#step-count") == ["29 steps, after 1 of warm-up"]
        assert page.texts("#advice .badge")[0].startswith("about 2.14 ms a step")
        page.click("#step-body li button")
        start, end = view(page)
        assert end - start == pytest.approx(1.3 * (STEP + 6 * MS))
