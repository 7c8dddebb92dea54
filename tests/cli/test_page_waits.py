"""Threads' states, single waits and processes' lifetimes on the page."""

import pytest

from support.named_recording import PID
from support.page import TRACK_HEIGHT, in_both_browsers, two_phases
from support.programs import report_json
from support.scheduled import MOTOR, SAVER, Scheduled, inversion

pytestmark = pytest.mark.once

ROWS = "#table-body tr"


def track_of(page, name):
    return [text.split()[0] for text in page.texts(".task")].index(name)


def state_at(page, name, across):
    """What the key calls the colour of the track's band, or None if it has none."""
    *colour, opacity = page.colour("#tracks-canvas", across,
                                   (track_of(page, name) + 1) * TRACK_HEIGHT - 5)
    key = page.evaluate(
        "Object.fromEntries([...document.querySelectorAll('#timeline-key .swatch')].map(swatch =>"
        " [getComputedStyle(swatch).backgroundColor, swatch.parentNode.textContent]))")
    return key["rgb({}, {}, {})".format(*colour)] if opacity else None


@in_both_browsers
def test_clicking_a_wait_leads_through_its_waker_to_the_culprit(page):
    page.open(inversion())
    assert [state_at(page, "motor", time / 900) for time in (200, 350, 435, 600)] == [
        "Running", "Lock", "Running", "CPU"]
    page.point_at_track(350 / 900, track_of(page, "motor")).click().perform()
    page.go("refresh")
    assert page.text("#details h2") == "motor waited 118 ms in read_table, for a futex"
    assert page.text(".ending p") == "Woken by saver from save_table."
    assert page.texts(".wait-stack button")[-3:] == ["pthread_mutex_lock", "read_table", "main"]
    assert page.texts(".waker-stack button")[-3:] == ["pthread_mutex_unlock", "save_table", "main"]

    page.click("Meanwhile saver waited 100 ms in copy, for a CPU")
    assert page.text(".ending") == "RAN INSTEAD hog 103 100 ms"
    page.go("back")
    page.click("Select its time")
    assert page.texts(".chip") == ["time 300 ms to 418 ms"]
    assert [state_at(page, "saver", across) for across in (0.5, 0.65)] == ["CPU", "Running"]


@pytest.mark.parametrize("dialect", ["--sched", "--off-cpu"])
def test_a_range_inside_a_wait_holds_just_that_much_of_it(page, dialect):
    page.open(inversion(dialect))
    page.visit(page.driver.current_url + "#event=off-cpu&range=0.31,0.36&tab=functions")
    page.click("motor")
    assert page.text("#selection").startswith("1 sample · 50 ms")
    assert page.texts(ROWS)[0] == "100.00% 50 ms 1 100.00% read_table app"
    page.click("Waits")
    assert [row.split(" for ")[0] for row in page.texts(ROWS)] == ["50 ms 300 ms motor"]


def test_the_list_of_waits_is_that_of_the_view_even_in_a_filtered_export(page):
    page.open(inversion(), options=["--time", "+0.35,+0.5"])
    page.click("Waits")
    assert page.texts(ROWS) and "idler" not in page.text(ROWS)
    page.click("All", "#table-choices button")
    waits = report_json("waits", page.folder / "0.data", "--time", "+0.35,+0.5")["waits"]
    rows = [row.lstrip("≥").split() for row in page.texts(ROWS)]
    assert sorted((row[0], row[4]) for row in rows) == sorted(
        (str(wait["duration_ns"] // 10**6), wait["comm"]) for wait in waits)
    assert page.texts("#ticks span")[0] == "360 ms"
    page.click("Lock")
    assert page.texts(ROWS) == ["≥68 ms 350 ms motor for a futex read_table saver"]


def test_threads_of_one_name_are_told_apart(page):
    recording = Scheduled()
    for tid in MOTOR, SAVER:
        recording.thread(tid, "pool")
    recording.run(0, MOTOR, "main step")
    recording.switch(10, MOTOR, SAVER, "main step | irq_exit schedule", "R")
    recording.switch(30, SAVER, MOTOR, "main rest nanosleep | do_nanosleep schedule")
    recording.run(40, MOTOR, "main step")
    recording.checkpoint(40)
    page.open(recording)
    page.click("Waits")
    assert page.texts(ROWS)[0] == f"20 ms 10 ms pool[{MOTOR}] for a CPU step pool[{SAVER}]"


def test_what_a_recording_cannot_tell_is_said(page):
    page.open(inversion("--off-cpu"))
    page.point_at_track(350 / 900, track_of(page, "motor")).click().perform()
    assert "--sched" in page.text(".ending")
    page.open(two_phases())
    page.click("Waits")
    assert "--sched or --off-cpu" in page.text(".absence")


def test_the_process_tree_shows_a_step_that_only_sleeps(page):
    recording = Scheduled()
    recording.run(0, PID, "main")
    recording.spawn(100, 201, PID, "/etc/rc")
    recording.spawn(150, 202, PID, "/bin/other")
    recording.spawn(200, 203, 201, "/bin/sleep", "sleep", "0.6")
    for time, pid in (160, 202), (800, 203), (900, 201):
        recording.end(time, pid)
    recording.run(1000, PID, "main")
    page.open(recording)
    page.click("Process tree")
    assert page.texts(".task") == ["app 100", "rc 201", "sleep 203", "other 202"]
    assert [state_at(page, "sleep", across) for across in (0.15, 0.5, 0.85)] == [
        None, "Alive", None]
    page.point_at_track(0.5, 2).perform()
    assert "sleep 0.6 lived 600 ms: 200 ms to 800 ms" in page.text("#tooltip")
