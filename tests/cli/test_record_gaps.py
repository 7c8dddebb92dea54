"""What record could miss is caught, or else said. tests/board/test_hard_devices.py has more."""

import os
import re
import signal
import struct
import subprocess
import time
from pathlib import Path

import pytest

from support.perfdata import CustomRecording
from support.programs import hardware, record, report, report_json
from support.recorder import fake_device, read_until, recording, rows, running, scenes, wait_until

CPUS = sorted(os.sched_getaffinity(0))
PAGE_FAULTS, DUMMY = 2, 9


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    os.mkfifo("fifo")


def attach_to_breeder(*options, **births):
    """Each of the target's threads but the first touches 20 pages. Returns their number too."""
    with running(scenes(), "breed", "fifo") as target:
        wait_until(lambda: len(os.listdir(f"/proc/{target.pid}/task")) == 2)
        watched = options if "-a" in options else (*options, "-p", target.pid)
        with recording("-e", "faults:u", *watched, "sh", "-c", "true >fifo; read x",
                       stdin=subprocess.PIPE, env=fake_device(**births)) as recorder:
            threads = int(target.stdout.readline())
            target.wait()
            return threads, *recorder.communicate("\n")


@pytest.mark.parametrize("event", [DUMMY, PAGE_FAULTS], ids=["before the event", "amid its CPUs"])
def test_threads_born_during_an_attach_are_sampled_once(event):
    threads, _, messages = attach_to_breeder("-c", 1, births=6, birth_at=event)
    samples = rows("perf.data", "--symbol", "faults", key="tid")
    assert threads == len(samples) == 7 and "warning" not in messages
    assert all(20 <= count <= 22 for count in samples.values()), samples
    assert list(rows(key="comm")) == ["scenes"]


def test_threads_born_during_an_attach_are_counted_once():
    threads, counts, messages = attach_to_breeder("--count-only", births=3, birth_at=PAGE_FAULTS)
    assert threads == 4 and "warning" not in messages
    assert 4 * 20 <= int(re.search(r"(\d+)  faults", counts)[1]) < 5 * 20 + 15


@pytest.mark.parametrize("mode", [("-c", 1), ("--count-only",)])
def test_births_that_never_pause_are_told_of(mode):
    *_, messages = attach_to_breeder(*mode, births=40, birth_at=PAGE_FAULTS)
    assert re.search("warning: threads started .*; use -a", messages)


def test_the_whole_system_has_those_threads():
    threads, *_ = attach_to_breeder("-a", "-c", 1, "-m", "8M")
    assert threads and rows()["faults"] >= 20 * threads


def is_blocked_on_fifo(pid):
    return Path(f"/proc/{pid}/wchan").read_text() in ("wait_for_partner", "fifo_open")


def blocked_seconds():
    return rows("perf.data", "--children", "--event", "off-cpu", weight="period")["blocked"] / 1e9


def wait_and_wake(*options, meanwhile):
    """Returns the most that the wait can have lasted, and record's messages."""
    script = ("wait", "attached", "block", "fifo", "say", "woke", "wait", "end")
    with running("taskset", "-c", CPUS[0], scenes(), *script) as target, \
            running("taskset", "-c", CPUS[0], "sh", "-c", f"read n; {scenes()} naps $n; echo done; "
                    "read x", stdin=subprocess.PIPE) as napper, \
            recording("--off-cpu", *options, "-p", f"{target.pid},{napper.pid}") as recorder:
        wait_until(Path("perf.data").exists)
        start = time.monotonic()
        Path("attached").touch()
        wait_until(lambda: is_blocked_on_fifo(target.pid))
        meanwhile(recorder, target, napper)
        Path("fifo").write_text("")
        read_until(target.stdout, "woke")
        at_most = time.monotonic() - start
        time.sleep(0.5)
        recorder.send_signal(signal.SIGCONT)
        time.sleep(0.2)
        recorder.send_signal(signal.SIGTERM)
        return at_most, recorder.communicate()[1]


def test_a_wake_up_that_a_full_ring_lost_does_not_lengthen_the_wait():
    def fill_the_ring(recorder, target, napper):
        recorder.send_signal(signal.SIGSTOP)
        print(3000, file=napper.stdin, flush=True)
        read_until(napper.stdout, "done")

    at_most, messages = wait_and_wake("--call-graph", "unwind,1K", "-m", "256K",
                                      meanwhile=fill_the_ring)
    assert 0 < blocked_seconds() < at_most
    assert "cut short" in messages and "cut short" in report("perf.data").stderr


def test_a_wake_up_on_a_cpu_that_was_not_chosen_ends_the_wait():
    def move(recorder, target, napper):
        os.sched_setaffinity(target.pid, CPUS[1:2])
        time.sleep(0.1)

    hardware(len(CPUS) > 1, "a second CPU")
    at_most, messages = wait_and_wake("-C", CPUS[0], meanwhile=move)
    assert 0.1 <= blocked_seconds() < at_most and "warning" not in messages


def test_ordinary_exits_and_execs_are_not_taken_for_escapes():
    in_a_thread = ("import os, threading; threading.Thread("
                   "target=os.execvp, args=('sleep', ['sleep', '0.3'])).start()")
    script = f"{scenes()} forks 600 family 100; python3 -c \"{in_a_thread}\""
    for mode in ((), ("--count-only",)):
        assert record("-q", "-e", "cpu-clock:u", *mode, "sh", "-c", script).stderr == ""


@pytest.mark.parametrize("form", ["file_bytes", "pipe_bytes"])
@pytest.mark.parametrize("resolution, period, weight", [
    (4_000_000, 1_000_000, 4_000_000),
    (4_000_000, 10_000_000, 10_000_000),
    (1, 1_000_000, 1_000_000),
])
def test_a_timers_sample_weighs_at_least_a_tick(form, resolution, period, weight):
    """Earlier releases, and Linux perf, ask for a period that the kernel then does not keep."""
    data = CustomRecording({"name": "cpu-clock", "type": 1}, {"name": "cycles"}, chains=False)
    data.features[23] = struct.pack("<Q", resolution)
    for event in (0, 0, 0, 1, 1, 0):
        data.custom_sample(7, 0x1000, event=event, period=period)
    Path("perf.data").write_bytes(getattr(data, form)())
    assert [event["period"] for event in report_json("info")["events"]] == [4 * weight, 2 * period]
