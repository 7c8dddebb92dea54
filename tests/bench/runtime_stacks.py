#!/usr/bin/python3
"""How many call stacks of Go, JIT code, coroutines and the like are whole, with plain `record -g`.

Needs the presets host, armhf and arm64. Prints a table in Markdown. Python and Node come from a
Debian 13 board, which the first run downloads."""

import argparse
import os
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from support import runtimes  # noqa: E402
from support.programs import report_json  # noqa: E402
from support.stack_lab import Lab  # noqa: E402


def measure(arch, kinds, folder, options):
    lab = Lab(arch, folder)
    for name, kind in kinds.items():
        runtimes.plan(lab, name, kind, options.time * kind.least_time // runtimes.USUAL_TIME)
    lab.boot()

    for name, kind in kinds.items():
        lines = runtimes.lines_of(lab.stacks(name, "device"))
        recording = lab.recording(name, "device")
        whole = runtimes.share_with_ending(lines, "whole")
        wrong = runtimes.wrong_lines(lines, kind).total() / lines.total()
        size = recording.stat().st_size / report_json("info", recording)["samples"]
        print(f"| {name} | {arch} | {lines.total()} | {whole:.1%} | {wrong:.1%} | {size:.0f} |",
              flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="only these kinds of program")
    parser.add_argument("--time", type=int, default=750, help="about so many ms for each")
    parser.add_argument("--keep", type=Path, help="a new folder to leave the recordings in")
    options = parser.parse_args()

    print("| Program | Board | Samples | Whole | Wrong | Bytes a sample |")
    print("|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        for number, (table, settings) in enumerate(
                ((runtimes.KINDS, {}), (runtimes.INTERPRETERS, runtimes.INTERPRETER_BOARD))):
            os.environ.update(settings)
            for arch in runtimes.BOTH:
                kinds = {name: kind for name, kind in table.items()
                         if arch in kind.boards and name in (options.names or table)}
                folder = (options.keep or Path(scratch)) / f"{arch}{number}"
                if kinds:
                    measure(arch, kinds, folder, options)


if __name__ == "__main__":
    main()
