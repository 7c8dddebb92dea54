"""Code that is not a plain file: in a package, in a memfd, or moved to anonymous memory."""

import os
import re
import zipfile
from pathlib import Path

import pytest

from support import perfdata
from support.binaries import ARM64, PID, Binary, build, counts
from support.loaders import (AS_USER, IDS, install, leaves, library, loader, package,
                             record_until, share, spin)
from support.programs import report
from support.recorder import agreed_count, read_until, rows, running

MEMBER = "lib/arm64-v8a/libwork.so"


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def is_annotated(function, *options):
    text = report("annotate", "--symbol", function, *options, status=None).stdout
    return bool(re.search(r"\b(imul|madd|mla)\b", text))


@pytest.mark.parametrize("ids", IDS)
def test_libraries_in_a_package(ids):
    sources = {"lib/libother.so": library("beta", ids), MEMBER: library("alpha", ids, "-g")}
    offsets = package("base.apk", sources)
    steps = [word for source, offset in zip(sources.values(), offsets) for word in
             ("map", "base.apk", offset, Binary(source)["entry"], "run", 100)]
    record_until("alpha", loader(), *steps, "run", 100000)
    here = os.getcwd()
    assert {f"{here}/base.apk!/{name}" for name in sources} <= set(rows(key="dso"))
    assert share(("entry", "alpha")) + share(("entry", "beta")) > 0.9
    assert is_annotated("alpha")
    agreed_count()

    os.rename("base.apk", "elsewhere.apk")
    assert share(("entry", "alpha")) + share(("entry", "beta")) > 0.9
    assert "pass the package" in report("annotate", "--symbol", "alpha", status=None).stderr
    assert is_annotated("alpha", "--binaries", "elsewhere.apk")
    assert is_annotated("alpha", "--binaries", sources[MEMBER])
    install("elsewhere.apk", f"root{here}/base.apk")
    assert is_annotated("alpha", "--sysroot", "root")
    assert "spin.c" in report("--sort", "srcline", "--sysroot", "root").stdout


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    return build(ARM64, tmp_path_factory.mktemp("work") / "libwork.so",
                 "static int hidden(void) { return 1; } int entry(void) { return hidden(); }",
                 "-shared", "-nostdlib")


def test_a_package_in_a_recording_of_linux_perf(work):
    [offset] = package("base.apk", {MEMBER: work.path})
    recording = perfdata.Recording(arch="aarch64")
    recording.mmap(PID, 0x7000_0000, 4096, "/data/app/base.apk", offset)
    recording.sample(PID, 0x7000_0000 + work["hidden"])
    data = recording.write(Path("perf.data"))
    assert "pass it with --binaries" in report(data, "--binaries", work.path).stderr
    assert counts(data, "--binaries", "base.apk") == {"hidden": 1}
    install("base.apk", "root/data/app/base.apk")
    assert counts(data, "--sysroot", "root") == {"hidden": 1}


def test_a_compressed_or_damaged_package_on_the_host(work):
    data = work.recording([work["hidden"]], f"/base.apk!/{MEMBER}").write(Path("perf.data"))
    os.mkdir("root")
    with zipfile.ZipFile("root/base.apk", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(work.path, MEMBER)
    assert counts(data, "--sysroot", "root") == {"hidden": 1}
    assert counts(data, "--binaries", "root/base.apk") == {"hidden": 1}
    os.truncate("root/base.apk", 300)
    assert "cannot be unpacked" in report(data, "--sysroot", "root").stderr


@pytest.mark.parametrize("ids", IDS)
@pytest.mark.parametrize("how", ["exec", "memfd"])
def test_code_in_a_memfd(how, ids):
    source = spin("alpha", ids) if how == "exec" else library("alpha", ids)
    record_until("alpha", loader(), how, source, *["run"][:how == "memfd"], 100000)
    assert share(("entry", "alpha")) > 0.9
    assert "--binaries" in report("annotate", "--symbol", "alpha", status=None).stderr
    assert is_annotated("alpha", "--binaries", source)


@pytest.mark.parametrize("how, is_attached", [("copy", False), ("slowly", False), ("mremap", False),
                                              ("copy", True)])
def test_text_that_was_moved_to_anonymous_memory(how, is_attached):
    command = loader(), "move", how, "sh", "echo ready", "run", 100000
    if is_attached:
        with running(*AS_USER, *command) as process:
            read_until(process.stdout, "ready")
            record_until("moved_loop", "-p", process.pid)
    else:
        record_until("moved_loop", *command)
    assert share(("moved_entry", "moved_loop")) > 0.9
    assert is_annotated("moved_loop")
    agreed_count()


def test_other_code_in_the_place_of_the_text_is_not_taken_for_it():
    record_until("anon", loader(), "move", "other", "run", 100000)
    assert not any(name.startswith("moved") for _, name in leaves())
