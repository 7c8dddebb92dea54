"""--inline and source lines where DWARF is spread over several files: .dwo, .dwp and dwz.

Each program is also built in one piece, and what llvm-addr2line reads from that is the judge."""

import shutil
from collections import Counter

import pytest

from support.binaries import ARM64, ARMHF, Binary, counts
from support.programs import folded, report, run

HEADER = """
extern volatile unsigned sink;
#define INLINE inline __attribute__((always_inline))
namespace maths {
struct Mixer {
    unsigned factor, unused[8];
    INLINE unsigned step(unsigned x) const { sink = x; return x * factor + sink; }
};
template <class T> INLINE T twice(const Mixer &mixer, T x) {
    x = mixer.step(x);
    if (__builtin_expect(x == 7, 0))
        sink = mixer.step(x + 3);
    return mixer.step(x);
}
}
static INLINE unsigned private_loop(unsigned n) {
    maths::Mixer mixer = {sink, {}};
    for (unsigned i = sink; i; i--)
        n += maths::twice(mixer, i);
    return n;
}
"""
SOURCES = {
    "include/maths.h": HEADER,
    "a.cc": '#include "include/maths.h"\nvolatile unsigned sink;\nunsigned second(unsigned);\n'
            "unsigned discarded(unsigned n) { return private_loop(n) * private_loop(n + 2); }\n"
            'extern "C" unsigned first(unsigned n) { return second(private_loop(n)) + 1; }\n',
    "b.cc": '#include "include/maths.h"\nunsigned second(unsigned n) { return private_loop(n); }\n',
}
COMPILERS = {
    "gcc": [ARMHF + "g++"],
    "gcc-dwarf4": [ARM64 + "g++", "-gdwarf-4", "-gz"],
    "clang": ["clang++", "--target=aarch64-linux-gnu", "-fuse-ld=lld"],
}
NO_TOOLS = "--addr2line", "absent"


def build(folder, compiler, *flags):
    """The sources are beside `folder`, so that all builds have the same paths for them."""
    folder.mkdir()
    for name, text in SOURCES.items():
        (folder.parent / name).parent.mkdir(exist_ok=True)
        (folder.parent / name).write_text(text)
    command = [*COMPILERS[compiler], "-O2", "-g", "-ffunction-sections", "-fno-exceptions", *flags]
    run(*command, "-c", folder.parent / "a.cc", folder.parent / "b.cc", cwd=folder)
    run(*command, "a.o", "b.o", "-nostdlib", "-pie", "-Wl,--gc-sections,--build-id,-e,first",
        "-o", "app", cwd=folder)
    return folder / "app"


def sample_everywhere(path):
    program = Binary(path)
    addresses = [address for start, (_, size) in program.functions.items()
                 for address in range(start, start + size, 4)]
    return program.recording(addresses).write(path.parent.with_suffix(".data"))


def findings(*options):
    return (folded(*options, "--inline"), Counter(counts(*options, key="srcline")),
            Counter(counts(*options, "--inline", key="srcline")))


@pytest.fixture(scope="module", params=COMPILERS)
def builds(request, tmp_path_factory):
    """The folder that has them, and the findings for the build in one piece."""
    root = tmp_path_factory.mktemp("dwarf")
    whole = build(root / "whole", request.param)
    sample_everywhere(build(root / "split", request.param, "-gsplit-dwarf"))
    truth = findings(sample_everywhere(whole), "--binaries", whole, "--addr2line", "llvm-addr2line")
    assert any("private_loop" in stack[-3] and "Mixer::step(unsigned int) const" in stack[-1]
               for stack in truth[0])
    return root, request.param, truth


def test_dwo_files_where_they_were_built(builds, tmp_path):
    root, _, truth = builds
    shutil.copy(root / "split/app", tmp_path)
    assert findings(root / "split.data", "--binaries", tmp_path, *NO_TOOLS) == truth
    listing = report("annotate", root / "split.data", "--binaries", tmp_path, "--source", root)
    assert "n += maths::twice(mixer, i);" in listing.stdout


def test_dwo_files_that_have_moved(builds, tmp_path):
    root, compiler, truth = builds
    program = build(root / "moved", compiler, "-gsplit-dwarf")
    options = sample_everywhere(program), "--binaries", program
    (tmp_path / "deep").mkdir()
    for name in "a.dwo", "b.dwo":
        shutil.move(program.with_name(name), tmp_path / "deep")
    shutil.copy(tmp_path / "deep/b.dwo", program.with_name("a.dwo"))  # Not the unit that it wants.

    message = report(*options, "--inline").stderr
    assert "a.dwo and others" in message and ".dwo files, or app.dwp, with --binaries" in message
    assert folded(*options, "--inline") == folded(*options)
    assert counts(*options, key="srcline") == truth[1]
    assert findings(*options, "--binaries", tmp_path) == truth


@pytest.mark.parametrize("builds, packer", [("gcc-dwarf4", "dwp"), ("clang", "llvm-dwp")],
                         indirect=["builds"])  # Neither can pack GCC's DWARF 5.
def test_dwp_package(builds, packer, tmp_path):
    root, compiler, truth = builds
    program = build(root / "packed", compiler, "-gsplit-dwarf", "-gz=none")
    data, pieces = sample_everywhere(program), sorted(program.parent.glob("*.dwo"))
    run(packer, *pieces, "-o", tmp_path / "app.dwp")
    for piece in pieces:
        piece.unlink()
    assert findings(data, "--binaries", program, "--binaries", tmp_path / "app.dwp") == truth
    (tmp_path / "bin").mkdir()
    shutil.copy(program, tmp_path / "bin")
    shutil.move(tmp_path / "app.dwp", tmp_path / "bin")
    assert findings(data, "--sysroot", tmp_path) == truth


def packaged(root, sysroot, *dwz_options):
    """Installs the whole build as a distribution does. Returns the shared file."""
    program, digits = root / "whole/app", Binary(root / "whole/app").build_id
    debug = sysroot / f"usr/lib/debug/.build-id/{digits[:2]}/{digits[2:]}.debug"
    shared = sysroot / "usr/lib/debug/.dwz/arm/package.debug"
    for folder in debug.parent, shared.parent, sysroot / "bin":
        folder.mkdir(parents=True)
    run("llvm-strip", program, "-o", sysroot / "bin/app")
    for copy in debug, sysroot / "sibling":
        run("llvm-objcopy", "--only-keep-debug", "--decompress-debug-sections", program, copy)
    run("dwz", "-m", shared, *dwz_options, debug, sysroot / "sibling")
    return shared


@pytest.mark.parametrize("builds", ["gcc", "gcc-dwarf4"], indirect=True)  # dwz refuses Clang's.
@pytest.mark.parametrize("dwz_options", [
    ("-M", "/usr/lib/debug/.dwz/arm/package.debug"), ("--relative",), ("--relative", "--dwarf-5")])
def test_dwz_file_under_the_sysroot(builds, dwz_options, tmp_path):
    root, _, truth = builds
    shared = packaged(root, tmp_path / "root", *dwz_options)
    options = root / "whole.data", "--sysroot", tmp_path / "root"
    assert findings(*options, *NO_TOOLS) == truth

    shutil.move(shared, tmp_path)
    shutil.copy(root / "whole/app", shared)
    assert "package.debug of this build cannot be found; pass it with --binaries" in report(
        *options, "--inline").stderr
    assert folded(*options, "--inline", "--binaries", tmp_path / shared.name) == truth[0]


@pytest.mark.parametrize("builds", ["gcc"], indirect=True)
def test_damage_gets_a_note(builds, tmp_path):
    root = builds[0]
    (tmp_path / "junk").write_bytes(b"\xff" * 64)
    run(ARMHF + "objcopy", f"--update-section=.debug_line={tmp_path}/junk", root / "split/app",
        tmp_path / "app")
    result = report(root / "split.data", "--binaries", tmp_path / "app", "--inline")
    assert "debug information is damaged" in result.stderr and "Mixer::step" in result.stdout


RUST_NAMES = {
    "_ZN40_$LT$r..W$LT$u64$GT$$u20$as$u20$r..S$GT$4step17hcb8269643987aba2E":
        "<r::W<u64> as r::S>::step",
    "_ZN1r4main28_$u7b$$u7b$closure$u7d$$u7d$17ha86af84d9cc65291E": "r::main::{{closure}}",
    "_RNvCs1234_1r5outer": "r::outer",
}


@pytest.mark.parametrize("flags, tools", [
    ((), ()), ((), ("--addr2line", "llvm-addr2line")), ((), ("--objdump", "llvm-objdump")),
    (("-gsplit-dwarf",), ()), (("-gsplit-dwarf",), ("--objdump", "llvm-objdump"))])
def test_rust_names_whatever_the_tool(flags, tools, tmp_path):
    """C++ with the symbols of Rust, in both of its manglings."""
    source = "volatile int sink;\n"
    for number, symbol in enumerate(RUST_NAMES):
        inline = "inline __attribute__((always_inline))" * (number != 1)
        source += f'{inline} void f{number}() asm("{symbol}");\n'
    source += "void f0() { sink = 1; }\nvoid f2() { sink = 2; }\nvoid f1() { f0(); f2(); }\n"
    (tmp_path / "build").mkdir()
    (tmp_path / "r.cc").write_text(source)
    run(ARM64 + "g++", "-O1", "-g", *flags, "../r.cc", "-shared", "-nostdlib", "-Wl,--build-id",
        "-o", "app", cwd=tmp_path / "build")
    stacks = folded(sample_everywhere(tmp_path / "build/app"), "--binaries", tmp_path / "build",
                    "--inline", *tools)
    assert {name for stack in stacks for name in stack[2:]} == set(RUST_NAMES.values())
