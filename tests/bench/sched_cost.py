#!/usr/bin/python3
"""usage: tests/bench/sched_cost.py [armhf|arm64]

What `record --sched` costs a program that switches about 2,000 times a second, beside
`perf sched record --call-graph dwarf`, and how `report waits` grows with the switches.

It runs on an emulated board, where time counts instructions at 500 million a second. That
has one CPU, so a recorder's own work slows the program too."""

import os
import re
import shutil
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from support.board_steps import COMPILERS  # noqa: E402
from support.programs import board, program, report_json, run  # noqa: E402
from support.recorder import built  # noqa: E402

RALLIES, STEPS = 2000, 41000  # Each rally is two switches.
RECORDERS = {
    "none": "",
    "record": "./record --sched -o record.data",
    "perf": "perf sched record --call-graph dwarf -o perf.data",
}


def measure_recorders(folder, arch):
    shutil.copy(program("record", arch), folder)
    shutil.copy(built("workloads/stalls.c", compiler=COMPILERS[arch]), folder)
    steps = [f"echo {name} $({command} ./stalls rally {RALLIES} {STEPS} 2>/dev/null)"
             for name, command in RECORDERS.items()]
    script = ["cp record stalls /tmp", "cd /tmp", *steps, "cp record.data perf.data /mnt"]
    text = board(arch, folder, "; ".join(script), BOARD_CPUS=1, BOARD_TIMEOUT=850,
                 BOARD_QEMU="-icount shift=1,sleep=off").stdout
    seconds = {name: int(length) / 1e9
               for name, length in re.findall(r"(\w+) rally \d+ (\d+)", text)}
    print(f"alone: {seconds['none']:.3f} s, {2 * RALLIES / seconds['none']:.0f} switches a second")
    for name in "record", "perf":
        path = folder / f"{name}.data"
        threads = report_json("waits", path, "--comm", "ping,pong")["threads"]
        print(f"{name}: {100 * (seconds[name] / seconds['none'] - 1):+.1f}% time, "
              f"{report_json('info', path)['lost']} lost, {path.stat().st_size / 1e6:.1f} MB, "
              f"{sum(thread['wake_ups'] for thread in threads)} wake-ups")


def measure_report(folder):
    """On this machine's own recordings, made with the tracepoints mounted for them alone."""
    mounted = ["unshare", "-m", "sh", "-c",
               'mount -t tracefs none /sys/kernel/tracing; exec "$@"', "sh"]
    for rallies in 10_000, 40_000, 160_000:
        path = folder / "host.data"
        run(*mounted, program("record"), "--sched", "--call-graph", "unwind,2048", "-m", "64M",
            "-o", path, built("workloads/stalls.c"), "rally", rallies, 20000)
        count = report_json("waits", path, "--limit", 1)["wait_count"]
        timed = run("/usr/bin/time", "-f", "%U %S %M", program("report"), "waits", "-q", path)
        user, system, kilobytes = map(float, timed.stderr.split()[-3:])
        print(f"report waits: {count} waits, {user + system:.2f} s of CPU, "
              f"{kilobytes / 1024:.1f} MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        measure_recorders(Path(scratch), sys.argv[1] if len(sys.argv) > 1 else "armhf")
        if os.geteuid() == 0:
            measure_report(Path(scratch))
