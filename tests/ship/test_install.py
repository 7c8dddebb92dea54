"""Building as a user or a packager does, away from this checkout."""

import os
import re
import shutil
from pathlib import Path

import pytest

from support.binaries import script
from support.devices import fake_ssh
from support.programs import ROOT, program, run

PREFIX = "thumbprof-"
# Unoptimized, since this is about where things go.
QUICKLY = ["-DCMAKE_BUILD_TYPE=None", "-DTHUMBPROF_TESTS=OFF"]


def configure(build, *settings, source=ROOT, status=0):
    """Returns CMake's complaints, on one line."""
    result = run("cmake", "-S", source, "-B", build, *QUICKLY, *settings, status=status)
    return " ".join(result.stderr.split())


def build(folder):
    run("cmake", "--build", folder, "--parallel", os.cpu_count(), timeout=900)


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """Holds `installed` and `packaged`, from a clone that is gone."""
    home = tmp_path_factory.mktemp("install")
    origin, clone = home / "origin", home / "a clone"
    shutil.copytree(ROOT, origin, ignore=shutil.ignore_patterns("build", ".git"))
    git = ["git", "-C", origin, "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for command in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Everything"]):
        run(*git, *command)
    run("git", "clone", origin.as_uri(), clone)

    # Two recorders have been built, and installing has to make the third.
    for preset in ("arm64", "armel"):
        (clone / "build" / preset / "bin").mkdir(parents=True)
        shutil.copy(program("record", preset), clone / "build" / preset / "bin")
    configure(clone / "out", f"-DTHUMBPROF_PROGRAM_PREFIX={PREFIX}", source=clone)
    build(clone / "out")
    run("cmake", "--install", clone / "out", "--prefix", home / "installed/usr")
    run("cpack", "-G", "DEB", "-B", home, cwd=clone / "out")
    run("dpkg", "--extract", *home.glob("*.deb"), home / "packaged")
    shutil.rmtree(origin)
    shutil.rmtree(clone)
    return home


def help_of(home, name):
    return run(home / "packaged/usr/bin" / (PREFIX + name), "--help").stdout


@pytest.mark.parametrize("kind", ["installed", "packaged"])
def test_it_records_and_reports(home, tmp_path, kind):
    record, report = (home / kind / "usr/bin" / (PREFIX + name) for name in ("record", "report"))
    run("g++", "-O2", ROOT / "tests/workloads/shipped.cc", "-o", tmp_path / "app")
    run(record, "-g", "./app", cwd=tmp_path)
    assert "main;spin::Wheel::turn" in run(report, "export", "--format=folded", cwd=tmp_path).stdout
    page = run(report, "export", "--format=html", cwd=tmp_path).stdout
    assert "<script" in page and "<style" in page


@pytest.mark.parametrize("kind", ["installed", "packaged"])
@pytest.mark.parametrize("kernel, attribute", [
    (None, "X86-64"), ("armv7l", "Tag_CPU_arch: v7"), ("aarch64", "AArch64"),
    ("armv6l", "Tag_CPU_arch: v5TE")])
def test_run_finds_the_recorder_for_each_kernel(home, tmp_path, monkeypatch, kind, kernel,
                                                attribute):
    """The device is this machine, so its `mv` notes what arrives and puts a stub in its place."""
    fake_ssh(monkeypatch, tmp_path)
    script(tmp_path / "device/bin/mv", f'cp "$2" {tmp_path}/sent; : >"$3"; chmod +x "$3"')
    if kernel:
        script(tmp_path / "device/bin/uname", f"echo {kernel}")
    run(home / kind / "usr/bin" / f"{PREFIX}report", "run", "--device", "lab", "true", cwd=tmp_path)
    assert attribute in run("readelf", "--file-header", "--arch-specific", tmp_path / "sent").stdout


def test_the_package_names_what_it_needs(home):
    depends = run("dpkg", "--field", *home.glob("*.deb"), "Depends").stdout
    assert all(name in depends for name in ("binutils", "libc6", "libzstd1", "zlib1g"))


@pytest.mark.parametrize("name", ["record", "report"])
def test_the_man_page_has_every_word_of_the_help(home, name):
    usr = home / "packaged/usr"
    source = usr / f"share/man/man1/{PREFIX}{name}.1"
    page = run("man", "--warnings", "--no-hyphenation", "--local-file", source,
               env={"PATH": os.environ["PATH"], "MANWIDTH": "400"})
    assert page.stderr == ""
    assert all(f"\n{title}\n" in page.stdout for title in ("SYNOPSIS", "DESCRIPTION", "EXAMPLES"))

    def words(text):
        return set(re.findall(r"[-\w]+", text.lower()))

    assert words(help_of(home, name)) - words(page.stdout) <= {"usage", "record", "report"}
    assert re.search(rf"SYNOPSIS\s+{PREFIX}{name} ", page.stdout)


def complete(home, name, *words):
    """What bash would offer for the last word."""
    usr, command = home / "packaged/usr", PREFIX + name
    script = """
        source "$1"; shift
        COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
        read -r -a registered < <(complete -p "$1")
        "${registered[-2]}" "$1" "${@: -1}" "${@: -2:1}"
        echo "${COMPREPLY[@]}"
    """
    return run("bash", "-c", script, "bash", usr / "share/bash-completion/completions" / command,
               command, *words, env={"PATH": f"{usr}/bin:{os.environ['PATH']}"}).stdout.split()


def test_completion_offers_views_and_options(home):
    assert complete(home, "report", "t") == ["top", "tree"]
    assert complete(home, "report", "top", "--sys") == ["--sysroot"]
    assert complete(home, "report", "--sysroot", "") == []
    assert {"--call-graph", "--duration", "--help"} <= set(complete(home, "record", "--"))


@pytest.mark.parametrize("name, option", [
    ("record", "--call-graph"),
    ("report", "--format"), ("report", "--sort"), ("report", "--weight"),
])
def test_completion_offers_values_that_the_help_has(home, name, option):
    entry = re.search(rf"^  (-., )?{option} .*(\n   .*)*", help_of(home, name), re.MULTILINE)[0]
    offered = complete(home, name, option, "")
    assert offered and set(offered) <= set(re.findall(r"\w+", entry))


def make_sdk(sdk, libraries):
    """Laid out as Buildroot's and Yocto's are: its own triplet, and a sysroot without multiarch."""
    source = Path("/opt/thumbprof/armhf")
    usr = sdk / "sysroot/usr"
    shutil.copytree(source / "include", usr / "include")
    shutil.copytree(source / "include/arm-linux-gnueabihf", usr / "include", dirs_exist_ok=True)
    (usr / "lib").mkdir()
    for library in libraries:
        shutil.copy(source / f"lib/arm-linux-gnueabihf/lib{library}.a", usr / "lib")
    (sdk / "arm-vendor-linux-gnueabi-gcc").symlink_to(shutil.which("arm-linux-gnueabihf-gcc"))
    (sdk / "toolchain.cmake").write_text("""
        set(CMAKE_SYSTEM_NAME Linux)
        set(CMAKE_SYSTEM_PROCESSOR cortexa7t2hf-neon)
        set(CMAKE_C_COMPILER ${CMAKE_CURRENT_LIST_DIR}/arm-vendor-linux-gnueabi-gcc)
        set(CMAKE_C_FLAGS_INIT "-mcpu=cortex-a7 -mfpu=neon-vfpv4 -Og -D_FORTIFY_SOURCE=2")
        set(CMAKE_FIND_ROOT_PATH ${CMAKE_CURRENT_LIST_DIR}/sysroot)
        set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
        set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
    """)
    return f"-DCMAKE_TOOLCHAIN_FILE={sdk}/toolchain.cmake"


def test_a_foreign_toolchain_file_builds_record(tmp_path):
    configure(tmp_path / "out", make_sdk(tmp_path / "sdk", ["unwind-arm", "unwind", "z"]))
    build(tmp_path / "out")
    assert os.listdir(tmp_path / "out/bin") == ["record"]
    assert "thumbprof" in run("qemu-arm", tmp_path / "out/bin/record", "--version").stdout


def test_an_sdk_without_libunwind_is_told_so(tmp_path):
    message = configure(tmp_path / "out", make_sdk(tmp_path / "sdk", ["z"]), status=1)
    assert "record needs libunwind" in message and "-DTHUMBPROF_RECORD=OFF" in message


def test_report_alone_needs_neither_libunwind_nor_zstd(tmp_path):
    message = configure(tmp_path, "-DTHUMBPROF_RECORD=OFF", "-DCMAKE_DISABLE_FIND_PACKAGE_Zstd=ON",
                        "-DCMAKE_DISABLE_FIND_PACKAGE_Libunwind=ON")
    assert "libzstd was not found" in message and "libzstd-dev" in message
