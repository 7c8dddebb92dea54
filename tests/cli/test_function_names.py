"""Which name an address gets: symbol tables as GNU and LLVM print them, and the PLT."""

import collections
import gzip
import re
import shutil

import pytest

from support.binaries import ARM64, ARMHF, X86_64, Binary, build, counts
from support.programs import folded, report, report_json, run, shared

OBJDUMPS = [ARMHF + "objdump", "llvm-objdump", "objdump"]

AWKWARD_SYMBOLS = r"""
    .syntax unified
    .macro function name, binding=.global
    \binding \name
    .type \name, %function
\name:
    .endm
    .thumb
    function thumb_code
    nop; nop; ldr r0, =0x12345678; b after_pool; .ltorg
after_pool:
    nop; bx lr
    .size thumb_code, . - thumb_code

    function weak_alias_with_a_long_name, .weak
    function __private_alias
    function unsized
    function public
    nop; bx lr
    .size public, 4; .size __private_alias, 4; .size weak_alias_with_a_long_name, 4

    function hidden_and_unsized
    .hidden hidden_and_unsized
    nop; nop; nop; bx lr
    function old_version
    .symver old_version, versioned@V1, remove
    nop; bx lr
    .size old_version, 4
    .global chooser; .type chooser, %gnu_indirect_function; .thumb_func
chooser:
    nop; bx lr
    .size chooser, 4
untyped_label:
    nop; bx lr
    .arm
    function arm_code
    nop; bx lr
    .size arm_code, 8
    nop

    .section custom_code, "ax"
    function in_other_section
    nop; bx lr
"""


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    folder = tmp_path_factory.mktemp("awkward")
    (folder / "versions").write_text("V1 { global: *; };")
    return build(ARMHF, folder / "lib.so", AWKWARD_SYMBOLS, "-shared", "-nostdlib",
                 f"-Wl,--version-script={folder}/versions", suffix=".s")


@pytest.mark.parametrize("objdump", OBJDUMPS)
def test_awkward_symbols(awkward, objdump, tmp_path):
    at = awkward
    gap = at["arm_code"] + 8
    data = awkward.recording([
        at["thumb_code"], at["after_pool"] + 2, at["public"], at["hidden_and_unsized"] + 6,
        at["versioned"], at["chooser"], at["untyped_label"] + 2, at["arm_code"] + 4, gap,
        at["in_other_section"] + 4]).write(tmp_path / "perf.data")
    found = counts(data, "--binaries", awkward.path, "--objdump", objdump)
    nameless = [name for name in found if name.startswith("app+0x")]
    assert [found.pop(name) for name in nameless] == [1]
    assert found == {"thumb_code": 2, "public": 1, "hidden_and_unsized": 1, "versioned": 1,
                     "chooser": 1, "untyped_label": 1, "arm_code": 1, "in_other_section": 1}


def test_a_return_address_belongs_to_the_call_before_it(awkward, tmp_path):
    data = awkward.recording([(awkward["arm_code"], awkward["public"])]).write(tmp_path / "data")
    [stack] = folded(data, "--binaries", awkward.path)
    assert stack[-2:] == ("thumb_code", "arm_code")


CPLUSPLUS = """
namespace { __attribute__((noinline)) int local(volatile int *p) { return *p; } }
template <class A, class B> struct pair { int operator<(const pair &) const; };
template <class A, class B> int pair<A, B>::operator<(const pair &) const { return 1; }
template struct pair<int, char>;
int imported(long);
int cloned(int) asm("_Z6clonedi.isra.0.cold");
int cloned(int n) { return local(&n) + imported(n) + 1; }
"""


@pytest.mark.parametrize("objdump", OBJDUMPS[:2])
def test_cplusplus_names_do_not_depend_on_the_tool(objdump, tmp_path):
    library = build(ARMHF, tmp_path / "lib.so", CPLUSPLUS, "-shared", "-fPIC", "-nostdlib",
                    suffix=".cc")
    data = library.recording([*library.functions, *plt_entries(ARMHF, library)])
    assert set(counts(data.write(tmp_path / "data"), "--binaries", library.path,
                      "--objdump", objdump)) >= {
        "(anonymous namespace)::local(int volatile*)",
        "pair<int, char>::operator<(pair<int, char> const&) const",
        "cloned(int) [clone .isra.0] [clone .cold]", "imported(long)@plt"}


CALLS_IMPORTS = """
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
int tail_call(const char *text) { return chdir(text); }
int main(int count, char **words) { return getenv(words[0]) ? strlen(words[1]) + 1 : sleep(count); }
"""


def plt_entries(prefix, binary):
    listing = run(prefix + "objdump", "-d", binary.path).stdout
    return {int(address, 16): name
            for address, name in re.findall(r"^(\w+) <(\w+@plt)>:", listing, re.M)}


@pytest.mark.parametrize("prefix, flags", [
    (ARMHF, ""), (ARMHF, "-no-pie -Wl,--long-plt"), (ARM64, ""),
    (ARM64, "-no-pie -Wl,-z,now,-z,pac-plt"), (X86_64, ""),
    (X86_64, "-fcf-protection -Wl,-z,ibtplt")])
def test_plt_entries_agree_with_the_disassembler(prefix, flags, tmp_path):
    program = build(prefix, tmp_path / "app", CALLS_IMPORTS, "-O2", *flags.split())
    entries = plt_entries(prefix, program)
    assert {"chdir@plt", "strlen@plt"} <= set(entries.values())
    data = program.recording([start + step for start in entries for step in (0, 4)])
    assert counts(data.write(tmp_path / "data"), "--binaries", program.path) == dict.fromkeys(
        entries.values(), 2)


def test_plt_entry_of_an_ifunc_in_a_static_program(tmp_path):
    program = build(ARM64, tmp_path / "app", """
        static int real(void) { return 0; }
        static void *_resolve(void) { return real; }
        int chosen(void) __attribute__((ifunc("_resolve")));
        int _start(void) { return chosen() + 1; }""", "-static", "-nostdlib")
    listing = run(ARM64 + "objdump", "-d", "--disassemble=_start", program.path).stdout
    data = program.recording([int(re.search(r"\tbl\t(\w+)", listing)[1], 16)])
    assert counts(data.write(tmp_path / "data"), "--binaries", program.path) == {"chosen@plt": 1}


TWO_FUNCTIONS = """
__attribute__((noinline)) static int hidden(volatile int *p) { return *p + p[1] + p[2] + p[3]; }
int exported(volatile int *p) { return hidden(p) + 1; }
"""
LLD = ["clang", "--target=aarch64-linux-gnu", "-fuse-ld=lld"]


@pytest.mark.parametrize("compiler, flags", [
    (ARM64, "-no-pie -Wl,-e,exported"), (ARM64, "-shared -Wl,-z,separate-code"), (LLD, "-shared")])
@pytest.mark.parametrize("debug_only", [False, True])
def test_addresses_go_through_the_right_segment(compiler, flags, debug_only, tmp_path):
    program = build(compiler, tmp_path / "app", TWO_FUNCTIONS, "-nostdlib", *flags.split())
    data = program.recording([program["hidden"], program["exported"], program["exported"] + 4])
    if debug_only:
        run(ARM64 + "objcopy", "--only-keep-debug", program.path)
    assert counts(data.write(tmp_path / "data"), "--binaries", program.path) == {
        "hidden": 1, "exported": 2}


def test_stripped_functions_are_grouped_by_their_start(tmp_path):
    library = build(ARM64, tmp_path / "libfoo.so", TWO_FUNCTIONS, "-shared", "-nostdlib")
    start = library["hidden"]
    data = library.recording([start, start + 4, start + 8, library["exported"]], "/libfoo.so")
    data = data.write(tmp_path / "data")
    run(ARM64 + "strip", library.path)
    assert counts(data, "--sysroot", tmp_path) == {f"libfoo.so+{start:#x}": 3, "exported": 1}
    assert re.search(r"75.0% of samples: libfoo.so 75.0% \(stripped; .*--binaries",
                     report(data, "--sysroot", tmp_path).stderr)


INLINES = """static inline int innermost(volatile int *p) {
    return *p;
}
static inline int middle(volatile int *p) {
    return innermost(p) + 1;
}
int outer(volatile int *p) {
    return middle(p) * 5;
}
"""


@pytest.mark.parametrize("objdump", OBJDUMPS[:2])
def test_lines_and_inlined_frames_from_compressed_sections(objdump, tmp_path):
    library = build(ARMHF, tmp_path / "lib", INLINES, "-shared", "-nostdlib", "-O2", "-g", "-gz")
    data = library.recording([library["outer"]]).write(tmp_path / "data")
    options = data, "--binaries", library.path, "--objdump", objdump
    assert counts(*options, key="srcline") == {f"{tmp_path}/lib.c:2": 1}
    [stack] = folded(*options, "--inline")
    assert [name.split()[0] for name in stack[-3:]] == ["outer", "middle", "innermost"]


def test_an_inlined_static_cplusplus_function_is_never_misnamed(tmp_path):
    library = build(ARMHF, tmp_path / "lib", INLINES, "-shared", "-nostdlib", "-O2", "-g",
                    suffix=".cc")
    data = library.recording(list(library.functions)).write(tmp_path / "data")
    [stack] = folded(data, "--binaries", library.path, "--inline")
    assert stack[-3:] == ("outer(int volatile*)", "middle", "innermost")
    [stack] = folded(data, "--binaries", library.path, "--inline",
                     "--addr2line", ARMHF + "addr2line")
    assert stack.count("outer(int volatile*)") == 1 and "middle" in stack


@pytest.mark.parametrize("name, sysroot, program, place", [
    ("armhf-sqlbench", "armhf", "armhf-sqlbench", "mnt/armhf/sqlbench"),
    ("arm64-sqlbench", "arm64", "arm64-sqlbench", "mnt/arm64/sqlbench"),
    ("compat-sqlbench", "arm64", "compat-sqlbench.debug", "usr/lib/debug/mnt/arm64/sqlbench32"),
    ("armhf-debian-sqlite3", "armhf", None, None),
    ("arm64-debian-sqlite3-cut", "arm64", None, None)])
def test_counts_equal_those_of_linux_perf(name, sysroot, program, place, tmp_path):
    stacks = shared("arm-stacks")
    data, root = tmp_path / "perf.data", tmp_path / "root"
    data.write_bytes(gzip.decompress((stacks / f"{name}.data.gz").read_bytes()))
    shutil.copytree(stacks / f"sysroot-{sysroot}", root, copy_function=shutil.copyfile)
    if program:
        (root / place).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(stacks / "symbols" / program, root / place)
    lines = run("perf", "script", "-f", "-i", data, "--symfs", root, "-G", "-Fip,sym,dso").stdout

    # perf takes ARM's PLT entries to be of one size, and lets `_init` reach over the PLT.
    def comparable(symbol):
        return "PLT" if symbol == "_init" or symbol.endswith("@plt") else symbol

    theirs = collections.Counter((comparable(symbol), dso) for symbol, dso in
                                 re.findall(r"^ *\w+ ([^\[\n]+) \((/.*)\)$", lines, re.M))
    ours = collections.Counter()
    for row in report_json(data, "--sysroot", stacks / f"sysroot-{sysroot}", "--binaries",
                           stacks / "symbols", "--sort", "dso,symbol")["events"][0]["rows"]:
        if "+0x" not in row["symbol"]:
            ours[comparable(row["symbol"]), row["dso"]] += row["samples"]
    assert len(theirs) > 30
    assert not theirs - ours
    assert {symbol for symbol, _ in ours - theirs} <= {"PLT"}


def test_plt_of_a_real_arm_library(tmp_path):
    library = Binary(shared("arm-stacks/sysroot-armhf/usr/lib/arm-linux-gnueabihf")
                     / "libsqlite3.so.0.8.6")
    entries = plt_entries(ARMHF, library)
    data = library.recording([start + 8 for start in entries]).write(tmp_path / "data")
    assert len(entries) > 1000
    assert counts(data, "--binaries", library.path) == dict.fromkeys(entries.values(), 1)
