"""A binary is what ran, or it is unknown. The programs here differ in the name of one function and
in nothing else, and each runs under the name of the function that it has."""

import os
import re

import pytest

from support import binaries
from support.loaders import (AS_USER, IDS, TIMER, in_namespace, install, leaves, library, loader,
                             names_by_command, record_script, record_until, share, spin, unseen)
from support.programs import program, record, report, run
from support.recorder import agreed_count, fake_device, info, read_until, running

BOTH = {("alpha", "alpha"), ("beta", "beta")}
each_kind_of_id = pytest.mark.parametrize("ids", IDS)


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    os.symlink("app", "alpha")
    os.symlink("app", "beta")


@each_kind_of_id
@pytest.mark.parametrize("replace", ["rm app; cp", "cp", "cp -p"])
def test_each_version_of_a_file_has_its_own_names(ids, replace):
    """It waits until record has stored the first one's name."""
    first, second = spin("alpha", ids), spin("beta", ids)
    has_name = f"{program('report')} -q --sort symbol 2>/dev/null | grep -q alpha"
    record_script(f"cp {first} app; until {has_name}; do ./alpha 200; done; "
                  f"{replace} {second} app; ./beta 100")
    assert names_by_command() == BOTH
    assert names_by_command("--binaries", first.parent, "--binaries", second.parent) == BOTH


@each_kind_of_id
@pytest.mark.parametrize("replace", ["rm app; cp", "cp", "cp -p", "mv app old; cp"])
def test_a_file_that_was_replaced_before_record_saw_it(ids, replace):
    """A new file gets the inode of a deleted one, on most file systems."""
    first, second = spin("alpha", ids), spin("beta", ids)
    record_script(unseen(f"cp {first} app; ./alpha 50; {replace} {second} app; ./beta 50"))
    assert names_by_command() == names_by_command("--binaries", "app") == {("beta", "beta")}
    if ids == "build id":
        assert names_by_command("--binaries", first) == BOTH
    else:
        assert "was gone before record could open it" in report("--binaries", first).stderr


def test_the_advice_for_a_file_that_was_gone_works():
    script = unseen("cp {} app; ./alpha 50; rm app")
    record_script(script.format(spin("alpha", "inode")))
    flag = re.search(r"link it with (\S+),", report().stderr)[1]
    rebuilt = spin("alpha", "inode", flag)
    record_script(script.format(rebuilt))
    assert names_by_command("--binaries", rebuilt) == {("alpha", "alpha")}


OTHER_ROOTS = {
    "chroot": "chroot jail {here}/beta {}",
    "bind mount": "mount --bind jail{here}/app app; ./beta {}",
    "tmpfs": "mount -t tmpfs none jail{here}; cp -P {second} jail{here}/app; cp -P beta "
             "jail{here}; chroot jail {here}/beta {}",
    "overlayfs": "mkdir top empty; mount -t overlay none -o lowerdir=jail:empty top; "
                 "chroot top {here}/beta {}",
}


def other_root(how, ids, tmp_path, argument):
    """A command that runs beta at the path that alpha has outside."""
    install(spin("alpha", ids, "-static"), "app")
    second = spin("beta", ids, "-static")
    install(second, f"jail{tmp_path}/app")
    os.symlink("app", f"jail{tmp_path}/beta")
    return OTHER_ROOTS[how].format(argument, here=tmp_path, second=second)


@each_kind_of_id
@pytest.mark.parametrize("how", OTHER_ROOTS)
def test_a_short_process_under_another_root(how, ids, tmp_path):
    record_script(unseen(in_namespace(other_root(how, ids, tmp_path, 50))))
    assert names_by_command() == names_by_command("--sysroot", "/") == set()
    if ids == "build id":
        assert names_by_command("--binaries", "jail") == {("beta", "beta")}


@each_kind_of_id
@pytest.mark.parametrize("how", OTHER_ROOTS)
def test_a_process_that_lasts_under_another_root(how, ids, tmp_path):
    script = in_namespace(other_root(how, ids, tmp_path, 100000))
    record_until("beta", "sh", "-c", "exec " + script)
    assert names_by_command() == {("beta", "beta")}


@each_kind_of_id
def test_a_short_process_is_found_through_its_parent(ids, tmp_path):
    script = other_root("bind mount", ids, tmp_path, 150).replace("./beta 150", (
        "kill -STOP $RECORD; ./beta 150; kill -CONT $RECORD; sleep 1000"))
    record_until("beta", "--call-graph", "fp", "sh", "-c",
                 "RECORD=$PPID exec " + in_namespace(script))
    assert names_by_command() == {("beta", "beta")}


def run_with_own_mounts(script):
    """Root stays outside a user namespace, where it might not be allowed to record."""
    run("unshare", "-m" if os.geteuid() == 0 else "-rm", "sh", "-ec", script)


def overlay(name, files):
    """Mounts a writable overlay at `name`. Those of as many files number them alike."""
    copies = "".join(f"install -D {source} {name}.low/{path}; " for path, source in files.items())
    return (f"mkdir {name} {name}.low {name}.up; mount -t tmpfs none {name}.low; {copies}"
            f"mount -t tmpfs none {name}.up; mkdir {name}.up/files {name}.up/work; "
            f"mount -t overlay none -o lowerdir={name}.low,upperdir={name}.up/files,"
            f"workdir={name}.up/work {name}; ")


@pytest.mark.parametrize("is_seen", [True, False])
def test_two_images_that_number_their_files_alike(is_seen, tmp_path):
    """As when one runs from the first, and looks into the second with chroot."""
    path = f"{tmp_path}/ours/app"
    first, second = spin("alpha", "inode", "-static"), spin("beta", "inode", "-static")
    padding = {"x/" * (path.count("/") - 2) + "x": "/dev/null"}
    work = f"chroot theirs {path} 300"
    script = (overlay("ours", padding | {"app": first}) + overlay("theirs", {path: second}) +
              f"test $(stat -c %i {path}) = $(stat -c %i theirs{path}); "
              f"{program('record')} -e cpu-clock:u sh -c '{work if is_seen else unseen(work)}'")
    run_with_own_mounts(script)
    assert info()["samples"] > 50 and ("app", "alpha") not in leaves()


def test_attaching_after_a_library_was_overwritten_on_an_overlay():
    """The process goes on with the lower layer's file, which no path leads to any more."""
    script = (overlay("root", {"lib.so": library("alpha")}) + "mkfifo ready; "
              f"{loader()} open root/lib.so sh 'echo >ready' run 100000 & trap \"kill $!\" EXIT; "
              f"read x <ready; sleep 0.05; cat {library('beta')} >root/lib.so; "
              f"{program('record')} -e cpu-clock:u -p $! sh -c "
              f"'until {program('report')} -q 2>/dev/null | grep -q lib.so; do sleep 0.1; done'")
    run_with_own_mounts(script)
    assert ("loader", "beta") not in names_by_command()
    assert names_by_command("--binaries", library("alpha")) == {("loader", "alpha")}


@each_kind_of_id
def test_a_user_attaches_to_an_upgraded_program(ids):
    install(spin("alpha", ids), "app")
    with running(*AS_USER, "./alpha", 100000, "ready") as process:
        read_until(process.stdout, "ready")
        os.rename(install(spin("beta", ids), "new"), "app")
        record_until("alpha", "-p", process.pid)
    assert share(("main", "entry", "alpha")) > 0.9
    assert share(("main", "entry", "alpha"), "--binaries", "app") > 0.9


@each_kind_of_id
def test_a_user_attaches_to_a_program_with_an_upgraded_library(ids):
    """Only the process's memory has it, without its symbols."""
    old = library("alpha", ids)
    install(old, "old/lib.so")
    install(old, "lib.so")
    with running(*AS_USER, loader(), "open", "./lib.so", "sh", "echo ready", "run",
                 100000) as process:
        read_until(process.stdout, "ready")
        os.rename(install(library("beta", ids, "-O1"), "new"), "lib.so")
        record_until("", "-p", process.pid)
    assert not names_by_command("--binaries", "lib.so")
    assert share(("entry", "alpha"), "--binaries", "old") > 0.9


def test_without_inodes_a_path_alone_proves_nothing(tmp_path):
    script = unseen(in_namespace(other_root("chroot", "inode", tmp_path, 50)))
    record_script(script, env=fake_device(old_kernel=1))
    assert b"alpha" not in open("perf.data", "rb").read()
    assert "cannot be checked" in report("--dso", "app").stderr


@each_kind_of_id
def test_a_snapshot_tells_versions_apart(ids):
    install(spin("alpha", ids), "app")
    with running("./alpha", 100000, "ready") as old:
        read_until(old.stdout, "ready")
        os.rename(install(spin("beta", ids), "new"), "app")
        with running("./beta", 100000, "ready") as new:
            read_until(new.stdout, "ready")
            record(*TIMER, "--last", 0.5, "--duration", 1, "-p", f"{old.pid},{new.pid}")
    assert names_by_command() == BOTH


def test_a_rebuilt_file_does_not_stand_in():
    install(spin("alpha", "inode"), "build/app")
    record(*TIMER, "build/app", 100)
    for rebuilt in spin("beta", "inode"), spin("beta", "inode", "-O1"):
        install(rebuilt, "build/app")
        result = report("--binaries", "build")
        assert "alpha" in result.stdout and "beta" not in result.stdout
        assert "build/app is another build" in result.stderr
    assert "build_id" not in str([row for row in info()["binaries"] if "app" in row["dso"]])


@pytest.mark.parametrize("strip", [["strip"], ["llvm-objcopy", "--strip-sections"]])
def test_a_file_without_a_build_id_is_known_by_its_code(strip):
    run(*strip, install(spin("alpha", "inode"), "app"))
    record(*TIMER, "./alpha", 100)
    install(spin("beta", "inode", "-O1"), "build/1/app")
    install(spin("alpha", "inode"), "build/2/app")
    assert names_by_command("--binaries", "build") == {("alpha", "alpha")}
    assert names_by_command("--binaries", spin("alpha", "inode")) == {("alpha", "alpha")}


def swap_unseen(*after):
    """The second library takes the first one's address while record's ring is full."""
    return [loader(), "cpu", 0, "open", library("alpha"), "run", 20, "stop", "run", 150, "close",
            "open", library("beta"), *after]


def lost_names():
    """The functions of the samples in their order, without repeats."""
    names = re.findall(r" (alpha|beta)\b", report("script", "-q").stdout)
    return [name for name, before in zip(names, [None, *names]) if name != before]


@pytest.mark.parametrize("kernel", [{}, {"old_kernel": 1}])
def test_after_a_loss_the_maps_are_read_again(kernel):
    record_until("beta", "-m", 1, "--call-graph", "fp", *swap_unseen("continue", "run", 100000),
                 env=fake_device(**kernel))
    assert lost_names() == ["alpha", "beta"]
    assert max(count for (_, name), count in leaves().items() if name == "alpha") < 150
    agreed_count()


def test_a_process_that_ends_unseen_after_a_loss_gets_no_stale_names():
    """Its later samples are in the ring of another CPU, and no record tells of the loss."""
    record(*TIMER, "-m", 1, *swap_unseen("cpu", 1, "run", 50, "sh", "true", "continue"))
    lines = report("script", "-q").stdout.splitlines()
    assert len({re.search(r"\[(\d+)\]", line)[1] for line in lines if " alpha" in line}) == 1


def tool_that(action, folder):
    """An objdump that first does something to the file that report has mapped."""
    return binaries.script(folder / "objdump", f'{action}; exec objdump "$@"')


@pytest.mark.parametrize("action", [": >app", "truncate -s 5000 app", "cp {other} app"])
@pytest.mark.parametrize("view", ["top", "annotate"])
def test_a_file_that_changes_under_report(action, view, tmp_path):
    install(spin("alpha", "build id", "-g"), "app")
    record(*TIMER, "-g", "./alpha", 100)
    tool = tool_that(action.format(other=spin("beta", "build id", "-g")), tmp_path)
    result = report(view, "--objdump", tool, "--inline", status=None)
    assert result.returncode in (0, 1) and "beta" not in result.stdout
    assert "app changed while report was reading it" in result.stderr
    assert view != "top" or "alpha" in result.stdout

    install(spin("alpha", "build id", "-g"), "app")
    binaries.script(tool, 'exec objdump "$@"')
    assert names_by_command("--objdump", tool) == {("alpha", "alpha")}


@pytest.mark.parametrize("options", [[], ["--buildid-mmap"]])
def test_linux_perf_confuses_versions_unless_it_is_told_not_to(options):
    first, second = install(spin("alpha"), "one/app"), install(spin("beta"), "two/app")
    run("perf", "record", "-N", "-o", "perf.data", *TIMER, *options, "sh", "-c",
        f"ln {first} app; ./alpha 50; ln -f {second} app; ./beta 50")
    is_warned = "perf record --buildid-mmap" in report().stderr
    assert is_warned != bool(options)
    assert is_warned or names_by_command("--binaries", "one", "--binaries", "two") == BOTH


def test_root_can_name_an_upgraded_library_without_its_file():
    """As the advice says. Any other user gets no more than the exported names."""
    install(library("alpha"), "lib.so")
    with running(loader(), "open", "./lib.so", "sh", "echo ready", "run", 100000) as process:
        read_until(process.stdout, "ready")
        os.remove("lib.so")
        record_until("", "-p", process.pid, before=[])
    assert bool(names_by_command()) == (os.geteuid() == 0)
