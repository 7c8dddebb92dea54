#!/usr/bin/python3
"""Both profilers on one program, on the armhf board with Debian sid's kernel and perf.

The program is Thumb code with a known call graph. record sees it stripped. perf gets the unstripped
file, and unwinds on the board, since an x86 perf cannot. Needs the presets host and armhf."""

import collections
import os
import re
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from record_cost import copy_with_libraries  # noqa: E402
from support.call_graph import CallGraph  # noqa: E402
from support.programs import board_sysroot, program, report_json  # noqa: E402
from support.stack_lab import Build, Lab, compile_program  # noqa: E402

BUILDS = {"bare": "-O2", "debug": "-O2 -g"}
PERF = "perf record -q -B -N --no-bpf-event -e cpu-clock -F 1000 --call-graph dwarf -o data"
MILLISECONDS = 1000


def perf_stacks(path):
    samples = (block.split()[1::2] for block in path.read_text().split("\n\n"))
    return collections.Counter(("", *reversed(names)) for names in samples if names)


def plan(lab, graph):
    (lab.folder / "graph.c").write_text(graph.source)
    compile_program(Build("armhf", "gcc", "-O2"), Path(__file__).with_name("record_cost.c"),
                    lab.deployed / "watch")
    lab.commands.append("uname -r >/mnt/versions && perf --version >>/mnt/versions")
    for name, flags in BUILDS.items():
        lab.deploy(name, Build("armhf", "gcc", flags), lab.folder / "graph.c")
        os.link(lab.symbols / name, lab.deployed / f"{name}-whole")
        lab.plan(name, "device", f"./{name} {MILLISECONDS}", frequency=1000)
        lab.commands.append(f"{PERF} ./{name}-whole {MILLISECONDS} && perf script -i data "
                            f"--no-inline -F ip,sym >/mnt/{name}.perf")
    for tool, command in (("perf", PERF), ("record", "./record -q -g -o data")):
        lab.commands.append(f"{command} -z ./watch work ./bare {MILLISECONDS} 2>/mnt/{tool}.cost "
                            f"&& cp data /mnt/{tool}.zipped")


def cost_of(lab, tool):
    peak = int(re.search(r"work_kb=(\d+)", (lab.deployed / f"{tool}.cost").read_text())[1])
    file = lab.deployed / f"{tool}.zipped"
    per_sample = file.stat().st_size / report_json("info", file)["samples"]
    return f"{peak / 1024:.1f} MB", f"{per_sample:.0f}"


def size_of_perf(folder):
    copy_with_libraries(board_sysroot("armhf"), "usr/bin/perf", folder)
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())


def main():
    os.environ.setdefault("BOARD_SUITE", "sid")
    graph = CallGraph(seed=1)
    with tempfile.TemporaryDirectory() as scratch:
        lab = Lab("armhf", Path(scratch))
        plan(lab, graph)
        lab.boot()
        print((lab.deployed / "versions").read_text(), "| | perf | thumbprof |\n|---|---|---|",
              sep="\n")
        for name, flags in BUILDS.items():
            tallies = map(graph.tally, (perf_stacks(lab.deployed / f"{name}.perf"),
                                        lab.stacks(name, "device")))
            shares = (f"{each['right'] / each.total():.1%} of {each.total()}" for each in tallies)
            print(f"| Right stacks, `{flags}` |", " | ".join(shares), "|")
        for title, cells in zip(("Memory", "Bytes a sample, compressed"),
                                zip(cost_of(lab, "perf"), cost_of(lab, "record"))):
            print(f"| {title} |", " | ".join(cells), "|")
        sizes = size_of_perf(lab.folder / "perf"), program("record", "armhf").stat().st_size
        print("| Size, with libraries |", " | ".join(f"{size / 1e6:.1f} MB" for size in sizes), "|")


if __name__ == "__main__":
    main()
