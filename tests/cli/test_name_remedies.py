"""Each message about names that has a remedy: doing what it says gives the names.

test_spread_dwarf.py does the same for .dwo, .dwp and dwz files."""

import gzip
import lzma
import os
import shutil
from types import SimpleNamespace

import pytest

from support import perfdata
from support.binaries import ARM64, PID, X86_64, build, counts, script
from support.named_recording import NamedRecording
from support.programs import record, report, run

SOURCE = """void _text(void) {}
static int __attribute__((noinline)) hidden(void) { return 1; }
int exported(void) { return hidden() + 1; }
"""
KERNEL, TEXT, MODULE = "[kernel.kallsyms]", 0xffff_8000_1000_0000, 0xffff_8000_0100_0000


def follow(options, message, remedy, result="hidden", environments=(None, None)):
    """The options give the message and not the result; with the remedy it is the other way."""
    before = report(*options, status=None, env=environments[0])
    assert message in before.stderr and result not in before.stdout
    after = report(*options, *remedy, env=environments[1])
    assert message not in after.stderr and result in after.stdout


def copy(source, target):
    target.parent.mkdir(parents=True, exist_ok=True)
    return shutil.copy(source, target)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    flags = "-shared", "-nostdlib", "-g", "-fno-toplevel-reorder"
    right = build(ARM64, folder / "right/app", SOURCE, *flags)
    other = build(ARM64, folder / "other/app", SOURCE + "int more(void) { return 3; }", *flags)
    run(ARM64 + "strip", right.path, "-o", folder / "stripped")
    run(ARM64 + "strip", "-g", right.path, "-o", folder / "lineless")
    run(ARM64 + "objcopy", "--only-keep-debug", right.path, folder / "app.debug")
    (folder / "cut").write_bytes(right.path.read_bytes()[:-200])
    return SimpleNamespace(
        folder=folder, right=right, other=other.path,
        data=right.recording([right["hidden"]]).write(folder / "data"),
        module=build(ARM64, folder / "my-driver.ko", SOURCE, "-r", "-nostdlib"))


def test_not_found(files, tmp_path):
    copy(files.right.path, tmp_path / "root/bin/app")
    message = "not found; pass the device's files with --sysroot or --binaries"
    follow([files.data], message, ["--sysroot", tmp_path / "root"])
    follow([files.data], message, ["--binaries", tmp_path / "root"])
    follow([files.data, "--sysroot", tmp_path], "copy from the device, or pass with --binaries",
           ["--binaries", files.right.path])


@pytest.mark.parametrize("installed, message, remedy", [
    ("other/app", "; pass the matching file with --binaries", "right/app"),
    ("cut", "is cut short; pass the matching file with --binaries", "right/app"),
    ("stripped", "stripped; pass unstripped or debug files with --binaries", "right/app"),
    ("stripped", "stripped; pass unstripped or debug files with --binaries", "app.debug")])
def test_a_file_that_will_not_do(files, installed, message, remedy, tmp_path):
    copy(files.folder / installed, tmp_path / "bin/app")
    follow([files.data, "--sysroot", tmp_path], message, ["--binaries", files.folder / remedy])


def test_stripped_beside_another_build(files):
    follow([files.data, "--binaries", files.folder / "stripped", "--binaries", files.other],
           "stripped, and", ["--binaries", files.right.path])


def test_several_builds(files, tmp_path):
    data = files.right.recording([files.right["hidden"]], with_id=False).write(tmp_path / "data")
    assert "has several builds" in report(data, "--binaries", files.folder).stderr
    assert counts(data, "--binaries", files.right.path) == {"hidden": 1}


def test_stripped_on_the_device(tmp_path):
    program = build(X86_64, tmp_path / "full", """volatile int sink;
        static void hidden(void) { for (int i = 0; i < 30000000; i++) sink = i; }
        int main(void) { for (int i = 0; i < 30000000; i++) sink = i; hidden(); }""", "-rdynamic")
    run("strip", program.path, "-o", tmp_path / "app")
    record("-e", "cpu-clock:u", "-o", tmp_path / "data", tmp_path / "app")
    (tmp_path / "app").unlink()
    report("pack", tmp_path / "data", "-o", tmp_path / "packed")
    for name in ("data", "packed"):
        follow([tmp_path / name, "--dso", "app"], "stripped on the device; pass unstripped or",
               ["--binaries", program.path])


def test_a_packed_copy_remembers_that_the_file_was_stripped(files, tmp_path):
    report("pack", files.data, "--binaries", files.folder / "stripped", "-o", tmp_path / "once")
    report("pack", tmp_path / "once", "-o", tmp_path / "twice")
    follow([tmp_path / "twice"], "(stripped; pass unstripped", ["--binaries", files.right.path])


def test_no_source_lines(files):
    options = [files.data, "--binaries", files.folder / "lineless"]
    remedy = ["--binaries", files.folder / "app.debug"]
    follow([*options, "--sort", "srcline"], "has no source lines; build it with -g", remedy,
           "app.c:2")
    follow(["annotate", *options, "--source", files.folder], "without line tables; build with -g",
           remedy, "{ return 1; }")


def test_vdso(files, tmp_path):
    data = files.right.recording([files.right["hidden"]], path="[vdso]").write(tmp_path / "data")
    follow([data], "pass the kernel's vdso.so with --binaries", ["--binaries", files.right.path])
    follow([data, "--binaries", files.folder / "stripped"], "vdso.so.dbg with --binaries",
           ["--binaries", files.folder / "app.debug"])


def test_jit_code(tmp_path):
    recording = perfdata.Recording()
    recording.mmap(PID, 0x10000, 0x1000, "//anon")
    recording.sample(PID, 0x10004)
    (tmp_path / "tmp").mkdir()
    (tmp_path / f"tmp/perf-{PID}.map").write_text("10000 10 hidden\n")
    follow([recording.write(tmp_path / "data")], "in tmp/ under --sysroot", ["--sysroot", tmp_path])


def kernel_recording(path, address, module="[my_driver]", **build_ids):
    recording = perfdata.Recording(arch="aarch64")
    recording.features[4] = recording.string("6.1.0")
    recording.mmap(-1, TEXT, 1 << 26, KERNEL + "_text", TEXT, mode=perfdata.KERNEL)
    recording.mmap(-1, MODULE, 1 << 16, module, mode=perfdata.KERNEL)
    for part, digits in build_ids.items():
        if digits:
            recording.build_id({"kernel": KERNEL, "driver": module}[part], digits, perfdata.KERNEL)
    recording.sample(PID, kernel=[address])
    return recording.write(path)


def test_a_pasted_kallsyms_is_as_good_as_a_clean_one(tmp_path):
    data = kernel_recording(tmp_path / "data", TEXT + 0x108)
    (tmp_path / "list").write_text(f"{TEXT + 0x100:x} T _text \r\n{TEXT + 0x200:x} t hot \t\r\n"
                                   f"{TEXT + 0x300:x} t cold")
    assert counts(data, "--kallsyms", tmp_path / "list") == {"hot": 1}


def test_kernel(files, tmp_path):
    address = TEXT + files.right["hidden"] - files.right["_text"]
    data = kernel_recording(tmp_path / "data", address, kernel=files.right.build_id)
    lists = {"true": f"{TEXT:x} T _text\n{address:x} t hidden\n", "zeros": "0 T _text\n0 t x\n",
             "short": f"{TEXT:x} T _text\n{TEXT + 4:x} T _etext\n"}
    for name, text in lists.items():
        (tmp_path / name).write_text(text)
    kallsyms, vmlinux = ["--kallsyms", tmp_path / "true"], ["--vmlinux", files.right.path]
    for remedy in kallsyms, vmlinux:
        follow([data], "pass the device's /proc/kallsyms with --kallsyms, or --vmlinux", remedy)
        follow([data, "--vmlinux", files.other], "the matching --vmlinux, or --kallsyms", remedy)
    follow([data, "--kallsyms", tmp_path / "zeros"], "copy /proc/kallsyms as root", kallsyms)
    follow([data, "--kallsyms", tmp_path / "short"], "a copy from the recorded boot", kallsyms)
    follow(["annotate", data, *kallsyms], "pass the device's with --vmlinux", vmlinux, "mov")


def test_module(files, tmp_path):
    address = MODULE + files.module["hidden"]
    data = kernel_recording(tmp_path / "data", address, driver=files.module.build_id)
    (tmp_path / "list").write_text(f"{TEXT:x} T _text\n{address:x} t hidden\t[my_driver]\n")
    kallsyms, file = ["--kallsyms", tmp_path / "list"], ["--binaries", files.module.path]
    for remedy in kallsyms, file:
        follow([data], "with --kallsyms, or its .ko file with --binaries", remedy)
    follow(["annotate", data, *kallsyms], "pass its .ko file with --binaries", file, "mov")


PACKERS = {"": bytes, ".gz": gzip.compress, ".xz": lzma.compress,
           ".zst": lambda plain: run("zstd", input=plain, binary=True).stdout}


@pytest.mark.parametrize("suffix", PACKERS)
def test_packed_modules(files, suffix, tmp_path):
    installed = f"/lib/modules/6.1.0/kernel/my-driver.ko{suffix}"
    path, packed = tmp_path / installed[1:], PACKERS[suffix](files.module.path.read_bytes())
    path.parent.mkdir(parents=True)
    path.write_bytes(packed)
    # Linux perf records a module's path, and record its name.
    for module in installed, "[my_driver]":
        for digits in None, files.module.build_id:
            data = kernel_recording(tmp_path / "data", MODULE + files.module["hidden"], module,
                                    driver=digits)
            for option in "--sysroot", "--binaries":
                assert counts(data, option, tmp_path) == {"hidden": 1}
    assert "mov" in report("annotate", data, "--binaries", path).stdout

    path.write_bytes(packed[:len(packed) // 2])
    follow([data, "--sysroot", tmp_path], "is damaged" if suffix else "is cut short",
           ["--binaries", files.module.path])


def path_with(folder, *tools):
    folder.mkdir()
    for tool in tools:
        (folder / tool).symlink_to(shutil.which(tool))
    return {**os.environ, "PATH": str(folder)}


def test_no_objdump(files, tmp_path):
    options, none = [files.data, "--binaries", files.right.path], path_with(tmp_path / "none")
    message = "install binutils-aarch64-linux-gnu or llvm, or name one with --objdump"
    named = ["--objdump", shutil.which(ARM64 + "objdump")]
    follow(options, message, named, environments=(none, none))
    for tool in ARM64 + "objdump", "llvm-objdump":
        follow(options, message, [], environments=(none, path_with(tmp_path / tool, tool)))
    follow([*options, "--objdump", "true"], "name a working one with --objdump", named)
    follow([*options, "--objdump", "absent"], "correct it or leave it out", named)

    script(tmp_path / "none/objdump", "echo 'file format not recognized' >&2; exit 1")
    follow(options, "or another --objdump", named, environments=(none, none))


def test_no_addr2line(files, tmp_path):
    options = [files.data, "--binaries", files.right.path, "--sort", "srcline"]
    only_objdump = path_with(tmp_path / "bin", "objdump")
    named = ["--addr2line", shutil.which(ARM64 + "addr2line")]
    follow(options, "or name one with --addr2line", named, "app.c:2", [only_objdump] * 2)
    follow([*options, "--addr2line", "false"], "name another tool with --addr2line", named,
           "app.c:2")


@pytest.mark.parametrize("tool", ["c++filt", "llvm-cxxfilt"])
def test_no_demangler(tool, tmp_path):
    data = NamedRecording().add({"_ZN3app6hiddenEv": 1}).write(tmp_path / "data")
    follow([data], "install binutils or llvm", [], "app::hidden",
           (path_with(tmp_path / "none"), path_with(tmp_path / "bin", tool)))
