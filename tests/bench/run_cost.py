#!/usr/bin/python3
"""What a repeated `report run` costs, beside a bare ssh to the same emulated board.

usage: toolchain/with-board armhf tests/bench/run_cost.py [ROUNDS]

Build the presets host and armhf first. The two commands take turns, so that this machine's load
falls on both. The exit status is 1 if the target is missed.
"""

import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from support.programs import program, run  # noqa: E402

TARGET = 4
BARE = ("ssh", "board", "true")
RECORDED = (program("report"), "run", "--device", "board", "true")


def seconds_of(command):
    start = time.monotonic()
    run(*command, input="")
    return time.monotonic() - start


def main(rounds=9):
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ["THUMBPROF_CACHE"] = folder
        first = seconds_of(RECORDED)
        times = [(seconds_of(BARE), seconds_of(RECORDED)) for _ in range(int(rounds))]
    bare, recorded = (statistics.median(column) for column in zip(*times))
    ratios = sorted(ours / theirs for theirs, ours in times)
    print(f"ssh board true: {bare:.2f} s; report run: {recorded:.2f} s, and {first:.2f} s at first")
    print(f"ratio: {recorded / bare:.1f} (from {ratios[0]:.1f} to {ratios[-1]:.1f} in single "
          f"rounds); the target is {TARGET}")
    return recorded > TARGET * bare


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
