"""record on real ARM kernels. One boot runs many steps, and the tests judge what they left.

Both boards run Debian 12's kernel, 6.1, and one each runs 5.10 and 6.12. With BOARD_SUITE set, both
run that release's instead, and its perf reads each kind of recording."""

import gzip
import re

import pytest

from support.board_steps import CHOSEN_SUITE, COMPILERS, PARANOIA, USER, run_steps
from support.programs import board_sysroot, folded, report
from support.recorder import agreed_count, info, perf, rows

pytestmark = pytest.mark.once

BOARDS = [(arch, CHOSEN_SUITE or "bookworm") for arch in COMPILERS]
if not CHOSEN_SUITE:
    BOARDS += [("arm64", "bullseye"), ("armhf", "trixie")]
KERNELS = {"bullseye": "5.10.", "bookworm": "6.1.", "trixie": "6.12."}
ONLINE = "/sys/devices/system/cpu/cpu1/online"

# Each writes $F, if anything. Loading the kernel's symbols is slow here, so most leave it out.
STEPS = {
    "split": "./record -o $F ./stripped split 10",
    "gzip": "./record -z -g -e cpu-clock:u -o $F ./stripped split 5",
    "perf": "gzip -dc <gzip.data >$F; perf script -i $F -G -F tid | wc -l",
    "other": "./other -g -e cpu-clock:u -o $F ./other-scenes early 100",
    "off_cpu": "./record --off-cpu -o $F ./scenes sleeper 1",
    "tracepoints": "./record -e 'syscalls:sys_enter_getpp*,sched:sched_process_exec' -o $F "
                   "./scenes calls 25",
    "system": "./scenes wait stop & ./record -a -g -o $F ./scenes late 100; touch stop; wait",
    "counts": "./record --count-only ./scenes early 20",
    "check": "./record --check; ./record --list",
    "killed": "./record -z -e cpu-clock:u,sched:sched_process_exec -o $F sh -c "
              "'./scenes early 50; sleep 1; kill -9 $PPID'",
    "full": "mkdir small; mount -t tmpfs -o size=24k none small; ./record -e cpu-clock:u -F 5000 "
            "-o small/file ./scenes wait never; s=$?; cp small/file $F; exit $s",
    "forbidden": f"echo 3 >{PARANOIA}; {USER} ./record -o $F true",
    "user_only": f"echo 2 >{PARANOIA}; ulimit -l 64; {USER} ./record -g -o $F ./scenes early 50",
    "user_system": f"{USER} ./record -a -o $F true",
    "user_off_cpu": f"{USER} ./record --off-cpu -o $F true",
    "user_other": f"{USER} ./record -p 1 -o $F true",
    "hidden": f"echo 1 >{PARANOIA}; echo 1 >/proc/sys/kernel/kptr_restrict; "
              f"{USER} ./record -o $F ./scenes faults 2000",
}
# perf takes seconds for each file here. It has no addr2line for inlined frames.
JUDGED = ("split", "off_cpu", "tracepoints", "system") if CHOSEN_SUITE else ()
STEPS |= {f"perf_{name}": f"perf report -f --stdio --no-inline -i {name}.data >/dev/null && "
                          f"perf script -f --no-inline -i {name}.data -G -F tid | wc -l"
          for name in JUDGED}

# Counting instructions is too slow with two CPUs, so these count page faults instead of time.
FAULTS = "-e faults:u -c 1 -o $F"
ON_EACH_CPU = "sh -c 'taskset 1 ./scenes faults 300; taskset 2 ./scenes faults 500'"
# record's warning comes once it has taken the CPU up again.
RETURN = (f"echo 1 >{ONLINE}; until grep -q online ${{F%data}}out; do sleep 0.2; done; "
          "taskset 2 ./scenes faults 1000")
LEAVE = f"echo 0 >{ONLINE}"
TWO_CPU_STEPS = {
    "both": f"./record {FAULTS} {ON_EACH_CPU}",
    "second": f"./record -C 1 {FAULTS} {ON_EACH_CPU}",
    "offline": f"echo 0 >{ONLINE} && ./record -a -e cycles:u {FAULTS} ./scenes faults 300",
    "only_offline": "./record -C 1 -o $F true",
    "comes_online": f"./record {FAULTS} sh -c 'echo 1 >{ONLINE}; taskset 2 ./scenes faults 500'",
    "returns": f"export F; ./record -a -m 4M {FAULTS} sh -c '{LEAVE}; {RETURN}'",
    "returns_counted": "export F; ./record -C 1 --count-only -e faults:u "
                       f"sh -c '{LEAVE}; {RETURN}'",
    "first_online": f"export F; {LEAVE}; ./record -a -m 4M {FAULTS} sh -c '{RETURN}'",
    "wide": f"./other -g -m 8M {FAULTS} ./scenes faults 100",
    "wide_advice": f"./record -g -m 8M {FAULTS} ./scenes faults 100",
}


@pytest.fixture(scope="module", params=BOARDS, ids="-".join)
def ran(request, tmp_path_factory):
    arch, suite = request.param
    return run_steps(arch, tmp_path_factory.mktemp("board"), STEPS, suite, BOARD_CPUS=1,
                     BOARD_QEMU="-icount shift=2,sleep=off")


def test_a_known_split_is_measured_within_four_points(ran):
    assert ("using cpu-clock" in ran.text("split")) == (ran.arch == "armhf")
    assert info(ran.file("split"))["os_release"].startswith(KERNELS.get(ran.suite, ""))
    assert info(ran.file("split"))["events"][0]["name"] == {"armhf": "cpu-clock",
                                                            "arm64": "cycles"}[ran.arch]
    for step in ("split", "gzip"):
        periods = rows(ran.file(step), "--binaries", ran.folder / "scenes", weight="period")
        for name, share in (("sixty", 60), ("thirty", 30), ("ten", 10)):
            assert abs(100 * periods[name] / sum(periods.values()) - share) < 4


def test_perf_opens_plain_and_unzipped_files(ran):
    assert agreed_count(ran.file("split")) > 200
    assert agreed_count(ran.file("gzip")) > 100
    if ran.suite != "bullseye":  # It has no perf. The text includes perf's warnings.
        assert ran.text("perf") == f"{agreed_count(ran.file('gzip'))}\n"
        for step in JUDGED:
            assert ran.text(f"perf_{step}") == f"{agreed_count(ran.file(step))}\n"
    assert gzip.decompress(ran.file("gzip").read_bytes()) == ran.file("perf").read_bytes()
    for step in ("split", "gzip"):
        assert re.search("arch : (armv7l|aarch64)", perf("report", ran.file(step), "--header-only"))
        assert re.search(rf"SAMPLE events: +{agreed_count(ran.file(step))}\b",
                         perf("report", ran.file(step), "--stats"))


def test_other_builds_run_there(ran):
    ran.text("other")
    stacks = folded(ran.file("other"), "--binaries", ran.folder / "other-scenes")
    assert sum(n for stack, n in stacks.items() if stack[-2:] == ("main", "early")) > 80


def test_blocked_time_is_weighed(ran):
    ran.text("off_cpu")
    lines = report("export", "--format", "folded", ran.file("off_cpu"), "--sysroot",
                   board_sysroot(ran.arch, BOARD_SUITE=ran.suite)).stdout.splitlines()
    long, short = (sum(int(line.split()[-1]) for line in lines if f";{name};" in line)
                   for name in ("long_sleep", "short_polls"))
    assert long == pytest.approx(1.5e9, rel=0.02) and long / short == pytest.approx(6, rel=0.1)
    assert agreed_count(ran.file("off_cpu"))


def test_tracepoints_have_their_formats(ran):
    ran.text("tracepoints")
    for text in (perf("script", ran.file("tracepoints")),
                 report("script", ran.file("tracepoints")).stdout):
        assert text.count("sys_enter_getppid") == 25 and "filename=./scenes" in text


def test_the_whole_system_with_the_kernels_names(ran):
    ran.text("system")
    file = ran.file("system")
    assert rows(file)["waiting"] > 20 and rows(file)["late"] > 20 and agreed_count(file)
    names = rows(file, "--dso", "[kernel.kallsyms]", "--children")
    entries = {"ret_fast_syscall", "__entry_text_start", "el0_sync", "el0t_64_sync", "do_idle"}
    assert entries & set(names)
    assert "[9pnet]" in perf("buildid-list", file)


@pytest.fixture(scope="module")
def two_cpus(tmp_path_factory):
    return run_steps("arm64", tmp_path_factory.mktemp("board"), TWO_CPU_STEPS, BOARD_CPUS=2)


def test_chosen_and_offline_cpus(two_cpus):
    def faults_by_cpu(step):
        two_cpus.text(step)
        return rows(two_cpus.file(step), "--symbol", "faults", key="cpu", event=-1)

    assert faults_by_cpu("both") == pytest.approx({0: 300, 1: 500}, abs=2)
    assert faults_by_cpu("second") == pytest.approx({1: 500}, abs=2)
    assert faults_by_cpu("offline") == pytest.approx({0: 300}, abs=2)
    assert "offline" in two_cpus.text("only_offline", 125)
    assert faults_by_cpu("comes_online") == pytest.approx({1: 500}, abs=2)
    for step in ("returns", "first_online"):
        assert faults_by_cpu(step) == pytest.approx({1: 1000}, abs=2)
        assert "CPU 1 came online" in report(two_cpus.file(step)).stderr
    assert int(re.search(r"(\d+)  faults", two_cpus.text("returns_counted"))[1]) > 1000


def test_a_32_bit_record_gets_the_stacks_of_a_64_bit_process(two_cpus):
    for step in ("wide", "wide_advice"):
        stacks = folded(two_cpus.file(step), "--binaries", two_cpus.folder / "scenes", "--sysroot",
                        board_sysroot("arm64"))
        assert sum(n for stack, n in stacks.items()
                   if stack[1] == "_start" and stack[-2:] == ("main", "faults")) >= 100
    assert "the arm64 build" in two_cpus.text("wide")
    assert "arm64 build" not in two_cpus.text("wide_advice")


def test_counting_checking_and_listing(ran):
    has_pmu = ran.arch == "arm64"
    assert bool(re.search(r"[1-9]\d{5,}  instructions", ran.text("counts"))) == has_pmu
    text = ran.text("check")
    assert re.search("PMU of CPU 0 +" + ("yes: armv8" if has_pmu else "no: "), text)
    assert ("/inst_retired/" in text) == ("  cycles\n" in text) == has_pmu
    assert "  sched:sched_switch\n" in text and re.search("kernel symbols +yes", text)


def test_a_kill_costs_at_most_the_last_second(ran):
    ran.text("killed", 137)
    assert info(ran.file("killed"))["truncated"] and rows(ran.file("killed"))["early"] > 40
    assert "filename=./scenes" in report("script", ran.file("killed")).stdout


def test_a_real_disk_fills(ran):
    assert "No space left" in ran.text("full", 125)
    assert agreed_count(ran.file("full")) > 100 and not info(ran.file("full"))["truncated"]


def test_each_level_of_permission(ran):
    assert "kernel.perf_event_paranoid is 3" in ran.text("forbidden", 125)
    assert "kernel's share is left out" in ran.text("user_only")
    assert "rings shrank" in ran.text("user_only")
    assert rows(ran.file("user_only"))["early"] > 30
    assert "perf_event_paranoid=0" in ran.text("user_system", 125)
    assert "perf_event_paranoid=1" in ran.text("user_off_cpu", 125)
    assert "another user's process" in ran.text("user_other", 125)
    assert "kptr_restrict is 1" in ran.text("hidden")
    assert "[kernel.kallsyms]" in rows(ran.file("hidden"), key="dso")
