"""Where a recorded binary is looked for, and which files are refused."""

import os
import shutil

import pytest

from support.binaries import ARM64, X86_64, build, counts
from support.programs import report, run

SOURCE = "static int hidden(void) { return %d; }\nint exported(void) { return hidden() + 1; }\n"
NAMED = {"hidden": 1}


@pytest.fixture(scope="module")
def builds(tmp_path_factory):
    """Two builds of a library, and the first once more without a build id."""
    folder = tmp_path_factory.mktemp("builds")
    flags = "-shared", "-nostdlib", "-g"
    return {"right": build(ARM64, folder / "right", SOURCE % 1, *flags),
            "other": build(ARM64, folder / "other", SOURCE % 2, *flags),
            "no id": build(ARM64, folder / "bare", SOURCE % 1, *flags, "-Wl,--build-id=none"),
            "x86": build(X86_64, folder / "x86", SOURCE % 1, *flags)}


def place(binary, path, *objcopy):
    path.parent.mkdir(parents=True, exist_ok=True)
    if objcopy:
        run(ARM64 + "objcopy", *objcopy, binary.path, path)
    else:
        shutil.copy(binary.path, path)
    return path


def sample(binary, folder, path="/lib/libfoo.so", **options):
    return binary.recording([binary["hidden"]], str(path), **options).write(folder / "perf.data")


def nameless(*arguments, **options):
    """The closing note, after checking that no name was given."""
    result = report(*arguments, **options)
    assert "+0x" in result.stdout and "hidden" not in result.stdout
    [note] = [line for line in result.stderr.splitlines() if "names are missing" in line]
    return note


@pytest.mark.parametrize("path", ["/lib/libfoo.so", "/a b/it's \"$(x)\";.so", "/-x/@y"])
def test_under_the_sysroot(builds, path, tmp_path):
    place(builds["right"], tmp_path / "-root" / path[1:])
    data = sample(builds["right"], tmp_path, path)
    assert counts(data, "--sysroot=-root", cwd=tmp_path) == NAMED
    assert counts(data, env={**os.environ, "LNT_BINARY_CACHE_ROOT": f"{tmp_path}/-root/"}) == NAMED


def test_deleted_file_and_merged_usr(builds, tmp_path):
    place(builds["right"], tmp_path / "usr/lib/libfoo.so")
    for path in "/usr/lib/libfoo.so (deleted)", "/lib/libfoo.so":
        assert counts(sample(builds["right"], tmp_path, path), "--sysroot", tmp_path) == NAMED


def test_links_are_followed_inside_the_sysroot(builds, tmp_path):
    place(builds["right"], tmp_path / "opt/real/libfoo.so.1")
    (tmp_path / "lib").symlink_to("/opt/real")
    (tmp_path / "opt/real/libfoo.so").symlink_to("../../../../../opt/real/libfoo.so.1")
    assert counts(sample(builds["right"], tmp_path), "--sysroot", tmp_path) == NAMED


@pytest.mark.parametrize("target", ["ABSOLUTE", "../../outside.so", "libfoo.so"])
def test_nothing_leads_out_of_the_sysroot(builds, target, tmp_path):
    outside, root = place(builds["right"], tmp_path / "outside.so"), tmp_path / "root"
    (root / "lib").mkdir(parents=True)
    (root / "lib/libfoo.so").symlink_to(outside if target == "ABSOLUTE" else target)
    for path in "/lib/libfoo.so", "/../outside.so":
        assert "not found" in nameless(sample(builds["right"], tmp_path, path), "--sysroot", root)


def test_another_build_is_refused(builds, tmp_path):
    place(builds["other"], tmp_path / "lib/libfoo.so")
    data = sample(builds["right"], tmp_path)
    for option in "--sysroot", "--binaries":
        note = nameless(data, option, tmp_path)
        assert builds["other"].build_id in note and builds["right"].build_id in note
        assert "libfoo.so 100.0%" in note and "--binaries" in note
    assert counts(data, "--sysroot", tmp_path, "--binaries", builds["right"].path) == NAMED


def test_a_stale_unstripped_file_is_named_in_the_note(builds, tmp_path):
    place(builds["right"], tmp_path / "root/lib/libfoo.so", "--strip-all")
    stale = place(builds["other"], tmp_path / "out/libfoo.so")
    assert f"stripped, and {stale} has build id" in nameless(
        sample(builds["right"], tmp_path), "--sysroot", tmp_path / "root", "--binaries", stale)


def test_binaries_are_found_by_id_at_any_depth(builds, tmp_path):
    place(builds["other"], tmp_path / "out/a/libfoo.so")
    place(builds["right"], tmp_path / "out/b/stripped", "--strip-all")
    place(builds["right"], tmp_path / "out/c/d/e/any name")
    (tmp_path / "out/loop").symlink_to(".")
    os.mkfifo(tmp_path / "out/pipe")
    assert counts(sample(builds["right"], tmp_path), "--binaries", tmp_path / "out") == NAMED


def test_by_name_only_where_no_id_can_be_compared(builds, tmp_path):
    place(builds["x86"], tmp_path / "out/host/libfoo.so")
    place(builds["right"], tmp_path / "out/device/libfoo.so")
    data = sample(builds["right"], tmp_path, with_id=False)
    assert counts(data, "--binaries", tmp_path / "out") == NAMED
    assert "x86-64 code" in nameless(data, "--binaries", tmp_path / "out/host")

    place(builds["other"], tmp_path / "out/older/libfoo.so")
    assert "several builds" in nameless(data, "--binaries", tmp_path / "out")

    place(builds["no id"], tmp_path / "bare/libfoo.so")
    data = sample(builds["right"], tmp_path)
    assert "has no build id" in nameless(data, "--binaries", tmp_path / "bare")


@pytest.mark.parametrize("where", [
    "lib/foo.dbg", "lib/.debug/foo.dbg", "usr/lib/debug/lib/foo.dbg"])
@pytest.mark.parametrize("kind", ["right", "no id"])
def test_debug_link(builds, kind, where, tmp_path):
    debug = place(builds[kind], tmp_path / where, "--only-keep-debug", "--compress-debug-sections")
    place(builds[kind], tmp_path / "lib/libfoo.so", "--strip-all", f"--add-gnu-debuglink={debug}")
    data = sample(builds[kind], tmp_path)
    assert counts(data, "--sysroot", tmp_path) == NAMED
    assert next(iter(counts(data, "--sysroot", tmp_path, key="srcline"))).endswith(".c:1")

    place(builds["other"], debug, "--only-keep-debug")
    assert "stripped" in nameless(data, "--sysroot", tmp_path)


@pytest.mark.parametrize("with_id", [True, False])
def test_build_id_tree(builds, with_id, tmp_path):
    digits = builds["right"].build_id
    place(builds["right"], tmp_path / "lib/libfoo.so", "--strip-all")
    data = sample(builds["right"], tmp_path, with_id=with_id)
    debug = tmp_path / f"usr/lib/debug/.build-id/{digits[:2]}/{digits[2:]}.debug"
    assert f"{debug} is not there" in report(data, "--sysroot", tmp_path, "-v").stderr
    place(builds["right"], debug, "--only-keep-debug")
    assert counts(data, "--sysroot", tmp_path) == NAMED


def test_files_of_this_machine_need_proof(builds, tmp_path):
    binary = builds["x86"]
    assert counts(sample(binary, tmp_path, binary.path)) == NAMED
    assert "--sysroot" in nameless(sample(binary, tmp_path, binary.path, with_id=False))

    made_here = binary.recording([binary["hidden"]], str(binary.path), with_id=False)
    made_here.features[3] = made_here.string(os.uname().nodename)
    made_here.features[4] = made_here.string(os.uname().release)
    assert counts(made_here.write(tmp_path / "here.data")) == NAMED


def test_what_is_no_binary(builds, tmp_path):
    data = sample(builds["right"], tmp_path, "/app/base.apk!/lib/libfoo.so")
    assert "inside an archive" in nameless(data, "--sysroot", tmp_path)
    assert counts(data, "--binaries", builds["right"].path) == NAMED

    (tmp_path / "libfoo.so").write_text("INPUT(libfoo.so.1)")
    data = sample(builds["right"], tmp_path, "/libfoo.so")
    assert "not an ELF file" in nameless(data, "--sysroot", tmp_path)


@pytest.mark.parametrize("option", ["--sysroot", "--binaries", "--kallsyms", "--vmlinux"])
def test_a_path_that_is_not_there(builds, option, tmp_path):
    result = report(sample(builds["right"], tmp_path), option, tmp_path / "absent", status=1)
    [message] = result.stderr.splitlines()
    assert option in message and "absent" in message and not result.stdout


def test_a_file_that_is_cut_short_yields_to_a_whole_one(builds, tmp_path):
    os.truncate(place(builds["right"], tmp_path / "lib/libfoo.so"), 2000)
    options = sample(builds["right"], tmp_path), "--sysroot", tmp_path
    assert "libfoo.so is cut short" in nameless(*options, "--objdump", ARM64 + "objdump")
    assert "ret" in report("annotate", *options, "--binaries", builds["right"].path).stdout


def test_a_file_without_section_headers_is_merely_stripped(builds, tmp_path):
    run("llvm-strip", "--strip-sections", place(builds["right"], tmp_path / "lib/libfoo.so"))
    assert "(stripped; " in nameless(sample(builds["right"], tmp_path), "--sysroot", tmp_path)


@pytest.mark.parametrize("name, told", [("libfoo.so", True), ("libc.so.6", False)])
def test_a_stripped_caller_is_told_of_unless_it_is_the_c_library(builds, name, told, tmp_path):
    library = builds["right"]
    place(library, tmp_path / name, "--strip-all")
    recording = library.recording([(library["exported"], library["hidden"] + 4)], "/" + name)
    result = report("tree", recording.write(tmp_path / "data"), "--sysroot", tmp_path)
    assert (f"{name} as a caller (stripped" in result.stderr) == told


def test_lines_that_are_asked_for_and_missing_are_told_of(builds, tmp_path):
    data = sample(builds["right"], tmp_path)
    place(builds["right"], tmp_path / "no lines", "--strip-debug")
    for option in "--inline", "--sort=srcline":
        assert "no source lines" in report(data, option, "--binaries", tmp_path / "no lines").stderr
        assert not report(data, option, "--binaries", builds["right"].path).stderr


def test_a_named_file_that_is_no_binary_is_told_of(builds, tmp_path):
    data = sample(builds["right"], tmp_path)
    assert "is not an ELF file" in report(data, "--binaries", data).stderr
