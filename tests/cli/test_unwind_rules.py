"""Our readers of unwind tables, and code analysis, against what binutils reads in the tables."""

import collections
import re

import pytest

from support import unwind_rules
from support.call_graph import CallGraph
from support.programs import run
from support.stack_lab import Build, compile_program
from support.unwind_rules import Rule, ask, binutil, parse_rule

LIBC = {"armhf": "/usr/arm-linux-gnueabihf/lib/libc.so.6",
        "arm64": "/usr/aarch64-linux-gnu/lib/libc.so.6",
        "x86-64": "/lib/x86_64-linux-gnu/libc.so.6"}
GCC_BUILDS = [Build("armhf", "gcc", "-O2"), Build("armhf", "gcc", "-O0"),
              Build("armhf", "gcc", "-Os -marm -fstack-protector-strong"),
              Build("arm64", "gcc", "-O2 -fomit-frame-pointer -mbranch-protection=standard")]
CLANG_BUILDS = [Build("armhf", "clang", "-O2 -mthumb"), Build("armhf", "clang", "-O2 -marm")]


@pytest.fixture(scope="module")
def probe(tmp_path_factory):
    return unwind_rules.build_probe(tmp_path_factory.mktemp("probe"))


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """Compiles the generated program, with debug information, once for each build."""
    folder = tmp_path_factory.mktemp("built")
    (folder / "graph.c").write_text(CallGraph(seed=3).source)

    def program_for(build):
        path = folder / re.sub(r"\W", "", "".join(build))
        if not path.exists():
            compile_program(build._replace(flags=build.flags + " -g"), folder / "graph.c", path)
        return path
    return program_for


def check_dwarf(probe, path, rows):
    addresses = [address for start, end, _ in rows for address in (start, end - 1)]
    truths = [rule for *_, rule in rows for _ in range(2)]
    for address, truth, answer in zip(addresses, truths, ask(probe, path, "dwarf", addresses)):
        found = parse_rule(answer)
        if found == "outermost":  # readelf prints "undefined" and "no rule yet" alike.
            assert truth.slots["ra"][0] == "r", hex(address)
        elif truth.base is None:
            assert isinstance(found, Rule), hex(address)
        else:
            assert found == truth, hex(address)


@pytest.mark.parametrize("arch", ("arm64", "x86-64"))
def test_every_row_of_libc_eh_frame(probe, arch):
    rows = unwind_rules.dwarf_rows(LIBC[arch])
    assert len(rows) > 10000
    check_dwarf(probe, LIBC[arch], rows)


def rule_of_exidx_listing(lines):
    base, offset, slots = 13, 0, {}
    for line in lines:
        if step := re.search(r"vsp = vsp ([+-]) (\d+)", line):
            offset += int(step[1] + step[2])
        elif register := re.search(r"vsp = r(\d+)", line):
            base, offset = int(register[1]), 0
        elif doubles := re.search(r"pop \{D(\d+)(?:-D(\d+))?", line):
            offset += 8 * (int(doubles[2] or doubles[1]) - int(doubles[1]) + 1)
        elif "pop {r" in line:
            for number in re.findall(r"r(\d+)", line):
                slots[int(number)], offset = offset, offset + 4
    if 13 in slots:
        return Rule(None, slots[13], None)
    places = {number: f"c{at - offset:+}" for number, at in slots.items()}
    return Rule(base, offset, {"ra": places.get(15, places.get(14, "r14")),
                               **{n: places[n] for n in range(4, 12) if n in places}})


@pytest.mark.parametrize("library", ("libc.so.6", "libstdc++.so.6"))
def test_every_entry_of_exidx(probe, library):
    path = LIBC["armhf"].replace("libc.so.6", library)
    entries = [block.splitlines() for block in binutil("readelf", path, "-u").split("\n\n")
               if block.startswith("0x")]
    starts = [int(re.match(r"\w+", head)[0], 16) for head, *_ in entries]
    answers = ask(probe, path, "exidx", starts)
    compared = 0
    for (head, *lines), answer in zip(entries, answers):
        if "cantunwind" in head:
            assert answer == "none", head
        elif any(line.startswith("  0x") for line in lines):  # readelf skips unnamed routines.
            found, truth = parse_rule(answer), rule_of_exidx_listing(lines)
            assert found == truth if truth.base else found[:2] == truth[:2], head
            compared += 1
    assert compared > 300


@pytest.mark.parametrize("compression", ("none", "zlib", "zlib-gnu", "zstd"))
def test_every_row_of_debug_frame(probe, built, tmp_path, compression):
    original = built(GCC_BUILDS[0])
    run("arm-linux-gnueabihf-objcopy", "--only-keep-debug",
        f"--compress-debug-sections={compression}", original, tmp_path / "debug")
    rows = unwind_rules.dwarf_rows(original)
    assert len(rows) > 300
    check_dwarf(probe, tmp_path / "debug", rows)


def test_eh_frame_without_its_header(probe, built):
    path = built(Build("arm64", "gcc", "-O2 -static -Wl,--no-eh-frame-hdr"))
    assert "GNU_EH_FRAME" not in binutil("readelf", path, "-l")
    check_dwarf(probe, path, unwind_rules.dwarf_rows(path))


def test_the_expression_for_the_x86_plt(probe):
    """Each entry pushes a word in its eleventh byte."""
    plt = int(re.search(r" \.plt +\w+ +(\w+)", binutil("readelf", LIBC["x86-64"], "-SW"))[1], 16)
    answers = ask(probe, LIBC["x86-64"], "dwarf", [plt + 16, plt + 26, plt + 27])
    assert [parse_rule(answer)[:2] for answer in answers] == [(7, 8), (7, 8), (7, 16)]


@pytest.mark.parametrize("build", GCC_BUILDS + CLANG_BUILDS, ids=" ".join)
def test_code_analysis_agrees_with_dwarf(probe, built, build):
    """Clang's DWARF holds only at calls. GCC's misses the second step of a long `add sp`."""
    results = list(unwind_rules.audit(probe, built(build), calls_only=build.compiler == "clang"))
    odd = [result for result in results if result[1] not in ("right", "outermost")]
    assert len(results) > 100
    assert not [result for result in odd if result[0] == "return"]
    assert len(odd) <= len(results) * 0.005, odd[:5]


@pytest.mark.parametrize("build", GCC_BUILDS + CLANG_BUILDS, ids=" ".join)
def test_bounds_of_stripped_functions(probe, built, tmp_path, build):
    original, stripped = built(build), tmp_path / "stripped"
    run("llvm-objcopy", "--strip-all", "-R", ".eh_frame", "-R", ".eh_frame_hdr", original, stripped)
    code = [instruction for instruction in unwind_rules.instructions(original)
            if re.fullmatch(r"(f|tail_f|compare_f)\d+|main", instruction.function)]
    starts = {}
    for instruction in code:
        starts.setdefault(instruction.function, instruction.address)

    answers = ask(probe, stripped, "function", [instruction.address for instruction in code])
    wrong = collections.Counter(
        instruction.function for instruction, answer in zip(code, answers)
        if answer.split()[::2] != [f"{starts[instruction.function]:x}",
                                   "thumb" if instruction.thumb else "arm"])
    assert wrong.total() <= len(code) * 0.01, wrong


def assemble(folder, source, arch="armhf"):
    """Returns the program, stripped, and the addresses of its labels."""
    syntax = ".syntax unified" if arch == "armhf" else ""
    (folder / "code.s").write_text(f"{syntax}\n.globl _start\n_start: b .\n{source}\n")
    compile_program(Build(arch, "gcc", "-nostdlib -static"), folder / "code.s", folder / "code")
    symbols = map(str.split, binutil("nm", folder / "code").splitlines())
    labels = {name: int(address, 16) for address, _, name in symbols}
    binutil("strip", folder / "code")
    return folder / "code", labels


def test_a_literal_before_a_prologue_is_no_part_of_it(probe, tmp_path):
    path, labels = assemble(tmp_path, """.thumb
        ldr r0, 1f; bx lr
        1: .word 0x000cb0b4  @ sub sp, #208
        push {r4, lr}; sub sp, #8
        2: bl _start; here: b 2b""")
    rule = parse_rule(ask(probe, path, "return", [labels["here"] + 1])[0])
    assert (rule.offset, rule.slots["ra"]) == (16, "c-4")


def test_the_first_push_of_a_function_that_never_returns(probe, tmp_path):
    """The rule has to be sure, or that of .ARM.exidx would be preferred."""
    path, labels = assemble(tmp_path, ".arm; here: push {r4, lr}; 1: bl _start; b 1b")
    assert ask(probe, path, "pc", [labels["here"]]) == ["arm call sure 13+0 ra=r14"]


def test_cases_that_share_one_computed_goto(probe, tmp_path):
    path, labels = assemble(tmp_path, """.arm
        push {r4, lr}; mov r4, r0
        1: ldr r3, [r4], #4; mov pc, r3
        add r0, r0, #1; b 1b
        here: add r0, r0, #2; b 1b
        pop {r4, pc}""")
    rule = parse_rule(ask(probe, path, "pc", [labels["here"]])[0].removeprefix("arm "))
    assert (rule.offset, rule.slots["ra"]) == (8, "c-4")


def rule_at(probe, folder, arch, kind, source):
    """The base, the offset and the place of the return address, at the label `here`."""
    path, labels = assemble(folder, source, arch)
    address = labels["here"] + (kind == "return" and ".thumb" in source)
    rule = parse_rule(re.sub("^(arm|thumb) ", "", ask(probe, path, kind, [address])[0]))
    return (rule.base, rule.offset, rule.slots["ra"]) if isinstance(rule, Rule) else rule


@pytest.mark.parametrize("kind, source, rule", [
    ("return", """.thumb; push {r4, r6, r7, lr}; add r7, sp, #8; cbz r0, here; bl _start
        here: cmp r2, r1; ittt eq; subeq r4, r7, #8; moveq sp, r4; popeq {r4, r6, r7, pc}
        bl _start; udf 0""", (7, 8, "c-4")),
    ("pc", ".thumb; push {r4, lr}; bl _start; pop {r4}; pop {r1}; here: bx r1", (13, 0, "r1")),
    ("pc", """.thumb; push {r1, r2, r3}; push {lr}; bl _start
        pop {r3}; here: add sp, #12; bx r3""", (13, 12, "r3")),
    ("pc", ".thumb; push {r4, lr}; bl _start; pop {r4, lr}; here: bx r3", (13, 0, "r14")),
    ("return", """.thumb; push {r4, lr}; sub sp, #8; bl 1f; udf 0
        2: add sp, #8; pop {r4, pc}; .fill 1200, 2, 0xde00
        1: bl _start; here: bl 2b; udf 0""", (13, 16, "c-4")),
    ("return", """.thumb; 2: cbz r0, 1f; push {r4, lr}; pop {r4, pc}; 1: bx lr
        .fill 1200, 2, 0xde00; 3: bl _start; here: bl 2b; b 3b""", "outermost"),
    ("return", """.thumb; 1: bl _start; here: bl 2f; .byte 1, 1; b 1b
        2: push {r1}; mov r1, lr; udf 0""", "none"),
], ids=["stack protector", "popped link", "popped below arguments", "tail call", "far jump",
        "real call", "switch helper"])
def test_thumb_epilogues(probe, tmp_path, kind, source, rule):
    assert rule_at(probe, tmp_path, "armhf", kind, source) == rule


@pytest.mark.parametrize("kind, source, rule", [
    ("return", """stp x29, x30, [sp, #-16]!; sub sp, sp, #160; bl _start
        here: bl 1f; ldp x29, x30, [sp], #16; ret
        1: add sp, sp, #160; ret""", (31, 176, "c-8")),
    ("return", """stp x29, x30, [sp, #-16]!; bl 1f
        2: bl _start; here: b 2b
        1: sub sp, sp, #160; ret""", (31, 176, "c-8")),
    ("return", """sub sp, sp, #32; mov x5, x30; bl 1f; mov x30, x5; stp x29, x30, [sp]
        2: bl _start; here: b 2b
        1: mov x0, x1; ret""", (31, 32, "c-24")),
    ("pc", """stp x29, x30, [sp, #-16]!; here: bl 1f; mov sp, x29; ldp x29, x30, [sp], #16; ret
        1: mov x29, sp; sub sp, sp, #32; b _start""", (31, 16, "c-8")),
    ("return", "mov x1, x30; bl 1f; here: mov x30, x1; ret; 1: mov x0, x2; ret", (31, 0, "r1")),
    ("pc", "stp x29, x30, [sp, #-16]!; bl here; b .; here: sub sp, sp, #160; ret", "none"),
    ("pc", """stp x29, x30, [sp, #-16]!; here: bl 1f; ldp x29, x30, [sp], #16; ret
        1: sub sp, sp, #32; b 2f; 2: add sp, sp, #32; ret""", (31, 16, "c-8")),
    ("pc", """stp x29, x30, [sp, #-16]!; here: bl 1f; ldp x29, x30, [sp], #16; ret
        1: sub sp, sp, #32; br x0""", (31, 16, "c-8")),
    ("return", """stp x29, x30, [sp, #-16]!; mov x29, sp; sub sp, sp, x0; bl _start
        here: sub sp, sp, x0; bl 1f; mov sp, x29; ldp x29, x30, [sp], #16; ret
        1: str x29, [sp, #-16]!; ldr x29, [sp], #16; ret""", (29, 16, "c-8")),
], ids=["epilogue", "prologue", "before the save", "calls on", "parked link", "frame to come",
        "real loop", "real goto", "real leaf"])
def test_calls_to_outlined_snippets(probe, tmp_path, kind, source, rule):
    assert rule_at(probe, tmp_path, "arm64", kind, source) == rule


def test_a_snippet_before_the_save_of_the_link_ends_no_function(probe, tmp_path):
    path, labels = assemble(tmp_path, """
        first: sub sp, sp, #32; mov x5, x30; bl snippet; mov x30, x5; stp x29, x30, [sp]
        bl _start; ldp x29, x30, [sp], #32; ret
        snippet: mov x0, x1; ret""", "arm64")
    assert int(ask(probe, path, "callee", [labels["first"]])[0], 16) == labels["snippet"]


@pytest.mark.parametrize("copy, mask", [("x14", "x15"), ("x1", "x16")])
def test_an_sp_that_is_masked_against_speculation(probe, tmp_path, copy, mask):
    masking = f"mov {copy}, sp; and {copy}, {copy}, {mask}; mov sp, {copy}"
    assert rule_at(probe, tmp_path, "arm64", "return", f"""stp x29, x30, [sp, #-48]!; {masking}
        bl _start; here: ldp x29, x30, [sp], #48; {masking}; ret""") == (31, 48, "c-40")


@pytest.mark.parametrize("last_case", ("(3f - 1b) / 2", "0xbf00"), ids=("unpadded", "padded"))
def test_constants_behind_a_switch_table_are_no_cases(probe, tmp_path, last_case):
    """Taken for cases, the constant and the nop would each lead to another function's return."""
    assert rule_at(probe, tmp_path, "armhf", "return", f""".thumb; push {{r4, lr}}; bl _start
        here: ldr r1, 2f; tbh [pc, r0, lsl #1]
        1: .short (3f - 1b) / 2, {last_case}
        2: .short (4f - 1b) / 2, (4f - 1b) / 2
        3: pop {{r4, pc}}
        4: pop {{r4-r7, pc}}
        .org 1b + 2 * 0xbf00; pop {{r4-r7, pc}}""") == (13, 8, "c-4")


def test_a_constant_loaded_through_its_address_starts_no_function(probe, tmp_path):
    path, labels = assemble(tmp_path, """.thumb
        first: push {r4, lr}; ldr r0, 1f; adr r3, 2f; ldrd r2, r3, [r3]; ldr r1, 3f; pop {r4, pc}
        .balign 4
        1: .word 0x000505ac
        2: .word 0x05265c00, 0
        3: .word 0x0005059e
        second: push {r4, lr}; pop {r4, pc}""")
    start, end, _ = ask(probe, path, "function", [labels["first"]])[0].split()
    assert (int(start, 16), int(end, 16)) == (labels["first"], labels["second"])


@pytest.mark.parametrize("triplet", ("arm-linux-gnueabihf", "arm-linux-gnueabi"))
def test_the_exception_unwinder_is_left_through_its_own_registers(probe, triplet):
    path = f"/usr/{triplet}/lib/libgcc_s.so.1"
    call = next(instruction for instruction in unwind_rules.instructions(path)
                if instruction.function.startswith("_Unwind_RaiseException@")
                and instruction.text.startswith("bl\t"))
    answer, = ask(probe, path, "return", [call.address + call.size + call.thumb])
    assert re.match(r"call sure \*13\+60 ra=.\+68 ", answer)
