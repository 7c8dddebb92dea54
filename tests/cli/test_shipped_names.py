"""Names from a file as it ships: without section headers, with MiniDebugInfo, or from Go."""

import lzma
import os
import shutil

import pytest

from support.binaries import ARM64, ARMHF, X86_64, Binary, build, counts
from support.programs import record, report, run

SOURCE = """
static int __attribute__((noinline)) hidden(int x) { return x * 3; }
int exported(int x) { return hidden(x) + 1; }
namespace app { int last(int x) { return x - 1; } }
"""
SPINNER = """
volatile unsigned sink;
void __attribute__((noinline)) spin(void) { for (unsigned i = 0; i < 50000000; i++) sink = i; }
int main(void) { spin(); }
"""
GO = """package main

var sink uint32

//go:noinline
func spin() {
    for i := 0; i < 100000000; i++ { sink = sink*33 + 1 }
}

func main() { spin() }
"""
NAMES = {"_ZL6hiddeni": "hidden(int)", "_Z8exportedi": "exported(int)",
         "_ZN3app4lastEi": "app::last(int)"}


def sampled_library(prefix, folder, *flags):
    library = build(prefix, folder / "full", SOURCE, "-shared", "-nostdlib", *flags, suffix=".cc")
    (folder / "bin").mkdir()
    return library, library.recording([library[name] + 4 for name in NAMES]).write(folder / "data")


@pytest.mark.parametrize("prefix, hash_style", [(ARMHF, "gnu"), (ARMHF, "sysv"), (ARM64, "gnu")])
def test_exports_of_a_file_without_section_headers(prefix, hash_style, tmp_path):
    library, data = sampled_library(prefix, tmp_path, f"-Wl,--hash-style={hash_style}")
    run("llvm-strip", "--strip-sections", library.path, "-o", tmp_path / "bin/app")
    found = counts(data, "--sysroot", tmp_path)
    assert {name for name in found if "+0x" not in name} == {"exported(int)", "app::last(int)"}
    listing = report("annotate", data, "--sysroot", tmp_path, "--symbol", "app::last(int)").stdout
    assert "sub" in listing


def test_record_stores_the_exports_of_such_a_file(tmp_path):
    program = build(X86_64, tmp_path / "app", SPINNER, "-rdynamic")
    run("llvm-strip", "--strip-sections", program.path)
    record("-e", "cpu-clock:u", "-o", tmp_path / "data", program.path)
    program.path.unlink()
    assert next(iter(counts(tmp_path / "data"))) == "spin"


def with_mini_debug_info(library, folder, change=lambda packed: packed):
    run(ARMHF + "objcopy", "--only-keep-debug", library.path, folder / "mini")
    run(ARMHF + "objcopy", "-S", "--keep-symbol=_ZL6hiddeni", folder / "mini")
    (folder / "mini.xz").write_bytes(change(lzma.compress((folder / "mini").read_bytes())))
    run(ARMHF + "objcopy", "-S", f"--add-section=.gnu_debugdata={folder}/mini.xz", library.path,
        folder / "bin/app")


def test_mini_debug_info(tmp_path):
    library, data = sampled_library(ARMHF, tmp_path)
    with_mini_debug_info(library, tmp_path)
    for _ in "cold", "from the cache":
        assert set(counts(data, "--sysroot", tmp_path)) == set(NAMES.values())
    assert "missing" not in report(data, "--sysroot", tmp_path).stderr


def zstd_bomb(_):
    """Each block repeats one byte 128 Ki times."""
    return b"\x28\xb5\x2f\xfd\0\x38" + ((1 << 20 | 2).to_bytes(3, "little") + b"\0") * 40000


@pytest.mark.parametrize("change, complaint", [
    (lambda packed: packed[:-40], "is damaged"), (lambda _: b"junk", "is damaged"),
    (lambda _: lzma.compress(b"text"), "holds no ELF file"),
    pytest.param(zstd_bomb, "unpacks to more than 256 MiB", marks=pytest.mark.once)])
def test_bad_mini_debug_info_costs_only_its_names(change, complaint, tmp_path):
    library, data = sampled_library(ARMHF, tmp_path)
    with_mini_debug_info(library, tmp_path, change)
    result = report(data, "--sysroot", tmp_path)
    assert f".gnu_debugdata of app are left out, as it {complaint}" in result.stderr
    assert "exported" in result.stdout and "hidden" not in result.stdout


@pytest.fixture(scope="module")
def go_program(tmp_path_factory):
    folder = tmp_path_factory.mktemp("go")
    (folder / "main.go").write_text(GO)
    run("go", "build", "-ldflags=-w", "-o", "full", "main.go", cwd=folder,
        env={**os.environ, "CGO_ENABLED": "0"})
    run("strip", folder / "full", "-o", folder / "app")
    run("llvm-strip", folder / "full", "-o", folder / "scrambled")  # Its sections lose their names.
    return Binary(folder / "full")


@pytest.mark.parametrize("name", ["app", "scrambled"])
def test_go_without_symbols(go_program, name, tmp_path):
    addresses = list(go_program.functions)[::7]
    data = go_program.recording(addresses).write(tmp_path / "data")
    stripped = shutil.copy(go_program.path.with_name(name), tmp_path / "app")
    found = counts(data, "--binaries", stripped)
    assert not any("+0x" in name for name in found) and len(found) > 100
    plain = {name for name in found if name.startswith("runtime.") and name[8:].isalnum()}
    true_names = {go_program.functions[at][0].removesuffix(".abi0") for at in addresses}
    assert plain and plain <= true_names

    go_program.recording([go_program["main.spin"]]).write(data)
    [line] = counts(data, "--binaries", stripped, key="srcline")
    assert line.endswith(("main.go:6", "main.go:7"))


def test_record_stores_the_names_of_go(go_program, tmp_path):
    shutil.copy(go_program.path.with_name("app"), tmp_path)
    record("-e", "cpu-clock:u", "-o", tmp_path / "data", tmp_path / "app")
    (tmp_path / "app").unlink()
    assert next(iter(counts(tmp_path / "data"))) == "main.spin"


def test_a_damaged_go_table_gets_a_note(go_program, tmp_path):
    image = bytearray(go_program.path.with_name("app").read_bytes())
    count_at = go_program["runtime.pclntab"] - go_program.code[0][1] + go_program.code[0][0] + 8
    image[count_at:count_at + 4] = b"\xff" * 4
    (tmp_path / "app").write_bytes(image)
    data = go_program.recording([go_program["main.spin"]]).write(tmp_path / "data")
    assert ".gopclntab of app are left out" in report(data, "--binaries", tmp_path / "app").stderr
