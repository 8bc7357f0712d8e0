"""Fixtures that open the page of a run, and ways to read it.

Tests import it before pytest loads it as a plugin, hence PYTEST_DONT_REWRITE.
"""

import json

import pytest

from browser import CHROMIUM, Browser
from stand_in import run

NEEDS_BROWSER = [
    pytest.mark.skipif(not CHROMIUM, reason="there is no Chromium"),
    pytest.mark.unsanitized("the browser is slow to start, and test_html_files writes pages"),
]


@pytest.fixture(scope="module")
def browser():
    with Browser() as browser:
        yield browser


@pytest.fixture
def show(browser, tmp_path):
    """Opens the page on the whole of a run. It must then log no error and ask for nothing."""

    def show(*words, as_opened=False, **window):
        page = tmp_path / "page.html"
        assert f"Generated page: {page}" in run("--html", page, *words).stderr
        browser.open(page, **window)
        if not as_opened:
            browser.evaluate("timeline?.select(null), timeline?.view.show(timeline.view.bounds)")
            browser.settle()
        return browser

    yield show
    assert browser.errors == [], browser.errors
    assert len([url for url in browser.requests if not url.startswith("data:")]) == 1


def point(page, lane, time):
    """Where that time is in the window, in the lane's first row."""
    return page.evaluate(
        f"""{{
          timeline.canvas.scrollIntoView({{ block: "nearest" }});
          const box = timeline.canvas.getBoundingClientRect();
          const line = timeline.scene.lines.find((line) => line.label === {json.dumps(lane)});
          [box.x + timeline.view.xOf({time}), box.y + line.top + line.height / 2];
        }}"""
    )


def view(page):
    return page.evaluate("[timeline.view.start, timeline.view.end]")


def selection(page):
    facts = dict(zip(page.texts("#details dt"), page.texts("#details dd")))
    return {"name": "".join(page.texts("#details .name")), **facts}


def names(page):
    return page.texts("tbody td:first-child")
