"""report.exe under Wine, against the Linux build, on a recording from the armhf board."""

import gzip
import os
import re
import shutil
import socket
import subprocess
import threading
from pathlib import Path

import pytest

from support.binaries import build
from support.devices import SPINNER
from support.programs import ROOT, board, board_sysroot, program, report, run

HERE = Path(__file__).parent
EXE = program("report.exe", "windows")
TOOLS = [f"arm-linux-gnueabihf-{name}" for name in ("objdump", "addr2line", "c++filt")]
HOTTEST = b"spin::Wheel::turn(unsigned int)"


def windows_path(path):
    return "Z:" + str(path).replace("/", "\\")


class Pc:
    """One folder of recordings and binaries, and both builds of report to read them with."""

    def __init__(self, home):
        self.folder = home / "work"
        self.transcripts = home / "transcripts"
        self.linux_tools = home / "tools"
        self.windows_tools = home / "Program Files (x86)" / "Werkzeuge für ARM"
        for folder in (self.folder, self.transcripts, self.linux_tools, self.windows_tools):
            folder.mkdir(parents=True)
        run("x86_64-w64-mingw32-gcc", "-O1", HERE / "stand_in_tool.c", "-o", home / "tool.exe")
        for tool in TOOLS:
            (self.linux_tools / tool).symlink_to(HERE / "transcribe.sh")
            shutil.copy(home / "tool.exe", self.windows_tools / f"{tool}.exe")
        self.wine = {
            "PATH": os.environ["PATH"], "HOME": str(home), "LC_ALL": "C.UTF-8",
            "WINEPREFIX": str(home / "wine"), "WINEDEBUG": "-all",
            "WINEDLLOVERRIDES": "mscoree,mshtml=", "WINEPATH": windows_path(self.windows_tools),
            "TRANSCRIPTS": windows_path(self.transcripts),
        }

    def linux(self, *arguments, **options):
        environment = {"PATH": f"{self.linux_tools}:{os.environ['PATH']}",
                       "TRANSCRIPTS": str(self.transcripts)}
        return report(*arguments, cwd=self.folder, env=environment, binary=True, **options)

    def windows(self, *arguments, settings=None, **options):
        return run("wine", EXE, *arguments, cwd=self.folder, env={**self.wine, **(settings or {})},
                   binary=True, **options)

    def control_wine(self, *command):
        """Not captured: Wine's services would hold the pipes open."""
        subprocess.run(command, env=self.wine, stdout=subprocess.DEVNULL,
                       stderr=subprocess.DEVNULL, timeout=600, check=True)


@pytest.fixture(scope="module")
def pc(tmp_path_factory):
    home = tmp_path_factory.mktemp("windows")
    pc = Pc(home)
    shutil.copy(ROOT / "tests/workloads/shipped.cc", pc.folder)
    shutil.copy(program("record", "armhf"), pc.folder)
    run("arm-linux-gnueabihf-g++", "-O2", "-g", "shipped.cc", "-o", "app", cwd=pc.folder)
    board("armhf", pc.folder,
          "./record -g -F 500 ./app && ./record --call-graph dwarf -F 200 -o dwarf.data ./app")
    (pc.folder / "root").symlink_to(board_sysroot("armhf"))

    (home / "wine").mkdir()
    pc.control_wine("wineserver", "--persistent=60")
    pc.control_wine("wine", "wineboot", "--init")
    yield pc
    pc.control_wine("wineserver", "--kill")
    shutil.rmtree(home / "wine")


NAMES = ["--sysroot", "root", "--binaries", "app"]


@pytest.mark.parametrize("command", [
    "top", "top --children --format json", "top --sort dso,srcline --format csv", "top dwarf.data",
    "tree --inline", "tree --callers dwarf.data", "annotate --source .", "annotate --format json",
    "script", "script dwarf.data", "info", "info --format json", "dump",
    "diff perf.data dwarf.data",
    *(f"export --format {name}" for name in ("folded", "svg", "html", "pprof", "firefox", "lnt")),
])
def test_output_equals_the_linux_builds(pc, command):
    words = [*command.split(), *NAMES, "--no-cache"]
    expected, found = pc.linux(*words).stdout, pc.windows(*words).stdout
    # A gzip header names the system that wrote it.
    if expected.startswith(b"\x1f\x8b"):
        expected, found = gzip.decompress(expected), gzip.decompress(found)
    assert expected and found == expected


def test_names_come_from_the_child_process_and_then_from_the_cache(pc):
    words = [*NAMES, "--full-names"]
    pc.linux(*words)
    assert HOTTEST not in pc.windows(*words, "--no-cache", settings={"WINEPATH": ""}).stdout
    assert HOTTEST in pc.windows(*words).stdout
    assert list(Path(pc.wine["WINEPREFIX"]).glob("drive_c/users/*/AppData/Local/thumbprof/*"))
    assert b"-objdump.exe -" not in pc.windows(*NAMES, "--verbose").stderr


@pytest.mark.parametrize("name", ["a b & (c) %PATH% ^'", "größe 測定", "/".join(["long" * 20] * 4)],
                         ids=["shell", "unicode", "long"])
def test_odd_paths_with_a_drive_letter(pc, name):
    folder = pc.folder / name
    folder.mkdir(parents=True)
    shutil.copy(pc.folder / "perf.data", folder)
    shutil.copy(pc.folder / "app", folder)
    (folder / "out.txt").write_text("to be replaced")
    there = windows_path(folder)

    expected = pc.linux("export", "--format", "folded", *NAMES).stdout
    pc.windows("export", "--format", "folded", f"{there}\\perf.data", "--no-cache",
               "--sysroot", windows_path(pc.folder / "root") + "\\", "--binaries", there,
               "--objdump", windows_path(pc.windows_tools / TOOLS[0]), "-o", f"{there}\\out.txt",
               settings={"WINEPATH": ""})
    assert HOTTEST in expected and (folder / "out.txt").read_bytes() == expected
    assert sorted(os.listdir(folder)) == ["app", "out.txt", "perf.data"]


def test_arguments_reach_the_tool_unchanged(pc):
    odd = ['say "hi"', "two  blanks", "%PATH%", "a&b|c>d", '"']
    command = " ".join([TOOLS[0], *(f"'{word}'" for word in odd)])
    pc.windows(*NAMES, "--no-cache", "--objdump", command,
               settings={"UNKNOWN_CALL": windows_path(pc.folder / "call")})
    assert (pc.folder / "call").read_text().splitlines()[:len(odd)] == odd


@pytest.mark.parametrize("encode", [bytes, gzip.compress], ids=["plain", "gzip"])
def test_standard_input_is_binary(pc, encode):
    recording = (pc.folder / "dwarf.data").read_bytes()
    assert b"\x1a" in recording, "text mode would end there"
    expected = pc.linux("script", "dwarf.data", *NAMES).stdout
    assert pc.windows("script", "-", *NAMES, input=encode(recording)).stdout == expected


def serve_a_shell(server, folder):
    connection, _ = server.accept()
    with connection:
        subprocess.run("sh", stdin=connection, stdout=connection, timeout=300, cwd=folder,
                       env={"PATH": os.environ["PATH"], "TMPDIR": str(folder),
                            "USER": "stand-in"})


def test_run_reaches_a_device(pc, tmp_path):
    """The device is this machine. Windows cannot open a name with a backslash, so must fetch it."""
    run("x86_64-w64-mingw32-gcc", "-O1", HERE / "stand_in_ssh.c", "-lws2_32",
        "-o", pc.windows_tools / "ssh.exe")
    desk = Path(pc.wine["WINEPREFIX"], "drive_c/project")
    (desk / "build").mkdir(parents=True)
    (desk / "thumbprof.conf").write_bytes(b"device = pi@lab\r\n")
    app = build("", tmp_path / "app", SPINNER, "-O1").path
    shutil.copy(app, desk / "build")
    build("", tmp_path / "a\\b" / "tool", SPINNER, "-O2")
    odd = ["C:\\a\\", 'say "hi"', "%PATH%", "", "größe"]

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=serve_a_shell, args=(server, tmp_path), daemon=True).start()
        result = run("wine", EXE, "run", "--recorder", windows_path(program("record")), "--live",
                     "--push", "build\\app", "-g", "sh", "-c",
                     'printf "%s\\n" "$@" >words; ./app 100; ../../a?b/tool 50; sleep 1.5; exit 3',
                     "sh", *odd,
                     cwd=desk, env=pc.wine | {"SHELL_PORT": str(server.getsockname()[1])}, status=3)
    [words] = tmp_path.glob("thumbprof-*/work/words")
    assert words.read_text().splitlines() == odd
    assert "churn" in result.stdout and re.search("fetched .*tool", result.stderr)
    assert "churn" in report(desk / "perf.data").stdout


def test_a_closed_pipe_ends_it_quietly(pc):
    with subprocess.Popen(["wine", EXE, "dump", "dwarf.data"], cwd=pc.folder, env=pc.wine,
                          stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.stderr.read() == b""


def test_bad_input_gets_the_same_message(pc):
    for name in ("absent", "root", "app"):
        assert pc.windows(name, status=1).stderr == pc.linux(name, status=1).stderr


def test_it_says_when_a_file_needs_zstd(pc):
    run("perf", "record", "-z", "-e", "cpu-clock:u", "-N", "-o", pc.folder / "zstd.data", "true")
    pc.linux("info", "zstd.data")
    message = pc.windows("info", "zstd.data", status=1).stderr
    assert b"zstd.data" in message and b"zstd" in message.replace(b"zstd.data", b"")


def test_it_needs_only_the_systems_libraries():
    headers = run("x86_64-w64-mingw32-objdump", "-p", EXE).stdout.splitlines()
    libraries = {line.split()[-1].lower() for line in headers if "DLL Name" in line}
    assert libraries == {"kernel32.dll", "msvcrt.dll", "shell32.dll"}
