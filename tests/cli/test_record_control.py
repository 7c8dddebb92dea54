"""Attaching, limits, pausing, the flight recorder and counting."""

import os
import re
import signal
import subprocess
from pathlib import Path

import pytest

from support.programs import folded, program, record, run
from support.recorder import (agreed_count, fake_device, info, read_until, recording, rows, running,
                              scenes, wait_until)

FOREVER = ("wait", "/nonexistent")


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def threads_of(process):
    return sorted(int(tid) for tid in os.listdir(f"/proc/{process.pid}/task"))


def test_attaching_finds_threads_and_maps_and_leaves_the_process_running():
    with running(scenes(), "family", 10**6) as target:
        wait_until(lambda: len(threads_of(target)) == 2)
        record("-g", "-p", f"{target.pid},{target.pid}", scenes(), "early", 300)
        assert target.poll() is None
    assert "in_thread" in rows() and "in_child" not in rows()
    assert list(rows(key="comm")) == ["scenes"]
    assert agreed_count() < 10 + 1.1 * info()["duration_ns"] / 1e6, "named twice, sampled once"
    assert info()["stacks"]["whole"] > 0.9 * agreed_count()


def test_one_thread_can_be_chosen():
    with running(scenes(), "family", 10**6) as target:
        wait_until(lambda: len(threads_of(target)) == 2)
        worker, = set(threads_of(target)) - {target.pid}
        record("-t", worker, scenes(), "early", 300)
    assert list(rows(key="tid")) == [worker] and "in_thread" in rows()


def test_the_recording_follows_new_children_and_ends_with_the_process():
    with running(scenes(), "say", "ready", "wait", "perf.data", "family", 100) as target:
        read_until(target.stdout, "ready")
        record("-p", target.pid)
    assert min(rows()["in_thread"], rows()["in_child"]) > 50


def test_duration_ends_the_command_and_its_children():
    # The output's pipes stay open, and this call with them, while any of the processes lives.
    result = record("--duration", 0.5, "sh", "-c", f"{scenes()} wait /nonexistent; exit 3")
    assert "wrote" in result.stderr and not info()["truncated"]


def orphan(command="sleep 1000"):
    """A line of shell. It leaves that running with no parent, and its pid in the file `orphan`."""
    return f"({command} >/dev/null 2>&1 & echo $! >orphan)"


def kill_orphan():
    """Returns whether it was still running."""
    pid = int(Path("orphan").read_text())
    try:
        is_running = "zombie" not in Path(f"/proc/{pid}/status").read_text()
        os.kill(pid, signal.SIGKILL)
    except (FileNotFoundError, ProcessLookupError):
        return False
    return is_running


@pytest.mark.parametrize("stop", ["kill $PPID; exec sleep 1000", "kill -INT 0"],
                         ids=["record-alone", "whole-group"])
def test_a_stop_ends_what_has_lost_its_parent(stop):
    record("sh", "-c", f"{orphan()}; {stop}", start_new_session=True, status=None)
    assert not kill_orphan()


def test_a_command_that_ends_by_itself_keeps_its_background_jobs():
    record("sh", "-c", orphan())
    assert kill_orphan()


def test_an_orphan_is_reaped_and_not_taken_for_the_command():
    ends_when_told = orphan("sh -c 'until [ -e go ]; do sleep 0.01; done; exit 9'")
    record("sh", "-c", f"{ends_when_told}; touch go; "
           "while [ -e /proc/$(cat orphan) ]; do sleep 0.01; done; exit 3", status=3)


def test_a_stop_spares_a_child_that_record_inherited():
    run("sh", "-c", 'sleep 1000 >/dev/null 2>&1 & echo $! >orphan; exec "$@"', "sh",
        program("record"), "sh", "-c", "kill $PPID; exec sleep 1000", status=143)
    assert kill_orphan()


@pytest.mark.once
def test_a_command_that_ignores_the_request_to_end_is_killed():
    with recording("--duration", 0.1, "sleep", 1000,
                   preexec_fn=lambda: signal.signal(signal.SIGTERM, signal.SIG_IGN)) as recorder:
        read_until(recorder.stderr, "killing it")
        assert recorder.wait() == 0


@pytest.mark.parametrize("options", [(), ("-z",), ("-o", "-")])
def test_max_size_is_filled_and_never_passed(options):
    result = record("--max-size", "20K", "-F", 10000, *options, scenes(), *FOREVER,
                    binary=True)
    if result.stdout:
        Path("perf.data").write_bytes(result.stdout)
    assert b"stopped by --max-size" in result.stderr
    assert 10000 < os.path.getsize("perf.data") <= 20480
    assert agreed_count() and not info()["truncated"]


def test_pausing_leaves_out_samples_but_not_mappings():
    script = ("early", 100, "say", "one", "wait", "resumed", "late", 100, "say", "two",
              "wait", "paused", "split", 10)
    with recording("--paused", scenes(), *script) as recorder:
        for line, answer, go in (("one", "recording", "resumed"), ("two", "paused", "paused")):
            read_until(recorder.stdout, line)
            recorder.send_signal(signal.SIGUSR1)
            read_until(recorder.stderr, answer)
            Path(go).touch()
        assert recorder.wait() == 0
    assert rows()["late"] > 50 and not {"early", "sixty"} & set(rows())


def test_an_empty_recording_is_explained():
    assert "no samples: it started paused" in record("--paused", "true").stderr


@pytest.mark.parametrize("options", [(), ("-z",), ("-o", "-")])
def test_the_flight_recorder_keeps_the_window_and_older_names(options):
    result = record("--last", 0.7, "-g", *options, scenes(), "early", 100, "late", 800, binary=True)
    if result.stdout:
        Path("perf.data").write_bytes(result.stdout)
    assert 0 < agreed_count() < 720 and "early" not in rows()
    assert any(stack[0] == "scenes" and stack[-2:] == ("main", "late")
               for stack in folded("perf.data"))


def test_the_flight_recorder_writes_only_when_asked():
    Path("perf.data").write_text("earlier")
    script = ("early", 600, "say", "now", "wait", "go", "late", 100)
    with recording("--last", 100, scenes(), *script) as recorder:
        read_until(recorder.stdout, "now")
        assert os.listdir() == ["perf.data"] and Path("perf.data").read_text() == "earlier"
        recorder.send_signal(signal.SIGUSR2)
        read_until(recorder.stderr, "snapshot")
        assert "early" in rows() and not info()["truncated"]
        Path("go").touch()
        assert recorder.wait() == 0
    assert "late" in rows() and "late" not in rows("perf.data.1")
    assert Path("perf.data.old").read_text() == "earlier"


def test_a_new_flight_recorder_keeps_every_earlier_snapshot():
    def contents():
        return {path.name: path.read_bytes() for path in Path().iterdir()}

    def run_with_a_snapshot():
        with recording("--last", 100, "-e", "cpu-clock:u", "sh", "-c", "echo now; read x",
                       stdin=subprocess.PIPE) as recorder:
            read_until(recorder.stdout, "now")
            recorder.send_signal(signal.SIGUSR2)
            read_until(recorder.stderr, "snapshot")
            recorder.communicate("\n")

    for _ in range(3):
        before = contents()
        run_with_a_snapshot()
        assert set(before.values()) <= set(contents().values())
        assert len(contents()) == len(before) + 2
    os.remove("perf.data.2")
    last = contents()["perf.data"]
    record("--last", 1, "true")
    assert contents()["perf.data.5"] == last, "the numbers keep their order"


def test_the_flight_recorders_memory_is_bounded():
    result = record("--last", 100, "--max-size", "20K", "-F", 10000, scenes(), "early", 200,
                    "late", 200)
    assert "20 KB of memory held only" in result.stderr
    assert 200 < agreed_count() < 400 and "late" in rows() and "early" not in rows()


def counts(text):
    lines = re.findall(r"(\d+)  ([\w-]+)(?::u)?(?=  |\n)", text)
    return [(name, int(count)) for count, name in lines]


def test_counting_writes_no_file():
    result = record("--count-only", scenes(), "faults", 3000, "family", 50,
                    env=fake_device(pmu="absent"))
    totals = dict(counts(result.stdout))
    assert 3000 <= totals["page-faults"] < 3500 and totals["task-clock"] > 95e6
    assert "not supported  cycles" in result.stdout and os.listdir() == []


def test_counts_are_scaled_to_the_whole_time():
    result = record("--count-only", "-e", "faults", scenes(), "faults", 4000,
                    env=fake_device(share=4))
    assert 4000 <= dict(counts(result.stdout))["faults"] < 4500
    assert "counted 25.0% of the time" in result.stdout


def test_intervals_add_up():
    record("--count-only", "--interval", 0.05, "-e", "faults", "-o", "counts", scenes(),
           "faults", 2000, "early", 300, "faults", 2000)
    lines = counts(Path("counts").read_text())
    assert len(lines) > 2 and 4000 <= sum(count for _, count in lines) < 4500


def test_only_a_good_start_replaces_earlier_counts():
    Path("counts").write_text("earlier")
    record("--count-only", "-o", "counts", "./absent", status=127)
    assert Path("counts").read_text() == "earlier"
    record("--count-only", "-o", "counts", "true")
    assert "earlier" not in Path("counts").read_text() and counts(Path("counts").read_text())
