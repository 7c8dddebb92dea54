"""`record -p NAME`."""

import os
import re
import shutil
from pathlib import Path

import pytest

from support.binaries import script
from support.programs import record
from support.recorder import read_until, rows, running, scenes, wait_until

BUSY = ("say", "ready", "early", 10**6)


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def own(name):
    """A name that no other test's process has."""
    return f"{name}{os.getpid()}"


def sampled_pids(processes):
    """The command only gives the recording its length."""
    record("-p", processes, scenes(), "early", 200)
    return set(rows(key="pid"))


@pytest.mark.parametrize("name", ["7 z", "a-name-that-the-kernel-cuts"])
def test_a_name_stands_for_all_its_processes_and_no_others(tmp_path, name):
    program = shutil.copy(scenes(), tmp_path / own(name))
    namesake = shutil.copy(scenes(), tmp_path / (own(name) + "x"))
    with running(program, *BUSY) as one, running(program, *BUSY) as two, \
            running(namesake, *BUSY) as other:
        for process in (one, two, other):
            read_until(process.stdout, "ready")
        assert sampled_pids(own(name)) == sampled_pids(program) == {one.pid, two.pid}
        assert sampled_pids(f"{other.pid},{own(name)}") == {one.pid, two.pid, other.pid}


def test_a_script_goes_by_its_own_long_name(tmp_path):
    path = script(tmp_path / own("a-rather-long-script"), "echo ready; while :; do :; done")
    with running(path) as process:
        read_until(process.stdout, "ready")
        assert sampled_pids(path.name) == {process.pid}


def test_a_name_that_nothing_has_is_refused():
    assert "no process named 'no such'" in record("-p", "no such", status=125).stderr
    assert not os.listdir()


def test_an_idle_parent_points_at_its_children_and_the_advice_works():
    with running("sh", "-c", '"$@"; :', "sh", scenes(), *BUSY) as parent:
        read_until(parent.stdout, "ready")
        wait_until(lambda: Path(f"/proc/{parent.pid}/wchan").read_text() == "do_wait")
        message = record("-p", parent.pid, "--duration", "0.1").stderr
        [child] = re.findall(r"has children.*: (\d+) \(scenes\)", message)
        assert sampled_pids(f"{parent.pid},{child}") == {int(child)}
