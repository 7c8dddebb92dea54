"""record on a board with 64 MB, one CPU and no high-resolution timers, among programs that make its
work hard. Time counts instructions there, so it does not depend on this machine's load."""

import re

import pytest

from support.board_steps import PARANOIA, USER, run_steps
from support.programs import board_sysroot, folded, report
from support.recorder import agreed_count, info, rows

pytestmark = pytest.mark.once

TIMER = "-e cpu-clock:u -o $F"
# The ordinary half is first, so that the libraries have been read from this machine's slow share.
HALVES = "./scenes early 400 priority {} late 400"
SETUID_JOB = "sh -c './scenes early 20; ./setuid late 300'"
MEMORY = "grep RssAnon /proc/$PPID/status"
STALL = ("mkfifo $F.fifo; "
         "(exec <$F.fifo; until [ -e $F.go ]; do sleep 1; done; cat) >$F &")
LONG_PATH = "/".join(["x" * 200] * 15)  # So that few mappings fill the backlog.
RESERVED = ("mount -t debugfs none /sys/kernel/debug; grep total_bw /sys/kernel/debug/sched/debug; "
            "umount /sys/kernel/debug")
UNSHARED = "unshare -p -f -m"


def following(command):
    """A script that runs it, then the command that its message ends with, then it again."""
    return (f"{command} 2>$F.said; cat $F.said; "
            f"$(sed -n 's/.*\\(or\\|run\\): //p' $F.said | head -n 1); {command}")


STEPS = {
    "reserved_by_kernel": RESERVED,
    "coarse": f"./record {TIMER} ./scenes early 400",
    "coarse_period": f"./record -c 1000000 -k perf {TIMER} ./scenes early 400",
    "real_time": f"./record -g -m 2M {TIMER} {HALVES.format(50)}",
    "top_priority": f"./record -g -m 2M {TIMER} {HALVES.format(99)}",
    "reserved": f"sleep 1; {RESERVED}",
    "starved_user": f"echo 2 >{PARANOIA}; ulimit -r 50; {USER} ./record -g -m 256K {TIMER} "
                    + HALVES.format(50),
    "setuid_child": f"cp scenes setuid; chmod u+s setuid; {USER} ./record -q {TIMER} {SETUID_JOB}",
    "setuid_command": f"{USER} ./record -q {TIMER} ./setuid late 1",
    "setuid_counted": f"{USER} ./record -q --count-only "
                      "sh -c './setuid late 200; true'",
    "setuid_advice": f"./record -a {TIMER} {USER} {SETUID_JOB}",
    "namespace": f"./scenes wait stop & {UNSHARED} --mount-proc "
                 f"./record -a -g {TIMER} ./scenes late 200; touch stop; wait",
    "foreign_proc": f"{UNSHARED} ./record -a {TIMER} ./scenes late 20",
    "foreign_proc_advice": f"{UNSHARED} sh -c './record -p 1 true; mount -t proc proc /proc; "
                           "./record -e faults:u -p 1 -o /dev/null true'",
    "after_2038": "cp scenes future; ./scenes postdate future && "
                  f"./record -g {TIMER} ./future early 50",
    "stalled_idle": f"{STALL} ./record -e cpu-clock:u -o $F.fifo sh -c "
                    f"'./scenes maps 1000; {MEMORY}; sleep 10; {MEMORY}; touch '$F.go; wait",
    "stalled_maps": f"mkdir -p {LONG_PATH}; cp scenes {LONG_PATH}; {STALL} "
                    f"./record -e cpu-clock:u -m 1M -o $F.fifo sh -c '{MEMORY}; "
                    f"for i in $(seq 10); do {LONG_PATH}/scenes maps 200; done; "
                    f"{MEMORY}; touch '$F.go; wait",
    "paranoid": f"echo 3 >{PARANOIA}; " + following(f"{USER} ./record {TIMER} ./scenes early 20"),
    "kernel_share": following(f"{USER} ./record --count-only -e cs ./scenes naps 20"),
    "whole_system": following(f"{USER} ./record -a {TIMER} ./scenes early 20"),
    "tracefs": "umount /sys/kernel/tracing; "
               + following("./record --count-only -e syscalls:sys_enter_getppid ./scenes calls 25"),
    "locked": f"ulimit -l 64; {USER} ./record -m 2M {TIMER} true",
    "locked_advice": f"ulimit -l 4096; {USER} ./record -m 2M {TIMER} true",
    "thumb": f"./record --call-graph fp {TIMER} ./scenes early 20",
}


@pytest.fixture(scope="module")
def ran(tmp_path_factory):
    return run_steps("armhf", tmp_path_factory.mktemp("board"), STEPS, BOARD_CPUS=1, BOARD_MB=64,
                     BOARD_KERNEL="highres=off", BOARD_QEMU="-icount shift=5,sleep=off")


def about(time):
    """A coarse timer may skip a tick at each switch, and record's own threads cause some twenty
    switches a second or more. On a board this slow that takes a tenth, give or take."""
    least, most = 0.75 * time, 1.15 * time
    return pytest.approx((least + most) / 2, abs=(most - least) / 2)


def milliseconds(ran, step):
    ran.text(step)
    return {name: period / 1e6 for name, period in rows(ran.file(step), weight="period").items()}


@pytest.mark.parametrize("step", ["coarse", "coarse_period"])
def test_time_is_right_without_high_resolution_timers(ran, step):
    time = milliseconds(ran, step)["early"]
    assert time == 4 * rows(ran.file(step))["early"] and time == about(400)
    assert "once a tick, at 250 Hz" in ran.text(step)


@pytest.mark.parametrize("step", ["real_time", "top_priority"])
def test_root_outruns_a_real_time_thread(ran, step):
    times = milliseconds(ran, step)
    assert info(ran.file(step))["lost"] == 0 and "warning" not in ran.text(step)
    assert times["early"] == about(400) and times["late"] == about(400)


def test_no_share_of_the_deadline_scheduler_stays_reserved(ran):
    assert "total_bw" in ran.text("reserved")
    assert ran.text("reserved") == ran.text("reserved_by_kernel")


def test_a_user_is_told_of_starvation(ran):
    for text in (ran.text("starved_user"), report(ran.file("starved_user")).stderr):
        assert re.search("kept from running.*real-time.*as root", text)


def test_a_setuid_program_is_missed_aloud(ran):
    for step in ("setuid_child", "setuid_command", "setuid_counted"):
        assert re.search("starts are missing.*setuid.*as root, with -a", ran.text(step))
    assert "setuid and what it starts" in report(ran.file("setuid_child")).stderr
    assert milliseconds(ran, "setuid_advice")["late"] == about(300)
    assert "warning" not in ran.text("setuid_advice")


def test_processes_outside_the_namespace_are_not_the_idle_task(ran):
    assert "PID namespace" in ran.text("namespace")
    samples = rows(ran.file("namespace"), key="comm")
    assert samples["[outside]"] > 25 and samples["scenes"] > 40 and "swapper" not in samples
    assert agreed_count(ran.file("namespace")) and ran.file("namespace").stat().st_size < 100000


def test_the_proc_of_another_namespace_names_nothing(ran):
    assert "mount -t proc" in ran.text("foreign_proc")
    assert "COMM" in (dump := report("dump", ran.file("foreign_proc")).stdout)
    assert "kthreadd" not in dump and rows(ran.file("foreign_proc"))["late"]
    assert ran.text("foreign_proc_advice").count("mount -t proc") == 1


def test_a_file_dated_after_2038_has_names_and_stacks(ran):
    assert "left for report" not in ran.text("after_2038")
    assert any(stack[-2:] == ("main", "early") for stack in folded(ran.file("after_2038")))


def growth(ran, step):
    before, after = map(int, re.findall(r"RssAnon:\s+(\d+)", ran.text(step)))
    return after - before


def test_a_stalled_output_takes_at_most_a_sixteenth_of_memory(ran):
    assert growth(ran, "stalled_idle") < 200 and info(ran.file("stalled_idle"))["lost"] == 0
    assert 2000 < growth(ran, "stalled_maps") < 64 * 1024 / 16
    assert "the output is too slow" in ran.text("stalled_maps")
    assert info(ran.file("stalled_maps"))["lost"] > 500 and agreed_count(ran.file("stalled_maps"))


def test_the_commands_that_messages_give_work(ran):
    for step, trouble in (("paranoid", "paranoid is 3"), ("whole_system", "cannot watch")):
        assert ran.text(step).count(trouble) == 1 and rows(ran.file(step))["early"]
    assert re.search(r"share is left out.*\n(.*\n)* +[1-9]\d+  cs\n", ran.text("kernel_share"))
    assert re.search(r"not mounted.*\n +25  syscalls", ran.text("tracefs"))
    assert "`ulimit -l`" in ran.text("locked") and "shrank" not in ran.text("locked_advice")


def test_thumb_code_is_sent_to_unwinding(ran):
    assert "use -g instead" in ran.text("thumb")
    stacks = folded(ran.file("real_time"), "--sysroot", board_sysroot("armhf"))
    assert any(stack[1] == "_start" and stack[-1] == "early" for stack in stacks)
