"""`top --live -` and `run --live`."""

import json
import subprocess

import pytest

from support.binaries import build
from support.devices import SPINNER, EndlessRun
from support.named_recording import PID, NamedRecording
from support.programs import program, report, run
from support.terminal import on_terminal

FINISHED_ROUND = 68


def send(process, recording, counts):
    """What is new of the stream, with the two rounds that prove it in order."""
    sent = len(recording.pipe_bytes()) if getattr(recording, "is_begun", False) else 0
    recording.is_begun = True
    recording.add(counts)
    for _ in range(2):
        recording.record(FINISHED_ROUND, b"")
    process.stdin.write(recording.pipe_bytes()[sent:])
    process.stdin.flush()


def counts_in(line):
    return {row["symbol"]: row["samples"] for row in json.loads(line)["events"][0]["rows"]}


def test_each_table_has_its_own_interval_and_the_last_has_all():
    recording = NamedRecording()
    with subprocess.Popen([program("report"), "top", "--live", "--format", "json", "-"],
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        for counts in ({"main first": 3}, {"main second": 5, "main first": 1}):
            send(process, recording, counts)
            table = next(filter(None, map(counts_in, process.stdout)))
            assert table == {stack.split()[1]: count for stack, count in counts.items()}
        process.stdin.close()
        assert counts_in(process.stdout.readlines()[-1]) == {"first": 4, "second": 5}
    assert process.returncode == 0


def test_a_terminal_is_redrawn_and_gets_the_rows_that_fit(tmp_path):
    recording = NamedRecording().add({f"f{number}": 1 for number in range(60)})
    for _ in range(2):
        recording.record(FINISHED_ROUND, b"")
    (tmp_path / "stream").write_bytes(recording.pipe_bytes())
    # The stream stays open until a first table has been drawn.
    screen = on_terminal("sh", "-c", """
        { cat "$1/stream"; until grep -qs more "$1/seen"; do sleep 0.1; done; } |
            script -qfc "'$0' top --live - <&3" "$1/seen" 3<&0 </dev/null""",
                         program("report"), tmp_path, NO_COLOR="1")
    first = next(page for page in screen.split("\x1b[H\x1b[J") if "60 samples" in page)
    assert "more; see --limit" in first and 15 < first.count("\n") < 24


@pytest.mark.once
def test_memory_does_not_grow_with_the_processes_that_come_and_go():
    def peak_kilobytes(processes):
        recording = NamedRecording()
        for pid in range(1000, 1000 + processes):
            recording.fork(pid, PID)
            recording.sample(pid, recording.address("main"))
            recording.exit(pid)
            if pid % 200 == 0:
                recording.record(FINISHED_ROUND, b"")
        return int(run("time", "-f", "%M", program("report"), "top", "--live", "-q", "-",
                       input=recording.pipe_bytes(), binary=True).stderr)

    assert peak_kilobytes(50000) < peak_kilobytes(10000) + 1500


def test_a_file_is_no_stream(tmp_path):
    assert "--live follows a stream" in report("top", "--live", tmp_path, status=2).stderr


def test_run_shows_tables_while_it_records(tmp_path):
    app = build("", tmp_path / "app", SPINNER, "-O1").path
    endless = EndlessRun("--live", "-g", app, cwd=tmp_path)
    assert any("churn" in line for line in endless.process.stdout)
    endless.press_ctrl_c()
    status, output, _ = endless.finish()
    assert status == 130 and output.endswith(report("top", cwd=tmp_path).stdout)
