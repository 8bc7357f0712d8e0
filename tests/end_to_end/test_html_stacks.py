"""Call stacks in the page of --html: the flame graph, the timeline, the findings and the tables."""

import json

import pytest

from browser import SHIFT
from pages import NEEDS_BROWSER, names, point, selection, view
from random_profile import PID, THREAD, object_id
from stacked_profile import LIBRARY, NOTE, OPERATOR, USER, Frame, StackedPlan
from stand_in import APP, run
from timelines import HOSTILE, SYNCHRONISE, Plan

pytest_plugins = ["pages"]
pytestmark = NEEDS_BROWSER

US, MS = 1000, 1000_000
MAIN = Frame(USER, "<module>", "/src/train.py", 40, "step()")
FORWARD = Frame(USER, "step", "/src/train.py", 12, "y = model(x)")
UPDATE = Frame(USER, "step", "/src/train.py", 14, "opt.step()")
PRINT = Frame(USER, "step", "/src/train.py", 15, "print(y.item())")
LOAD = Frame(USER, "step", "/src/train.py", 11, "x = next(batches)")
CALL = Frame(LIBRARY, "Module.call", "/env/site-packages/torch/module.py", 7)
HOOKS = Frame(LIBRARY, "run_hooks", "/env/site-packages/torch/hooks.py", 9)
MM = Frame(OPERATOR, "aten::mm", library="/env/libtorch.so")
BLAS = Frame(LIBRARY, "cublasGemmEx", library="/env/libcublas.so", address=16)
# How the page names them.
AT_MAIN, AT_FORWARD = "train.py:40  step()", "train.py:12  y = model(x)"
AT_UPDATE = "train.py:14  opt.step()"

BOXES = """import("page/frames.js").then(({ labelOf }) => flame.graph.rows.slice(1).map(
  (row) => row.map(({ box }) => [labelOf(box.place), box.time / 1000])))"""


def training(scale=1):
    """100 us of kernels, times the scale: 80 from the forward pass and 20 from the update."""
    plan = StackedPlan()
    plan.nvtx("step", 0, 900 * US)
    plan.nvtx("forward", 1, 30 * US)
    launches = [
        ("gemm", 100, 60, [MAIN, FORWARD, CALL, HOOKS, MM, BLAS, MM, BLAS]),
        ("add", 300, 20, [MAIN, FORWARD, CALL, HOOKS]),
        ("add", 400, 20, [MAIN, UPDATE]),
    ]
    for index, (name, start, time, stack) in enumerate(launches):
        call = plan.call_at(stack, (1 + 20 * index) * US, (9 + 20 * index) * US)
        plan.gpu(name, start * US, (start + time * scale) * US, call)
    plan.call_at([MAIN, PRINT], 60 * US, 500 * US, SYNCHRONISE)
    plan.sample([MAIN, LOAD], 600 * US, 70 * US)
    return plan


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    return training().saved(tmp_path_factory.mktemp("training") / "run")


def boxes(page):
    """The rows of the flame graph below its root, with times in microseconds."""
    return [[tuple(box) for box in row] for row in page.evaluate(BOXES)]


def box_at(page, depth, index=0):
    return page.evaluate(
        f"""{{
          flame.graph.canvas.scrollIntoView({{ block: "center" }});
          const {{ x, y }} = flame.graph.canvas.getBoundingClientRect();
          const {{ left, width }} = flame.graph.rows[{depth}][{index}];
          [x + left + width / 2, y + 20 * {depth} + 10];
        }}"""
    )


def frame(page):
    facts = zip(page.texts("#flame-details dt"), page.texts("#flame-details dd"))
    return {"name": page.texts("#flame-details .name")[0], **dict(facts)}


def stack(page):
    return page.texts("#origin details[open] li")


def test_library_frames_are_folded_until_they_are_asked_for(show, trained):
    page = show("-i", trained)
    assert boxes(page) == [
        [(AT_MAIN, 100)],
        [(AT_FORWARD, 80), (AT_UPDATE, 20)],
        [("Module.call", 80), ("add", 20)],
        [("aten::mm", 60), ("add", 20)],
        [("gemm", 60)],
    ]
    page.click("#flame-libraries")
    assert [row[0][0] for row in boxes(page)[2:]] == [
        *("Module.call", "run_hooks", "aten::mm", "cublasGemmEx"),
        *("aten::mm", "cublasGemmEx", "gemm"),
    ]


def test_stacks_without_the_users_code_show_their_libraries(show, tmp_path):
    plan = training()
    start = Frame(LIBRARY, "", library="/lib/libc.so.6", address=1)
    unknown = Frame(NOTE, "[unknown callers]")
    plan.gpu(
        "tune", MS, 2 * MS, plan.call_at([unknown, start, start, CALL, HOOKS, BLAS], 990 * US, MS)
    )
    page = show("-i", plan.saved(tmp_path / "run"))
    assert [row[0][0] for row in boxes(page)[1:5]] == ["libc.so.6", "torch", "libcublas.so", "tune"]


def test_inverted_it_adds_up_a_kernel_over_its_callers(show, trained):
    page = show("-i", trained)
    page.click("#flame-inverted")
    first, second, *_ = boxes(page)
    assert first == [("gemm", 60), ("add", 40)]
    assert sorted(second) == [("Module.call", 20), ("aten::mm", 60), (AT_UPDATE, 20)]


def test_each_weight_has_its_own_graph(show, trained):
    page = show("-i", trained)
    page.click("#weight-wait")
    assert boxes(page)[1:] == [[("train.py:15  print(y.item())", 440)]]
    page.click("#weight-cpu")
    assert boxes(page)[1:] == [[("train.py:11  x = next(batches)", 70)]]


def test_a_click_zooms_to_a_frame_and_describes_it(show, trained):
    page = show("-i", trained)
    whole = boxes(page)
    page.mouse("Moved", *box_at(page, 2, 1))
    assert page.texts("#tooltip > *") == ["20.0 µs · 20.0%", AT_UPDATE]
    page.click_at(box_at(page, 2, 1))
    assert boxes(page) == [[(AT_MAIN, 100)], [(AT_UPDATE, 20)], [("add", 20)]]
    assert frame(page) == {
        "name": "opt.step()",
        "GPU time": "20.0 µs · 20.0%",
        "Function": "step",
        "Line": "/src/train.py:14",
    }
    page.click_at(box_at(page, 1))
    assert boxes(page) == whole
    page.click_at(box_at(page, 5))
    page.click("#flame-reset")
    assert (boxes(page), frame(page)["name"]) == (whole, "All")


def test_the_keyboard_alone_walks_and_zooms_the_graph(show, trained):
    page = show("-i", trained)
    whole = boxes(page)
    for _ in range(50):
        if page.evaluate("document.activeElement.id") != "flame-canvas":
            page.press("Tab")
    page.press("ArrowDown", "ArrowDown", "ArrowRight", "Enter")
    assert boxes(page)[1] == [(AT_UPDATE, 20)]
    page.press("ArrowLeft")
    assert (frame(page)["name"], boxes(page)) == ("y = model(x)", whole)
    page.press("ArrowDown", "Enter", "Escape")
    assert boxes(page)[1] == [(AT_FORWARD, 80)]
    page.press("0")
    assert boxes(page) == whole


@pytest.mark.parametrize("inverted", [False, True])
def test_a_search_finds_folded_frames_and_counts_a_stack_once(show, trained, inverted):
    page = show("-i", trained)
    if inverted:
        page.click("#flame-inverted")
    page.type("#flame-find", "CUBLAS")
    assert page.texts("#flame-found")[0].startswith("60.0 µs · 60.0%")
    page.press("Enter")
    assert frame(page)["name"] == "aten::mm"
    page.type("#flame-find", "no such frame")
    page.press("Enter")
    assert page.texts("#flame-found") == ["0 found"]


def test_a_search_steps_through_its_matches_from_the_widest(show, trained):
    page = show("-i", trained)
    page.type("#flame-find", "train.py:1")
    visited = []
    for modifiers in (0, 0, 0, SHIFT):
        page.press("Enter", modifiers=modifiers)
        visited.append(frame(page)["name"])
    assert visited == ["y = model(x)", "opt.step()"] * 2


def test_the_graph_follows_the_theme_and_fits_a_phone(show, trained):
    page = show("-i", trained, scheme="dark", width=380)
    corner = 'flame.graph.canvas.getContext("2d").getImageData(300, 110, 1, 1).data[0]'
    assert page.evaluate(corner) < 60
    page.click("#theme")
    assert page.evaluate(corner) > 220
    page.click("#top-sites button")
    assert page.evaluate("document.documentElement.scrollWidth") <= 380


def test_processes_have_a_graph_each_and_merge_sums_them(show, trained, tmp_path):
    bare = Plan()
    bare.gpu("k", 0, 5)
    profiles = (trained, training(scale=2).saved(tmp_path / "slow"), bare.saved(tmp_path / "bare"))
    page = show("-i", *profiles)
    totals = []
    page.evaluate("document.querySelector('select').focus()")
    for _ in profiles:
        totals.append(page.texts("#weight-gpu small") or page.texts("#flame-notes p"))
        page.press("ArrowDown")
    assert sorted(totals) == [
        ["100 µs"],
        ["200 µs"],
        ["This process has no time with call stacks."],
    ]
    page = show("-i", *profiles, "--merge")
    assert boxes(page)[1] == [(AT_FORWARD, 240), (AT_UPDATE, 60)]


def test_a_huge_tree_is_pruned_says_so_and_keeps_its_totals(show, tmp_path):
    plan = training()
    for branch in range(3000):
        deep = [Frame(USER, "f", "f.py", 1 + branch), *[HOOKS] * 99]
        time = MS + 10 * branch
        plan.gpu("tiny", time + 5, time + 6, plan.call_at([MAIN, *deep], time, time + 4))
    page = show("-i", plan.saved(tmp_path / "run"))
    assert "[pruned]" in page.texts("#flame-notes p")[0]
    assert boxes(page)[0] == [(AT_MAIN, 103)]
    assert {(AT_FORWARD, 80), (AT_UPDATE, 20)} <= set(boxes(page)[1])
    assert page.evaluate("flame.frames.frame_places.length") < 260_000
    assert "too many different call stacks" in page.texts("#timeline-notes p")[0]
    page.type("#find", "tiny")
    page.press("Enter", modifiers=SHIFT)
    assert page.texts(".own-line") == ["f.py:3000 in f"]


def test_a_table_of_very_many_sites_keeps_the_largest(show, tmp_path):
    plan = StackedPlan()
    for line in range(1, 10_003):
        plan.call_at([Frame(USER, "f", "f.py", line)], 10 * line, 10 * line + 5, SYNCHRONISE)
    plan.gpu("k", MS, 2 * MS, plan.call_at([FORWARD], MS - 10, MS))
    page = show("-i", plan.saved(tmp_path / "run"))
    page.click("#all-sites")
    assert page.texts(".preface p")[0].endswith("leaves out the smallest 3 rows.")
    assert names(page)[0] == "train.py:12 y = model(x)"


def test_without_stacks_a_sentence_says_how_to_get_them(show):
    page = show("--no-stacks", APP, "init", "launch k 1000 1")
    assert "--stacks" in page.texts("#no-stacks")[0]
    assert page.texts("#flame, nav [href='#flame'], #sites:not([hidden])") == []


def test_a_live_run_takes_stacks_by_itself(show):
    page = show(APP, "init", "launch k 1000 5")
    page.click("#flame-inverted")
    assert boxes(page)[0] == [("k", 5)]
    assert len(boxes(page)) > 1


def test_a_selected_event_shows_its_line_its_stack_and_its_ranges(show, trained):
    page = show("-i", trained)
    page.click_at(point(page, "Stream 7", 130 * US))
    folded = [
        "aten::mm",
        "Module.call module.py:7",
        "train.py:12 y = model(x) in step",
        "train.py:40 step() in <module>",
    ]
    assert (page.texts(".own-line"), stack(page)) == (["train.py:12 y = model(x)"], folded)
    assert selection(page)["NVTX ranges"] == "step \u203a forward"
    assert "Stack" not in selection(page)
    page.click("#follow")
    assert (selection(page)["name"], stack(page)) == ("cudaLaunchKernel", folded)
    page.click("#origin details:not([open]) summary")
    assert stack(page)[len(folded) :][:2] == ["cublasGemmEx libcublas.so", "aten::mm"]
    page.click_at(point(page, "Stream 7", 410 * US))
    assert page.texts(".own-line") == ["train.py:14 opt.step()"]
    assert selection(page)["NVTX ranges"] == "step"


def test_work_that_seems_to_start_before_its_call_has_its_stack(show, tmp_path):
    plan = StackedPlan()
    plan.gpu("early", 0, 1000, plan.call_at([UPDATE], 10, 20))
    page = show("-i", plan.saved(tmp_path / "run"))
    page.click_at(point(page, "Stream 7", 500))
    assert page.texts(".own-line") == ["train.py:14 opt.step()"]


def test_only_the_autograd_thread_shows_the_ranges_of_others(show, tmp_path):
    plan = Plan()
    plan.add("NAME", objectKind=THREAD, objectId=object_id(PID, 6), name="pt_autograd_0")
    plan.nvtx("backward", 0, 1000)
    plan.api(100, 900, thread=6)
    plan.api(100, 900, thread=7)
    page = show("-i", plan.saved(tmp_path / "run"))
    page.click_at(point(page, "pt_autograd_0", 500))
    assert selection(page)["NVTX ranges of other threads"] == "backward"
    page.click_at(point(page, "Thread 7", 500))
    assert list(selection(page)) == ["name", "Duration", "Start", "Lane"]


def test_a_finding_names_its_line_and_leads_to_its_longest_gap(show, tmp_path):
    plan = StackedPlan()
    time, gaps = 0, []
    for pause in [10 * MS] * 10 + [30 * MS] + [10 * MS] * 10:
        plan.gpu("k", time + 10 * US, time + 5 * MS, plan.call_at([FORWARD], time, time + 5 * US))
        plan.call_at([PRINT], time + 20 * US, time + 5 * MS, SYNCHRONISE)
        for tick in range(time + 6 * MS, time + 5 * MS + pause, MS):
            plan.sample([LOAD], tick, MS)
        gaps.append({"start": time + 5 * MS, "end": time + 5 * MS + pause + 10 * US})
        time += 5 * MS + pause
    page = show("-i", plan.saved(tmp_path / "run"))
    assert page.texts(".finding[open] .site")[0] == "train.py:11 x = next(batches)"
    assert page.texts(".finding[open] .sites small")[0].endswith(" ms")
    page.click(".finding[open] > button")
    assert page.evaluate("timeline.scene.example") == gaps[10]
    start, end = view(page)
    assert start < gaps[10]["start"] < gaps[10]["end"] < end < start + 100 * MS
    report = json.loads(run("-i", tmp_path / "run", "--json", "--advise").stdout)
    assert not [key for key in report["processes"][0]["advice"]["findings"][0] if "example" in key]


def test_the_top_lines_lead_to_the_graph_and_to_the_table(show, trained):
    page = show("-i", trained)
    top = page.texts("#top-sites .site")
    page.click(f"#top-sites li:nth-child({top.index('train.py:12 y = model(x)') + 1}) button")
    assert frame(page)["name"] == "y = model(x)"
    page.click("#all-sites")
    assert names(page)[: len(top)] == top
    titles = page.texts("thead th")
    row = page.texts(f"tbody tr:nth-child({names(page).index('train.py:14 opt.step()') + 1}) td")
    cells = dict(zip(titles, row))
    assert (cells["Kernels"], cells["Launches"], cells["CPU wait"]) == ("20.0 µs", "1", "\u2013")
    assert "Backward" not in titles
    page.click("#tab-operators")
    assert page.texts("tbody td")[:2] == ["aten::mm", "60.0 µs"]


def test_frames_stay_text(show, tmp_path):
    plan = StackedPlan()
    hostile = Frame(USER, HOSTILE[0], HOSTILE[1], 3, HOSTILE[2])
    plan.gpu("k", 100, 1000, plan.call_at([hostile, Frame(LIBRARY, HOSTILE[1])], 0, 50))
    page = show("-i", plan.saved(tmp_path / "run"))
    site = f"{HOSTILE[1]}:3 {HOSTILE[2]}"
    page.click_at(point(page, "Stream 7", 500))
    assert stack(page) == [HOSTILE[1], f"{site} in {HOSTILE[0]}"]
    page.click_at(box_at(page, 1))
    assert (frame(page)["name"], frame(page)["Function"]) == (HOSTILE[2], HOSTILE[0])
    page.click("#all-sites")
    assert names(page) == page.texts("#top-sites .site") == [site]
    assert page.evaluate("[window.attacked, document.images.length]") == [None, 0]
