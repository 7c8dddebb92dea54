"""`report run` against real servers: Dropbear and adbd, on one emulated board."""

import os
import re
import shutil
import signal
import socket
import subprocess
from pathlib import Path

import pytest

from support.binaries import ARMHF, build, counts
from support.devices import SPINNER, EndlessRun, wait_until
from support.programs import ROOT, folded, report, report_json, run

pytestmark = pytest.mark.once

SETTINGS = {"BOARD_CPUS": "1", "BOARD_SUITE": "trixie",
            "BOARD_PACKAGES": "python3-minimal adbd dropbear-bin"}
# Loading the kernel's symbols is slow here.
QUICKLY = ("-e", "cpu-clock:u")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


class Board:
    """`path` leads to its ssh. The tests' own commands share one more connection."""

    def __init__(self, path, control):
        self.path = path
        self.ssh = [shutil.which("ssh", path=path), "-n", "-S", control]

    def __call__(self, command):
        return run(*self.ssh, "board", command).stdout

    def leftovers(self):
        return re.findall(r"^.*(?:record|app|\d sh$|root +sh$).*", self("ps"), re.M)


@pytest.fixture(scope="module")
def booted(tmp_path_factory):
    with subprocess.Popen([ROOT / "toolchain/with-board", "armhf", "sh", "-c", "echo $PATH; cat"],
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True,
                          env=os.environ | SETTINGS) as power:
        board = Board(power.stdout.readline().strip(), tmp_path_factory.mktemp("ssh") / "s")
        subprocess.run([*board.ssh, "-MNf", "board"], check=True, stdout=subprocess.DEVNULL,
                       stderr=subprocess.DEVNULL)
        yield board


@pytest.fixture
def board(booted, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", booted.path)
    monkeypatch.chdir(tmp_path)
    return booted


@pytest.fixture(scope="module")
def adb_settings(booted):
    """The board has one port, so adbd's goes through ssh. adb gets a server of its own."""
    serial = f"127.0.0.1:{free_port()}"
    settings = {"ANDROID_ADB_SERVER_PORT": str(free_port()), "ADB_MDNS": "0",
                "ADB_LOCAL_TRANSPORT_MAX_PORT": "0"}
    booted("ADBD_PORT=5555 /usr/lib/android-sdk/platform-tools/adbd >/dev/null 2>&1 &"
           "until netstat -ltn | grep -q 5555; do sleep 1; done")
    run(*booted.ssh, "-O", "forward", "-L", f"{serial}:127.0.0.1:5555", "board")
    environment = os.environ | settings | {"HOME": str(booted.ssh[-1].parent)}
    try:
        run("adb", "connect", serial, env=environment)
        run("adb", "-s", serial, "wait-for-device", env=environment)
        yield serial, settings
    finally:
        run("adb", "kill-server", env=environment)


@pytest.fixture(params=["ssh", "adb"])
def device(request, board, monkeypatch):
    if request.param == "ssh":
        return "board"
    serial, settings = request.getfixturevalue("adb_settings")
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    return f"adb:{serial}"


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    return build(ARMHF, tmp_path_factory.mktemp("app") / "app", SPINNER, "-O2", "-g").path


@pytest.fixture
def common_store(tmp_path_factory, monkeypatch):
    """For tests that are not about fetching, so that the slow link carries a library once."""
    monkeypatch.setenv("THUMBPROF_CACHE", str(tmp_path_factory.getbasetemp() / "board-store"))


def fetched(result):
    line = re.search(r"fetched (.*) from", result.stderr)
    return set(line[1].split(", ")) if line else set()


def test_binaries_come_once_and_serve_later_views(device, app):
    """The stacks are left to this machine, which cannot finish them without the C library."""
    def run_app(milliseconds):
        return report("run", "--device", device, "--push", app, *QUICKLY, "--call-graph", "dwarf",
                      "-F", "100", "./app", milliseconds)

    first = run_app(300)
    assert "churn" in first.stdout
    assert "libc.so.6" in fetched(first) and "app" not in fetched(first)
    stacks = folded()
    assert {"_start", "__libc_start_main", "main", "churn"} <= set(max(stacks, key=stacks.get))
    assert not fetched(first) & fetched(run_app(100))


def test_ctrl_c_finishes_the_recording(board, device, app, common_store):
    endless = EndlessRun("--device", device, "--push", app, *QUICKLY, "./app")
    endless.press_ctrl_c()
    status, output, errors = endless.finish()
    assert status in (128 + signal.SIGINT, 128 + signal.SIGTERM) and "churn" in output, errors
    assert report_json("info")["truncated"] is False
    assert not board.leftovers()


def test_a_dropped_link_keeps_what_arrived(board, device, app, common_store):
    endless = EndlessRun("--device", device, "--push", app, *QUICKLY, "./app")
    wait_until(lambda: "churn" in report(status=None).stdout)
    assert board.leftovers()
    os.kill(endless.carrier_pid(), signal.SIGKILL)
    status, output, errors = endless.finish()
    assert status == 125 and "churn" in output and "lost the link" in errors
    wait_until(lambda: not board.leftovers())


def test_a_running_program_that_was_upgraded_is_fetched_as_it_ran(board, app):
    with open(app, "rb") as program:
        run("ssh", *board.ssh[2:], "board", "cat >/tmp/daemon", stdin=program)
    pid = board("cd /tmp; chmod +x daemon; ./daemon 600000 >/dev/null 2>&1 & echo $!").strip()
    try:
        board(f"until grep -q libc /proc/{pid}/maps; do sleep 0.2; done; echo >/tmp/new; "
              "mv /tmp/new /tmp/daemon")
        result = report("run", "--device", "board", *QUICKLY, "-p", "daemon", "sleep", "1")
    finally:
        board(f"kill {pid}; rm /tmp/daemon")
    assert any(name.startswith("daemon") for name in fetched(result))
    assert any("app.c:" in line for line in counts(key="srcline"))


def test_it_looks_for_a_folder_that_works_and_says_why_none_does(board, common_store):
    home = "/tmp/thumbprof-root"
    board(f"mkdir -p {home} /tmp/.root/thumbprof-root; mount -t tmpfs -o noexec none {home}; "
          "mount -t tmpfs -o size=64k none /tmp/.root/thumbprof-root")
    try:
        errors = report("run", "--device", "board", "true", status=125).stderr
        assert "Permission denied" in errors and "No space left on device" in errors
        assert board(f"find {home} /tmp/.root/thumbprof-root -type f") == ""
        board(f"mount -o remount,ro,exec {home}")
        assert "Read-only file system" in report("run", "--device=board", "true", status=125).stderr
        board("mount -o remount,size=4m /tmp/.root/thumbprof-root")
        report("run", "--device", "board", *QUICKLY, "true")
        assert Path("perf.data").exists()
    finally:
        board(f"umount -l {home} /tmp/.root/thumbprof-root")
