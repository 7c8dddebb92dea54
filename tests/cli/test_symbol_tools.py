"""Which objdump is run, what happens without one, and the cache that saves running it."""

import concurrent.futures
import os
import re
import shutil
from pathlib import Path

import pytest

from support.binaries import ARM64, ARMHF, PID, build, counts, script
from support.perfdata import CustomRecording
from support.programs import report, run

SOURCE = "static int hidden(void) { return 1; }\nint exported(void) { return hidden() + 1; }\n"
NAMED = {"hidden": 1}
VERSION = 1  # The kind of extension record.
REAL = shutil.which(ARM64 + "objdump")


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    return build(ARM64, tmp_path_factory.mktemp("lib") / "lib.so", SOURCE, "-shared", "-nostdlib")


@pytest.fixture
def options(library, tmp_path):
    data = library.recording([library["hidden"]]).write(tmp_path / "perf.data")
    return data, "--binaries", library.path


def logging_objdump(path):
    """It appends each command line to a file beside it."""
    script(path, f'echo "$*" >> "$0.log"; exec {REAL} "$@"')
    log = path.with_name(path.name + ".log")
    log.write_text("")
    return log


def runs(log):
    return log.read_text().splitlines()


def with_variables(**variables):
    return {"env": {**os.environ, **{name: str(value) for name, value in variables.items()}}}


@pytest.mark.parametrize("name", [
    "aarch64-linux-gnu-objdump", "aarch64-acme-linux-musl-objdump", "llvm-objdump-31", "objdump"])
def test_found_unasked(options, name, tmp_path):
    log = logging_objdump(tmp_path / "bin" / name)
    assert counts(*options, **with_variables(PATH=tmp_path / "bin")) == NAMED
    assert len(runs(log)) == 1


def test_the_fittest_tool_on_the_path_is_taken(options, tmp_path):
    best_first = ["aarch64-acme-objdump", "llvm-objdump", "llvm-objdump-15", "llvm-objdump-9",
                  "objdump"]
    logs = [logging_objdump(tmp_path / "bin" / name) for name in best_first]
    script(tmp_path / "bin/arm-acme-objdump", "exit 1")
    (tmp_path / "bin/aarch64-abandoned-objdump").symlink_to("absent")
    for log in logs:
        assert counts(*options, **with_variables(PATH=f"/absent::{tmp_path}/bin")) == NAMED
        assert len(runs(log)) == 1
        log.with_suffix("").unlink()
        log.unlink()


def test_addr2line_is_the_first_on_the_path_and_runs_once(tmp_path):
    library = build(ARM64, tmp_path / "lib.so", SOURCE, "-shared", "-nostdlib", "-g")
    data = library.recording([library["hidden"], library["exported"]]).write(tmp_path / "data")
    name = ARM64 + "addr2line"
    script(tmp_path / "bin" / name, f'echo >> "$0.log"; exec {shutil.which(name)} "$@"')
    found = counts(data, "--binaries", library.path, "--inline", key="srcline",
                   **with_variables(PATH=f"{tmp_path}/bin:{os.environ['PATH']}"))
    assert sorted(line[-4:] for line in found) == [".c:1", ".c:2"]
    assert len(runs(tmp_path / f"bin/{name}.log")) == 1


def test_named_by_the_environment(options, tmp_path):
    log = logging_objdump(tmp_path / "my tools/sdk-objdump")
    assert counts(*options, **with_variables(CROSS_COMPILE=tmp_path / "my tools/sdk-")) == NAMED
    command = f"'{tmp_path}/my tools/sdk-objdump'  --wide"
    assert counts(*options, **with_variables(CMAKE_OBJDUMP=command)) == NAMED
    assert counts(*options, "--no-cache", "--objdump", tmp_path / "my tools/sdk-objdump",
                  **with_variables(CMAKE_OBJDUMP="absent")) == NAMED
    assert [line.split()[0] for line in runs(log)] == ["-t", "--wide", "-t"]


def test_each_binary_gets_the_tool_for_its_machine(library, tmp_path):
    thumb = build(ARMHF, tmp_path / "thumb.so", SOURCE, "-shared", "-nostdlib")
    thumb.base += 0x100_0000
    recording = library.recording([library["hidden"]])
    thumb.map_into(recording, "/lib/thumb.so")
    recording.sample(PID, thumb.base + thumb["exported"])
    assert counts(recording.write(tmp_path / "data"), "--binaries", library.path, "--binaries",
                  thumb.path, "--objdump", ARMHF + "objdump") == {"hidden": 1, "exported": 1}


def test_no_tool_is_one_message(options, tmp_path):
    broken = script(tmp_path / "broken", "echo 'cannot load libbfd' >&2; exit 127")
    for extra, variables, expected in [
            ((), {"PATH": tmp_path}, "binutils-aarch64-linux-gnu"),
            (("--objdump", "absent"), {}, "--objdump names 'absent'"),
            ((), {"CMAKE_OBJDUMP": "absent -w"}, "CMAKE_OBJDUMP"),
            (("--objdump", "true"), {}, "printed nothing"),
            (("--objdump", "echo"), {}, "printed nothing of use"),
            (("--objdump", broken), {}, "cannot load libbfd")]:
        result = report(*options, *extra, status=1, **with_variables(**variables))
        [message] = result.stderr.splitlines()
        assert expected in message and not result.stdout


def test_no_tool_is_only_a_remark_for_our_own_recording(library, tmp_path):
    """That stores names, though perhaps none for some file that a run has fetched."""
    recording = library.recording([library["hidden"]])
    CustomRecording.extension(recording, VERSION, recording.pack("II", 1, 0))
    result = report(recording.write(tmp_path / "perf.data"), "--binaries", library.path,
                    **with_variables(PATH=tmp_path))
    assert "100.00%" in result.stdout
    assert "binutils-aarch64-linux-gnu" in result.stderr


def test_no_tool_is_needed_without_a_file(options, tmp_path):
    assert "not found" in report(options[0], **with_variables(PATH=tmp_path)).stderr


def test_a_file_that_objdump_rejects_costs_only_its_names(options, tmp_path):
    script(tmp_path / "bin/objdump", "echo 'file truncated' >&2; exit 1")
    assert "file truncated" in report(*options, **with_variables(PATH=tmp_path / "bin")).stderr


def cache_entries():
    return sorted(Path(os.environ["THUMBPROF_CACHE"]).iterdir())


def test_a_warm_report_starts_no_objdump(options, library, tmp_path):
    log = logging_objdump(tmp_path / "objdump")
    options += "--objdump", tmp_path / "objdump"
    assert counts(*options, "--no-cache") == NAMED and not cache_entries()
    assert counts(*options) == counts(*options) == NAMED
    assert len(runs(log)) == 2
    assert [entry.name.split("-")[0] for entry in cache_entries()] == [library.build_id]


def test_having_no_symbols_is_remembered_too(tmp_path):
    program = build(ARM64, tmp_path / "app", SOURCE, "-static", "-nostdlib", "-Wl,-e,exported")
    data = program.recording([program["hidden"]]).write(tmp_path / "data")
    run(ARM64 + "strip", program.path)
    log = logging_objdump(tmp_path / "objdump")
    options = data, "--binaries", program.path, "--objdump", tmp_path / "objdump"
    assert counts(*options) == counts(*options) and len(runs(log)) == 1


@pytest.mark.parametrize("damage", [
    lambda whole: b"", lambda whole: whole[:-3], lambda whole: whole.replace(b"hidden", b"hodden"),
    lambda whole: whole[:8] + b"\xff" * 8 + whole[16:]])
def test_a_damaged_entry_is_made_again(options, damage):
    counts(*options)
    [entry] = cache_entries()
    whole = entry.read_bytes()
    entry.write_bytes(damage(whole))
    assert counts(*options) == NAMED and entry.read_bytes() == whole


def test_the_cache_is_not_poisoned(options, library, tmp_path):
    run(ARM64 + "strip", library.path, "-o", tmp_path / "stripped")
    assert "hidden" not in counts(options[0], "--binaries", tmp_path / "stripped")
    liar = script(tmp_path / "liar", f'{REAL} "$@" | sed s/hidden/wrong/')
    assert counts(*options, "--objdump", liar) == {"wrong": 1}
    assert counts(*options) == NAMED

    flaky = script(tmp_path / "flaky", f'[ -e "$0.mended" ] && exec {REAL} "$@"\n'
                                       f'{REAL} "$@" | grep -v hidden; kill -9 $$')
    assert "was killed" in report(*options, "--objdump", flaky).stderr
    (tmp_path / "flaky.mended").touch()
    assert counts(*options, "--objdump", flaky) == NAMED


def test_the_oldest_entries_go_when_the_cache_is_large(options):
    cache = Path(os.environ["THUMBPROF_CACHE"])
    for age, name in enumerate(["large.symbols", "old.symbols", "not ours"]):
        with (cache / name).open("wb") as file:
            file.truncate(300 << 20 if age == 0 else 1)
        os.utime(cache / name, (1000 - age, 1000 - age))
    counts(*options)
    names = {entry.name for entry in cache_entries()}
    assert len(names) == 3 and "old.symbols" not in names


def test_reports_at_once_and_a_cache_that_cannot_be_written(options, tmp_path):
    with concurrent.futures.ThreadPoolExecutor(6) as pool:
        assert list(pool.map(lambda _: counts(*options), range(6))) == [NAMED] * 6
    assert len(cache_entries()) == 1
    assert counts(*options, **with_variables(THUMBPROF_CACHE=options[0] / "below a file")) == NAMED


def test_only_sampled_binaries_are_read_and_each_once(library, tmp_path):
    """The recording is long enough for the reading to start in the background."""
    log = logging_objdump(tmp_path / "objdump")
    recording = library.recording([])
    offset, start, size = library.code[0]
    for i in range(40):
        shutil.copy(library.path, tmp_path / f"lib{i}.so")
        recording.mmap(PID, (i + 1 << 20) + start, size, f"/lib{i}.so", offset)
        for _ in range(1000 if i % 2 else 0):
            recording.sample(PID, (i + 1 << 20) + library["hidden"])
        recording.round()
    assert counts(recording.write(tmp_path / "data"), "--sysroot", tmp_path, "--no-cache",
                  "--objdump", tmp_path / "objdump") == {"hidden": 20000}
    assert sorted(re.findall(r"lib\d+\.so", log.read_text())) == sorted(
        f"lib{i}.so" for i in range(1, 40, 2))


@pytest.fixture(scope="module")
def many(tmp_path_factory):
    """A sample in each of three libraries, which have different names at the same address."""
    folder, recording = tmp_path_factory.mktemp("many"), None
    for i in range(3):
        library = build(ARM64, folder / f"a: file format {i}", f"void f{i}(void) {{}}", "-shared",
                        "-nostdlib")
        library.base += i << 24
        recording = recording or library.recording([])
        library.map_into(recording, "/" + library.path.name)
        recording.sample(PID, library.base + library[f"f{i}"])
    return recording.write(folder / "data"), "--sysroot", folder


ALL_NAMED = {"f0": 1, "f1": 1, "f2": 1}


@pytest.mark.parametrize("real", [REAL, "llvm-objdump"])
def test_small_files_share_a_run(many, real, tmp_path):
    tool = script(tmp_path / "tool", f'echo >> "$0.log"; exec {real} "$@"')
    assert counts(*many, "--objdump", tool) == ALL_NAMED and len(runs(tmp_path / "tool.log")) == 1


def test_a_file_that_fails_a_shared_run_costs_only_its_names(many, tmp_path):
    script(tmp_path / "objdump", 'for word; do shift; case $word in *1) echo "file truncated" >&2;'
           f' bad=1;; *) set -- "$@" "$word";; esac; done; {REAL} "$@" 2>&-; exit ${{bad:-0}}')
    options = {"env": {**os.environ, "PATH": str(tmp_path)}}
    assert {name for name in counts(*many, **options) if "+0x" not in name} == {"f0", "f2"}
    assert "file truncated" in report(*many, **options).stderr


def test_llvm_before_11_cannot_be_asked_for_exports(options, library, tmp_path):
    old = script(tmp_path / "llvm-objdump", """case " $* " in *" -T "*)
        echo "llvm-objdump: Unknown command line argument '-T'.  Try: '$0 --help'" >&2; exit 1
        esac; exec llvm-objdump "$@" """)
    assert counts(*options, "--objdump", old) == NAMED
    run(ARM64 + "strip", library.path, "-o", tmp_path / "stripped")
    data = library.recording([library["exported"]]).write(tmp_path / "data")
    assert counts(data, "--binaries", tmp_path / "stripped", "--objdump", old) == {"exported": 1}
