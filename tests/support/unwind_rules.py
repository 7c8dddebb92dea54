"""Compares our unwind rules with what binutils reads in a file's tables."""

import bisect
import collections
import re

from support.programs import HOST_PRESET, ROOT, run

TOOL_PREFIXES = {40: "arm-linux-gnueabihf-", 183: "aarch64-linux-gnu-", 62: ""}
X86_NUMBERS = {"rax": 0, "rbx": 1, "rcx": 2, "rdx": 3, "rsi": 4, "rdi": 5, "rbp": 6, "rsp": 7,
               **{f"r{n}": n + 8 for n in range(8, 16)}}
PRESERVED = {40: range(4, 12), 183: range(19, 30), 62: (1, 6, 20, 21, 22, 23)}

# `base` is a register's number, or None for an expression. `slots` maps numbers and "ra" to places.
Rule = collections.namedtuple("Rule", "base offset slots")
Instruction = collections.namedtuple("Instruction", "address size thumb text function")


def machine_of(path):
    with open(path, "rb") as file:
        return int.from_bytes(file.read(20)[18:], "little")


def binutil(name, path, *options):
    return run(TOOL_PREFIXES[machine_of(path)] + name, *options, path).stdout


def build_probe(directory):
    build = ROOT / "build" / HOST_PRESET
    flags = ["-fsanitize=address,undefined"] if HOST_PRESET == "sanitize" else []
    run("cc", "-O2", *flags, "-I", ROOT, ROOT / "tests/support/rule_probe.c", "-o",
        directory / "rule_probe", build / "report/libreport_parts.a", build / "common/libcommon.a",
        "-lz", "-lzstd")
    return directory / "rule_probe"


def ask(probe, path, question, addresses):
    lines = "".join(f"{question} {address:x}\n" for address in addresses)
    answers = run(probe, path, input=lines).stdout.splitlines()
    assert len(answers) == len(addresses)
    return answers


def parse_rule(answer):
    """A Rule, or the kind of any other answer."""
    words = answer.split()
    if words[0] != "call":
        return words[0]
    base, offset = re.fullmatch(r"(\*?\d+)([+-]\d+)", words[2]).groups()
    slots = dict(word.split("=") for word in words[3:])
    return Rule(None if "*" in base else int(base), int(offset),
                {key if key == "ra" else int(key): place for key, place in slots.items()})


def register_number(name, machine):
    if machine == 62:
        return X86_NUMBERS.get(name)
    return 31 if name == "sp" else int(name[1:]) if re.fullmatch(r"[rx]\d+", name) else None


def rule_of_row(columns, cells, machine, link):
    cfa = re.fullmatch(r"(\w+)([+-]\d+)", cells[0])
    slots = {"ra": f"r{8 if machine == 62 else link}"}
    for name, cell in zip(columns, cells[1:]):
        number = "ra" if name == "ra" else register_number(name, machine)
        if number == "ra" and cell[0] == "r":
            slots["ra"] = f"r{register_number(cell.split('(')[1][:-1], machine)}" \
                if "(" in cell else cell
        elif (number == "ra" or number in PRESERVED[machine]) and cell not in "us":
            slots[number] = cell if cell[0] == "c" else "lost"
    return Rule(cfa and register_number(cfa[1], machine), cfa and int(cfa[2]), slots)


def dwarf_rows(path):
    """(start, end, Rule) for each row of .eh_frame and .debug_frame, in order of address."""
    machine = machine_of(path)
    text = binutil("readelf", path, "--debug-dump=frames-interp,no-follow-links")
    first_rows, links, result = {}, {}, []
    for block in text.replace(" (", "(").split("\n\n"):
        head, *lines = block.strip().splitlines() or [""]
        columns = lines[0].split()[2:] if lines else []
        fde = re.search(r"FDE cie=(\w+) pc=(\w+)\.\.(\w+)", head)
        if " CIE" in head:
            links[head.split()[0]] = head.split("ra=")[1]
        elif not fde:
            continue
        link = links[fde[1] if fde else head.split()[0]]
        rows = [(int(cells[0], 16), rule_of_row(columns, cells[1:], machine, link))
                for cells in map(str.split, lines[1:])]
        if " CIE" in head and rows:
            first_rows[head.split()[0]] = rows[0][1]
        elif fde and int(fde[2], 16):
            rows = rows or [(int(fde[2], 16), first_rows.get(fde[1]))]
            ends = [start for start, _ in rows[1:]] + [int(fde[3], 16)]
            result += [(start, end, rule) for (start, rule), end in zip(rows, ends)
                       if start < end and rule]
    return sorted(result, key=lambda row: row[0])


def instructions(path):
    """Of an ARM or AArch64 file that has its symbols, without data and padding."""
    result, function = [], None
    pattern = re.compile(r" *(\w+):\t(\w+)( \w+)? *\t(?!\.|nop|udf|\s)(.*)")
    for line in binutil("objdump", path, "-d").splitlines():
        match = pattern.match(line)
        if match:
            size = 4 if match[3] or len(match[2]) == 8 else 2
            result.append(Instruction(int(match[1], 16), size, len(match[2]) == 4, match[4],
                                      function))
        elif line.endswith(">:"):
            function = line.split()[1][1:-2]
    return result


def verdict(found, truth):
    """The table may name a slot whose value is also still, or again, in its register."""
    if not isinstance(found, Rule):
        return "cut" if found == "none" else found
    if found.base == truth.base and found.offset != truth.offset:
        return "wrong"
    for key in found.slots.keys() & truth.slots.keys():
        ours, theirs = found.slots[key], truth.slots[key]
        if ours[0] == theirs[0] == "c" and ours != theirs and found.base is not None:
            return "wrong"
    return "right"


def audit(probe, path, calls_only=False):
    """Code analysis against the file's DWARF: yields (kind of place, verdict, details)."""
    rows = dwarf_rows(path)
    starts = [row[0] for row in rows]
    covered = []
    for instruction in instructions(path):
        _, end, rule = rows[bisect.bisect_right(starts, instruction.address) - 1]
        if starts[0] <= instruction.address < end and rule.base is not None:
            covered.append((instruction, rule))

    # Clang does not save the return address of a function that never returns.
    calls = [(instruction, rule) for instruction, rule in covered
             if re.match(r"bl[xr]?(\w\w)?\t", instruction.text) and rule.slots["ra"][0] == "c"]
    answers = ask(probe, path, "return",
                  [call.address + call.size + call.thumb for call, _ in calls])
    for (call, truth), answer in zip(calls, answers):
        yield "return", verdict(parse_rule(answer), truth), (call, answer, truth)
    if calls_only:
        return
    answers = ask(probe, path, "pc", [instruction.address for instruction, _ in covered])
    for (instruction, truth), answer in zip(covered, answers):
        instruction_set, rule = answer.split(" ", 1)
        right_set = (instruction_set == "thumb") == instruction.thumb
        yield ("pc", verdict(parse_rule(rule), truth) if right_set else "wrong set",
               (instruction, answer, truth))
