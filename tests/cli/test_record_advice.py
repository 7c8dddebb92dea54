"""Each remedy that record's messages give is followed, and must get the result. Those that change
the system are in tests/board/test_hard_devices.py."""

import re
import resource
import struct
from pathlib import Path

import pytest

from support.programs import record, report
from support.recorder import (built, fake_device, info, read_until, recording, rows, running,
                              scenes)

TIMER = "-e cpu-clock:u"
BUSY = "SCENES early 30"
# The recorder stands still meanwhile, so the rings alone must hold it all.
UNREAD = ("sh", "-c", "kill -STOP $PPID; SCENES early 100; kill -CONT $PPID")
A9 = {"pmu": "cortex-a9"}


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def attempt(options, command, device, **settings):
    words = command.split() if isinstance(command, str) else command
    result = record(*options.split(), *(word.replace("SCENES", str(scenes())) for word in words),
                    env=fake_device(**device), status=None, binary=True, **settings)
    if result.stdout.startswith(b"PERFILE2"):
        Path("perf.data").write_bytes(result.stdout)
    return result.returncode, result.stderr.decode()


def case(trouble, options, remedies, command=BUSY, **device):
    return pytest.param(trouble, options, remedies, command, device, id=f"{trouble}: {options}")


@pytest.mark.parametrize("trouble, options, remedies, command, device", [
    case("no samples", f"{TIMER} -F 1", {"raise -F": f"{TIMER} -F 1000"}),
    case("no samples", "-e faults:u -c 100000", {"lower -c": "-e faults:u -c 10"}),
    case("no samples", f"{TIMER} -F 1", {"--off-cpu": f"{TIMER} -F 1 --off-cpu"}, "sleep 0.05"),
    case("overflowed", f"{TIMER} -F 10000 -m 16K",
         {"raise -m": f"{TIMER} -F 10000 -m 1M", "lower -F": f"{TIMER} -F 500 -m 16K"}, UNREAD),
    case("overflowed", f"{TIMER} -c 100000 -m 16K", {"raise -c": f"{TIMER} -c 2000000 -m 16K"},
         UNREAD),
    case("overflowed", f"{TIMER} -g -m 512K",
         {"lower BYTES": f"{TIMER} --call-graph unwind,1K -m 512K"}, UNREAD),
    case("cannot hold a sample", f"{TIMER} -g -m 32K",
         {"raise -m": f"{TIMER} -g -m 4M",
          "lower BYTES": f"{TIMER} --call-graph unwind,256 -m 32K"}),
    case("held only", f"{TIMER} --last 100 --max-size 2K -F 5000",
         {"raise --max-size": f"{TIMER} --last 100 --max-size 1M -F 5000",
          "sample less often": f"{TIMER} --last 100 --max-size 20K -F 200"}),
    case("no room", f"{TIMER} --max-size 100", {"give more": f"{TIMER} --max-size 1M"}),
    case("No space left", f"{TIMER} -F 10000",
         {"use -z": f"{TIMER} -F 10000 -z", "-o -": f"{TIMER} -F 10000 -o -"}, "SCENES early 150",
         disk=65536),
    case("cannot create", f"{TIMER} -o absent/file",
         {"writable folder": f"{TIMER} -o perf.data", "-o -": f"{TIMER} -o -"}),
    case("cannot write to", f"{TIMER} -o /dev/full", {"give a file": f"{TIMER} -o perf.data"}),
    case("another profiler", "-e instructions", {"-e cpu-clock": TIMER}, pmu="busy"),
    case("branch stacks need", "-b", {"leave out -b": ""}, pmu="absent"),
    case("no such branches", "-b", {"leave out -b": ""}, **A9),
    case("not that precise", "-e cycles:pp", {"use :P": "-e cycles:P"}, **A9),
    case("kernel refuses it", "-k realtime", {"-k monotonic": "-k monotonic"}, **A9),
    case("cannot tell a program from the kernel", "-e instructions:u",
         {"leave out :u": "-e instructions"}, **A9),
])
def test_the_remedy_works(trouble, options, remedies, command, device):
    _, messages = attempt(options, command, device)
    assert trouble in messages
    line, = (line for line in messages.splitlines() if trouble in line)
    for words, mended in remedies.items():
        assert words in line
        Path("perf.data").unlink(missing_ok=True)
        status, messages = attempt(mended, command, device)
        assert status == 0 and trouble not in messages and info()["samples"] > 0, messages


def test_no_advice_names_what_was_tried_or_would_be_refused():
    with running(scenes(), "say", "now", "wait", "never") as target:
        read_until(target.stdout, "now")
        _, messages = attempt(f"--off-cpu -e faults:u -c 100000 -p {target.pid}", "true", {})
    assert "no samples" in messages and not re.search("--off-cpu|-F", messages)
    _, messages = attempt(f"{TIMER} -z -F 20000", "SCENES wait never", {"disk": 20000})
    assert "No space left" in messages and "-z" not in messages
    _, messages = attempt(f"{TIMER} -F 5000 -m 1M", UNREAD, {"ring_limit": 9000})
    assert re.search("overflowed; raise `ulimit -l`, or lower -F$", messages, re.M)


def test_the_list_that_an_unknown_event_points_to_has_events_that_work():
    assert "record --list" in attempt("-e clock", BUSY, {})[1]
    name = record("--list", "clock").stdout.split()[1]
    assert attempt(f"-e {name}", BUSY, {})[0] == 0 and rows()["early"]


@pytest.mark.parametrize("count", [2, 500])
def test_report_repeats_the_warning_of_much_throttling(count):
    throttle = struct.pack("=IHH3Q2i3Q", 5, 0, 64, 1, 0, 0, 1, 1, 1, 0, 0)
    Path("ring").write_bytes(throttle * count)
    result = record("-e", "cycles:u", "sleep", 0.1, env=fake_device(pmu="works", ring="ring"))
    assert re.search(rf"throttled sampling {count} times .*; lower -F", result.stderr)
    assert ("totals are too small" in report(status=None).stderr) == (count == 500)


@pytest.mark.parametrize("count", [0, 500])
def test_samples_that_never_reach_the_rings_are_told_of(count):
    result = record(*TIMER.split(), "-m", 16, "sleep", 0.1, env=fake_device(dropped=count))
    assert (info()["lost"] >= 500) == bool(count)
    for messages in (result.stderr, report(status=None).stderr):
        assert bool(re.search(r"dropped \d+ samples before .*; lower -F", messages)) == bool(count)
        assert "overflowed" not in messages


def test_a_flight_recorder_tells_of_dropped_samples_but_does_not_charge_them_to_its_window():
    assert attempt(f"{TIMER} --last 5", BUSY, {"dropped": 500})[0] == 0
    assert info()["samples"] and not info()["lost"]
    assert re.search(r"dropped \d+ samples before", report().stderr)


def test_too_many_open_files():
    def limit(count):
        return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (count, count))}

    events = "-e " + ",".join(["cpu-clock:u"] * 20)
    assert "raise `ulimit -n`" in attempt(events, BUSY, {}, **limit(24))[1]
    assert attempt(events, BUSY, {}, **limit(resource.getrlimit(resource.RLIMIT_NOFILE)[0]))[0] == 0


@pytest.mark.once
def test_a_slow_output():
    def lost_and_advice(*options):
        Path("go").unlink(missing_ok=True)
        device = fake_device(memory=32 << 20, stall="go", stall_at=1 << 20)
        with recording(*TIMER.split(), "-m", "8M", "-F", 2000, *options, scenes(), "deep", 1000,
                       "say", "done", env=device) as recorder:
            read_until(recorder.stdout, "done")
            Path("go").touch()
            return recorder.communicate()[1], info()["lost"]

    dwarf = ("--call-graph", "dwarf")
    messages, lost = lost_and_advice(*dwarf)
    for words, options in {"use -z": (*dwarf, "-z"), "use -g": ("--call-graph", "unwind,8K"),
                           "lower -F": (*dwarf, "-F", 100)}.items():
        assert words in messages and lost_and_advice(*options)[1] < lost / 2


def test_stacks_that_make_the_file_grow():
    def size_and_messages(program, *options):
        # The pointers of the environment lie on the stack.
        result = record("-e", "faults:u", "-c", 1, "-m", "32M", "-g", *options, program, "faults",
                        600, env={f"V{i}": "" for i in range(1500)})
        return Path("perf.data").stat().st_size, result.stderr

    bare = built("workloads/scenes.c", "-fno-asynchronous-unwind-tables", "-fno-unwind-tables")
    size, messages = size_and_messages(bare)
    assert messages.count("most stacks cannot be finished") == 1
    for words, mended in {"unwind tables": (scenes(),),
                          "lower BYTES": (bare, "--call-graph", "unwind,512")}.items():
        smaller, said = size_and_messages(*mended)
        assert words in messages and smaller < size / 4 and "most stacks" not in said


def test_a_user_on_cortex_a9_is_not_sent_to_the_device_tree():
    device = fake_device(user_only=1, **A9)
    for text in (record("true", env=device).stderr, record("--check", env=device).stdout,
                 record("-e", "instructions", "true", env=device, status=125).stderr):
        assert re.search("cannot tell a program from the kernel.*perf_event_paranoid=1", text)
        assert "device tree" not in text and "no PMU" not in text
    record(scenes(), "early", 30, env=fake_device(**A9))
    assert info()["events"][0]["name"] == "cycles" and rows()["early"]


def test_android_has_its_own_switch():
    messages = record("true", env=fake_device(user_only=1) | {"ANDROID_ROOT": "/system"}).stderr
    assert "setprop security.perf_harden 0" in messages and "sysctl" not in messages
