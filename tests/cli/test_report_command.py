"""report as a command: usage, statuses, terminals, pipes, and names that try to be more."""

import csv
import io
import json
import re
import subprocess

import pytest

from support.perfdata import Recording
from support.programs import program, report, report_json
from support.terminal import on_terminal

HOSTILE = [b"</script>", b'say "hi", ok', b"=cmd()", b"\x1b[2J\r\n", b"\xff\xfe", "日本語".encode()]


@pytest.fixture
def recording(tmp_path):
    made = Recording()
    for pid, name in enumerate(HOSTILE, 1):
        made.comm(pid, name)
        made.mmap(pid, 0x1000, 0x1000, b"/lib/" + name.replace(b"/", b"") * 30)
        for offset in range(0, 200, 4):
            made.sample(pid, 0x1000 + offset, *range(0x1100, 0x1200, 4))
    return made.write(tmp_path / "it's a file")


@pytest.mark.parametrize("arguments, complaint", [
    (["--sysroo", "x"], "unknown option --sysroo"), (["-Z"], "unknown option -Z"),
    (["--sort"], "--sort needs a value"), (["--children=1"], "takes no value"),
    (["--sort", "size"], "no key 'size'"), (["--limit", "-1"], "whole number"),
    (["--format", "xml"], "no format 'xml'"), (["script", "--format", "csv"], "no format 'csv'"),
    (["--cpu", "3-1"], "--cpu needs numbers"), (["--time", "2,1"], "ends before it starts"),
    (["--time", "noon"], "--time needs seconds"), (["--weight", "kg"], "period or samples"),
    (["--fail-above", "1"], "belongs to diff"), (["-", "-"], "only once"),
    (["tre", "perf.data"], "the views are top, tree")])
def test_bad_usage_gets_one_line_and_status_2(arguments, complaint):
    result = report(*arguments, status=2)
    assert complaint in result.stderr and result.stderr.count("\n") == 1 and not result.stdout


def test_the_result_never_replaces_the_recording(recording):
    before = recording.read_bytes()
    result = report(recording, "-o", f"./{recording.name}", cwd=recording.parent, status=2)
    assert "would replace the recording" in result.stderr and recording.read_bytes() == before


@pytest.mark.parametrize("arguments, victim", [
    ("-", "perf.data"), ("diff --before perf.data --after link", "link"),
    ("--binaries bin/app", "bin/app"), ("info --sysroot .", "bin/app"),
    ("--kallsyms notes", "notes"), ("--sysroot .", "tmp/perf-1.map"),
    ("script --sysroot .", "tmp/perf-1.map")])
def test_the_result_replaces_no_input(tmp_path, arguments, victim):
    made = Recording()
    made.mmap(1, 0x1000, 0x1000, "//anon")
    made.sample(1, 0x1004)
    (tmp_path / "link").symlink_to(made.write(tmp_path / "perf.data"))
    for name, contents in (("bin/app", program("report").read_bytes()), ("notes", b"0 T a\n"),
                           ("tmp/perf-1.map", b"1000 10 jitted\n")):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(contents)
    before = (tmp_path / victim).read_bytes()
    with open(tmp_path / "perf.data") as source:
        result = report(*arguments.split(), "-o", victim, cwd=tmp_path, stdin=source, status=2)
    assert "would replace" in result.stderr and (tmp_path / victim).read_bytes() == before


def test_an_earlier_result_is_replaced_even_among_the_binaries(recording):
    result = recording.parent / "top.txt"
    result.write_text("earlier")
    report(recording, "--binaries", recording.parent, "-o", result)
    assert "samples" in result.read_text()


def test_an_unknown_event_is_answered_with_the_known_ones(recording):
    assert "no event named cycles; it has cpu-clock" in report(
        recording, "--event", "cycles", status=1).stderr


def test_help_and_version():
    assert "Examples:" in report("--help").stdout
    assert re.fullmatch(r"report \(thumbprof\) \d+\.\d+\.\d+\n", report("--version").stdout)


@pytest.mark.parametrize("view, has, lacks", [
    ("top", "--sort", "--callers"), ("tree", "--callers", "--sort"), ("dump", "--pid", "--sysroot"),
    ("annotate", "--full", "--children"), ("diff", "--fail-above", "--callers"),
    ("script", "--limit", "--percent-limit"), ("info", "--join", "--limit"),
    ("export", "firefox", "--weight"), ("export --format svg", "--callers", "--source"),
    ("export --format lnt", "--limit", "--weight")])
def test_each_view_has_a_short_help(view, has, lacks):
    text = report(*view.split(), "--help").stdout
    assert text.startswith(f"Usage: report {view} ") and text.count("\n") < 40
    assert has in text and lacks not in text
    assert f"Examples:\n  report {view.split()[0]}" in text


@pytest.mark.parametrize("view, option", [
    ("top", "--callers"), ("top", "--weight samples"), ("tree", "-s bogus"), ("info", "--limit 1"),
    ("dump", "--symbol f"), ("script", "--percent-limit 50"), ("annotate", "--children"),
    ("export --format folded", "--limit 1"), ("export --format folded", "--callers")])
def test_an_unused_option_is_named_and_changes_nothing(recording, view, option):
    plain = report("-q", *view.split(), recording)
    result = report("-q", *option.split(), *view.split(), recording)
    assert result.stdout == plain.stdout
    assert f"warning: {view} ignores {option.split()[0]};" in result.stderr
    assert "ignores" not in plain.stderr


def test_dump_takes_filters_and_a_limit(recording):
    def dump(*options):
        lines = report("dump", recording, "--format", "json", *options).stdout.splitlines()
        return [json.loads(line) for line in lines]

    records = dump()
    samples = [record for record in records if record["type"] == "SAMPLE"]
    assert dump("--limit", 3) == records[:3]
    assert dump("--event", "cpu-clock") == samples and dump("--event", "cycles") == []
    of_third = [record for record in records if record.get("pid") == 3]
    assert len(of_third) == 52 and dump("--pid", 3) == dump("--comm", "=cmd()") == of_third
    window = f"+0,+{(samples[4]['time'] - samples[0]['time']) / 1e9:.9f}"
    assert dump("--time", window, "--event", "cpu-clock") == samples[:5]


def test_the_svg_takes_callers_and_a_percent_limit(tmp_path):
    made = Recording()
    made.comm(1, "app")
    for pid, path in enumerate(["/leaf", "/caller", "/rare"], 1):
        made.mmap(1, pid << 12, 0x1000, path)
    for leaf in [0x1000] * 9 + [0x3000]:
        made.sample(1, leaf, 0x2004)
    path = made.write(tmp_path / "perf.data")

    def from_the_bottom(*options):
        boxes = re.findall(r'<title>([a-z]+).*? y="(\d+)"',
                           report("export", "--format", "svg", path, *options).stdout)
        return [name for name, y in sorted(boxes, key=lambda box: -int(box[1]))]

    assert from_the_bottom() == ["all", "app", "caller", "leaf", "rare"]
    assert from_the_bottom("--percent-limit", 20) == ["all", "app", "caller", "leaf"]
    assert from_the_bottom("--percent-limit", 20, "--callers") == ["all", "leaf", "caller", "app"]


@pytest.mark.parametrize("view", ["top", "tree", "script"])
def test_names_cannot_steer_a_terminal(recording, view):
    result = report(view, recording, "--percent-limit", 0, binary=True)
    text = (result.stdout + result.stderr).decode()
    assert "\\x1b[2J\\x0d\\x0a" in text and "日本語" in text
    assert not re.search("[\x00-\x08\x0b-\x1f]", text)


def test_names_stay_text_in_json(recording):
    names = {row["comm"] for row in report_json(recording, "--sort", "comm")["events"][0]["rows"]}
    assert names == {"</script>", 'say "hi", ok', "=cmd()", "\x1b[2J\r\n", "\\xff\\xfe", "日本語"}
    assert "</" not in report(recording, "--format", "json").stdout


def test_names_stay_text_in_csv(recording):
    text = report(recording, "--sort", "comm", "--format", "csv").stdout
    assert {row["comm"] for row in csv.DictReader(io.StringIO(text))} == {
        "</script>", 'say "hi", ok', "'=cmd()", "\\x1b[2J\\x0d\\x0a", "\\xff\\xfe", "日本語"}


@pytest.mark.parametrize("view", ["top", "tree"])
@pytest.mark.parametrize("columns", [60, 100])
def test_text_fits_the_terminal(recording, view, columns):
    screen = on_terminal(program("report"), view, recording, columns=columns, NO_COLOR="1")
    widths = [len(line) + len(re.findall("[日本語]", line)) for line in screen.splitlines()]
    assert columns - 10 <= max(widths) <= columns
    assert "\x1b" not in screen


def test_colour_is_for_terminals(recording):
    assert "\x1b[1m" in on_terminal(program("report"), recording)


def test_a_closed_pipe_ends_it_quietly(recording):
    with subprocess.Popen([program("report"), "script", recording], stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE) as child:
        assert child.stdout.readline()
        child.stdout.close()
        assert child.stderr.read() == b""


def test_a_full_disk_is_a_failure(recording):
    with open("/dev/full", "w") as full:
        result = subprocess.run([program("report"), recording], stdout=full, stderr=subprocess.PIPE)
    assert result.returncode == 1 and b"No space left" in result.stderr
