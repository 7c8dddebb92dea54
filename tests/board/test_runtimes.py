"""Call stacks of Go, coroutines, JIT code, exceptions and forks, with plain `record -g`."""

import re

import pytest

from support import runtimes
from support.programs import report
from support.runtimes import KINDS
from support.stack_lab import Lab

# The benchmark has the rest.
CASES = [(arch, name) for name, kind in KINDS.items() for arch in kind.boards
         if (arch, name) not in {("armhf", "go"), ("arm64", "go-stripped"), ("arm64", "hole")}]
LEAST_SHARE = {"hole": 0.5}  # A round of 100 ms passes before a hole is mended.
# Exceptions can mislead in only a hundredth of their time, which takes more samples to see.
FREQUENCY, MOST_WRONG = {"exceptions": 5000, "coroutines": 2000}, {"exceptions": 0.003}


@pytest.fixture(scope="module")
def labs(tmp_path_factory):
    booted = {}

    def lab_for(arch):
        if arch not in booted:
            lab = booted[arch] = Lab(arch, tmp_path_factory.mktemp(arch))
            for name in (name for board, name in CASES if board == arch):
                runtimes.plan(lab, name, KINDS[name], KINDS[name].least_time,
                              FREQUENCY.get(name, 1000))
            lab.boot()
        return booted[arch]
    return lab_for


@pytest.fixture(autouse=True)
def one_cache(private_environment, tmp_path_factory, monkeypatch):
    """So that the boards' libraries are read once."""
    monkeypatch.setenv("THUMBPROF_CACHE", str(tmp_path_factory.getbasetemp() / "runtimes-cache"))


@pytest.mark.parametrize("arch, name", CASES)
def test_stacks(labs, arch, name):
    kind, stacks = KINDS[name], labs(arch).stacks(name, "device")
    lines = runtimes.lines_of(stacks)
    assert lines.total() >= 100
    assert runtimes.share_with_ending(lines, kind.ending) >= LEAST_SHARE.get(name, 0.95), lines
    assert all(any(re.search(selector, line) for line in lines) for selector in kind.stacks), lines
    wrong = runtimes.wrong_lines(lines, kind)
    assert wrong.total() <= lines.total() * MOST_WRONG.get(name, 0.02), wrong
    assert labs(arch).recording(name, "device").stat().st_size < 1000 * sum(stacks.values())


def test_getcontext_is_left_through_swapcontext(labs):
    lines = runtimes.lines_of(labs("armhf").stacks("coroutines", "device"))
    calling = [line for line in lines if "getcontext;sigprocmask" in line]
    whole = [line for line in calling if not line.startswith("[cut")]
    assert sum(lines[line] for line in whole) > 0.8 * sum(lines[line] for line in calling), calling
    assert all(re.match(f"({runtimes.CONTEXT}|{runtimes.MAIN});swapcontext;getcontext", line)
               for line in whole), whole


def test_nobody_is_told_to_copy_the_kernels_pages(labs):
    notes = report("tree", labs("armhf").recording("kernel-pages", "device")).stderr
    assert "stacks are whole" in notes and not re.search(r"sigpage|vectors|\[unknown", notes)
