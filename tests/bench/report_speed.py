#!/usr/bin/python3
"""Times report beside Linux perf on recordings that perf makes, and checks that they agree.

Usage: [PERF=PROGRAM] tests/bench/report_speed.py DIR [PART...]
PERF is the one to be timed; the one on PATH records and judges. samply is timed if it is on PATH.
DIR keeps the recordings (4.5 GB) between runs. PART: jobs, growth, system, large.
"""

import collections
import csv
import io
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import call_maze

REPORT = Path(__file__).resolve().parents[2] / "build/host/bin/report"
PERF = os.environ.get("PERF", "perf")
RUNS = 5

Cost = collections.namedtuple("Cost", "seconds megabytes")


def output_of(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL,
                          errors="replace").stdout


def measure_once(command, stdin=None):
    """GNU time gives the peak of the largest process, without this script's own memory in it."""
    start = time.perf_counter()
    subprocess.run(["time", "-f", "%M", "-o", "peak", *command], check=True, stdin=stdin,
                   stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    return Cost(time.perf_counter() - start, int(Path("peak").read_text()) / 1024)


def measure(*command, runs=RUNS):
    return min(measure_once(command) for _ in range(runs))


def measure_from_pipe(command, name):
    with subprocess.Popen(["cat", name], stdout=subprocess.PIPE) as cat:
        return measure_once(command, cat.stdout)


def record(name, *arguments):
    if not Path(name).exists():
        print(f"recording {name}", file=sys.stderr)
        output_of("perf", "record", "-N", "-e", "cpu-clock", "-o", "part", *arguments)
        os.rename("part", name)
    return name


def convert(name, *command):
    if not Path(name).exists():
        with open("part", "wb") as part:
            subprocess.run(command, check=True, stdout=part)
        os.rename("part", name)
    return name


def maze():
    if not Path("maze").exists():
        Path("maze.c").write_text(call_maze.source())
        output_of("gcc", "-O2", "-g", "-fno-omit-frame-pointer", "-mno-omit-leaf-frame-pointer",
                  "maze.c", "-o", "maze")
    return "./maze"


def chains(name, millions):
    """Any faster, and some kernels drop half of the samples."""
    return record(name, "-c", "50000", "-g", maze(), str(50 * millions))


def require_same(what, ours, theirs):
    wrong = {key: (ours.get(key), theirs.get(key)) for key in {*ours, *theirs}
             if ours.get(key) != theirs.get(key)}
    if wrong or not theirs:
        sys.exit(f"{what}: report and perf disagree: {dict(list(wrong.items())[:5])}")


def in_maze(name):
    return name.startswith("step_")


def our_rows(*arguments):
    return csv.DictReader(io.StringIO(output_of(REPORT, *arguments, "--format", "csv")))


def script_paths(*command):
    """Samples by their path through the maze, outermost first, from either tool's script."""
    paths, path = collections.Counter(), []
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL,
                          errors="replace") as child:
        for line in child.stdout:
            if line == "\n" and path:
                paths[";".join(reversed(path))] += 1
                path = []
            elif line[0] == "\t" and in_maze(line[18:]):
                path.append(line[18:line.index("+")])
    return paths


def check_answers(a, b):
    paths = script_paths("perf", "script", "-i", a)
    require_same("script", script_paths(REPORT, "script", a), paths)

    listing = output_of("perf", "report", "-i", a, "--stdio", "--no-children", "-g", "none",
                        "-F", "sample,sym")
    rows = (line.split() for line in listing.splitlines() if "[.] step_" in line)
    require_same("top", {row["symbol"]: int(row["samples"])
                         for row in our_rows("top", a) if in_maze(row["symbol"])},
                 {row[2]: int(row[0]) for row in rows})

    second_steps = collections.Counter()
    for path, samples in paths.items():
        # A sample in a prologue skips a layer. Those branches are too thin to be shown.
        if path.startswith("step_0_0;step_1_"):
            second_steps[path.split(";")[1]] += samples
    branches = our_rows("tree", a, "--symbol", "step_0_0", "--percent-limit", "0.5")
    require_same("tree", {row["symbol"]: int(row["samples"])
                          for row in branches if row["level"] == "1"}, second_steps)

    ours = collections.Counter()
    for line in output_of(REPORT, "export", "--format", "folded", "--weight", "samples",
                          b).splitlines():
        stack, samples = line.rsplit(" ", 1)
        ours[";".join(filter(in_maze, stack.split(";")))] += int(samples)
    del ours[""]
    theirs = script_paths("perf", "script", "--no-inline", "-i", b)
    # perf ends a few stacks early. Each of those must be the inner end of one that only we have.
    only_ours, only_theirs = ours - theirs, theirs - ours
    for path in sorted(only_theirs.elements(), key=len, reverse=True):
        longer = next((whole for whole in +only_ours if whole.endswith(";" + path)), None)
        if longer:
            only_ours[longer] -= 1
            theirs.update({longer: 1, path: -1})
    require_same("folded", ours, +theirs)
    print(f"The answers agree. A has {len(paths)} distinct paths. "
          f"perf cut {only_theirs.total()} stacks of B short.")


def compare(title, name, ours, theirs):
    """`theirs` is a command that ends with the file's name."""
    our = measure(REPORT, *ours.split(), "--no-cache", name)
    their = measure(*theirs, name, runs=1 if "tree" in ours else RUNS)
    print(f"{title:<16} peer {their.seconds:6.2f} s {their.megabytes:5.0f} MB   "
          f"report {our.seconds:6.3f} s {our.megabytes:4.0f} MB   "
          f"{their.seconds / our.seconds:5.1f}x", flush=True)


def perf(words):
    return [PERF, *words.split(), "-i"]


PERF_TOP = perf("report --stdio --no-children -g none")


def jobs():
    a = chains("A.data", 1)
    b = record("B.data", "-c", "200000", "-m", "2048", "--call-graph", "dwarf", maze(), "10")
    check_answers(a, b)
    compare("top on A", a, "top", PERF_TOP)
    compare("tree on A", a, "tree", perf("report --stdio"))
    compare("script on A", a, "script", perf("script"))
    compare("folded on B", b, "export --format folded", perf("script --no-inline"))
    if shutil.which("samply"):
        compare("Firefox on A", a, "export --format firefox -o ours.json",
                ["samply", "import", "-s", "-o", "theirs.json"])
    else:
        print("samply is not on PATH, so the Firefox export has no peer.")


def growth():
    top = [REPORT, "top", "--no-cache"]
    for label, millions in (("A", 1), ("10A", 10)):
        plain = chains(f"{label}.data", millions)
        zipped = convert(f"{label}.gz", "gzip", "-1c", plain)
        piped = convert(f"{label}.pipe", "perf", "inject", "-i", plain, "-o", "-")
        for form, cost in (("file", measure(*top, plain, runs=3)),
                           ("gzip", measure(*top, zipped, runs=1)),
                           ("pipe", measure_from_pipe([*top, "-"], piped))):
            print(f"top on {label:<4}{form}  {cost.seconds:6.2f} s {cost.megabytes:4.0f} MB")


def system():
    """Each binary is a copy with another build id, so that none is named for free."""
    Path("many").mkdir(exist_ok=True)
    Path("brief.c").write_text("int main(void) { for (volatile int i = 0; i < 500000; i++); }")
    for number in range(400):
        if not Path(f"many/{number}").exists():
            output_of("gcc", "brief.c", f"-Wl,--build-id=0x{number + 1:040x}",
                      "-o", f"many/{number}")
    for rounds in (5, 50):
        name = record(f"system{rounds}.data", "-a", "-g", "-F", "5000", "sh", "-c",
                      f"for i in $(seq {rounds}); do for p in many/*; do $p; done; done")
        compare(f"{400 * rounds} processes", name, "top", PERF_TOP)
        print(f"{'':<16} warm cache {measure(REPORT, name).seconds:.3f} s")


def large():
    maze()
    name = record("llvm.data", "-F", "5000", "-g", "clang", "-O2", "-c", "maze.c", "-o", os.devnull)
    compare("libLLVM, cold", name, "top", PERF_TOP)
    for title, options in (("warm", []), ("warm, --inline", ["--inline"])):
        cost = measure(REPORT, *options, name)
        print(f"libLLVM, {title:<15} {cost.seconds:6.3f} s {cost.megabytes:4.0f} MB")


def main():
    parts = {part.__name__: part for part in (jobs, growth, system, large)}
    if len(sys.argv) < 2 or not {*sys.argv[2:]} <= {*parts}:
        sys.exit(__doc__)
    os.makedirs(sys.argv[1], exist_ok=True)
    os.chdir(sys.argv[1])
    shutil.rmtree("symbol-cache", ignore_errors=True)
    print(output_of(PERF, "--version"), end="")
    os.environ["THUMBPROF_CACHE"] = os.path.abspath("symbol-cache")
    for name in sys.argv[2:] or parts:
        parts[name]()


if __name__ == "__main__":
    main()
