"""report as a command: usage, statuses, terminals, pipes, and names that try to be more."""

import csv
import io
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


def test_an_unknown_event_is_answered_with_the_known_ones(recording):
    assert "no event named cycles; it has cpu-clock" in report(
        recording, "--event", "cycles", status=1).stderr


def test_help_and_version():
    assert "Examples:" in report("--help").stdout
    assert re.fullmatch(r"report \(thumbprof\) \d+\.\d+\.\d+\n", report("--version").stdout)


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
