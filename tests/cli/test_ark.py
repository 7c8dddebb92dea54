"""Ark traces, and the names of their methods."""

import gzip
import random
import zipfile

import pytest

from support import ark
from support.programs import folded, report, report_json, shared

KEY = 0x70001000
PATH = "/data/app/shop.abc"
CLASSES = {"Lshop/ETSGLOBAL;": ["main", "_cctor_"], "Lshop/Cart;": ["add", "total"]}
MAIN, ADD, TOTAL = "Lshop/ETSGLOBAL::main", "Lshop/Cart::add", "Lshop/Cart::total"
STACKS = {("running", MAIN, ADD): 2, ("suspended", MAIN): 1,
          ("running", MAIN, TOTAL, "[bridge]"): 1}


def install(sysroot, path, data):
    file = sysroot / path.lstrip("/")
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(data)


def shop_trace(code, layout="64B", path=PATH):
    main, add, total = ((KEY, code.methods[name]) for name in (MAIN, ADD, TOTAL))
    trace = ark.Trace(layout)
    trace.module(KEY, code.checksum, path)
    trace.sample(7, add, main)
    trace.sample(7, main, status=ark.SUSPENDED)
    trace.sample(8, ark.BRIDGE, total, main)
    trace.sample(7, add, main)
    return trace


@pytest.fixture
def code(tmp_path):
    bytecode = ark.Bytecode(CLASSES)
    install(tmp_path, PATH, bytecode.data)
    return bytecode


@pytest.fixture
def stacks(tmp_path):
    return lambda trace, *options: folded(trace.write(tmp_path / "t.aspt"), "--sysroot", tmp_path,
                                          *options)


@pytest.fixture
def top(tmp_path):
    return lambda trace, *options, **settings: report(
        trace.write(tmp_path / "t.aspt"), "--sysroot", tmp_path, *options, **settings)


@pytest.mark.parametrize("layout", ark.LAYOUTS)
def test_each_layout_is_told_by_fit(code, stacks, top, layout):
    assert stacks(shop_trace(code, layout)) == STACKS
    assert stacks(shop_trace(code, layout), "--ark-layout", layout) == STACKS
    assert "warning" not in top(shop_trace(code, layout)).stderr


@pytest.mark.parametrize("layout", ark.LAYOUTS)
def test_a_trace_cut_anywhere_gives_its_whole_rows(code, tmp_path, layout):
    trace = shop_trace(code, layout)
    ends = [len(b"".join(trace.rows[:count])) for count in range(2, len(trace.rows) + 1)]
    for size in random.Random(layout).sample(range(ends[1], ends[-1]), 8) + [ends[0], ends[-1] - 1]:
        (tmp_path / "cut").write_bytes(trace.bytes()[:size])
        info = report_json("info", tmp_path / "cut")
        assert info["samples"] == sum(end <= size for end in ends), size
        assert info["truncated"] == (size not in ends), size


def test_the_warning_for_a_cut_says_how_much_was_read(code, top):
    trace = shop_trace(code)
    trace.rows[-1] = trace.rows[-1][:-1]
    assert f"read 3 samples from the first {len(b''.join(trace.rows[:-1]))}" in top(trace).stderr


def test_erased_flash_is_not_taken_for_a_trace():
    result = report("-", input=b"\xff" * 4096, binary=True, status=1)
    assert b"is not a recording" in result.stderr


def test_the_override_is_obeyed_and_checked(code, top):
    assert "offset" in top(shop_trace(code, "64C"), "--ark-layout", "64A", status=1).stderr
    assert "--ark-layout" in top(shop_trace(code), "--ark-layout", "48Z", status=2).stderr


def test_over_100_frames_is_malformed_and_100_is_cut(code, stacks, top):
    trace, main = shop_trace(code), (KEY, code.methods[MAIN])
    trace.sample(9, *[main] * 99)
    trace.sample(10, *[main] * 100)
    assert stacks(trace, "--tid", 9) == {("running", *[MAIN] * 99): 1}
    (stack,) = stacks(trace, "--tid", 10)
    assert stack[1].startswith("[cut: ") and stack[2:] == (MAIN,) * 100

    offset = len(trace.bytes())
    trace.sample(11, *[main] * 101)
    assert f"offset {offset} " in top(trace, status=1).stderr


def test_threads_and_states_filter(code, stacks):
    assert stacks(shop_trace(code), "--comm", "suspended") == {("suspended", MAIN): 1}
    assert stacks(shop_trace(code), "--tid", 8) == {("running", MAIN, TOTAL, "[bridge]"): 1}


def test_modules_may_come_late_twice_or_never(code, stacks):
    main = code.methods[MAIN]
    trace = ark.Trace("32C")
    trace.sample(1, (KEY, main))
    trace.module(KEY, code.checksum, PATH)
    trace.module(KEY, 1, "/loses.abc")
    trace.module(KEY + 8, code.checksum, PATH)
    trace.sample(1, (KEY + 8, main))
    trace.sample(1, (KEY + 16, 0x99), ark.DYNAMIC, (KEY, main))
    assert stacks(trace) == {("running", MAIN): 2,
                             ("running", MAIN, "[dynamic]", "[unknown module]+0x99"): 1}


@pytest.mark.parametrize("version", [ark.STATIC_OLD, ark.DYNAMIC_FILE])
def test_other_header_shapes(tmp_path, stacks, version):
    code = ark.Bytecode(CLASSES, version)
    install(tmp_path, PATH, code.data)
    assert stacks(shop_trace(code)) == STACKS


def test_names_beyond_ascii(tmp_path, stacks):
    code = ark.Bytecode({"L店/Cart;": ["🛒é"]})
    install(tmp_path, PATH, code.data)
    trace = ark.Trace()
    trace.module(KEY, code.checksum, PATH)
    trace.sample(1, (KEY, code.methods["L店/Cart::🛒é"]))
    assert stacks(trace) == {("running", "L店/Cart::🛒é"): 1}


@pytest.mark.parametrize("compression", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
@pytest.mark.parametrize("suffix, entry", [("", "classes.abc"), ("!/ets/a.abc", "ets/a.abc")])
def test_bytecode_in_an_archive(code, tmp_path, stacks, compression, suffix, entry):
    install(tmp_path, "/shop.hap", ark.archive({"icon": b"x" * 99, entry: code.data}, compression))
    assert stacks(shop_trace(code, path="/shop.hap" + suffix)) == STACKS


def class_beyond_the_end(code):
    code.index[1] = 2**32 - 9
    code.seal()
    return code.data


@pytest.mark.parametrize("spoil, message", [
    (lambda code: ark.Bytecode({**CLASSES, "LNew;": []}).data, "has checksum"),
    (lambda code: code.data.replace(b"total", b"tOtal"), "its own checksum"),
    (lambda code: code.data[:-1], "not a whole .abc"),
    (lambda code: ark.archive({"other.abc": code.data}), "not in the archive"),
    (lambda code: ark.archive({"classes.abc": code.data})[:-40], "cannot be unpacked"),
    (class_beyond_the_end, "malformed class at offset 4294967287"),
])
def test_a_wrong_file_gives_no_names(code, tmp_path, top, spoil, message):
    install(tmp_path, PATH, spoil(code))
    result = top(shop_trace(code))
    assert message in result.stderr and result.stderr.count("shop.abc") == 1
    assert "::" not in result.stdout and f"shop.abc+{code.methods[ADD]:#x}" in result.stdout


def test_an_offset_that_is_no_method_gets_no_name(code, stacks):
    trace, offset = shop_trace(code), code.methods[ADD] + 1
    trace.sample(9, (KEY, offset), (KEY, offset))
    assert stacks(trace, "--tid", 9) == {("running", *[f"shop.abc+{offset:#x}"] * 2): 1}


def test_no_path_leaves_the_sysroot(code, tmp_path):
    sysroot = tmp_path / "root"
    sysroot.mkdir()
    (sysroot / "link.abc").symlink_to(tmp_path / PATH.lstrip("/"))
    for path in ("/.." + PATH, "/link.abc", str(tmp_path) + PATH):
        result = report(shop_trace(code, path=path).write(tmp_path / "t"), "--sysroot", sysroot)
        assert "::" not in result.stdout and "cannot read" in result.stderr


def test_gzip_on_standard_input(code, tmp_path):
    result = report("-", "--sysroot", tmp_path, input=gzip.compress(shop_trace(code).bytes()),
                    binary=True)
    assert ADD.encode() in result.stdout


@pytest.mark.parametrize("view", ["tree", "script", "export --format svg", "export --format html",
                                  "export --format firefox"])
def test_views_show_the_names(code, tmp_path, view):
    trace = shop_trace(code).write(tmp_path / "t.aspt")
    assert "Cart::add" in report(*view.split(), trace, "--sysroot", tmp_path).stdout


@pytest.mark.parametrize("layout", ark.LAYOUTS)
def test_traces_from_arks_own_writer(layout):
    method = "base_mode.abc+0x1aa"
    assert folded(shared(f"recordings/ark/layout{layout[2]}-{layout[:2]}.aspt")) == {
        ("running", method): 1, ("suspended", method, method): 1,
        ("running", method, method, "[bridge]"): 1}
