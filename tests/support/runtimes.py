"""Programs that are more than plain C (tests/workloads/runtimes), and what their stacks must be."""

import collections
import os
import re
import shutil

from support.programs import ROOT, run
from support.stack_lab import TRIPLETS, Build

SOURCES = ROOT / "tests/workloads/runtimes"
BOTH = ("armhf", "arm64")
USUAL_TIME = 150

FRAME = "[^;]+"
MAIN = rf"_start(;{FRAME}){{1,2}};main"
CONTEXT = r"(libc\.so[^;]*;)?in_context"  # A newer glibc calls it, and an older one jumps to it.
GOROUTINE = rf"runtime\.goexit[^;]*(;{FRAME})?;main\.work"


def c(source, compiler="gcc", flags="-O2", arch=None):
    return lambda lab, name: lab.deploy(name, Build(arch or lab.arch, compiler, flags),
                                        SOURCES / source)


def go(*sources, flags=()):
    def deploy(lab, name):
        settings = {"GOARCH": lab.arch.removesuffix("hf"), "GOARM": "7",
                    "CGO_ENABLED": str(len(sources) - 1), "CC": f"{TRIPLETS[lab.arch]}-gcc"}
        run("go", "build", *flags, "-o", lab.symbols / name, *sources, cwd=SOURCES,
            env=os.environ | settings)
        shutil.copy(lab.symbols / name, lab.deployed)
    return deploy


def script(source):
    return lambda lab, name: shutil.copy(SOURCES / source, lab.deployed / name)


# In `command`, {0} is the program and {1} its milliseconds. In `stacks`, each key must be in some
# stacks, and each of those must begin with the value. `ending` is that of nearly all its stacks,
# and `least_time` the milliseconds that give enough of them.
Kind = collections.namedtuple("Kind", "boards deploy stacks command ending least_time",
                              defaults=("./{0} {1}", "whole", USUAL_TIME))

GO_STACKS = {
    r"main\.descend;main\.spin$": rf"{GOROUTINE}(;main\.descend){{4}};main\.spin$",
    r"main\.main;main\.spin$": r"runtime\.goexit[^;]*;runtime\.main;main\.main;main\.spin$",
}
KINDS = {
    "go": Kind(BOTH, go("goroutines.go"), GO_STACKS),
    "go-stripped": Kind(BOTH, go("goroutines.go", flags=("-ldflags", "-s -w")), GO_STACKS),
    "cgo": Kind(BOTH, go("goroutines.go", "with_c.go"), {
        "spin_in_c": rf"runtime\.asmcgocall[^;]*(;{FRAME})?;in_c;spin_in_c",
        r"main\.fromC;main\.spin": rf"{GOROUTINE};.*_Cfunc_in_c.*;runtime\.cgocallback"}),
    "coroutines": Kind(BOTH, c("coroutines.c"), {
        **{f"{entry};spin": f"{entry};spin"
           for entry in ("returned_into", "jumped_into", "never_ends")},
        "in_context;spin": f"{CONTEXT};spin",
        "behind_trampoline": "trampoline;behind_trampoline",
        "by_return$": f"(never_ends;|{MAIN};)?by_return$"}, least_time=30),
    "no-return": Kind(("armhf",), c("no_return.c", "clang"), {
        "main;spin": "main;spin", "main$": "main$", "serve$": r"(libc[^;]*;)*serve$"},
        least_time=30),
    "generated": Kind(BOTH, c("generated.c"), {
        f"{piece}{rest}$": f"{MAIN};enter;{piece}{rest}$"
        for piece in ("with_record", "without_record") for rest in ("", ";called_back")},
        "./{0} {1} both"),
    "exceptions": Kind(BOTH, c("throws.cc", "g++"), {
        "__cxa_throw": f"{MAIN};catcher;guarded;plain;thrower;__cxa_throw(?!;__cxa_throw)",
        "guarded|__cxa_end_cleanup|libgcc_s": MAIN,
        # On 32-bit ARM the frames that the exception has passed are gone.
        "_Unwind_R": f"{MAIN};catcher(;guarded(;plain(;thrower)?)?)?(;__cxa[^;]*)?;_Unwind_R"}),
    "kernel-pages": Kind(BOTH, c("kernel_pages.c", flags="-O2 -static", arch="armhf"), {
        "on_signal": f"{MAIN};signalled;_*kill;sigreturn;on_signal",
        "__kuser_cmpxchg$": f"{MAIN};use_helpers;__kuser_cmpxchg$",
        "__kuser_cmpxchg64$": f"{MAIN};use_helpers;__kuser_cmpxchg64$"}, least_time=60),
    "fork": Kind(BOTH, c("forks.c"), {"descend;spin": f"{MAIN}(;descend){{16}};spin"}),
    "hole": Kind(BOTH, c("forks.c"), {"with_hole;spin": f"{MAIN};with_hole;spin"},
                 "./{0} {1} hole"),
    "alternate-stack": Kind(BOTH, c("alternate_stack.c"), {
        "on_signal": rf"{FRAME}(;{FRAME}){{2,3}};on_signal"}, ending="alternate signal stack"),
}

# These need a board with more on it.
INTERPRETER_BOARD = {"BOARD_SUITE": "trixie", "BOARD_PACKAGES": "python3-minimal nodejs"}
INTERPRETERS = {
    "python": Kind(("arm64",), script("calls.py"), {
        "py::inner": "_start;.*;py::<module>.*;py::outer.*;py::inner"}, "python3 -X perf {0} {1}"),
    "node": Kind(BOTH, script("calls.js"), {"fibonacci": "_start;.*outer.*fibonacci"},
                 "node --perf-basic-prof --interpreted-frames-native-stack {0} {1}"),
}


def plan(lab, name, kind, milliseconds, frequency=1000):
    kind.deploy(lab, name)
    lab.plan(name, "device", kind.command.format(name, milliseconds), frequency)


def lines_of(stacks):
    """Without the command's name, and without the loader, which is slow under emulation."""
    lines = collections.Counter()
    for stack, count in stacks.items():
        if not any(re.match(r"ld-linux|_dl_start|.*_execve$", frame) for frame in stack):
            lines[";".join(stack[1:])] += count
    return lines


def share_with_ending(lines, ending):
    def ending_of(line):
        cut = re.match(r"\[cut: (.*?)\]", line)
        return cut[1] if cut else "whole"
    return sum(count for line, count in lines.items() if ending_of(line) == ending) / lines.total()


def wrong_lines(lines, kind):
    """Those that go against the kind's `stacks`, and are not marked as cut."""
    return collections.Counter({
        line: count for line, count in lines.items() for selector, expected in kind.stacks.items()
        if re.search(selector, line) and not re.match(expected, line)
        and (kind.ending != "whole" or not line.startswith("[cut"))})
