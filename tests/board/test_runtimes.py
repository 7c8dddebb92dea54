"""Call stacks of Go, coroutines, JIT code, exceptions and forks, with plain `record -g`."""

import re

import pytest

from support import runtimes
from support.programs import report, report_json
from support.runtimes import KINDS
from support.stack_lab import Lab

# The benchmark has the rest.
CASES = [(arch, name) for name, kind in KINDS.items() for arch in kind.boards
         if (arch, name) not in {("armhf", "go"), ("arm64", "go-stripped"), ("arm64", "hole"),
                                 ("arm64", "exceptions")}]
# A round of 100 ms passes before a hole is mended. glibc's getcontext() on 32-bit ARM keeps its
# return address in the context alone, and Go's signal trampolines lie on the signal stack.
LEAST_SHARE = {"hole": 0.5, "coroutines": 0.9}


@pytest.fixture(scope="module")
def labs(tmp_path_factory):
    booted = {}

    def lab_for(arch):
        if arch not in booted:
            lab = booted[arch] = Lab(arch, tmp_path_factory.mktemp(arch))
            for name in (name for board, name in CASES if board == arch):
                runtimes.plan(lab, name, KINDS[name], KINDS[name].least_time)
            lab.boot()
        return booted[arch]
    return lab_for


@pytest.mark.parametrize("arch, name", CASES)
def test_stacks(labs, arch, name):
    kind, lines = KINDS[name], runtimes.lines_of(labs(arch).stacks(name, "device"))
    assert lines.total() >= 100
    assert runtimes.share_with_ending(lines, kind.ending) >= LEAST_SHARE.get(name, 0.95), lines
    assert all(any(re.search(selector, line) for line in lines) for selector in kind.stacks), lines
    assert runtimes.wrong_lines(lines, kind).total() <= lines.total() / 50


@pytest.mark.parametrize("arch, name", [case for case in CASES if case[1] != "coroutines"])
def test_samples_are_small(labs, arch, name):
    recording = labs(arch).recording(name, "device")
    assert recording.stat().st_size < 1000 * report_json("info", recording)["samples"]


def test_nobody_is_told_to_copy_the_kernels_pages(labs):
    notes = report("tree", labs("armhf").recording("kernel-pages", "device")).stderr
    assert "stacks are whole" in notes and not re.search(r"sigpage|vectors|\[unknown", notes)
