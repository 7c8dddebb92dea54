"""record --sched on real ARM kernels: each planted stall is found, with its culprit and its length.

Time counts instructions, so the lengths do not depend on this machine's load."""

import re
import shutil

import pytest

from support.board_steps import CHOSEN_SUITE, COMPILERS, PARANOIA, USER, run_steps
from support.programs import board_sysroot, report, report_json
from support.recorder import agreed_count, built, info, rows

pytestmark = pytest.mark.once

MS = 10**6
TRACEFS = "/sys/kernel/tracing"
BOOT = "#!/bin/sh\n./scenes\n./mount-all\n./network start\n./scenes early 30\n"
SCRIPTS = {"boot": BOOT, "mount-all": "#!/bin/sh\n", "network": "#!/bin/sh\n./sleep 0.5\nexit\n"}
STEPS = {
    "inversion": "./record --sched -o $F ./stalls inversion",
    # If the hog half filled the ring, record would outrank it, and add a stall of its own.
    "system": "./record --sched -a --last 0.6 -m 16M -o $F "
              "sh -c 'sleep 1; ./stalls lock; ./stalls hog'",
    "attached": "mkfifo pipe; ./stalls stuck & a=$!; ./stalls ask pipe & b=$!; sleep 0.1; "
                "./record --sched -p $a,$b -o $F sh -c './stalls answer pipe; sleep 1'; kill $a",
    "boot": "ln -s $(which busybox) sleep; "
            "./record --sched -e cpu-clock -e sched:sched_process_fork --filter 'parent_comm == "
            "\"boot\"' --filter 'child_pid > 1' -o $F ./boot",
    "bad_filter": "./record -e sched:sched_process_fork --filter 'size > 1' -o $F true",
    "user": f"echo 2 >{PARANOIA}; {USER} ./record --sched -o $F ./stalls lock",
    "no_tracefs": f"umount {TRACEFS}; ./record --sched -o $F ./stalls hog",
}


@pytest.fixture(scope="module", params=COMPILERS)
def ran(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("stalls")
    shutil.copy(built("workloads/stalls.c", "-g", compiler=COMPILERS[request.param]), folder)
    for name, text in SCRIPTS.items():
        (folder / name).write_text(text)
        (folder / name).chmod(0o755)
    return run_steps(request.param, folder, STEPS, BOARD_CPUS=1,
                     BOARD_QEMU="-icount shift=2,sleep=off")


def files(ran, step):
    sysroot = board_sysroot(ran.arch, BOARD_SUITE=CHOSEN_SUITE or "")
    return ran.file(step), "--sysroot", sysroot, "--binaries", ran.folder / "stalls"


def waits(ran, step, comm):
    return report_json("waits", *files(ran, step), "--comm", comm)["waits"]


def found(ran, step, comm, place, state):
    """The wait that the program measured at that place."""
    start, length = map(int, re.search(rf"{place} (\d+) (\d+)", ran.text(step)).groups())
    wait = next(wait for wait in waits(ran, step, comm)
                if wait["state"] == state and place in wait["stack"])
    assert wait["duration_ns"] == pytest.approx(length, rel=0.05)
    assert abs(wait["start_ns"] - start) < 0.05 * length
    return wait


def culprit(wait):
    """record takes some of the time itself, as it must outrun a real-time hog."""
    others = [rival for rival in wait["ran_instead"] if rival["comm"] != "record"]
    assert others[0]["duration_ns"] > 0.8 * sum(rival["duration_ns"] for rival in others)
    assert sum(rival["duration_ns"] for rival in wait["ran_instead"]) > 0.95 * wait["duration_ns"]
    return wait["ran_instead"][0]["comm"]


def test_a_lock_is_traced_to_its_holder(ran):
    wait = found(ran, "system", "motor", "read_table", "blocked")
    assert (wait["kind"], wait["waker"]["comm"], wait["waker"]["place"]) == (
        "lock", "saver", "save_table")
    assert wait["waker_waited"]["longest"]["kind"] == "sleep"
    text = report("waits", *files(ran, "system")).stdout
    told = re.search(r"motor waited (\d+) ms at \+[\d.]+ s in read_table, for a futex, until "
                     r"saver woke it from save_table", text)
    assert told and int(told[1]) == pytest.approx(wait["duration_ns"] / MS, abs=1)
    assert waits(ran, "system", "idler")[0]["kind"] == "event"


def test_priority_inversion_shows(ran):
    wait = found(ran, "inversion", "motor", "read_table", "blocked")
    assert (wait["waker"]["comm"], wait["waker"]["place"]) == ("logger", "write_log")
    cause = wait["waker_waited"]
    assert cause["duration_ns"] > 76 * MS and culprit(cause["longest"]) == "hog"
    assert agreed_count(ran.file("inversion")) and info(ran.file("inversion"))["lost"] == 0


def test_a_hog_is_blamed_for_a_late_start_and_for_a_preemption(ran):
    late = found(ran, "system", "audio", "await_period", "runnable")
    assert culprit(late) == "hog" and not late["preempted"]
    assert late["waker"] is None and late["interrupt"] is not None
    preempted = found(ran, "system", "audio", "mix", "runnable")
    assert culprit(preempted) == "hog" and preempted["preempted"]
    audio, = report_json("waits", *files(ran, "system"), "--tid", late["tid"])["threads"]
    assert audio["worst_delay_ns"] == late["duration_ns"]


def test_threads_that_were_blocked_at_the_attach_count(ran):
    ran.text("attached")
    stuck, = waits(ran, "attached", "reader")
    assert stuck["began_earlier"] and stuck["ended_later"] and stuck["kind"] == "lock"
    assert stuck["duration_ns"] > 1070 * MS
    assert rows(ran.file("attached"), key="comm", weight="period")["reader"] == stuck["duration_ns"]

    # Its waker is in a process that is not recorded, and is soon gone.
    asked = waits(ran, "attached", "asker")[0]
    assert asked["began_earlier"] and asked["kind"] == "io" and asked["place"] == "read_answer"
    assert (asked["waker"]["comm"], asked["waker"]["place"]) == ("answerer", "write_answer")
    listed = report_json("processes", ran.file("attached"))["processes"]
    assert [process["arguments"][1] for process in listed] == ["stuck", "ask"]


def test_the_slow_step_of_a_boot_is_found(ran):
    ran.text("boot")
    listed = report_json("processes", ran.file("boot"))["processes"]
    assert [(process["depth"], process["program"]) for process in listed] == [
        (0, "./boot"), (1, "./scenes"), (1, "./mount-all"), (1, "./network"), (2, "./sleep"),
        (1, "./scenes")]
    sleep, busy = listed[-2:]
    # Its start waits for this machine's files, for as long as that takes.
    asleep = max(wait["duration_ns"] for wait in waits(ran, "boot", "sleep"))
    assert asleep == pytest.approx(500 * MS, rel=0.05)
    assert 0 < sleep["end_ns"] - sleep["start_ns"] - asleep < 250 * MS
    assert sleep["arguments"] == ["./sleep", "0.5"]
    assert sleep["cpu_ns"] < 25 * MS < busy["cpu_ns"]


def test_a_filter_reaches_the_kernel(ran):
    assert rows(ran.file("boot"), "--event", "sched:sched_process_fork", key="parent_comm") == {
        "boot": 4}
    assert re.search("refuses the filter 'size > 1'.*parent_comm, parent_pid",
                     ran.text("bad_filter", 125))


def test_without_tracepoints_it_records_the_rest(ran):
    assert re.search("who woke each thread.*mount -t tracefs", ran.text("no_tracefs"))
    assert culprit(found(ran, "no_tracefs", "audio", "mix", "runnable")) == "hog"


def test_without_privileges_it_records_the_lengths(ran):
    text = ran.text("user")
    assert all(part in text for part in ("stacks of waits", "who woke", "other programs ran"))
    length = int(re.search(r"read_table \d+ (\d+)", text)[1])
    assert waits(ran, "user", "motor")[0]["duration_ns"] == pytest.approx(length, rel=0.05)
