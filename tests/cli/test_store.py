"""The store of binaries, and Debian's debuginfod on loopback as one thing that fills it."""

import os
import shutil
import socket
import subprocess
from pathlib import Path

import pytest

from support.binaries import ARMHF, build, counts, script
from support.devices import wait_until
from support.programs import report, run

SOURCE = "static int __attribute__((noipa)) hidden(int a) { return a * 7; }\n" \
         "int main(int count, char **words) { return hidden(count) + 1; }\n"
# debuginfod has no option to listen on loopback alone.
ON_LOOPBACK = """#include <arpa/inet.h>
#include <sys/syscall.h>
#include <unistd.h>
int bind(int fd, const struct sockaddr *address, socklen_t size) {
    if (address->sa_family == AF_INET)
        inet_pton(AF_INET, "127.0.0.1", &((struct sockaddr_in *)address)->sin_addr);
    if (address->sa_family == AF_INET6)
        inet_pton(AF_INET6, "::ffff:127.0.0.1", &((struct sockaddr_in6 *)address)->sin6_addr);
    return syscall(SYS_bind, fd, address, size);
}
"""


@pytest.fixture(scope="module")
def shipped(tmp_path_factory):
    """A recording, a sysroot with its stripped program, and that and its debug file to serve."""
    home = tmp_path_factory.mktemp("shipped")
    app = build(ARMHF, home / "app", SOURCE, "-O1", "-g")
    (home / "perf.data").write_bytes(app.recording([app["hidden"]]).file_bytes())
    for folder in ("served", "root/bin"):
        (home / folder).mkdir(parents=True)
        run(ARMHF + "strip", app.path, "-o", home / folder / "app")
    run(ARMHF + "objcopy", "--only-keep-debug", app.path, home / "served/app.debug")
    return home, app.build_id


@pytest.fixture(scope="module")
def server(shipped):
    home, build_id = shipped
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    url = f"http://127.0.0.1:{port}"
    environment = {"PATH": os.environ["PATH"], "HOME": str(home),
                   "LD_PRELOAD": str(build("", home / "bind.so", ON_LOOPBACK, "-shared").path)}
    with subprocess.Popen(["debuginfod", "-p", str(port), "-d", home / "index", "-c", "1", "-F",
                           home / "served"], env=environment, stderr=subprocess.DEVNULL) as process:
        asking = environment | {"DEBUGINFOD_URLS": url, "DEBUGINFOD_CACHE_PATH": str(home / "seen")}

        def serves_both():
            shutil.rmtree(home / "seen", ignore_errors=True)
            return all(run("debuginfod-find", kind, build_id, env=asking, status=None).stdout
                       for kind in ("debuginfo", "executable"))

        try:
            wait_until(serves_both)
            yield url
        finally:
            process.kill()


@pytest.fixture(autouse=True)
def desk(shipped, tmp_path, monkeypatch):
    monkeypatch.chdir(shipped[0])
    monkeypatch.setenv("DEBUGINFOD_CACHE_PATH", str(tmp_path / "client"))


def store():
    return Path(os.environ["THUMBPROF_CACHE"], "binaries")


def asking(url):
    return {"env": os.environ | {"DEBUGINFOD_URLS": url}}


def test_a_debug_file_comes_from_the_server_and_stays(server, tmp_path):
    assert "hidden" not in counts("--sysroot", "root")
    assert counts("--sysroot", "root", **asking(server)) == {"hidden": 1}
    shutil.rmtree(tmp_path / "client")
    assert [line.rsplit("/")[-1] for line in counts(key="srcline")] == ["app.c:1"]


def test_the_program_comes_too_if_it_is_missing(server):
    report(**asking(server))
    assert "bx" in report("annotate").stdout


def test_without_the_variable_no_client_runs(tmp_path, monkeypatch):
    script(tmp_path / "bin/debuginfod-find", f"touch {tmp_path}/ran")
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=os.pathsep)
    report(), report(**asking(""))
    assert not (tmp_path / "ran").exists()


def test_what_the_server_lacks_is_no_trouble(server, tmp_path):
    other = build(ARMHF, tmp_path / "other", SOURCE)
    (tmp_path / "other.data").write_bytes(other.recording([other["main"]]).file_bytes())
    assert "warning" not in report(tmp_path / "other.data", **asking(server)).stderr


def test_a_server_that_is_down_gets_one_warning():
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        errors = report(**asking(f"http://127.0.0.1:{deaf.getsockname()[1]}")).stderr
    assert errors.count("warning: debuginfod failed") == 1


def test_a_wrong_file_from_a_server_is_neither_used_nor_kept(tmp_path, monkeypatch):
    other = build(ARMHF, tmp_path / "other", SOURCE, "-g")
    script(tmp_path / "bin/debuginfod-find", f"echo {other.path}")
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=os.pathsep)
    assert "has build id" in report(**asking("unused")).stderr
    assert not store().exists()


def test_a_damaged_entry_is_fetched_again(server):
    report(**asking(server))
    for entry in store().iterdir():
        entry.write_bytes(entry.read_bytes()[:500])
    assert "hidden" not in counts()
    report(**asking(server))
    assert counts() == {"hidden": 1}


def test_the_least_recently_used_go_when_it_is_full(server):
    store().mkdir()
    for age, name in enumerate(["newer", "older", "oldest"], 1):
        with open(store() / f"{name}.code.elf", "wb") as entry:
            entry.truncate(600 << 20)
        os.utime(entry.name, (0, 1e9 - age))
    report(**asking(server))
    names = {entry.name.split(".")[0] for entry in store().iterdir()}
    assert {"newer", "older"} < names and "oldest" not in names
