"""What record keeps of binaries and mappings does not grow with the length of the run."""

import os
import signal
import subprocess
import time
from pathlib import Path

import pytest

from support.loaders import TIMER, install, leaves, library, loader, spin
from support.programs import program, report
from support.recorder import info, read_until, recording, wait_until

pytestmark = pytest.mark.once


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def holds(recorder, name):
    return name in Path(f"/proc/{recorder.pid}/maps").read_text()


def end(recorder):
    recorder.send_signal(signal.SIGTERM)
    recorder.wait()


@pytest.mark.parametrize("steps", [
    ["sh", "./doomed 100 & read go; wait; rm doomed"],
    ["sh", "./doomed 100 & read go; wait"],
    ["open", "./doomed", "run", 100, "sh", "read go; rm doomed", "close"],
], ids=["deleted", "idle", "dlclose"])
def test_a_file_is_let_go(steps):
    """But not before its names are stored. The kernel tells nobody of a dlclose()."""
    install(library("alpha") if "open" in steps else spin("alpha"), "doomed")
    with recording(*TIMER, loader(), *steps, "sh", "read never", stdin=subprocess.PIPE) as recorder:
        wait_until(lambda: holds(recorder, "doomed"))
        print("go", file=recorder.stdin, flush=True)
        wait_until(lambda: not holds(recorder, "doomed"))
        end(recorder)
    assert any(name == "alpha" for _, name in leaves())


def test_a_new_file_is_copied_rather_than_held():
    has_name = f"{program('report')} -q --sort symbol 2>/dev/null | grep -q alpha"
    script = f"cp {spin('alpha')} new; ./new 100000 & until {has_name}; do sleep 0.1; done; " \
             "echo ready; wait"
    with recording(*TIMER, "sh", "-c", script) as recorder:
        read_until(recorder.stdout, "ready")
        assert not holds(recorder, os.path.abspath("new"))


def test_the_flight_recorder_forgets_binaries_and_mappings():
    """It still knows the library that has been there all along."""
    install(library("beta", "inode"), "lib.so")
    steps = ["open", library("alpha"), "run", 50, "churn", "lib.so", 3000, "scatter", 20000,
             "sh", "echo ready", "run", 100000]
    with recording(*TIMER, "-m", 1024, "--last", 0.3, loader(), *steps) as recorder:
        read_until(recorder.stdout, "ready")
        wait_until(lambda: len(os.listdir(f"/proc/{recorder.pid}/fd")) < 50)

        def is_past_the_churn():
            recorder.send_signal(signal.SIGUSR2)
            read_until(recorder.stderr, "snapshot")
            return leaves()["loader", "alpha"] > 0.9 * info()["samples"]
        wait_until(is_past_the_churn)
        time.sleep(0.3)  # Its end may still have been in the window.
        wait_until(is_past_the_churn)
    dump = report("dump").stdout
    assert dump.count("THUMBPROF_IDENTITY") < 1500 and dump.count("//anon") < 5000
