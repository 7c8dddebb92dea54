"""`report processes`, on scripted recordings and on a real script."""

import re

import pytest

from support.named_recording import PID
from support.programs import record, report, report_json
from support.scheduled import MS, Scheduled, ns

INIT, MOUNT, NETWORK, SLEEP = 200, 201, 202, 203


def boot(dialect="--sched"):
    recording = Scheduled(dialect)
    recording.run(0, PID, "main")
    recording.spawn(1, INIT, PID, "/etc/init.d/rcS", interpreter="/bin/busybox")
    recording.switch(1, PID, INIT)
    recording.spawn(2, MOUNT, INIT, "/bin/mount", "mount", "-a", "\x1b[2J")
    recording.switch(2, INIT, MOUNT)
    for time in range(3, 13):
        recording.run(time, MOUNT, "")
    recording.end(12, MOUNT)
    recording.switch(12, MOUNT, INIT)
    recording.spawn(13, NETWORK, INIT, "/etc/init.d/S40network", "/bin/sh", "-e",
                    "/etc/init.d/S40network", "start", interpreter="/bin/busybox")
    recording.switch(13, INIT, NETWORK)
    recording.spawn(15, SLEEP, NETWORK, "/bin/sleep", "sleep", "3")
    recording.switch(15, NETWORK, SLEEP)
    recording.switch(16, SLEEP, 0)
    recording.switch(3016, 0, SLEEP)
    for time, pid, following in (3017, SLEEP, NETWORK), (3018, NETWORK, INIT):
        recording.end(time, pid)
        recording.switch(time, pid, following)
    recording.run(3020, INIT, "")
    return recording


def processes(recording, tmp_path, *options):
    path = recording.write(tmp_path / "perf.data")
    return {p["pid"]: p for p in report_json("processes", path, *options)["processes"]}


def test_each_process_has_its_program_its_times_and_its_subtree(tmp_path):
    found = processes(boot(), tmp_path)
    assert [(p["pid"], p["ppid"], p["depth"], p["program"]) for p in found.values()][1:] == [
        (INIT, PID, 1, "/etc/init.d/rcS"), (MOUNT, INIT, 2, "/bin/mount"),
        (NETWORK, INIT, 2, "/etc/init.d/S40network"), (SLEEP, NETWORK, 3, "/bin/sleep")]
    sleep = found[SLEEP]
    assert (sleep["start_ns"], sleep["end_ns"], sleep["cpu_ns"]) == (ns(15), ns(3017), 2 * MS)
    assert (sleep["comm"], sleep["arguments"], sleep["samples"]) == ("sleep", ["sleep", "3"], 0)
    assert found[INIT]["ended_later"] and found[INIT]["end_ns"] == ns(3020)
    assert found[INIT]["subtree"] == {"processes": 4, "end_ns": ns(3020), "samples": 11,
                                      "cpu_ns": 19 * MS}


def test_the_slow_step_is_plain_in_text(tmp_path):
    path = boot().write(tmp_path / "perf.data")
    text = report("processes", path).stdout
    assert re.search(r"\+0.015 s +3.00 s +2.00 ms +#{20} +203 {8}/bin/sleep 3\n", text)
    assert " /etc/init.d/S40network start\n" in text and "/bin/mount -a \\x1b[2J\n" in text
    short = report("processes", path, "--percent-limit", 5).stdout
    assert "mount" not in short and "1 more" in short and "/bin/sleep" in short


def test_a_script_is_never_given_its_interpreters_path(tmp_path):
    found = processes(boot("--off-cpu"), tmp_path)
    assert [found[pid]["program"] for pid in (PID, INIT, NETWORK)] == [
        "/bin/app", "rcS", "/etc/init.d/S40network"]
    assert found[MOUNT]["cpu_ns"] == 10 * MS


@pytest.mark.parametrize("dialect", ["--sched", "--off-cpu"])
def test_a_script_keeps_its_name_through_a_second_exec(dialect, tmp_path):
    recording, script = Scheduled(dialect), "/etc/init.d/S50wait-for-the-modem"
    recording.run(0, PID, "main")
    recording.spawn(1, MOUNT, PID, script, interpreter="/usr/bin/env")
    recording.execute(2, MOUNT, PID, "/usr/bin/python3", "python3", script, "start")
    recording.spawn(3, NETWORK, PID, "/etc/S40net", "/bin/sh", "/etc/S40net", interpreter="/bin/sh")
    recording.execute(4, NETWORK, PID, "/bin/sleep", "sleep", "3")
    recording.spawn(5, SLEEP, NETWORK, "/bin/date")
    found = processes(recording, tmp_path)
    assert [(found[pid]["first_program"], found[pid]["program"])
            for pid in (MOUNT, NETWORK, SLEEP)] == [
        (None, script), ("/etc/S40net", "/bin/sleep"), (None, "/bin/date")]
    assert " /etc/S40net -> /bin/sleep 3\n" in report("processes", cwd=tmp_path).stdout


def test_filters_choose_processes_and_cut_them(tmp_path):
    found = processes(boot(), tmp_path, "--time", "+1,+2", "--comm", "rcS,mount,sleep")
    assert [(p["pid"], p["depth"], p["start_ns"], p["end_ns"]) for p in found.values()] == [
        (INIT, 0, ns(1000), ns(2000)), (SLEEP, 1, ns(1000), ns(2000))]


def test_a_pid_that_is_used_again_is_another_process(tmp_path):
    recording = boot()
    recording.spawn(3021, MOUNT, INIT, "/bin/date")
    path = recording.write(tmp_path / "perf.data")
    assert [p["program"] for p in report_json("processes", path)["processes"]
            if p["pid"] == MOUNT] == ["/bin/mount", "/bin/date"]


def test_a_long_line_of_descent_needs_no_deep_stack(tmp_path):
    recording = Scheduled("--off-cpu")
    for pid in range(PID + 1, PID + 20001):
        recording.fork(pid, pid - 1, time=ns(pid))
    found = processes(recording, tmp_path)
    assert found[PID]["subtree"]["processes"] == 20001 == found[PID + 20000]["depth"] + 1


@pytest.mark.parametrize("options", [[], ["--sched"], ["--sched", "--last", 600]])
def test_record_finds_the_scripts_and_arguments_of_a_slow_step(options, tmp_path):
    # The step lasts until record has stored it, or with --last for many of its rounds.
    stored = "until grep -aq 'x y.2' perf.data; do sleep 0.1; done"
    wait = "sleep 2" if "--last" in options else stored
    for name, text in ("boot", "./step 'x y' $((1 + 1)); exit"), ("step", wait):
        (tmp_path / name).write_text(f"#!/bin/sh\n{text}\n")
        (tmp_path / name).chmod(0o755)
    record(*options, "./boot", cwd=tmp_path)
    first, step, *rest = report_json("processes", cwd=tmp_path)["processes"]
    assert (first["program"], step["program"], step["ppid"]) == ("./boot", "./step", first["pid"])
    assert step["arguments"] == ["/bin/sh", "./step", "x y", "2"]
    assert first["start_ns"] < step["start_ns"] < step["end_ns"] < first["end_ns"]
    assert {process["ppid"] for process in rest} == {step["pid"]}
