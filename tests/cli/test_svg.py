"""The SVG flame graph in a browser. test_export.py reads it as a picture, without its script."""

import pytest
from selenium.webdriver import Keys

from support.named_recording import SHOWN_NAMES, NamedRecording, hostile_recording
from support.page import in_both_browsers, two_phases

pytestmark = pytest.mark.once


def widths(page):
    """Of the boxes in view, in percent of the widest, by their labels."""
    boxes = page.evaluate(
        "[...document.querySelectorAll('g text')].map(text =>"
        " [text.textContent, text.previousSibling.getBoundingClientRect().width])")
    widest = max(width for _, width in boxes)
    return sorted((label, round(100 * width / widest)) for label, width in boxes if width)


@in_both_browsers
def test_zoom_and_search_are_kept_in_the_address(page):
    page.resize(900)
    page.open(two_phases(), kind="svg")
    whole = widths(page)
    assert ("parse", 55) in whole and page.evaluate("document.documentElement.scrollWidth") <= 900
    page.actions().click(page.evaluate(
        "[...document.querySelectorAll('g')].find(box => box.textContent.startsWith('parse'))"
    )).perform()
    zoomed = [("all", 100), ("app", 100), ("copy", 73), ("main", 100), ("parse", 100)]
    assert widths(page) == zoomed

    page.press("/", "walk|copy")
    assert page.text("output") == "No match"
    page.find("label").click()
    assert page.text("output") == "Found 55.00%" and len(page.find_all(".found")) == 4
    page.go("refresh")
    assert (widths(page), page.text("output")) == (zoomed, "Found 55.00%")
    for _ in range(3):
        page.go("back")
    assert (widths(page), page.text("output")) == (whole, "")
    page.go("forward")
    page.press(Keys.ESCAPE)
    assert widths(page) == whole


def test_a_label_keeps_its_method_with_and_without_the_script(page):
    name = "void outermost::inner::table<int>::rebalance(int)"
    page.resize(1200)
    page.open(NamedRecording().add({(name,): 10, "other": 90}), kind="svg", options=["--tid=100"])
    picture = (page.folder / "page.svg").read_text()
    assert ">&#x2026;able::rebalance<" in picture and "Filtered by --tid 100" in picture
    assert ("…able::rebalance", 10) in widths(page)
    page.press("/", "table<int>")
    assert page.text("output") == "Found 10.00%"


def test_hostile_names_stay_text_within_their_boxes(page):
    page.open(hostile_recording(), kind="svg")
    overflows = page.evaluate("[...document.querySelectorAll('g text')].map(text =>"
                              " text.getBBox().width - text.previousSibling.getBBox().width)")
    assert len(overflows) == 3 + len(SHOWN_NAMES) and max(overflows) < 0
    assert page.find_all("img") == []
