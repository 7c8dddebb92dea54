"""Names for the kernel, its modules and JIT code, and those that a recording holds itself."""

import os
import struct
from pathlib import Path

import pytest

from support import perfdata
from support.binaries import ARM64, PID, build, counts
from support.programs import report, run

KERNEL = "[kernel.kallsyms]"
TEXT, MODULE = 0xffff_8000_1000_0000, 0xffff_8000_0100_0000
SOURCE = "static int hidden(void) { return 1; }\nint exported(void) { return hidden() + 1; }\n"


def uleb(value):
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + uleb(value >> 7)


def store_symbols(recording, path, build_id, symbols):
    """As `record` does. Each symbol is a name, a location and a size."""
    digits = bytes.fromhex(build_id)
    body = b"THUMBPRF" + struct.pack("<II", 2, 0) + path.encode() + bytes([0, len(digits)]) + digits
    for name, location, size in symbols:
        body += b"\1" + uleb(location) + uleb(size) + uleb(0) + name.encode() + b"\0"
    recording.record(65, perfdata.padded(body))


def kernel_recording(*addresses, text=TEXT, arch="aarch64"):
    recording = perfdata.Recording(arch=arch)
    recording.mmap(-1, text, 1 << 26, KERNEL + "_text", text, mode=perfdata.KERNEL)
    recording.mmap(-1, MODULE, 1 << 16, "/lib/modules/driver.ko", mode=perfdata.KERNEL)
    for address in addresses:
        recording.sample(PID, kernel=[address])
    return recording


def kallsyms(path, text=TEXT):
    lines = [f"{text:x} T _text", f"{text + 0x100:x} T schedule", f"{text + 0x180:x} t $x",
             f"{text + 0x200:x} W idle", f"{text + 0x300:x} T _etext", f"{text + 0x400:x} D data",
             f"{MODULE + 0x80:x} t driver_poll\t[driver]", f"{MODULE + 0x10:x} t probe\t[driver]"]
    path.write_text("\r\n".join(lines))
    return path


def test_kallsyms(tmp_path):
    data = kernel_recording(TEXT + 0x190, TEXT + 0x200, TEXT + 0x310, MODULE + 0x14, MODULE + 4)
    data = data.write(tmp_path / "data")
    in_kernel = {"schedule": 1, "idle": 1, f"{KERNEL}+{TEXT + 0x310:#x}": 1, "driver.ko+0x4": 1}
    assert counts(data, "--kallsyms", kallsyms(tmp_path / "same")) == {**in_kernel, "probe": 1}
    # After another boot the kernel has moved as a whole, but its modules have not.
    assert counts(data, "--kallsyms", kallsyms(tmp_path / "moved", TEXT + 0x20_0000)) == {
        **in_kernel, "driver.ko+0x14": 1}


def test_a_long_list_from_a_pipe(tmp_path):
    text = "".join(f"{TEXT + 16 * i:x} t {'f' + str(i) if i else '_text'}\n" for i in range(9000))
    data = kernel_recording(*(TEXT + 16 * i + 8 for i in (5, 8000, 700, 8999)))
    assert set(counts(data.write(tmp_path / "data"), "--kallsyms", "/dev/stdin", input=text)) == {
        "f5", "f700", "f8000", "f8999"}


def test_a_list_of_zeros_is_refused(tmp_path):
    (tmp_path / "zeros").write_text("0000000000000000 T _text\n0000000000000000 T schedule\n")
    data = kernel_recording(TEXT + 0x100).write(tmp_path / "data")
    result = report(data, "--kallsyms", tmp_path / "zeros")
    assert "schedule" not in result.stdout and "only zeros" in result.stderr


def test_vmlinux_is_relocated_and_checked(tmp_path):
    vmlinux = build(ARM64, tmp_path / "vmlinux", "void _text(void) {}\n" + SOURCE, "-static",
                    "-nostdlib", "-Wl,-e,_text", "-fno-toplevel-reorder")
    recording = kernel_recording(TEXT + vmlinux["hidden"] - vmlinux["_text"])
    data = recording.write(tmp_path / "data")
    assert counts(data, "--vmlinux", vmlinux.path) == {"hidden": 1}
    assert "<hidden>" not in report("annotate", data, "--vmlinux", vmlinux.path).stdout
    assert "ret" in report("annotate", data, "--vmlinux", vmlinux.path).stdout

    recording.build_id(KERNEL, "12" * 20, perfdata.KERNEL)
    result = report(recording.write(data), "--vmlinux", vmlinux.path)
    assert "hidden" not in result.stdout and vmlinux.build_id in result.stderr


def test_a_module_from_its_file(tmp_path):
    module = build(ARM64, tmp_path / "lib/modules/driver.ko", SOURCE, "-r", "-nostdlib")
    data = kernel_recording(MODULE + module["exported"] + 4).write(tmp_path / "data")
    assert counts(data, "--sysroot", tmp_path) == {"exported": 1}
    assert "100.00%" in report("annotate", data, "--sysroot", tmp_path).stdout


def test_the_kernel_of_this_machine_stands_in_only_for_itself(tmp_path):
    with Path("/proc/kallsyms").open() as lines:
        text = next((int(line.split()[0], 16) for line in lines if line.endswith(" _text\n")), 0)
    assert text, "this user may not see the kernel's addresses"
    recording = kernel_recording(text + 0x1000, text=text, arch=os.uname().machine)
    result = report(recording.write(tmp_path / "data"))
    assert KERNEL + "+0x" in result.stdout and "--kallsyms" in result.stderr

    recording.features[3] = recording.string(os.uname().nodename)
    recording.features[4] = recording.string(os.uname().release)
    assert "+0x" not in report(recording.write(tmp_path / "data")).stdout

    recording.build_id(KERNEL, "12" * 20, perfdata.KERNEL)
    assert KERNEL + "+0x" in report(recording.write(tmp_path / "data")).stdout


def test_jit_map(tmp_path):
    recording = perfdata.Recording()
    recording.mmap(PID, 0x10000, 0x1000, "//anon")
    for address in 0x10004, 0x10104, 0x10200:
        recording.sample(PID, address)
    data = recording.write(tmp_path / "data")
    (tmp_path / "tmp").mkdir()
    (tmp_path / f"tmp/perf-{PID}.map").write_text(
        "10000 20 replaced\n10104 4 freed\nnonsense\n0x10100 0x10 JS:*f a.js:1\n"
        "10000 10 recompiled\n")
    assert counts(data, "--sysroot", tmp_path) == {
        "recompiled": 1, "JS:*f a.js:1": 1, "anon+0x10200": 1}
    assert "perf-PID.map" in report(data, "--sysroot", tmp_path).stderr


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    return build(ARM64, tmp_path_factory.mktemp("lib") / "lib.so", SOURCE, "-shared", "-nostdlib")


def stored_recording(library, path, **names):
    recording = library.recording([library[name] + 4 for name in names])
    store_symbols(recording, "/bin/app", library.build_id,
                  [(stored, library[name], 8) for name, stored in names.items()])
    return recording.write(path)


def test_stored_names_yield_to_the_file_but_fill_its_gaps(library, tmp_path):
    data = stored_recording(library, tmp_path / "data", hidden="_ZN1a6hiddenERSs", exported="old")
    demangled = "a::hidden(std::string&)"
    assert counts(data) == {demangled: 1, "old": 1} and "missing" not in report(data).stderr
    assert counts(data, "--binaries", library.path) == {"hidden": 1, "exported": 1}
    run(ARM64 + "strip", library.path, "-o", tmp_path / "stripped")
    assert counts(data, "--binaries", tmp_path / "stripped") == {demangled: 1, "exported": 1}


def test_stored_names_replace_a_wrong_file_with_a_note(library, tmp_path):
    other = build(ARM64, tmp_path / "bin/app", SOURCE + "int more;", "-shared", "-nostdlib")
    result = report(stored_recording(library, tmp_path / "data", hidden="kept"),
                    "--sysroot", tmp_path)
    assert "kept" in result.stdout and other.build_id in result.stderr


def test_stored_names_need_no_tools(library, tmp_path):
    data = stored_recording(library, tmp_path / "data", hidden="_Z6hiddenv", exported="")
    no_tools = {**os.environ, "PATH": str(tmp_path)}
    assert counts(data, "--binaries", library.path, env=no_tools) == {
        "_Z6hiddenv": 1, f"app+{library['exported']:#x}": 1}
    assert "c++filt" in report(data, env=no_tools).stderr


def test_merged_recordings_pool_their_stored_names(library, tmp_path):
    assert counts(stored_recording(library, tmp_path / "a", hidden="first"),
                  stored_recording(library, tmp_path / "b", exported="second")) == {
        "first": 1, "second": 1}


def test_stored_kernel_names_also_serve_modules(tmp_path):
    recording = kernel_recording(TEXT + 0x104, MODULE + 0x14, MODULE + 0x40)
    store_symbols(recording, KERNEL, "", [("core", TEXT + 0x100, 16), ("poll", MODULE + 0x10, 0),
                                          ("$x", MODULE + 0x40, 0)])
    assert counts(recording.write(tmp_path / "data")) == {"core": 1, "poll": 1, "driver.ko+0x40": 1}
