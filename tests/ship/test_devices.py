"""What the device presets make."""

import re
import shutil
import tarfile

import pytest

from support.programs import ROOT, board, folded, program, run


@pytest.mark.parametrize("preset, limit", [
    ("armhf", 700), ("armel", 1000), ("arm64", 1000), ("armhf-musl", 350)])
def test_record_is_small_static_and_stripped(preset, limit):
    record = program("record", preset)
    assert record.stat().st_size <= limit * 1000
    headers = run("readelf", "--segments", "--sections", record).stdout
    assert ".text" in headers and "INTERP" not in headers and ".symtab" not in headers


def test_armel_needs_no_armv7():
    """The linker notes the newest architecture of any object, the libraries' included."""
    attributes = run("readelf", "--arch-specific", program("record", "armel")).stdout
    assert "Tag_CPU_arch: v5TE" in attributes
    assert "Thumb-2" not in attributes and "Tag_FP_arch" not in attributes

    on_armv6 = ["qemu-arm", "-cpu", "arm1176"]
    assert "--call-graph" in run(*on_armv6, program("record", "armel"), "--help").stdout
    assert run(*on_armv6, program("record", "armhf"), "--help", status=None).returncode != 0


def test_the_armel_and_musl_builds_record_stacks(tmp_path):
    presets = ("armel", "armhf-musl")
    for preset in presets:
        shutil.copy(program("record", preset), tmp_path / preset)
    run("arm-linux-gnueabihf-g++", "-O2", "-static", ROOT / "tests/workloads/shipped.cc",
        "-o", tmp_path / "app")
    board("armhf", tmp_path,
          " && ".join(f"./{preset} -g -z -o {preset}.data ./app" for preset in presets))
    for preset in presets:
        stacks = folded(tmp_path / f"{preset}.data", "--binaries", tmp_path / "app")
        assert max(stacks, key=stacks.get)[-2:] == ("main", "spin::Wheel::turn(unsigned int)")


@pytest.mark.parametrize("preset, name", [
    ("armhf", "record"), ("arm64", "record"), ("armel", "record"), ("windows", "report.exe")])
def test_a_tarball_holds_the_program(tmp_path, preset, name):
    run("cpack", "-B", tmp_path, cwd=ROOT / "build" / preset)
    [package] = tmp_path.glob(f"thumbprof-*-{preset}.tar.gz")
    with tarfile.open(package) as archive:
        [member] = [entry for entry in archive if "/bin/" in entry.name]
        assert member.name.endswith(f"/bin/{name}")
        assert member.size == program(name, preset).stat().st_size
        recorders = [path for path in archive.getnames() if re.search("/lib/.*/record$", path)]
        assert len(recorders) == (3 if preset == "windows" else 0)


def test_the_demo_names_functions_of_sqlite():
    shown = run(ROOT / "toolchain/demo", timeout=1200).stdout
    top, tree = shown.split("== report ")[1:]
    assert top.startswith("run --device board") and "sqlite3VdbeExec" in top
    assert "sqlite3_step" in tree and "sqlite3VdbeExec" in tree
