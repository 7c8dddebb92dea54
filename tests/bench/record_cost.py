#!/usr/bin/python3
"""What recording costs a device, beside Linux perf in the same boot.

usage: tests/bench/record_cost.py [armhf|arm64]... [WORK]...

WORK: sqlite3, xz, cmake, script, generated, longer, gzip, system. Build the presets host, armhf and
arm64 first. The boards have one CPU and count instructions instead of time, so the figures hardly
depend on this machine or its load. Both profilers sample at 1000 Hz.
"""

import random
import re
import shutil
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from support.call_graph import CallGraph  # noqa: E402
from support.programs import board, board_sysroot, program, report_json, run  # noqa: E402

COMPILERS = {"armhf": "arm-linux-gnueabihf-gcc", "arm64": "aarch64-linux-gnu-gcc"}
PERF = "perf record -q -B -N --no-bpf-event -F 1000 --call-graph dwarf -o out"
PROGRAMS = ("perf", "sqlite3", "xz", "cmake")
RECORD = "./record -q -o out"

# name: (command, options for perf, options for record)
WORKS = {
    "sqlite3": ("sqlite3 :memory: '.read work.sql'", "", "-g"),
    "xz": ("/usr/bin/xz -6 -c work.txt", "", "-g"),
    "cmake": ("cmake -P work.cmake", "", "-g"),
    "script": ("sh work.sh", "", "-g"),
    "generated": ("./generated 8000", "", "--call-graph unwind,8192"),
    "longer": ("./generated 48000", "", "--call-graph unwind,8192"),
    "gzip": ("./generated 8000", "-z", "-z --call-graph unwind,8192"),
    "system": ("./generated 4000", "-a", "-a -g"),
}

FILES = {
    "work.sql": """
        create table part(id integer primary key, weight integer, name text);
        with recursive n(i) as (values(1) union all select i + 1 from n where i < 130000)
            insert into part(weight, name)
            select i * 7919 % 100003, printf('%x-%d', i * 2654435761 % 4294967296, i % 97) from n;
        create index by_name on part(name);
        select count(*) from (select name from part order by weight % 500, lower(name));
        select weight % 1000, max(name), avg(id) from part group by 1 order by 2 limit 1;
        """,
    "work.cmake": """
        foreach(i RANGE 15000)
            math(EXPR number "${i} * 7919 % 100003")
            string(REGEX REPLACE "([0-4]+)" "<\\\\1>" marked "${number}")
            set(table_${number} "${marked}")
        endforeach()
        """,
    "work.sh": """
        for i in $(seq 100); do
            /usr/bin/xz --version | cut -c1; sqlite3 :memory: "select $i"; date
        done
        """,
}


# Waiting for this machine's files would count as the work's time, so all runs from memory.
ENTER = """mkdir /tmp/root; cp -a /mnt/. /tmp/root; cd /tmp/root; mkdir -p proc sys dev tmp
    for folder in proc sys dev; do mount --bind /$folder $folder; done
    chroot . /bin/busybox --install -s /bin
    PATH=/usr/bin:/bin chroot . /bin/sh steps; status=$?; cp *.data /mnt; exit $status"""


def copy_with_libraries(sysroot, path, folder):
    if (folder / path).exists():
        return
    (folder / path).parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(sysroot / path, folder / path)
    headers = run("readelf", "--segments", "--dynamic", sysroot / path).stdout
    for name in re.findall(r"Shared library: \[(.*)\]", headers):
        library, *_ = (*sysroot.glob(f"lib/*/{name}"), *sysroot.glob(f"usr/lib/*/{name}"))
        copy_with_libraries(sysroot, library.relative_to(sysroot), folder)
    for loader in re.findall(r"interpreter: /(.*)\]", headers):
        copy_with_libraries(sysroot, loader, folder)


def prepare(arch, folder):
    sysroot = board_sysroot(arch, BOARD_PACKAGES="cmake")
    for path in ("bin/busybox", *(f"usr/bin/{name}" for name in PROGRAMS)):
        copy_with_libraries(sysroot, path, folder)
    for modules in sysroot.glob("usr/share/cmake-*/Modules/CMake.cmake"):
        (folder / modules.relative_to(sysroot)).parent.mkdir(parents=True)
        (folder / modules.relative_to(sysroot)).touch()  # By which cmake knows its home.
    shutil.copy(program("record", arch), folder)
    for name, text in FILES.items():
        (folder / name).write_text(text)
    choose = random.Random(1)
    words = [choose.randbytes(choose.randint(1, 4)).hex() for _ in range(3000)]
    (folder / "work.txt").write_text(" ".join(choose.choices(words, k=130000)))
    (folder / "generated.c").write_text(re.sub(
        r"for \(clock_t end.*", "for (long rounds = atol(argv[1]); rounds--;)",
        CallGraph(seed=3, size=60).source))
    run(COMPILERS[arch], "-O2", "-s", "-w", folder / "generated.c", "-o", folder / "generated",
        "-lm")
    run(COMPILERS[arch], "-O2", Path(__file__).with_suffix(".c"), "-o", folder / "watch")


def measure(arch, works, folder):
    """For each work and profiler: the stopwatch's figures, and the file's size."""
    prepare(arch, folder)
    script = []
    for work in works:
        command, for_perf, for_record = WORKS[work]
        for name, profiler in (("alone", ""),
                               ("floor", f"{PERF} {for_perf.replace('-z', '')} --overwrite"),
                               ("perf", f"{PERF} {for_perf}"),
                               ("record", f"{RECORD} {for_record}")):
            script += [f"echo run={work},{name}", "rm -f out*", "touch out",
                       f"./watch all {profiler} ./watch work {command} >/dev/null || exit",
                       "echo bytes=$(wc -c <out)"]
        script.append(f"cp out {work}.data")
    (folder / "steps").write_text("\n".join(script))
    output = board(arch, folder, ENTER, BOARD_CPUS=1, BOARD_TIMEOUT=850,
                   BOARD_QEMU="-icount shift=0,sleep=off").stdout
    parts = (part.split("\n", 1) for part in output.split("run=")[1:])
    return {tuple(name.split(",")): {key: int(value)
                                     for key, value in re.findall(r"(\w+)=(\d+)", text)}
            for name, text in parts}


def row(work, results, recording):
    alone, floor = (results[work, name]["work_ns"] for name in ("alone", "floor"))
    both = [results[work, name] for name in ("perf", "record")]
    info = report_json("info", recording)
    cells = [[f"{(run['work_ns'] - floor) / alone:.2%}" for run in both],
             [f"{(run['all_cpu_ns'] - run['work_cpu_ns']) / 1e6:.0f}" for run in both],
             [f"{run['work_kb'] / 1024:.1f}" for run in both],
             [f"{run['bytes'] / (run['work_ns'] / 1e6):.0f}" for run in both]]
    return [work, f"{alone / 1e9:.2f}", f"{floor / alone - 1:.2%}", *map(" / ".join, cells),
            f"{info['stacks']['whole'] / info['samples']:.1%}", str(info["lost"])]


def main():
    if not {*sys.argv[1:]} <= {*COMPILERS, *WORKS}:
        sys.exit(__doc__)
    works = [work for work in WORKS if work in sys.argv] or WORKS
    for arch in [arch for arch in COMPILERS if arch in sys.argv] or COMPILERS:
        with tempfile.TemporaryDirectory() as folder:
            results = measure(arch, works, Path(folder))
            print(f"\n{arch}, perf / record\n\n| Work | Seconds | Floor | Slowdown above it | "
                  f"Own CPU, ms | Memory, MB | Bytes a sample | Whole | Lost |\n{'|---' * 9}|")
            for work in works:
                print("|", " | ".join(row(work, results, Path(folder) / f"{work}.data")), "|")


if __name__ == "__main__":
    main()
