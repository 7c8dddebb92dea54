"""`report run` on this machine, and through a stand-in for ssh. tests/board has real servers."""

import functools
import gzip
import json
import os
import random
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from support.binaries import Binary, build, counts, script
from support.devices import SPINNER, EndlessRun, fake_ssh, wait_until
from support.loaders import in_namespace, library, loader, package
from support.programs import folded, program, record, report, report_json, run

AWKWARD = ["", " ", "a b", "it's", '"', "$HOME", "`id`", "$(id)", "*", "\\", "\\n", "a\nb", "\n",
           "; exit 9", "--live", "-o", "--", "# done", "~", "!!", "größe", "\udcff", "%s", "\r"]


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    return build("", tmp_path_factory.mktemp("app") / "app", SPINNER, "-O1", "-g").path


@pytest.fixture(autouse=True)
def desk(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def ssh_that_runs(tmp_path, monkeypatch):
    return functools.partial(fake_ssh, monkeypatch, tmp_path / "ssh")


@pytest.fixture
def ssh(ssh_that_runs):
    ssh_that_runs()


def on_device(*arguments, **options):
    return report("run", "--device", "pi@lab", *arguments, **options)


def device_home():
    [home] = Path("ssh/device").glob("thumbprof-*")
    return home


def test_it_records_here_and_prints_top(app):
    result = report("run", "-g", app, "100")
    assert result.stdout == report("top").stdout and "churn" in result.stdout
    assert max(folded(), key=folded().get)[-2:] == ("main", "churn")
    assert Path("perf.data").stat().st_mode & 0o077 == 0
    assert "churn" in run("perf", "report", "--stdio", "-i", "perf.data").stdout


def test_one_connection_serves_it_all_and_nothing_is_stored_there(app, ssh):
    assert "churn" in on_device("--push", app, "-g", "--", "./app", "100").stdout
    [call] = Path("ssh/calls").read_text().splitlines()
    assert call.endswith(" -- pi@lab sh")
    files = [path.name for path in device_home().rglob("*") if path.is_file()]
    assert sorted(files) == ["app", "record"]


def test_the_recorder_is_sent_once_and_again_when_it_changes(ssh):
    def inode_of_recorder(*options):
        on_device(*options, "true")
        [path] = device_home().glob("*/record")
        return path, path.stat().st_ino, path.stat().st_mtime_ns

    first = inode_of_recorder()
    assert inode_of_recorder() == first
    Path("other").write_bytes(program("record").read_bytes() + b"!")
    assert inode_of_recorder("--recorder", "other")[0] != first[0]


@pytest.mark.parametrize("shell", [None, "dash", "bash"])
def test_arguments_arrive_as_typed(tmp_path, ssh_that_runs, shell):
    ssh_that_runs(f"exec {shell}")
    device = ["--device", "lab"] if shell else []
    report("run", *device, "sh", "-c", 'printf "%s\\0" "$@" >"$0"', tmp_path / "words", *AWKWARD)
    assert os.fsdecode(Path("words").read_bytes()).split("\0")[:-1] == AWKWARD


@pytest.mark.parametrize("name", ["-oProxyCommand=touch x", "-V", "me@-V", "a b", "$(id)", "a;b",
                                  "adb:", "adb:-a"])
def test_a_name_that_could_be_an_option_or_a_command_is_refused(ssh, name):
    assert "is not a device" in report("run", f"--device={name}", "true", status=2).stderr
    assert not Path("ssh/calls").exists()


def test_it_takes_every_option_of_record_and_no_more_words_than_that():
    spy = script(Path("spy").resolve(), 'printf "%s\\n" "$@" >words')
    rows = re.findall(r"^  (?:(-\w)(?:, )?)?(--[-\w]+)?(\[| [A-Za-z])?", record("--help").stdout,
                      re.M)
    typed = [word for *names, value in rows for name in names
             if name not in ("", "-o", "--output", "-h", "--help", "--version", "-q", "--quiet")
             for word in {"": [name], "[": [name + "7", name]}.get(value, [name, "--live"])]
    assert {"-p", "--all-cpus", "-z7", "--duration"} <= set(typed)
    report("run", "--recorder", spy, *typed, "app", "-g")
    assert Path("words").read_text().split() == ["-o-", *typed, "--", "app", "-g"]


def test_options_of_top_apply_wherever_they_stand(app):
    result = report("-q", "--limit", "1", "run", "-gz", "--sort", "symbol", "--format", "json",
                    "-o", "a.gz", app, "50")
    assert [row["symbol"] for row in json.loads(result.stdout)["events"][0]["rows"]] == ["churn"]
    assert gzip.decompress(Path("a.gz").read_bytes()).startswith(b"PERFILE2")
    assert "wrote" not in result.stderr


@pytest.mark.parametrize("command, status", [("exit 7", 7), ("kill -SEGV $$", 139),
                                             ("exit 255", 255), ("exit 127", 127)])
def test_the_commands_status_is_passed_on(ssh, command, status):
    result = on_device("sh", "-c", f"echo said; {command}", status=status)
    assert "said" in result.stderr and "said" not in result.stdout and "sample" in result.stdout


@pytest.mark.parametrize("arguments, status, cause", [
    (["./absent"], 127, "cannot run ./absent"), (["-e", "nonsense", "true"], 125, "nonsense"),
    (["--push", "absent", "true"], 125, "cannot push absent"),
    (["--recorder", "absent", "true"], 125, "cannot read absent"),
    (["-o", "absent/file", "true"], 125, "cannot write absent/file"),
    (["-o", "/dev/full", "sleep", "600"], 125, "No space left"),
    ([], 2, "nothing to record"), (["--sort", "nonsense", "true"], 2, "nonsense")])
def test_a_run_that_cannot_start_leaves_the_last_recording(ssh, arguments, status, cause):
    Path("perf.data").write_text("earlier")
    assert cause in on_device(*arguments, status=status).stderr
    assert Path("perf.data").read_text() == "earlier"
    assert sorted(os.listdir()) == ["perf.data", "ssh"]


def test_the_last_recording_is_kept():
    Path("perf.data").write_text("earlier")
    report("run", "true")
    assert Path("perf.data.old").read_text() == "earlier"


def test_what_is_no_recording_goes_to_standard_output(ssh):
    assert "task-clock" in on_device("--count-only", "-e", "task-clock", "true").stdout
    assert not Path("perf.data").exists()
    stream = on_device("-o", "-", "true", binary=True).stdout
    assert report_json("info", "-", input=os.fsdecode(stream))["truncated"] is False


@pytest.mark.parametrize("body", [
    'echo "Welcome, and no line end"; printf 1:0:; exec sh',
    # A busybox whose head has no -c.
    'mkdir -p "$TMPDIR/bin"; ln -sf /bin/false "$TMPDIR/bin/head"; exec sh',
    # As adb on Windows, whose streams are in text mode.
    r"""stdbuf -o0 tr -d '\032' | sh | perl -e '$| = 1;
        while (sysread STDIN, $_, 65536) { s/\n/\r\n/g; print }'""",
], ids=["banner", "no-head", "text-mode"])
def test_files_arrive_whole_over_any_link(tmp_path, ssh_that_runs, body):
    ssh_that_runs(body)
    contents = b"\r\n\x1a\0007\\%s'-\nexit\n" + random.Random(1).randbytes(60000)
    Path("data/deep").mkdir(parents=True)
    for path, data in {"data/deep/it's $a": contents, "-empty": b"", "input": b"a\0b"}.items():
        Path(path).write_bytes(data)
    wrapper = script(tmp_path / "small", f'exec {program("record")} "$@"')
    with open("input") as redirected:
        on_device("--recorder", wrapper, "--push", "data", "--push=-empty", "-z",
                  "sh", "-c", "cat >seen", stdin=redirected)
    work = device_home() / "work"
    assert (work / "data/deep/it's $a").read_bytes() == contents
    assert (work / "-empty").read_bytes() == b"" and (work / "seen").read_bytes() == b"a\0b"
    assert report_json("info")["truncated"] is False


def test_an_unreachable_device_is_told_with_the_cause(ssh_that_runs):
    ssh_that_runs("echo 'ssh: No route to host' >&2; exit 255")
    errors = on_device("true", status=125).stderr
    assert "No route to host" in errors and "cannot reach a shell on pi@lab" in errors
    assert "cannot run ssh" in on_device("true", env={"PATH": "/absent"}, status=125).stderr


def test_a_kernel_without_a_recorder_is_named(ssh):
    script(Path("ssh/device/bin/uname"), "echo mips")
    errors = on_device("true", status=125).stderr
    assert "pi@lab is mips" in errors and "--recorder" in errors


@pytest.mark.parametrize("device", [[], ["--device", "lab"]], ids=["here", "device"])
@pytest.mark.parametrize("to_all", [True, False], ids=["ctrl-c", "signal"])
def test_an_interrupt_finishes_the_recording(app, ssh_that_runs, device, to_all):
    ssh_that_runs("exec setsid -w env --default-signal sh")
    endless = EndlessRun(*device, app)
    if to_all:
        endless.press_ctrl_c()
    else:
        endless.process.send_signal(signal.SIGINT)
    status, output, errors = endless.finish()
    assert (status, "churn" in output) == (130, True), errors
    assert report_json("info")["truncated"] is False


@pytest.mark.once
def test_an_interrupt_ends_a_job_that_a_shell_started_in_the_background(app, ssh_that_runs):
    ssh_that_runs("exec setsid -w env --default-signal sh")
    endless = EndlessRun("--device", "lab", "sh", "-c", '"$0" "$@" & wait', app)
    endless.press_ctrl_c()
    endless.finish()
    status = Path(f"/proc/{endless.command_pid}/status")
    assert not status.exists() or "zombie" in status.read_text()


def test_the_command_ends_when_report_is_killed(app, ssh):
    endless = EndlessRun("--device", "lab", app)
    wait_until(Path("perf.data").exists)
    endless.process.kill()
    endless.finish()
    assert not Path(f"/proc/{endless.command_pid}").exists()
    assert "churn" in counts()


def test_an_interrupt_ends_a_connection_that_hangs(ssh_that_runs):
    ssh_that_runs("echo hanging >&2; exec sleep 60")
    with subprocess.Popen([program("report"), "run", "--device", "lab", "true"],
                          stderr=subprocess.PIPE, text=True) as process:
        assert process.stderr.readline() == "hanging\n"
        process.send_signal(signal.SIGINT)
        assert "interrupted" in process.stderr.read() and process.wait() == 125


@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_pushed_files_and_their_debug_files_serve_later_views(tmp_path, ssh, build_id):
    app = build("", tmp_path / "build/app", SPINNER, "-O1", "-g", f"-Wl,--build-id={build_id}").path
    run("objcopy", "--only-keep-debug", app, "build/app.sym")
    run("objcopy", "--strip-all", "--add-gnu-debuglink=build/app.sym", app)
    on_device("--push", app, "./app", "100")
    for folder in ("build", "ssh"):
        shutil.rmtree(folder)
    assert "app.c:6" in report("--sort", "srcline").stdout
    assert re.search(r"\badd\b", report("annotate", "--symbol", "churn").stdout)


def test_a_debug_file_is_known_by_its_id_under_any_like_name(tmp_path, ssh):
    app = build("", tmp_path / "build/app.1.0", SPINNER, "-O1", "-g", "-Wl,--build-id").path
    run("objcopy", "--only-keep-debug", app, "build/app.dbg")
    run("strip", app)
    Path("build/app.1").symlink_to("app.1.0")
    assert "churn" in on_device("--push", "build/app.1", "./app.1", "50").stdout


@pytest.mark.parametrize("pushed, command", [("bin/app", "./app"), ("bin/", "./app"),
                                             ("tree/", "deep/bin/app")])
def test_a_debug_file_is_found_through_links(tmp_path, ssh, pushed, command):
    app = build("", tmp_path / "rel/app", SPINNER, "-O1", "-g").path
    run("objcopy", "--only-keep-debug", app, "rel/app.debug")
    run("objcopy", "--strip-all", "--add-gnu-debuglink=rel/app.debug", app)
    for link, target in (("bin/app", "../rel/app"), ("tree/deep/bin", tmp_path / "bin")):
        Path(link).parent.mkdir(parents=True)
        Path(link).symlink_to(target)
    assert "app.c:6" in on_device("--push", pushed, "--sort", "srcline", command, "50").stdout


def test_a_stripped_copy_does_not_displace_the_whole_program(app, ssh):
    on_device("--push", shutil.copy(app, "app"), "./app", "10")
    run("strip", "app")
    assert "app.c:6" in on_device("--push", "app", "--sort", "srcline", "./app", "50").stdout
    assert "app.c:6" in report("--sort", "srcline").stdout


def test_a_folder_arrives_as_it_is_now(ssh):
    for folder in ("data/empty", "data/was-folder"):
        Path(folder).mkdir(parents=True)
    Path("data/was-file").touch()
    Path("data/broken").symlink_to("absent")
    errors = on_device("--push", "data", "test", "-d", "data/empty").stderr
    assert "not pushing data/broken" in errors
    for old, new in (("was-file", "spare"), ("was-folder", "was-file"), ("spare", "was-folder")):
        Path("data", old).rename(Path("data", new))
    on_device("--push", "data", "test", "-d", "data/was-file", "-a", "-f", "data/was-folder")


def test_a_folder_goes_without_the_runs_own_files(tmp_path, ssh):
    Path("project").mkdir()
    for name in ("app", "out", "out.old", "perf.data"):
        Path("project", name).write_text(name)
    on_device("--push", ".", "-o", tmp_path / "project/out", "true", cwd="project")
    assert sorted(os.listdir(device_home() / "work")) == ["app", "perf.data"]


@pytest.fixture
def second_home(ssh_that_runs):
    """On a device whose first folder has room for record and 150 KB."""
    user = f"stand-in-{os.getpid()}"
    ssh_that_runs(f"USER={user} exec sh")
    room = program("record").stat().st_size + 150_000
    script(Path("ssh/device/bin/cat"), f"""
        /bin/cat "$@"
        [ -f /dev/stdout ] || exit 0
        case $PWD in "$TMPDIR"/*) [ "$(du -sb .. | cut -f1)" -le {room} ] ||
            {{ echo "cat: No space left on device" >&2; exit 1; }} ;; esac""")
    yield Path(f"/tmp/thumbprof-{user}")
    shutil.rmtree(f"/tmp/thumbprof-{user}", ignore_errors=True)


def push_build(version, size):
    Path("app").write_text(f"#!/bin/sh\nexit {version}\n".ljust(size))
    return on_device("--push", "app", "./app", status=version).stderr


def test_a_repeated_push_needs_room_for_one_copy(second_home):
    push_build(1, 100_000)
    push_build(2, 100_000)
    assert not second_home.exists()
    assert f"working in {second_home}" in push_build(3, 200_000)


def test_no_run_returns_to_the_files_that_a_push_left_behind(second_home):
    Path("data").touch()
    on_device("--push", "data", "true")
    push_build(1, 100_000)
    errors = push_build(2, 200_000)
    assert f"working in {second_home}" in errors and "No space left" in errors
    assert "working in" not in on_device("./app", status=2).stderr
    assert os.listdir(device_home() / "work.old") == ["data"]

    # As an earlier release could leave them.
    script(device_home() / "work/app", "exit 1")
    assert f"without the files in {second_home}" in on_device("./app", status=1).stderr


def test_a_pushed_command_that_is_misnamed_gets_a_hint(app, ssh):
    assert "run it as ./app" in on_device("--push", app, "build/app", status=127).stderr
    assert "no --device" in report("run", "--push", app, "./app", status=127).stderr


@pytest.mark.parametrize("is_early", [True, False])
def test_a_pipe_reaches_the_command_or_is_told_of(tmp_path, ssh, is_early):
    os.mkfifo("pipe")
    with open("pipe", "rb+", buffering=0) as writing, open("pipe") as reading:
        if is_early:
            writing.write(b"a\0b")
            writing.close()
        command = "cat >seen" + ("" if is_early else f"; echo late >{tmp_path}/pipe")
        errors = on_device("sh", "-c", command, stdin=reading).stderr
    assert (device_home() / "work/seen").read_bytes() == (b"a\0b" if is_early else b"")
    assert ("came too late" in errors) != is_early


def test_a_pipe_that_stays_silent_is_told_of(ssh):
    os.mkfifo("pipe")
    with open("pipe", "rb+", buffering=0) as silent:
        assert "standard input has not ended" in on_device("cat", stdin=silent).stderr


def test_a_recorder_for_another_processor_is_told_of(ssh):
    Path("foreign").write_bytes(b"\x7fELF\2\1\1" + bytes(9) + b"\2\0\x16\0" + bytes(44))
    errors = on_device("--recorder", "foreign", "true", status=125).stderr
    assert f"foreign is for s390, and pi@lab is {os.uname().machine}" in errors


@pytest.mark.once
@pytest.mark.parametrize("device", [[], ["--device", "lab"]], ids=["here", "device"])
def test_records_own_signals_are_passed_on(app, ssh, device):
    endless = EndlessRun(*device, "--paused", app)
    endless.process.send_signal(signal.SIGUSR1)
    wait_until(lambda: "churn" in report(status=None).stdout)
    endless.process.terminate()
    endless.finish()
    endless = EndlessRun(*device, "--last", "60", app)
    endless.process.send_signal(signal.SIGUSR2)
    assert "churn" in endless.finish()[1]


def test_a_library_is_fetched_out_of_its_package(tmp_path, ssh_that_runs):
    """The device has it in a folder that this machine sees empty."""
    work = library("alpha", "build id", "-g")
    [offset] = package("base.apk", {"lib/libwork.so": work})
    Path("app").mkdir()
    ssh_that_runs(f"cd {tmp_path}; exec " +
                  in_namespace("mount -t tmpfs none app; cp base.apk app; exec sh"))
    errors = on_device(loader(), "map", tmp_path / "app/base.apk", offset, Binary(work)["entry"],
                       "run", 100).stderr
    assert re.search("fetched .*libwork.so", errors), errors
    assert "spin.c:" in report("--sort", "srcline").stdout


def test_a_link_lost_while_fetching_leaves_the_status(app, tmp_path, ssh_that_runs):
    Path("hidden").mkdir()
    ssh_that_runs(f"cd {tmp_path}; exec " +
                  in_namespace(f"mount -t tmpfs none hidden; cp {app} hidden; exec sh"))
    script(Path("ssh/device/bin/cat"), '[ "$1" != -- ] || exec kill -KILL $PPID; exec /bin/cat')
    result = on_device(tmp_path / "hidden/app", "100")
    assert "lost the link" in result.stderr and "churn" in result.stdout
    assert report_json("info")["truncated"] is False


def test_open_shows_the_page(app):
    browser = script(Path("browser").resolve(), 'cp "$1" shown.part && mv shown.part shown')
    report("run", "--open", "-g", app, "20", env=os.environ | {"BROWSER": str(browser)})
    wait_until(Path("shown").exists)
    assert Path("shown").read_text() == report("export", "--format", "html").stdout
