"""Each reason for a cut stack comes with its remedy, and following that gives whole stacks."""

import re

import pytest

from support import runtimes
from support.programs import folded, record, report, run

pytestmark = pytest.mark.once

NO_TABLES = ("-fno-asynchronous-unwind-tables", "-fno-unwind-tables")
PROGRAM = """
#include "spin.h"
void through_assembly(void (*callee)(void));
__asm__(".text; .globl through_assembly; through_assembly:" BEGIN "push %rbx;" PUSHED
        "call *%rdi; pop %rbx; ret;" END);
APART void middle(int size) {
    volatile char room[ROOM];
    for (int i = 0; i < ROOM; i += 512) room[i] = 0;
    if (size > 2) through_assembly(spin); else spin();
    sink += room[0];
}
int main(int argc, char **argv) { set_duration(argc, argv); middle(argc); return sink == 1; }
"""
WITH_CFI = (".cfi_startproc;", ".cfi_adjust_cfa_offset 8; .cfi_offset 3, -16;", ".cfi_endproc")

either_method = pytest.mark.parametrize("method", (("-g",), ("--call-graph", "dwarf,32768")))


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def build(*flags, room=16, cfi=("", "", ""), source=None):
    directives = [f'-D{name}="{text}"' for name, text in zip(("BEGIN", "PUSHED", "END"), cfi)]
    run("cc", "-O2", "-w", f"-I{runtimes.SOURCES}", f"-DROOM={room}", *directives, *flags, "-xc",
        runtimes.SOURCES / source if source else "-", "-o", "app", input=PROGRAM)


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
