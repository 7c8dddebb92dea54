"""record stores the lines of perf-PID.map that samples hit, so JIT code needs no file later."""

from pathlib import Path

import pytest

from support.binaries import counts
from support.programs import ROOT, record, report, run

NAMES = {"JS:first", "JS:*second a.js:1"}


@pytest.fixture(scope="module")
def jit(tmp_path_factory):
    path = tmp_path_factory.mktemp("jit") / "jit"
    run("gcc", "-D_GNU_SOURCE", ROOT / "tests/workloads/jit.c", "-o", path)
    return path


def record_and_remove_map(data, *arguments):
    Path(record("-e", "cpu-clock:u", "-o", data, *arguments).stdout.strip()).unlink()


@pytest.mark.parametrize("when", ["early", "at-exit", "replaced", "rewritten"])
def test_the_lines_that_were_hit_are_stored(jit, when, tmp_path):
    data = tmp_path / "data"
    record_and_remove_map(data, jit, when, *[data] * (when != "at-exit"))
    assert set(counts(data, "--dso", "anon")) - {"JS:caller"} == NAMES
    assert b"never run" not in data.read_bytes() and "JIT" not in report(data).stderr
    assert all(name in report("script", data).stdout for name in NAMES)


def test_a_flight_recording_has_them_too(jit, tmp_path):
    record_and_remove_map(tmp_path / "data", "--last", "1000", jit, "early")
    assert set(counts(tmp_path / "data", "--dso", "anon")) - {"JS:caller"} == NAMES


def test_callers_that_only_report_will_find_are_stored(jit, tmp_path):
    record_and_remove_map(tmp_path / "data", "--call-graph", "dwarf", jit, "early")
    stored = (tmp_path / "data").read_bytes()
    assert b"JS:caller" in stored and b"never run" not in stored
