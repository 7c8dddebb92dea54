"""The same work on a board with two clusters, divided between them in two ways."""

import shutil

import pytest

from support.programs import board, folded, program, report, report_json, run

pytestmark = pytest.mark.once

WORK = """#include <stdlib.h>
volatile unsigned sink;
int main(int argc, char **argv) { for (long left = atol(argv[1]) * 500000; left--;) sink++; }
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clusters")
    run("aarch64-linux-gnu-gcc", "-O2", "-static", "-x", "c", "-", "-o", folder / "work",
        input=WORK)
    shutil.copy(program("record", "arm64"), folder)
    steps = [f"./record -e cycles:u -c 200000 -o {name}.data "
             f"sh -c 'taskset 1 ./work {little}; taskset 2 ./work {10 - little}'"
             for name, little in (("big", 2), ("little", 8))]
    board("arm64", folder, " && ".join(steps), BOARD_CLUSTERS=1, BOARD_QEMU="-icount shift=2")
    return folder


def test_cycles_are_the_sum_of_the_clusters(folder):
    little, big = (event["samples"] for event in report_json(folder / "big.data")["events"])
    assert 50 < little < big / 2
    assert [(event["name"], event["samples"]) for event in report_json(
        folder / "big.data", "--event", "cycles")["events"]] == [("cycles:u", little + big)]
    assert sum(folded(folder / "big.data").values()) == little + big


def test_work_that_moves_between_clusters_is_no_regression(folder):
    files = folder / "big.data", folder / "little.data"
    little = report_json(files[0])["events"][0]["name"]
    report("diff", *files, "--fail-cost-above", 25)
    report("diff", *files, "--fail-cost-above", 25, "--event", little, status=3)
