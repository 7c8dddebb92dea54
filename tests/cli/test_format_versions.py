"""A recording of each format version stays readable, with nothing but the file.

version1-armhf.data comes from the emulated armhf board. The image of the kernel's vDSO, which is
not ours to ship, was then zeroed in it.

    record -g -z -e cpu-clock,sched:sched_process_exec ./scenes split 2 early 10
"""

from support.programs import ROOT, folded, report, report_json

VERSION_1 = ROOT / "tests/data/version1-armhf.data"


def test_version_1_opens_whole():
    info = report_json("info", VERSION_1)
    assert (info["arch"], info["samples"], info["truncated"]) == ("armv7l", 91, False)
    assert (info["stacks"]["whole"], info["stacks"]["cut"]) == (91, 0)

    stacks = folded(VERSION_1)
    split = {stack[-1]: n for stack, n in stacks.items() if stack[-3:-1] == ("main", "split")}
    assert split == {"sixty": 42, "thirty": 22, "ten": 6}
    assert any("do_page_fault" in stack for stack in stacks)
    assert "filename=./scenes" in report("script", VERSION_1).stdout
