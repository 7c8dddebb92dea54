#!/usr/bin/python3
"""usage: tests/includes.py [ROOT]

Checks that includes point one way: down the layers below, and never in a circle, whether between
modules (a .c file and its header) or between the folders that share a parent."""

import graphlib
import re
import sys
from collections import defaultdict
from pathlib import Path, PurePosixPath

# The parts of each folder, lowest first. A part includes only those before it; parts that are
# joined by "|" do not include each other. A folder's own files stand where "." does, unless named.
LAYERS = {
    "": "common record|report",
    "record": "exit_status system . targets binaries symbols unwind events writer sampler "
              "modes main",
    "report": "host names device output input binaries profile unwind symbols disassembly schedule "
              "replay . compare export views pack|run command main",
}


def includes(root):
    """Each (including file, included file), as paths from the root."""
    for folder in ("common", "record", "report"):
        for file in sorted((root / folder).rglob("*.[ch]")):
            for name in re.findall(r'^#include "(.*)"', file.read_text(), re.M):
                yield PurePosixPath(file.relative_to(root)), PurePosixPath(name)


def parting(source, target):
    """The deepest folder that holds both files, and the part of it that each is in."""
    ours, theirs = source.with_suffix("").parts, target.with_suffix("").parts
    depth = next((i for i, pair in enumerate(zip(ours, theirs)) if pair[0] != pair[1]),
                 min(len(ours), len(theirs)) - 1)
    return "/".join(ours[:depth]), *(
        parts[depth] + "/" * (depth < len(parts) - 1) for parts in (ours, theirs))


def height(folder, part):
    """None for a subfolder that LAYERS leaves out."""
    heights = {name: number for number, layer in enumerate(LAYERS[folder].split())
               for name in layer.split("|")}
    return heights.get(part.rstrip("/"), None if part.endswith("/") else heights.get("."))


def complaints(root):
    graphs, examples = defaultdict(lambda: defaultdict(set)), {}
    for source, target in includes(root):
        folder, ours, theirs = parting(source, target)
        if ours == theirs:
            continue
        if folder in LAYERS:
            above, below = height(folder, ours), height(folder, theirs)
            if None in (above, below):
                yield f"{source}: {folder}/{ours if above is None else theirs} is not in LAYERS"
            elif above < below or above == below != height(folder, "."):
                yield f"{source}: includes {target}, which is not below it"
                continue
        graphs[folder][ours].add(theirs)
        examples.setdefault((folder, ours, theirs), f"{source} includes {target}")

    for folder, graph in graphs.items():
        while True:
            try:
                graphlib.TopologicalSorter(graph).prepare()
                break
            except graphlib.CycleError as error:
                circle = error.args[1][::-1]
                steps = list(zip(circle, circle[1:]))
                yield "a circle: " + ", and ".join(examples[folder, *step] for step in steps)
                graph[steps[0][0]].remove(steps[0][1])


if __name__ == "__main__":
    found = list(complaints(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parents[1]))
    sys.exit("\n".join(dict.fromkeys(found)) or 0)
