"""Kernels and hardware that this machine does not have, played by support/fake_device.c."""

import errno
import os
import re
import struct
from pathlib import Path

import pytest

from support.programs import folded, hardware, record, report
from support.recorder import agreed_count, fake_device, info, perf, rows, scenes

CPUS = sorted(os.sched_getaffinity(0))


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def event_names():
    return [re.sub(r":?u$", "", event["name"]) for event in info()["events"]]


def add_pmu(name, number, **files):
    for path, text in {"type": number, **files}.items():
        file = Path("sysfs", name, path.replace("__", "/"))
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"{text}\n")


def add_core_pmu(name, number, cpus):
    add_pmu(name, number, cpus=cpus, format__event="config:0-7,32-35", format__long="config1:0",
            events__l1d_cache=f"event={number - 96:#x}")


def opened(**wanted):
    """The hardware events that were opened with these values."""
    events = [{key: int(value) for key, value in re.findall(r"(\w+)=(-?\d+)", line)}
              for line in Path("log").read_text().splitlines() if line.startswith("open")]
    return [event for event in events if wanted.items() <= event.items()]


def test_without_a_pmu_the_timer_is_used():
    result = record(scenes(), "early", 50, env=fake_device(pmu="absent"))
    assert "using cpu-clock" in result.stderr and event_names() == ["cpu-clock"]
    result = record("-e", "cache-misses", "true", env=fake_device(pmu="absent"), status=125)
    assert "cannot open event cache-misses" in result.stderr and "--list" in result.stderr


def test_the_timer_takes_the_place_of_cycles_in_its_group():
    record("-e", "{faults,cycles,minor-faults}:u", "true", env=fake_device(pmu="absent"))
    assert "{faults,cpu-clock:u,minor-faults}" in perf("report", "perf.data", "--header-only")


def test_a_working_pmu_is_used():
    result = record(scenes(), "early", 50, env=fake_device(pmu="works"))
    assert "cpu-clock" not in result.stderr and event_names() == ["cycles"]


@pytest.mark.parametrize("events", [(), ("-e", "{cycles,instructions}")])
def test_a_pmu_that_is_silent_on_one_cpu_is_noticed(events):
    device = fake_device(pmu="works", silent_cpu=CPUS[-1])
    result = record(*events, scenes(), "early", 100, env=device)
    assert f"the PMU of CPU {CPUS[-1]} opens but yields no samples" in result.stderr
    assert event_names() == ["cpu-clock"] and rows()["early"] > 50


def test_check_and_list_tell_what_works():
    device = fake_device(pmu="works", silent_cpu=CPUS[-1], old_kernel=1)
    lines = record("--check", env=device).stdout
    assert re.search(rf"PMU of CPU {CPUS[-1]} +no: .*device tree", lines)
    assert re.search(r"own programs +yes", lines) and re.search(r"mmap2 +no: .*3\.16", lines)
    listed = record("--list", env=fake_device(pmu="absent")).stdout.split()
    assert "cpu-clock" in listed and "cycles" not in listed
    assert record("--list", "-q").stderr == ""
    assert record("--list", "dTLB-load", env=fake_device(pmu="works")).stdout.split() == [
        "Cache:", "dTLB-loads", "dTLB-load-misses"]


@pytest.mark.parametrize("error, words", [
    (errno.ENOSYS, "CONFIG_PERF_EVENTS"),
    (errno.EACCES, "kernel.perf_event_paranoid is "
     + Path("/proc/sys/kernel/perf_event_paranoid").read_text().strip()),
])
@pytest.mark.parametrize("arguments", [("true",), ("--check",), ("--list",)])
def test_a_kernel_that_refuses_all_is_explained(error, words, arguments):
    assert words in record(*arguments, env=fake_device(open_error=error), status=125).stderr


@pytest.mark.parametrize("method", ["unwind", "dwarf", "fp"])
def test_a_user_who_may_not_see_the_kernel_still_gets_stacks(method):
    result = record("--call-graph", method, scenes(), "early", 100, env=fake_device(user_only=1))
    assert "kernel's share is left out" in result.stderr and "lacks stack" not in result.stderr
    assert any(stack[-2:] == ("main", "early") for stack in folded("perf.data"))
    assert re.search(r" early\n\s+\w+ main\n", perf("script", "perf.data", "-F", "ip,sym"))


def test_a_kernel_that_does_not_mark_preemption_is_found_out():
    assert "preemption" not in record("--off-cpu", "true").stderr
    assert re.search(r"preemption marks +yes", record("--check").stdout)
    device = fake_device(no_preempt_mark=1)
    assert re.search(r"preemption marks +no: .*4\.17", record("--check", env=device).stdout)
    assert "preemption as blocked" in record("-q", "--off-cpu", "true", env=device).stderr
    assert "preemption as blocked" in report("perf.data").stderr


def test_linux_3_4_is_enough():
    result = record("-g", "-e", "cpu-clock,faults", scenes(), "early", 100,
                    env=fake_device(old_kernel=1))
    for dropped in ("stack copies", "use_clockid", "mmap2"):
        assert f"lacks {dropped}" in result.stderr
    assert "Linux 3.13" in result.stderr
    assert agreed_count() and any(stack[-2:] == ("main", "early") for stack in folded("perf.data"))


def test_the_flight_recorder_works_without_a_clock_to_read():
    record("--last", 0.7, "-e", "cpu-clock", scenes(), "early", 100, "late", 800,
           env=fake_device(old_kernel=1))
    assert "late" in rows() and "early" not in rows()


def test_rings_shrink_to_the_limit():
    result = record("-m", "1M", scenes(), "early", 100, env=fake_device(ring_limit=70000))
    assert "from 1024 to 64 KB" in result.stderr and "perf_event_mlock_kb is" in result.stderr
    assert rows()["early"] > 50
    result = record("true", env=fake_device(ring_limit=0), status=125)
    assert "perf_event_mlock_kb is" in result.stderr


@pytest.mark.parametrize("name, attr", [
    ("L1-dcache-load-misses", {"type": 3, "config": 0x10000}),
    ("LLC-stores:u", {"type": 3, "config": 0x102}),
    ("r1b", {"type": 4, "config": 0x1b}),
    ("branch-instructions", {"type": 0, "config": 4}),
    ("l1d_cache", {"type": 100, "config": 4}),
    ("core/l1d_cache,long/u", {"type": 100, "config": 4, "config1": 1}),
    ("core/event=0x3c2/", {"type": 100, "config": 0x3000000c2}),
    ("core/instructions/", {"type": 0, "config": 1}),
])
def test_event_names(name, attr):
    add_core_pmu("core", 100, "0-1023")
    record("-e", name, "true", env=fake_device(pmu="works", sysfs="sysfs", log="log"))
    assert opened(**attr) and info()["events"][0]["name"].startswith(name)


@pytest.mark.parametrize("name, words", [("core/event=0x1000/", "does not fit"),
                                         ("core/umask=1/", "unknown term 'umask'")])
def test_bad_terms(name, words):
    add_core_pmu("core", 100, "0-1023")
    assert words in record("-e", name, "true", env=fake_device(sysfs="sysfs"), status=125).stderr


def test_each_cluster_has_its_own_events():
    hardware(CPUS[:2] == [0, 1], "a second CPU")
    add_core_pmu("little", 100, "0")
    add_core_pmu("big", 101, "1-1023")
    script = f"taskset -c 0 {scenes()} early 100; taskset -c 1 {scenes()} late 100"
    record("-e", "cycles,l1d_cache,faults", "sh", "-c", script,
           env=fake_device(pmu="works", sysfs="sysfs", log="log"))
    assert event_names() == ["big/cycles/", "little/cycles/", "big/l1d_cache/", "little/l1d_cache/",
                             "faults"]
    assert {event["cpu"] for event in opened(type=100, config=4)} == {0}
    assert 0 not in {event["cpu"] for event in opened(type=101, config=5)}
    assert "late" in rows(event=0) and "early" not in rows(event=0)
    assert "early" in rows(event=1) and "late" not in rows(event=1) and agreed_count()


def test_perf_decodes_branch_stacks():
    branches = [(0x1100, 0x1200, 2), (0x1300, 0x1400, 1)]  # Predicted, then mispredicted.
    body = struct.pack("=QiiQQQQQ", 0x1204, 7, 7, 1000, 0, 0, 50000, len(branches))
    body += b"".join(struct.pack("=3Q", *branch) for branch in branches)
    Path("ring").write_bytes(3 * (struct.pack("=IHH", 9, 2, 8 + len(body)) + body))
    record("-b", "sleep", 0.1, env=fake_device(pmu="works", ring="ring"))
    lines = perf("script", "perf.data", "-F", "brstack").splitlines()
    assert len(lines) == agreed_count() == 3
    assert re.search(r"0x1100/0x1200/P/.* 0x1300/0x1400/M/", lines[0])
    assert "contains samples with branch stack" in perf("report", "perf.data", "--header-only")


def spe_record(pc, ticks):
    """A load that missed the first cache, padded to 32 bytes as hardware would."""
    packets = b"\xb0" + struct.pack("<Q", pc) + b"\x49\x00" + b"\x52\x0e\x00"
    return (packets + b"\x71" + struct.pack("<Q", ticks)).ljust(32, b"\0")


@pytest.mark.parametrize("form", [(), ("-z",)])
def test_perf_decodes_an_spe_trace_whose_ring_wraps(form):
    add_pmu("arm_spe_0", 105, cpumask="0-1023", format__ts_enable="config:0",
            format__load_filter="config:33", caps__min_interval=1024)
    Path("ring").touch()
    Path("aux").write_bytes(b"".join(spe_record(0x1000 + 4 * i, 100 + i) for i in range(300)))
    result = record("-e", "arm_spe/load_filter=1/", "-m", "4,1", *form, scenes(), "early", 300,
                    env=fake_device(pmu="works", sysfs="sysfs", ring="ring", aux="aux", log="log"))
    assert "9600 bytes of trace" in result.stderr and opened(type=105, config=1 << 33 | 1)

    dump = perf("report", "perf.data", "-D")
    for value in ("Time Shift +10", "Time Muliplier +40960", "Time Zero +5000", "PMU Type +105"):
        assert re.search(value, dump)
    assert "PERF_RECORD_CPU_MAP: 0" in dump
    lines = perf("script", "perf.data", "--itrace=f", "--ns", "-F", "event,time,ip").splitlines()
    misses = [line.split() for line in lines if "l1d-miss" in line]
    assert [int(ip, 16) for _, _, ip in misses] == [0x1000 + 4 * i for i in range(300)]
    assert misses[0][0] == f"0.{5000 + 100 * 40:09}:"
    assert any(event["samples"] == 300 for event in info()["events"])
