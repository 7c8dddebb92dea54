#!/usr/bin/python3
"""How often `diff --fail-cost-above 10` fails, with five recorded runs a side.

Usage: tests/bench/gate_odds.py DIR
Each run's length varies by 5%. Sides are drawn at random from the runs, which DIR keeps.
"""

import os
import random
import statistics
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from support.programs import record, report, report_json, run  # noqa: E402

SIDE, TRIALS, NOISE = 5, 300, 0.05
MILLISECONDS = {"parse": 200, "draw": 120, "copy": 60, "rare": 20}
BUILDS = {"unchanged": (60, []), "all 20% slower": (30, list(MILLISECONDS)),
          "parse 20% slower": (30, ["parse"])}

PROGRAM = """#include <stdlib.h>
#include <time.h>
volatile unsigned sink;
#define SPIN(name) __attribute__((noipa)) void name(const char *milliseconds) { \\
    for (double end = clock() + atof(milliseconds) * CLOCKS_PER_SEC / 1000; clock() < end;) \\
        for (int i = 0; i < 100000; i++) sink += i; }
SPIN(parse) SPIN(draw) SPIN(copy) SPIN(rare)
int main(int argc, char **argv) { parse(argv[1]); draw(argv[2]); copy(argv[3]); rare(argv[4]); }
"""


def record_runs(build, count, slower):
    noise = random.Random(build)
    for number in range(count):
        path, speed = Path(f"{build} {number}.data"), noise.gauss(1, NOISE)
        if not path.exists():
            record("-e", "cpu-clock:u", "-F", 4999, "-o", path, "./app",
                   *(time * speed * (1.2 if name in slower else 1)
                     for name, time in MILLISECONDS.items()))
        yield path


def main():
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    os.makedirs(sys.argv[1], exist_ok=True)
    os.chdir(sys.argv[1])
    run("gcc", "-O2", "-x", "c", "-", "-o", "app", input=PROGRAM)
    runs = {build: list(record_runs(build, *BUILDS[build])) for build in BUILDS}
    choose = random.Random(1)
    for build, paths in runs.items():
        totals = [report_json("info", path)["samples"] for path in paths]
        failures = 0
        for _ in range(TRIALS):
            before = choose.sample(runs["unchanged"], SIDE)
            after = choose.sample([path for path in paths if path not in before], SIDE)
            status = report("diff", "--before", *before, "--after", *after,
                            "--fail-cost-above", 10, status=None).returncode
            failures += {0: 0, 3: 1}[status]
        mean = statistics.mean(totals)
        print(f"{build:<18} {mean:.0f} samples, spread {statistics.stdev(totals) / mean:.1%}: "
              f"fails {failures} of {TRIALS}")


if __name__ == "__main__":
    main()
