"""The HTML page's parts, with real clicks, drags and keys."""

import pytest
from selenium.webdriver import Keys

from support.browser import Chromium, Firefox
from support.named_recording import BASE, PID, SHOWN_NAMES, NamedRecording, hostile_recording
from support.page import ROW_HEIGHT, in_both_browsers, two_phases

pytestmark = pytest.mark.once

NAMES = "td.name"


def test_summary(page):
    recording = two_phases().add({("main", 0x9000): 25})
    recording.features[11] = recording.pack("I", 2) + recording.string("app") + \
        recording.string("--fast")
    recording.lost(7)
    page.open(recording)
    facts = page.texts(".fact")
    assert {"Device board · armv7l · 6.1.0", "Command app --fast", "Lost samples 7",
            "cpu-clock 125 samples · 125 µs"} < set(facts)
    assert any(fact.startswith("Whole stacks") for fact in facts)
    assert any("app" in notice and "--sysroot" in notice for notice in page.texts(".notice"))


def test_flame_graph_zooms_and_inverts(page):
    page.open(two_phases())
    assert page.hover_box(0.1, 3) == "parse app 55.00% · 55 µs"
    assert page.hover_box(0.5, 4) == ""
    page.click_box(0.57, 3)
    assert page.hover_box(0.1, 4) == "walk app 5.00% · 5 µs"
    assert page.text("#details h2") == "walk"
    page.click("Reset zoom")
    page.click("Invert")
    assert page.hover_box(0.45, 1) == "copy app 50.00% · 50 µs"
    assert page.hover_box(0.45, 2) == "draw app 10.00% · 10 µs"


def test_inverting_and_clicking_gives_all_callers(page):
    page.open(NamedRecording().add({"main load malloc": 10, "main save malloc brk": 30, "idle": 5}))
    page.click("Invert")
    page.click_box(0.75, 1)
    assert page.hover_box(0.1, 2) == "save app 75.00% · 30 µs"
    assert page.text("#flame-caption").startswith("All callers of malloc")
    page.click("Only its self time")
    assert page.hover_box(0.1, 2) == "load app 22.22% · 10 µs"
    assert page.text("#flame-caption").startswith("Only the callers of malloc's self time")


def test_inverting_scrolls_to_the_top(page):
    page.open(NamedRecording().add({tuple(f"f{depth}" for depth in range(90)): 1}))
    page.press("1", *[Keys.DOWN] * 30)
    assert page.evaluate("arguments[0].scrollTop", page.find("#flame-scroller")) > ROW_HEIGHT
    page.press("i")
    assert page.hover_box(0.5, 1).startswith("f89 ")


def test_the_legend_has_exactly_the_colours_on_screen(page):
    recording = NamedRecording()
    for number in range(13):
        recording.mmap(PID, BASE * (10 + number), 0x1000, f"/lib/lib{number}.so")
        for _ in range(20 - number):
            recording.sample(PID, BASE * (10 + number))
    page.open(recording)
    legend = page.evaluate("[...document.querySelectorAll('#legend .swatch')].map(swatch =>"
                           " getComputedStyle(swatch).backgroundColor)")
    drawn = {"rgb({}, {}, {})".format(*page.box_colour((sum(range(21 - n, 21)) + 4) / 182, 2))
             for n in range(13)}
    assert sorted(legend) == sorted(drawn)
    assert page.texts("#legend button") == [f"lib{number}.so" for number in range(10)] + ["3 more"]


@in_both_browsers
def test_search_takes_text_unless_asked_for_a_pattern(page):
    recording = NamedRecording().add({("main()", "sort", "sort_more"): 6, ("main()", "a[x]"): 3,
                                      ("domain", "x"): 1})
    recording.comm(PID, "painter", tid=101)
    page.open(recording.add({"x": 10}, tid=101))
    for typed, found in [("[x]", "1 function: 15.00%"), ("main()", "1 function: 45.00%"),
                         ("sort ", "2 functions: 30.00%")]:
        page.press(Keys.ESCAPE, "/", typed)
        assert page.text("#matches") == f"Found {found}"
    assert page.box_colour(0.15, 3)[3] == 255 > page.box_colour(0.15, 2)[3]

    page.press(Keys.ESCAPE, "/", "*sort*")
    assert page.text("#matches") == "No function matches."
    page.click("Search as the pattern")
    assert page.text("#matches") == "Found 2 functions: 30.00%"
    page.press(Keys.ESCAPE, "/", "a[*]")
    page.click("Pattern")
    page.click("Search as the pattern")
    assert page.text("#matches") == "Found 1 function: 15.00%"
    page.press(Keys.ESCAPE, "/", "main(")
    assert page.text("#matches") == "That is not a regular expression."
    page.click("Pattern")
    assert page.text("#matches") == "Found 1 function: 45.00%"

    page.press(Keys.ESCAPE, "/", "painter")
    assert page.text("#matches") == "No function matches."
    page.click("Select the thread painter")
    assert page.text("#selection").startswith("10 samples")


def test_table_sorts_and_shows_callers_and_callees(page):
    page.open(two_phases())
    page.click("Functions")
    assert page.texts("#table-body tr")[:4] == [
        "50.00% 50 µs 50 50.00% copy app", "30.00% 30 µs 30 40.00% draw app",
        "15.00% 15 µs 15 55.00% parse app", "5.00% 5 µs 5 5.00% walk app"]
    assert page.texts(".callers button") == ["parse 40.00%", "draw 10.00%"]
    page.find(".callers button").click()
    assert page.texts(".neighbour") == ["main 40.00%", "copy 40.00%"]

    page.click("Total")
    assert page.texts(NAMES)[:3] == ["main", "parse", "copy"]
    page.click("Function", "th button")
    page.click("Function", "th button")
    assert page.texts(NAMES) == ["walk", "serve", "parse", "main", "draw", "copy"]


def test_following_callers_keeps_to_the_way_that_was_taken(page):
    recording = NamedRecording().add({"clone start mix": 3})
    recording.comm(PID, "painter", tid=101)
    page.open(recording.add({"clone start draw": 2}, tid=101))
    for caller in "start", "clone":
        page.click(caller, ".callers button")
    assert page.texts(".callers .neighbour") == ["app 60.00%"]
    page.click("Show all", ".via button")
    assert page.texts(".callers .neighbour") == ["app 60.00%", "painter 40.00%"]


def test_the_table_scrolls_to_the_selected_row_however_far_down(page):
    page.open(NamedRecording().add({f"hot{n}": 2 for n in range(250)}).add({"cold": 1}))
    page.press("2", "/", "cold", Keys.ENTER, Keys.ESCAPE)
    row, table = page.find("tr.selected").rect, page.find("#table-scroller").rect
    assert page.text("tr.selected .name") == "cold"
    assert table["y"] < row["y"] <= table["y"] + table["height"] - row["height"] + 1


@in_both_browsers
def test_keys_reach_everything(page):
    page.open(two_phases())
    page.press(Keys.DOWN, Keys.RIGHT, Keys.DOWN, Keys.DOWN, Keys.ENTER)
    assert page.text("#flame-status") == "draw app 40.00% · 40 µs"
    assert page.hover_box(0.05, 4).startswith("copy app 10.00%")
    page.press(Keys.ESCAPE, "i", Keys.DOWN)
    assert page.text("#flame-status").startswith("copy app 50.00%")
    page.press("2", Keys.DOWN, Keys.DOWN)
    assert page.text("#details h2") == "parse"
    page.press(Keys.ENTER)
    assert page.driver.switch_to.active_element == page.find("#code .scroller")

    page.evaluate("arguments[0].focus()", page.find("#surface"))
    page.press(Keys.RIGHT)
    first = page.text("#selection")
    page.actions().key_down(Keys.SHIFT).send_keys(Keys.RIGHT).key_up(Keys.SHIFT).perform()
    assert (first[:10], page.text("#selection")[:10]) == ("16 samples", "31 samples")
    page.press("1")
    page.click("Show everything")
    assert page.driver.switch_to.active_element == page.find("#flame-scroller")
    page.press("?")
    assert page.text("#selection").startswith("100 samples") and page.texts("#keys")


def test_names_are_short_and_the_full_one_can_be_found_and_copied(page):
    full = "void ns::table<std::pair<int, long>>::rebalance<true>(node_type*) const"
    recording = NamedRecording().add({("main", full): 1})
    page.open(recording)
    assert page.hover_box(0.5, 3).startswith("ns::table::rebalance app")
    page.press("/", "node_type")
    assert page.text("#matches") == "Found 1 function: 100.00%"
    page.click("Copy name")
    page.press("/")
    page.actions().key_down(Keys.CONTROL).send_keys("v").key_up(Keys.CONTROL).perform()
    assert page.evaluate("arguments[0].value", page.find("#search")) == full
    page.open(recording, options=["--full-names"])
    assert page.text("#details h2") == full


def test_themes(page):
    page.open(two_phases())
    light = page.find("body").value_of_css_property("background-color"), page.box_colour(0.2, 4)
    page.press("t")
    dark = page.find("body").value_of_css_property("background-color"), page.box_colour(0.2, 4)
    assert light[0] != dark[0] and sum(light[1]) > sum(dark[1])


def test_comparison(page):
    before = NamedRecording().add({"main parse": 200, "main draw": 700, "main old": 100})
    after = NamedRecording(path="/bin/app2", build_id="cd" * 20, comm="app2")
    page.open(before, after.add({"main draw": 700, "main parse": 1300}))
    assert page.texts(".totals tbody tr") == [
        "cpu-clock 1,000 samples · 1 ms 2,000 samples · 2 ms +100.00% beyond noise"]
    assert page.hover_box(0.05, 2) == page.hover_box(0.6, 2) == (
        "parse app → app2 Before 20.00% · 200 µs After 65.00% · 1.3 ms +45.00 points · +1.1 ms")
    assert page.hover_box(0.48, 2).startswith("old app → app2 Before 10.00%")

    red, _, blue, _ = page.box_colour(0.6, 2)
    assert red > blue + 50
    red, _, blue, _ = page.box_colour(0.95, 2)
    assert blue > red + 50
    page.click("Cost")
    assert len(set(page.box_colour(0.95, 2)[:3])) == 1

    page.press("2")
    assert page.texts(NAMES) == ["parse", "draw", "old", "main"]
    assert page.texts("#table .more") == ["+45.00", "+1.1 ms", "+550.00%"]
    assert page.text("#table-note").startswith("* beyond noise")
    page.click("Slower")
    assert page.texts(NAMES) == ["parse"]
    page.click("Faster")
    assert page.texts(NAMES) == ["old"]


@pytest.mark.parametrize("browser, width, runs",
                         [(Chromium, 900, 1), (Firefox, 900, 2), (Chromium, 390, 2)],
                         indirect=["browser"])
def test_a_narrow_window_shows_names_and_does_not_scroll_sideways(page, width, runs):
    page.resize(width)
    page.open(*[two_phases()] * runs)
    # A browser's own window does not get as narrow as a telephone's.
    page.evaluate(f"document.body.style.maxWidth = '{width}px'")
    page.click("painter")
    for tab in "1345672":
        page.press(tab)
        assert page.evaluate("document.body.scrollWidth - document.body.offsetWidth") <= 0
    assert page.find(NAMES).rect["width"] > 150


def test_timeline_draws_each_thread_when_it_ran(page):
    page.open(two_phases())
    assert page.texts(".task") == ["app 100", "app 100", "painter 101"]
    assert [[page.colour("#tracks-canvas", across, 24 * track + 22)[3] > 0
             for across in (0.05, 0.95)] for track in range(3)] == [
        [True, True], [True, False], [False, True]]
    page.point_at_track(0.9, 2).perform()
    assert page.text("#tooltip").startswith("painter 8 µs from ")
    assert page.text("#timeline-key") == "User"


def test_the_timeline_tells_of_tracks_that_are_out_of_view(page):
    recording = NamedRecording()
    for tid in range(PID, PID + 17):
        recording.add({"main": 1}, tid=tid)
    page.open(recording)
    page.click("6 of 18 tracks")
    assert page.text("#more-tracks").startswith("18 of 18")
    page.find(".twisty").click()
    assert page.texts(".task") == ["app 100"]


@in_both_browsers
def test_hostile_names_stay_text(page):
    page.open(hostile_recording())
    page.press("2")
    assert set(page.texts(NAMES)) == {"main", *SHOWN_NAMES}
    assert page.texts(".task span") == ["</script>;\\x07\\xfe"]
    assert "</script><h1>" in page.text("#summary")
    page.press("3", "1")
    assert any(map(page.hover_box(0.01, 3).startswith, SHOWN_NAMES))
    assert page.find_all("img") == []


@pytest.mark.parametrize("runs", [[{}], [{}, {}], [{"main": 5}, {}]])
def test_a_page_without_samples_opens(page, runs):
    page.open(*(NamedRecording().add(counts) for counts in runs))
    assert "no samples. Record for longer" in page.text(".absence")
    page.press("2", "3", "n", "4", "5", "6", "7", "r", "1", Keys.DOWN, Keys.ENTER)
