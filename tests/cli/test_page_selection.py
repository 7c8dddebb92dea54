"""The page's one selection, which every part follows, and its view, which the address holds."""

import random

import pytest
from selenium.webdriver import Keys

from support.named_recording import BASE, PID, NamedRecording
from support.page import in_both_browsers, two_phases
from support.programs import report_json

pytestmark = pytest.mark.once

NAMES, ROWS = "td.name", "#table-body tr"
LIBRARY, KERNEL = 10 * BASE, 0xC0001000


def system():
    """A program of two threads that uses a library and the kernel, beside another process."""
    recording = NamedRecording().add({"main parse": 30})
    recording.mmap(PID, LIBRARY, 0x1000, "/lib/libz.so.1")
    recording.comm(PID, "saver", tid=101)
    recording.fork(200, PID)
    recording.comm(200, "child")
    save, parse = recording.address("save"), recording.address("parse")
    for _ in range(10):
        recording.sample(PID, LIBRARY, save, tid=101)
        recording.sample(PID, save, tid=101, kernel=[KERNEL])
    for _ in range(50):
        recording.sample(200, parse)
    return recording


@in_both_browsers
def test_a_range_filters_every_part(page):
    page.open(two_phases())
    page.drag(0.999, 0.5)
    assert page.text("#selection") == "40 samples · 40 µs · 40.00% of all · kernel 0.00%"
    assert page.hover_box(0.1, 4) == "copy app 25.00% · 10 µs"
    assert page.texts(".callers button") == ["serve 100.00%"]
    page.click("Functions")
    assert page.texts(NAMES) == ["draw", "copy", "serve"]

    page.click("Zoom to the range")
    page.drag(0.01, 0.3, over="#ticks")
    assert page.text(".absence").startswith("No samples of cpu-clock are in the selection")
    assert page.evaluate("String(getSelection())") == ""
    page.click("Show everything")
    assert page.text("#selection").startswith("100 samples")


def test_processes_threads_binaries_and_root_combine(page):
    page.open(system())
    page.click("Processes")
    assert page.texts(ROWS) == ["50.00% 50 µs 50 20.00% app (100)",
                                "50.00% 50 µs 50 0.00% child (200)"]
    page.click("app (100)", ROWS)
    assert page.text("#selection") == "50 samples · 50 µs · 50.00% of all · kernel 20.00%"
    page.click("Binaries")
    assert [row.split()[::4] for row in page.texts(ROWS)] == [
        ["60.00%", "app"], ["20.00%", "libz.so.1"], ["20.00%", "[kernel.kallsyms]"]]
    page.click("libz", ROWS)
    page.click("kallsyms", ROWS, adding=True)
    assert page.text("#selection") == "20 samples · 20 µs · 20.00% of all · kernel 50.00%"
    page.click("Threads")
    assert page.texts(NAMES) == ["saver (101)"]

    page.press(Keys.ESCAPE, "/", "parse", Keys.ENTER, Keys.ESCAPE, "r")
    assert page.hover_box(0.9, 1) == "parse app 100.00% · 80 µs"
    page.click("child")
    page.click("saver", adding=True)
    assert page.texts(".chip") == ["process child (200)", "thread saver (101)", "root parse"]
    assert page.text("#selection").startswith("50 samples")
    page.click("root", ".chip")
    assert page.text("#selection").startswith("70 samples")


def test_a_root_leaves_out_its_callers_until_the_graph_is_inverted(page):
    page.open(NamedRecording().add({"main walk step walk leaf": 3, "main other": 1}))
    page.visit(page.driver.current_url + "#root=walk&tab=functions")
    assert sorted(page.texts(NAMES)) == ["leaf", "step", "walk"]
    page.press("1")
    assert [page.hover_box(0.5, row).split()[0] for row in (1, 2, 3)] == ["walk", "step", "walk"]
    page.press("i")
    assert [page.hover_box(0.5, row).split()[0] for row in (2, 3, 4)] == ["step", "walk", "main"]


def look(page):
    """What a reader sees, in every control and every part."""
    controls = page.evaluate(
        "[...document.querySelectorAll('select, input, [aria-pressed], [aria-selected]')]"
        ".filter(control => control.checkVisibility())"
        ".map(control => [control.value, control.ariaPressed, control.ariaSelected])")
    return controls, page.texts("#ticks, #selection-bar, main, [aria-sort]"), page.evaluate(
        "document.documentElement.className")


@in_both_browsers
def test_back_forward_reload_and_a_link_restore_the_view(page):
    page.open(two_phases())
    steps = [lambda: page.click_box(0.1, 3), lambda: page.click("app", ".thread"),
             lambda: page.press("/", "pars"), lambda: page.choose_event("page-faults"),
             lambda: page.click("Functions"), lambda: page.click("Total"),
             lambda: page.drag(0.1, 0.6), lambda: page.click("Theme")]
    looks = [look(page)]
    for step in steps:
        step()
        assert look(page) != looks[-1]
        looks.append(look(page))
    assert page.text("#selection").startswith("3 samples") and page.text("#chips .chip")

    page.go("refresh")
    for expected in looks[:0:-1]:
        assert look(page) == expected
        page.go("back")
    assert look(page) == looks[0]
    for expected in looks[1:]:
        page.go("forward")
        assert look(page) == expected
    page.visit(page.driver.current_url)
    assert look(page) == looks[-1]


def test_a_link_goes_by_names_and_says_what_it_cannot_find(page):
    page.open(NamedRecording().add({("main", "a&b=c #+%"): 5, "main other": 1}))
    page.press("r")
    link = page.driver.current_url
    page.open(NamedRecording().add({"new first": 9, ("main", "a&b=c #+%"): 2}))
    page.visit(link + "&threads=gone&range=x&scale=-1")
    assert page.texts(".chip") == ["root a&b=c #+%"]
    assert page.text("#selection").startswith("2 samples")
    assert [text.split()[4] for text in page.texts("#ignored p")] == [
        "threads=gone,", "range=x,", "scale=-1,"]


def test_a_filtered_export_says_so(page):
    page.open(two_phases(), options=["--comm", "painter", "--tid", "1,99-101", "--time=+0,+2.50"])
    assert "--comm painter --tid 1,99-101 --time +0,+2.5:" in page.text(".filters")
    page.open(two_phases(), options=["--comm", "nobody"])
    assert "no samples that pass --comm nobody" in page.text(".absence")
    assert "no stacks" not in page.text("#summary")


@pytest.mark.parametrize("runs", [1, 2])
def test_clusters_are_added_up_and_each_can_be_chosen(page, runs):
    little, big = "armv8_cortex_a53/cycles/", "armv8_cortex_a72/cycles/"
    recording = NamedRecording(events=[little, big]).add({"idle": 2}).add({"work": 98}, event=1)
    page.open(*[recording] * runs)
    assert page.evaluate("[...arguments[0].options].map(option => option.text)",
                         page.find("#event")) == ["cycles", little, big]
    page.press("2")
    assert page.text("#selection").startswith("100 samples") and len(page.texts(NAMES)) == 2
    page.choose_event(little)
    assert page.text("#selection").startswith("2 samples") and page.texts(NAMES) == ["idle"]


def build(name, first_tid, counts):
    """Threads that all have their program's name, as they do unless it names them."""
    recording = NamedRecording(path=f"/bin/{name}", comm=name, build_id=name.encode().hex() * 4)
    for number, stacks in enumerate(counts):
        tid = first_tid + number if number else PID
        recording.comm(PID, name, tid=tid)
        recording.add(stacks, tid=tid)
    return recording


def test_a_comparison_selects_the_same_in_both_runs(page):
    page.open(build("app1", 110, [{"main": 50}, {"work a": 139}, {"work b": 80}]),
              build("app2", 120, [{"main": 50}, {"work a": 183, "work new": 100}, {"work b": 80}]))
    page.click("app1 → app2 111 → 121")
    assert page.text("#selection").startswith(
        "139 samples → 283 samples · 139 µs → 283 µs · +144 µs (+103.60%) beyond noise")
    page.press("2")
    assert "+100 µs" in page.texts("#table .more") and "+44 µs" in page.texts("#table .muted")
    page.press("4")
    page.click("app1 → app2", ROWS)
    assert page.text("#selection").startswith("139 samples → 283 samples")


def test_threads_are_paired_whichever_of_them_were_sampled(page):
    page.open(build("app1", 110, [{"main": 1}, {"work a": 30}, {"work b": 20}, {"work c": 10}]),
              build("app1", 120, [{}, {"work a": 30}, {}, {"work c": 40}]))
    page.click("app1 113 → 123")
    assert page.text("#selection").startswith("10 samples → 40 samples")


def test_a_process_has_its_main_threads_name_and_only_what_ran_is_offered(page):
    recording = NamedRecording()
    recording.comm(PID, "worker", tid=101)
    recording.comm(200, "idler")
    recording.mmap(200, LIBRARY, 0x1000, "/opt/idler/app")
    recording.add({"work": 5}, tid=101)
    page.open(recording, recording)
    assert page.texts(".task") == ["app 100 → 100"]
    page.open(recording)
    assert page.texts("#legend button") == ["app"]
    page.press("/", "idler")
    assert page.text("#found") == "No function matches."


def test_a_selections_noise_marks_are_those_of_diff(page):
    choose = random.Random(7)
    runs = [NamedRecording().add({"other": 1}, tid=101) for _ in range(2)]
    for number in range(40):
        for recording, count in zip(runs, (40, 10 + 3 * number)):
            for _ in range(count):
                recording.sample(PID, recording.address(f"f{number}"),
                                 period=choose.randrange(500, 1500))
    page.open(*runs)
    page.click("app", ".thread")
    page.press("2")
    shown = page.evaluate(
        "Object.fromEntries([...document.querySelectorAll('#table-body tr')].map(({cells}) =>"
        " [cells[5].innerText.trim(), [0, 3].map(at => !cells[at].matches('.muted'))]))")
    event, = report_json("diff", "0.data", "1.data", "--tid", PID, cwd=page.folder)["events"]
    assert shown == {row["symbol"]: [row["share_significant"], row["cost_significant"]]
                     for row in event["rows"]}
    assert all(0 < sum(marks) < 40 for marks in zip(*shown.values()))
