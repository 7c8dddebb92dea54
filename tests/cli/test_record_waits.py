"""record --off-cpu and --sched on this machine, which need not have tracefs mounted."""

import os
import signal
import time

import pytest

from support.programs import record, report_json
from support.recorder import (agreed_count, built, info, read_until, recording, rows, running,
                              wait_until)

SECOND = 10**9


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def stuck():
    """A process whose thread `reader` waits for a mutex in read_journal."""
    def waits_for_futex():
        with open(f"/proc/{process.pid}/task/{tid}/wchan") as file:
            return "futex" in file.read()

    with running(built("workloads/stalls.c"), "stuck") as process:
        tid = int(process.stdout.readline().split()[1])
        wait_until(waits_for_futex)
        yield process.pid


def waits(comm):
    return report_json("waits", "--comm", comm)["waits"]


@pytest.mark.parametrize("options", [["--off-cpu"], ["--sched", "--call-graph", "dwarf"]])
def test_a_thread_that_is_blocked_throughout_counts(options, stuck):
    before = time.monotonic_ns()
    record(*options, "-p", stuck, "--duration", 1)
    wait, = waits("reader")
    assert SECOND <= wait["duration_ns"] < time.monotonic_ns() - before < wait["start_ns"]
    assert (wait["place"], wait["kind"]) == ("read_journal", "lock")
    assert wait["began_earlier"] and wait["ended_later"]
    assert rows(weight="period")["read_journal"] == wait["duration_ns"]
    assert agreed_count() >= 4


@pytest.mark.parametrize("option", ["--off-cpu", "--sched"])
def test_a_pause_is_no_part_of_any_wait(option, stuck):
    moments = []
    with recording(option, "--paused", "-p", stuck) as recorder:
        wait_until(lambda: os.path.exists("perf.data"))
        for answer in "recording; SIG", "paused; SIG", "recording; SIG":
            moments.append(time.monotonic_ns())
            recorder.send_signal(signal.SIGUSR1)
            read_until(recorder.stderr, answer)
            moments.append(time.monotonic_ns())
        recorder.terminate()
        recorder.wait()
    first, second = sorted(waits("reader"), key=lambda wait: wait["start_ns"])
    assert moments[0] < first["start_ns"] < moments[1] and moments[4] < second["start_ns"]
    assert moments[2] < first["start_ns"] + first["duration_ns"] < moments[3]


@pytest.mark.parametrize("option", ["--off-cpu", "--sched"])
def test_the_flight_recorder_cuts_waits_to_its_window(option, stuck):
    record(option, "--last", 0.3, "-p", stuck, "--duration", 0.8)
    wait, = waits("reader")
    assert wait["began_earlier"] and wait["place"] == "read_journal"
    assert 0 < rows(weight="period")["read_journal"] == wait["duration_ns"] <= 0.3 * SECOND


def test_sched_keeps_other_processes_out_of_the_lists():
    record("--sched", built("workloads/stalls.c"), "lock")
    assert {thread["comm"] for thread in report_json("waits")["threads"]} == {
        "motor", "saver", "idler"}
    assert [process["comm"] for process in report_json("processes")["processes"]] == ["motor"]
    assert "preempted" in [event["name"] for event in info()["events"]] and agreed_count()


def test_choosing_events_is_said_to_leave_out_the_timer():
    assert "leaves out cpu-clock" in record("--off-cpu", "-e", "page-faults", "true").stderr
    assert "leaves out" not in record("--off-cpu", "-e", "page-faults,cpu-clock", "true").stderr


@pytest.mark.parametrize("events", [[], ["-e", "page-faults"]])
def test_a_filter_needs_a_tracepoint(events):
    refusal = record(*events, "--filter", "a == 1", "true", status=125)
    assert "tracepoint before it" in refusal.stderr
