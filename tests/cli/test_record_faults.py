"""Whatever happens to record or its medium, what was recorded stays readable."""

import errno
import itertools
import os
import re
import resource
import signal
import subprocess
from pathlib import Path

import pytest

from support.programs import program, record, report, run
from support.recorder import (agreed_count, fake_device, info, perf, read_until, recording, rows,
                              scenes, wait_until)

# Kernel symbols would only make each start slower.
TIMER = ("-e", "cpu-clock:u")
FOREVER = ("wait", "/nonexistent")
FORMS = pytest.mark.parametrize("form", [(), ("-z",)], ids=["plain", "gzip"])


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def has_samples_in(function):
    return function in report("perf.data", status=None).stdout


@pytest.mark.parametrize("form", [(), ("-z",), ("-o", "-"), ("-z", "-o", "-")])
def test_a_killed_recording_is_read_with_its_names(form):
    with open("perf.data" if "-o" in form else "output", "wb") as output:
        with recording("-g", *TIMER, *form, scenes(), "early", 100, *FOREVER,
                       stdout=output) as recorder:
            wait_until(lambda: has_samples_in("waiting"))
            # Linux perf reads only what the header counts, and that is written after a sync.
            wait_until(lambda: "-o" in form or "waiting" in perf("script", "perf.data"))
            recorder.kill()
            recorder.wait()
    facts = info()
    assert facts["truncated"] and facts["arch"] == os.uname().machine
    assert facts["events"][0]["name"] == "cpu-clock:u"
    assert rows("perf.data", "--sysroot", os.getcwd())["early"] > 50
    assert perf("script", "perf.data", "-F", "ip,sym", "-G").count("early") == rows()["early"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_finishes_the_file_and_reaches_the_command(number):
    def with_default_signals():
        signal.signal(number, signal.SIG_DFL)

    with recording(*TIMER, scenes(), "early", 100, "say", "now", *FOREVER,
                   preexec_fn=with_default_signals) as recorder:
        read_until(recorder.stdout, "now")
        recorder.send_signal(number)
        assert recorder.wait() == 128 + number
    assert rows()["early"] > 50 and agreed_count() and not info()["truncated"]


def test_the_header_never_counts_data_that_a_power_cut_could_lose():
    Path("log").touch()
    with recording(*TIMER, scenes(), "wait", "go", env=fake_device(log="log")) as recorder:
        wait_until(lambda: Path("log").read_text().count("write 0\n") >= 3)
        Path("go").touch()
        assert recorder.wait() == 0
    changes = Path("log").read_text().splitlines()
    headers = [i for i, change in enumerate(changes) if change == "write 0"]
    assert len(headers) >= 4, "the start, checkpoints, the end"
    assert all(changes[i - 1] == changes[i + 1] == "sync 0" for i in headers)
    assert changes.index("rename 0") > headers[0]


@pytest.mark.once
@FORMS
@pytest.mark.parametrize("error, faults", [(0, 1), (errno.EIO, 1), (errno.ENOSPC, 10**6)],
                         ids=["kill", "one error", "lasting error"])
def test_a_fault_at_each_change_to_the_output(form, error, faults):
    for fault in itertools.count(1):
        for name in os.listdir():
            os.remove(name)
        Path("perf.data").write_text("earlier")
        result = record("-q", "-F", 20000, "-g", *TIMER, *form, scenes(), "early", 40, status=None,
                        env=fake_device(fault=fault, faults=faults, error=error, log="log"))
        if len(Path("log").read_text().splitlines()) < fault:
            break
        assert result.returncode == (125 if error else -signal.SIGKILL)
        if error:
            assert result.stderr.count(os.strerror(error)) == 1
            assert not list(Path().glob(".record-*"))

        files = {path.name: path.read_bytes() for path in Path().glob("perf.data*")}
        assert b"earlier" in files.values()
        if files.get("perf.data", b"earlier") != b"earlier":
            assert info()["samples"] >= len(perf("script", "perf.data", "-F", "tid", "-G").split())
    assert result.returncode == 0 and fault > 12


def assert_full_but_closed(result, cause):
    assert cause in result.stderr and "keeps what was recorded" in result.stderr
    assert 16000 < os.path.getsize("perf.data") <= 32768
    assert agreed_count() and not info()["truncated"] and "waiting" in rows()
    assert "hostname" in perf("report", "perf.data", "--header-only")


@FORMS
@pytest.mark.parametrize("medium", [{}, {"no_fallocate": 1}], ids=["ext4", "ubifs"])
def test_a_full_disk_leaves_a_closed_file(form, medium):
    result = record("-F", 10000, *TIMER, *form, scenes(), *FOREVER, status=125,
                    env=fake_device(disk=32768, **medium))
    assert_full_but_closed(result, "No space left")


@FORMS
def test_a_limit_on_file_size_leaves_a_closed_file(form):
    result = record("-F", 10000, *TIMER, *form, scenes(), *FOREVER, status=125,
                    preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (32768, 32768)))
    assert_full_but_closed(result, "File too large")


def test_a_reader_that_goes_away_ends_the_recording():
    pipeline = f"{program('record')} -o - {scenes()} wait /nonexistent | head -c 1"
    result = run("bash", "-o", "pipefail", "-c", pipeline, status=125)
    assert "its reader has gone" in result.stderr


def test_a_terminal_is_refused():
    controller, terminal = os.openpty()
    result = subprocess.run([program("record"), "-o", "-", "true"], stdout=terminal,
                            stderr=subprocess.PIPE, text=True)
    os.close(controller), os.close(terminal)
    assert result.returncode == 125 and "is a terminal" in result.stderr


def record_with_stalled_medium(*arguments):
    with recording(*TIMER, *arguments, "say", "done", env=fake_device(stall="go")) as recorder:
        read_until(recorder.stdout, "done")
        Path("go").touch()
        assert recorder.wait() == 0
        return recorder.stderr.read()


def test_a_stalled_medium_does_not_stall_the_rings():
    # The ring holds 0.6 s of samples, and the first checkpoint hangs for 1.5 s.
    record_with_stalled_medium("-m", "32K", scenes(), "early", 2000)
    assert info()["lost"] == 0 and agreed_count() > 1500


@pytest.mark.once
def test_the_backlog_is_bounded_and_its_loss_counted():
    messages = record_with_stalled_medium("-F", 5000, "--call-graph", "dwarf,8K", "-m", "16M",
                                          "-e", "task-clock:u", scenes(), "early", 3000)
    assert "the output is too slow" in messages
    assert info()["lost"] == int(re.search(r"lost (\d+)", messages)[1])
