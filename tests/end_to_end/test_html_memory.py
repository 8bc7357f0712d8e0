"""Memory in the page of --html and in the trace of --export-trace."""

import contextlib
import json
import shutil
import sqlite3

import pytest

from browser import SHIFT
from pages import NEEDS_BROWSER, names, view
from stand_in import APP, run
from with_memory import MALLOC, MB, run_with_allocators
from with_stacks import loads_the_library

pytest_plugins = ["pages"]
pytestmark = [*NEEDS_BROWSER, loads_the_library]

# In use: 100, 400 for an instant, 100, and then 160 when 900 are refused. The pool has 512.
SCRIPT = """
    import allocators, time
    torch = allocators.Torch()
    torch.reserve(1000, 512)
    torch.take(1000, 100)  # <img src=x>
    time.sleep(0.1); gpu.launch()  # the stand-in's clock catches up at a call
    def spike(): torch.take(1100, 300); torch.give(1100, 300)
    spike()
    time.sleep(0.1); gpu.launch()
    torch.take(1100, 60)
    time.sleep(0.1); gpu.launch()
    torch.take(0, 900)
"""
WEIGHTS = "script.py:5 torch.take(1000, 100)  # <img src=x>"
SPIKE = "script.py:7 def spike(): torch.take(1100, 300); torch.give(1100, 300)"
LATE = "script.py:10 torch.take(1100, 60)"
CACHED = "Cached but unused"
BOXES = """flame.graph.rows.slice(1).map(
  (row) => row.map(({ box }) => [box.place.line ?? box.place.function, box.time / 2 ** 20]))"""


@pytest.fixture(scope="module")
def profile(tmp_path_factory):
    folder = tmp_path_factory.mktemp("memory")
    result = run_with_allocators(folder, SCRIPT, "--memory", "-o", folder / "run")
    assert result.returncode == 0, result.stderr
    return folder / "run"


def hover(page, time):
    """The tooltip's lines. The time is an expression, in which `area` is the first chart's."""
    place = page.evaluate(
        f"""{{
          const {{ canvas, area, view }} = timeline.charts[0];
          canvas.scrollIntoView({{ block: "center" }});
          const {{ x, y }} = canvas.getBoundingClientRect();
          [x + Math.floor(view.xOf({time})) + 0.5, y + 100];
        }}"""
    )
    page.mouse("Moved", *place)
    return place, page.texts("#tooltip li")


def colour_at(page, time, megabytes):
    return page.evaluate(
        f"""{{
          const chart = timeline.charts[0], {{ area, view }} = chart;
          const at = [Math.floor(view.xOf({time})), chart.yOf({megabytes * MB})];
          chart.ctx.getImageData(...at, 1, 1).data.slice(0, 3).join();
        }}"""
    )


def test_the_chart_shows_a_narrow_peak_by_site_and_follows_the_timeline(show, profile):
    page = show("-i", profile)
    assert page.texts("#memory summary")[0].startswith("GPU 0 memory peak 400 MB")
    assert page.texts("#memory li") == [SPIKE, WEIGHTS, LATE, CACHED]
    at_peak = [f"{CACHED}112 MB", f"{WEIGHTS}100 MB", f"{SPIKE}300 MB"]
    assert hover(page, "area.peak_time")[1] == at_peak
    assert colour_at(page, "area.peak_time", 250) == "130,164,248"
    assert colour_at(page, "area.peak_time + 2e7", 250) == "226,229,236"
    (x, y), lines = hover(page, "area.peak_time + 2e7")
    assert lines == [f"{CACHED}412 MB", f"{WEIGHTS}100 MB"]

    start, end = view(page)
    page.drag((x, y), (x + 100, y), modifiers=SHIFT)
    assert start < view(page)[0] < view(page)[1] < end
    page.click("#memory .to-peak")
    assert hover(page, "area.peak_time")[1] == at_peak
    assert colour_at(page, "area.peak_time", 250) == "130,164,248"
    assert page.evaluate("document.images.length") == 0


def test_running_out_is_in_plain_sight_with_its_graph_and_tables(show, profile):
    page = show("-i", profile, as_opened=True)
    (warning,) = page.texts("#out-of-memory li")
    assert "900MB was refused at script.py:12. 160MB was in use" in warning
    refusal = "Out of memory: 900 MB was refused at script.py:12"
    assert hover(page, "area.refusals[0].time")[1][0] == refusal
    assert colour_at(page, "area.refusals[0].time", 250) == "179,38,30"

    assert page.texts("#weights [aria-pressed=true]") == ["Peak GPU 0 memory 400 MB"]
    assert page.evaluate(BOXES)[0] == [[8, 300], [5, 100]]
    page.type("#flame-find", "spike")
    assert page.texts("#flame-found")[0].startswith("300 MB · 75.0%")
    page.click("#weight-gpu")
    assert page.texts("#flame-details dd") == ["3.00 µs · 100.0%"]
    page.click("#memory .to-graph")
    assert page.texts("#flame-details dd") == ["400 MB · 100.0%"]

    page.click("#tab-at_peak")
    assert names(page) == [SPIKE, WEIGHTS]
    assert page.texts("tbody td:nth-child(2)") == ["300 MB", "100 MB"]


def test_merged_processes_keep_their_tables_and_sum_their_graphs(show, profile, tmp_path):
    run("--memory", "-o", tmp_path / "small", APP, "init", f"{MALLOC} 1 24", "launch k 1000 1")
    page = show("-i", tmp_path / "small", profile, "--merge")
    assert len(page.texts("#out-of-memory li")) == 1
    assert page.texts("#weight-memory0 small") == ["424 MB"]
    page.click("#tab-gpus")

    def assert_peak_is(peak):
        assert page.texts("tbody td:nth-child(2)") == [peak]
        assert page.texts("#memory small")[0].startswith(f"peak {peak}")

    assert_peak_is("400 MB")
    page.evaluate("process.selectedIndex ^= 1, process.dispatchEvent(new Event('change'))")
    assert_peak_is("24.0 MB")
    page.click("#show-refusal")
    assert_peak_is("400 MB")


def test_a_run_without_memory_has_no_sign_of_it(show):
    page = show(APP, "init", f"{MALLOC} 1 24", "launch k 1000 1")
    assert page.texts("#memory *, #out-of-memory, #weight-memory0, #tab-gpus") == []


def test_the_trace_has_counters_of_what_is_in_use_and_cached(profile, tmp_path):
    run("-i", profile, "--export-trace", tmp_path / "trace.json")
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    counters = [event for event in events if event["ph"] == "C"]
    assert {event["name"] for event in counters} == {"GPU 0 memory"}
    values = [(e["args"]["in use"] / MB, e["args"]["cached"] / MB) for e in counters]
    assert values[-4:] == [(100, 412), (400, 112), (100, 412), (160, 352)]
    times = [event["ts"] for event in counters]
    kernels = [event["ts"] for event in events if event.get("cat") == "kernel"]
    assert times == sorted(times)
    assert 0 <= times[0] < kernels[0] < times[-1] < kernels[-1]


def test_memory_from_before_the_origin_is_at_time_zero(show, profile, tmp_path):
    early = shutil.copy(profile, tmp_path / "early")
    with contextlib.closing(sqlite3.connect(early)) as database, database:
        database.execute("UPDATE GPROF_LITE_MEMORY_BLOCK SET timestamp = timestamp - 3600000000000")
    page = show("-i", early, "--export-trace", tmp_path / "trace.json")
    assert hover(page, "0")[1][-1] == f"{SPIKE}300 MB"
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    assert {event["ts"] for event in events if event["ph"] == "C"} == {0}
