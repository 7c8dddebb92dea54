"""States, wake-ups and stacks in the exports, as their real importers see them."""

import json
import re

import pytest

from support.firefox_profiler import firefox_profiler
from support.named_recording import SHOWN_NAMES, NamedRecording, hostile_recording
from support.programs import NODE_MODULES, ROOT, report, run
from support.scheduled import MOTOR, SAVER, START, inversion


def exported(recording, tmp_path, name, *options):
    report("export", recording.write(tmp_path / "perf.data"), "--format", name, "-o",
           tmp_path / "out.json", *options)
    return tmp_path / "out.json"


def slices(path, category):
    """The name, start and length of each, in milliseconds."""
    return [(event["name"], event["ts"] / 1000 - START / 10**6, event["dur"] / 1000)
            for event in json.loads(path.read_text())["traceEvents"]
            if event["ph"] == "X" and event["cat"] == category]


@pytest.mark.once
def test_chromiums_trace_engine_finds_states_arrows_and_stacks(tmp_path):
    loaded = json.loads(run("node", ROOT / "tests/support/load_trace.js", NODE_MODULES,
                            exported(inversion(), tmp_path, "trace")).stdout)
    motor = loaded["threads"]["motor"]
    assert [(state["name"], state["dur"] / 1000) for state in motor] == [
        ("Runnable", 1), ("Running", 299), ("Blocked for a futex", 118), ("Runnable", 2),
        ("Running", 31), ("Runnable (preempted)", 449)]
    assert "read_table" in motor[2]["args"]["stack"] and motor[2]["args"]["waker"] == "saver"
    assert "save_table" in motor[2]["args"]["waker_stack"]
    assert [dict(flow) for flow in loaded["flows"]] == [{SAVER: "Wakes motor", MOTOR: "Running"}]

    running, = [state for state in loaded["threads"]["hog"] if state["name"] == "Running"]
    main, = running["children"]
    assert [(call["name"], call["dur"]) for call in [main, *main["children"]]] == [
        ("main", 99000), ("burn", 99000)]


def test_the_trace_is_cut_to_the_window(tmp_path):
    path = exported(inversion(), tmp_path, "trace", "--time", "+0.35,+0.41", "--comm", "motor,hog")
    assert sorted(slices(path, "sched")) == [
        ("Blocked for a futex", 350, 60), ("Blocked in a sleep", 404, 6), ("Running", 350, 54)]
    assert slices(path, "function") == [("main", 350, 53), ("burn", 350, 53)]


def test_samples_alone_make_a_flame_chart(tmp_path):
    recording = NamedRecording()
    for time, stack in (1, "main a"), (2, "main a"), (3, "main b c"), (9, "main b"):
        recording.add({stack: 1}, time=START + time * 10**6, period=10**6)
    assert slices(exported(recording, tmp_path, "trace"), "function") == [
        ("main", 0, 3), ("a", 0, 2), ("b", 2, 1), ("c", 2, 1), ("main", 8, 1), ("b", 8, 1)]


def test_the_trace_keeps_hostile_names(tmp_path):
    names = {name for name, _, _ in slices(exported(hostile_recording(2), tmp_path, "trace"),
                                           "function")}
    assert len(names - {"main"}) == len(SHOWN_NAMES)


@pytest.mark.once
def test_the_firefox_profiler_shows_waits_as_markers(tmp_path):
    path = exported(inversion(), tmp_path, "firefox", "--comm", "motor", "--time", "+0.2,+0.43")
    with firefox_profiler(path) as ask:
        assert re.search(r"Blocked.*\b1\b.*118", ask("thread", "markers"))
        details = ask("marker", "info", "m-1")
    assert "until saver woke it from save_table" in details and "while hog ran 100 ms" in details
    assert "pthread_mutex_lock" in details


def test_a_thread_without_samples_still_has_its_markers(tmp_path):
    path = exported(inversion(), tmp_path, "firefox", "--event", "cpu-clock", "--time", "+0.5,+0.6")
    tracks = {track["name"]: track for track in json.loads(path.read_text())["threads"]}
    markers = tracks["motor"]["markers"]
    assert [tracks["motor"]["stringArray"][name] for name in markers["name"]] == ["Runnable"]
    assert (markers["startTime"], markers["endTime"]) == ([0], [100])
