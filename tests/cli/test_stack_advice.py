"""Each reason for a cut stack comes with its remedy, and following that gives whole stacks."""

import re

import pytest

from support import runtimes
from support.perfdata import Recording
from support.programs import folded, record, report, report_json, run

pytestmark = pytest.mark.once

NO_TABLES = ("-fno-asynchronous-unwind-tables", "-fno-unwind-tables")
PROGRAM = """
#include "spin.h"
void through_assembly(void (*callee)(void));
__asm__(".text; .globl through_assembly; through_assembly:" BEGIN
        "lea 1(%rdi), %rax; push %rax;" PUSHED "call *%rdi; pop %rax; ret;" END);
APART void middle(int size) {
    volatile char room[ROOM];
    for (int i = 0; i < ROOM; i += 512) room[i] = 0;
    if (size > 2) through_assembly(spin); else spin();
    sink += room[0];
}
int main(int argc, char **argv) { set_duration(argc, argv); middle(argc); return sink == 1; }
"""
WITH_CFI = (".cfi_startproc;", ".cfi_adjust_cfa_offset 8;", ".cfi_endproc")
# `outer` has one call, so the samples of its first callee show the way on for those of its second.
TWO_LARGE_FRAMES = """
#include "spin.h"
#define FILL volatile char room[ROOM]; for (int i = 0; i < ROOM; i += 512) room[i] = 0;
APART void inner(void) { FILL spin(); sink += room[0]; }
APART void outer(void (*callee)(void)) { FILL callee(); sink += room[0]; }
void (*volatile callees[])(void) = {spin, inner, 0};
int main(int argc, char **argv) {
    set_duration(argc, argv);
    for (volatile int i = 0; callees[i]; i++) outer(callees[i]);
}
"""

either_method = pytest.mark.parametrize("method", (("-g",), ("--call-graph", "dwarf,32768")))


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def build(*flags, room=16, cfi=("", "", ""), source=None, text=PROGRAM):
    directives = [f'-D{name}="{code}"' for name, code in zip(("BEGIN", "PUSHED", "END"), cfi)]
    run("cc", "-O2", "-w", f"-I{runtimes.SOURCES}", f"-DROOM={room}", *directives, *flags, "-xc",
        runtimes.SOURCES / source if source else "-", "-o", "app", input=text)


def take(*arguments, method=("-g",)):
    record("-e", "cpu-clock:u", "-F", 2000, *method, "./app", 100, *arguments)


def advice(reason, *options):
    notes = report("tree", *options).stderr
    found = re.search(rf"cut: {reason}[^(]*\((.*?)\)", notes)
    assert found, notes
    return found[1]


def assert_mended(stack, *options, ending="whole"):
    lines = runtimes.lines_of(folded(*options))
    assert lines.total() >= 20 and runtimes.share_with_ending(lines, ending) >= 0.9, lines
    assert any(re.search(stack, line) for line in lines), lines


def test_a_missing_binary():
    build()
    take(method=("--call-graph", "dwarf"))
    run("mv", "app", "kept")
    assert "--binaries" in advice("binary not found")
    assert_mended("main;middle;spin", "--binaries", "kept")


def test_code_without_tables():
    build(*NO_TABLES)
    take()
    assert re.search("a build with -g.*--binaries", advice("no unwind information"))
    build(*NO_TABLES, "-g")
    run("sh", "-c", "cp app unstripped && strip app")
    take()
    assert_mended("main;middle;spin", "--binaries", "unstripped")


def test_assembly_in_a_file_that_has_its_debug_information():
    build("-g")
    take("assembly")
    remedy = advice("no unwind information")
    assert ".cfi" in remedy and "--binaries" not in remedy
    build("-g", cfi=WITH_CFI)
    take("assembly")
    assert_mended("main;middle;through_assembly;spin")


def test_assembly_whose_table_is_wrong():
    wrong = (WITH_CFI[0], "", WITH_CFI[2])
    build(cfi=wrong)
    take("assembly")
    assert "a build with -g" in advice("doubtful frame")
    build("-g", cfi=wrong)
    take("assembly")
    assert ".cfi" in advice("doubtful frame")
    build("-g", cfi=WITH_CFI)
    take("assembly")
    assert_mended("main;middle;through_assembly;spin")


def test_a_frame_larger_than_the_copy():
    build(room=40000)
    take()
    method = advice("stack copy too short").removeprefix("record with ").split()
    assert report("info").stdout.count("--join") == 0
    take(method=method)
    assert_mended("main;middle;spin")


def test_a_frame_larger_than_any_copy():
    build(room=80000)
    take(method=("--call-graph", "unwind,65528"))
    assert "record with" not in advice("stack copy too short")


@pytest.mark.parametrize("method", ("unwind", "dwarf"))
def test_a_stack_larger_than_any_copy(method):
    build(room=40000, text=TWO_LARGE_FRAMES)
    take(method=("--call-graph", f"{method},65528", "-F", 500, "-m", 4096))
    assert "--join" in advice("stack copy too short")
    lines = runtimes.lines_of(folded("--join"))
    joined = [line for line in lines if "inner;spin" in line]
    assert joined and all(re.match(r"\[cut: joined by guess];_start;.*main;outer;inner", line)
                          for line in joined), lines


def test_a_cpu_that_cannot_be_unwound(tmp_path):
    def write(register_mask, **state):
        recording = Recording(arch="riscv64", register_mask=register_mask)
        recording.comm(7, "app")
        recording.mmap(7, 0x10000, 0x1000, "/app")
        recording.sample(7, 0x10100, 0x10200, 0x10300, **state)
        recording.write(tmp_path / "perf.data")

    write(0b111, registers=(0x10100, 0x10200, 0x7000), abi=2, stack=bytes(64))
    assert "--call-graph fp" in advice("unsupported CPU")
    write(0)
    stack, = folded()
    assert sum(frame.startswith("app+") for frame in stack) == 3, stack


def test_missing_frame_pointers():
    build()
    take(method=("--call-graph", "fp"))
    assert "record with -g" in advice("frame pointers")
    take()
    assert_mended("main;middle;spin")


@either_method
def test_an_alternate_signal_stack(method):
    build(source="alternate_stack.c")
    take(method=method)
    assert "without SA_ONSTACK" in advice("alternate signal stack")
    take("on the same stack", method=method)
    assert_mended("main;.*;on_signal;spin")


def test_linux_perf_reads_samples_that_hold_only_a_reason():
    build(source="alternate_stack.c")
    take()
    assert advice("alternate signal stack")
    shown = run("perf", "script", "-F", "tid,ip", "--no-inline")
    assert shown.stderr == ""
    assert shown.stdout.count("\n\n") == report_json("info")["samples"]


@either_method
def test_jit_code_without_a_frame_pointer(method):
    build(source="generated.c")
    take("both", method=method)
    assert "keep frame pointers" in advice("JIT code")
    take(method=method)
    assert_mended("main;enter;[^;]+;called_back")


@either_method
def test_go_needs_no_advice(method):
    run("go", "build", "-ldflags", "-s -w", "-o", "app", runtimes.SOURCES / "goroutines.go")
    take(method=method)
    assert_mended(f"^{runtimes.GOROUTINE};main.descend")
    assert "--binaries" not in report("tree").stderr
