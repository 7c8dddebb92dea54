#!/usr/bin/python3
"""What recording costs a device, beside Linux perf in the same boot.

usage: tests/bench/record_cost.py [armhf|arm64]...

Build the presets host, armhf and arm64 first. The boards count instructions instead of time, so
the figures hardly depend on this machine or its load. Both profilers sample at 1000 Hz and copy
8 KB of stack. The exit status is 1 if a target is missed.
"""

import re
import shutil
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from support.programs import board, program, run  # noqa: E402

COMPILERS = {"armhf": "arm-linux-gnueabihf-gcc", "arm64": "aarch64-linux-gnu-gcc"}
SIZE_TARGETS_KB = {"armhf": 700, "arm64": 950}
ROUNDS = 48000  # About a second.

PERF = "perf record -B -N --no-bpf-event -F 1000 --call-graph dwarf,8192 -o out"
RECORD = "./record -F 1000 --call-graph unwind,8192 -o out"
RUNS = {
    "alone": ("", 1),
    "floor": (f"{PERF} --overwrite", 1),
    "perf": (PERF, 1),
    "perf -z": (f"{PERF} -z", 1),
    "record": (RECORD, 1),
    "record -z": (f"{RECORD} -z", 1),
    "record -z, longer": (f"{RECORD} -z", 4),
}


def measure(arch):
    """For each run: time_ns, peak_kb and bytes."""
    script = ["cp record work /tmp", "cd /tmp", "./work 1 >/dev/null"]
    for name, (profiler, length) in RUNS.items():
        script += [f"echo 'run={name}'", "rm -f out*", "touch out",
                   f"./work peak {profiler} ./work {length * ROUNDS} || exit",
                   "echo bytes=$(wc -c <out)"]
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(program("record", arch), folder)
        run(COMPILERS[arch], "-O2", "-s", Path(__file__).with_suffix(".c"), "-o", f"{folder}/work")
        output = board(arch, folder, "; ".join(script), BOARD_CPUS=1, BOARD_TIMEOUT=850,
                       BOARD_QEMU="-icount shift=0").stdout
    results = {}
    for part in output.split("run=")[1:]:
        name, text = part.split("\n", 1)
        results[name] = {key: int(value) for key, value in re.findall(r"(\w+)=(\d+)", text)}
    return results


def rows(arch, results):
    """(what, perf's figure, ours, the most that ours may be, format)"""
    def slowdown(name):
        added = results[name]["time_ns"] - results["floor"]["time_ns"]
        return added / results["alone"]["time_ns"]

    def sample_size(name):
        return results[name]["bytes"] / (results[name]["time_ns"] / 1e6)

    def peak(name):
        return results[name]["peak_kb"] / 1024

    def versus(what, figure, suffix, share, form):
        theirs = figure("perf" + suffix)
        return what, theirs, figure("record" + suffix), theirs * share, form

    return [
        versus("Slowdown above the floor", slowdown, "", 1 / 2, "{:.2%}"),
        versus("The same with -z", slowdown, " -z", 1 / 3, "{:.2%}"),
        versus("Bytes per sample with -z", sample_size, " -z", 1 / 4, "{:.0f}"),
        versus("Peak resident memory", peak, "", 1 / 3, "{:.1f} MB"),
        versus("The same with -z", peak, " -z", 1 / 3, "{:.1f} MB"),
        ("The same, four times as long", None, peak("record -z, longer"), 1.1 * peak("record -z"),
         "{:.1f} MB"),
        ("Size on the device", None, program("record", arch).stat().st_size / 1024,
         SIZE_TARGETS_KB[arch], "{:.0f} KB"),
    ]


def main():
    all_met = True
    for arch in sys.argv[1:] or COMPILERS:
        results = measure(arch)
        alone = results["alone"]["time_ns"]
        floor = results["floor"]["time_ns"] / alone - 1
        print(f"\n{arch}: the workload takes {alone / 1e9:.2f} s, and the floor is {floor:.2%}\n")
        print("| | perf | record | Target | Met |\n|---|---|---|---|---|")
        for what, theirs, ours, target, form in rows(arch, results):
            cells = ["" if cell is None else form.format(cell) for cell in (theirs, ours, target)]
            print("|", " | ".join([what, *cells, "yes" if ours <= target else "NO"]), "|")
            all_met &= ours <= target
    return 0 if all_met else 1


if __name__ == "__main__":
    sys.exit(main())
