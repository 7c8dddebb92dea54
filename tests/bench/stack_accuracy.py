#!/usr/bin/python3
"""How many call stacks are right, for generated programs built in many ways.

Needs the presets host, armhf and arm64. Prints shares of all samples, as a table in Markdown."""

import argparse
import collections
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from support.call_graph import CallGraph  # noqa: E402
from support.stack_lab import Build, Lab  # noqa: E402

MATRIX = [
    ("armhf", Build("armhf", "gcc", "-O2")),
    ("armhf", Build("armhf", "gcc", "-O2 -g")),
    ("armhf", Build("armhf", "gcc", "-O2 -funwind-tables")),
    ("armhf", Build("armhf", "gcc", "-Os")),
    ("armhf", Build("armhf", "gcc", "-O0")),
    ("armhf", Build("armhf", "gcc", "-O3 -marm -fstack-protector-strong")),
    ("armhf", Build("armhf", "gcc", "-O2 -marm -mapcs-frame -fno-omit-frame-pointer")),
    ("armhf", Build("armhf", "g++", "-O2")),
    ("armhf", Build("armhf", "clang", "-O2 -mthumb")),
    ("armhf", Build("armhf", "clang", "-O2 -marm -g")),
    ("armhf", Build("armhf", "clang", "-O3 -mthumb -fstack-protector-all")),
    ("armhf", Build("armhf", "musl", "-O2")),
    ("armhf", Build("armel", "gcc", "-O2 -static")),
    ("arm64", Build("arm64", "gcc", "-O2 -fomit-frame-pointer")),
    ("arm64", Build("arm64", "gcc", "-O2 -mbranch-protection=standard")),
    ("arm64", Build("arm64", "gcc", "-O2 -fno-asynchronous-unwind-tables -fno-unwind-tables")),
    ("arm64", Build("arm64", "clang", "-O2")),
    ("arm64", Build("arm64", "clang", "-O0")),
    ("arm64", Build("arm64", "clang", "-Oz")),
    ("arm64", Build("arm64", "clang", "-Oz -fno-asynchronous-unwind-tables")),
    ("arm64", Build("arm64", "musl", "-O2")),
    ("arm64", Build("armhf", "gcc", "-O2 -static")),
]
RECORDERS = ("device", "host")
VERDICTS = ("right", "outside", "cut", "wrong")


def measure(arch, builds, folder, options):
    lab = Lab(arch, folder)
    graphs = [CallGraph(seed) for seed in range(1, options.seeds + 1)]
    for seed, graph in enumerate(graphs):
        (folder / f"{seed}.c").write_text(graph.source)
        for number, build in enumerate(builds):
            lab.deploy(f"p{number}-{seed}", build, folder / f"{seed}.c")
            for recorder in RECORDERS:
                lab.plan(f"p{number}-{seed}", recorder, f"./p{number}-{seed} {options.time}")
    lab.boot()

    for number, build in enumerate(builds):
        cells = []
        for recorder in RECORDERS:
            counts = collections.Counter()
            for seed, graph in enumerate(graphs):
                counts += graph.tally(lab.stacks(f"p{number}-{seed}", recorder))
            cells.append(" / ".join(f"{100 * counts[verdict] / counts.total():.2f}"
                                    for verdict in VERDICTS))
        print(f"| {arch} | {build.arch} `{build.compiler} {build.flags}` | {' | '.join(cells)} |",
              flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=1, help="programs for each build")
    parser.add_argument("--time", type=int, default=1000, help="milliseconds for each run")
    parser.add_argument("--only", default="", help="only the builds whose row has this text")
    parser.add_argument("--keep", type=Path, help="a new folder to leave the recordings in")
    options = parser.parse_args()

    print(f"| Board | Program | `-g`: {' / '.join(VERDICTS)}, % | `--call-graph dwarf` |")
    print("|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        for arch in ("armhf", "arm64"):
            builds = [build for board, build in MATRIX
                      if board == arch and options.only in " ".join((board, *build))]
            if builds:
                measure(arch, builds, (options.keep or Path(scratch)) / arch, options)


if __name__ == "__main__":
    main()
