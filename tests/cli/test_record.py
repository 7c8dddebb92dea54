"""Recording a command: the file, the events, the stacks and the exit status."""

import gzip
import os
import re
import shutil
import signal
import stat
import struct
from pathlib import Path

import pytest

from support.programs import folded, program, record, report, report_json, run
from support.recorder import agreed_count, built, info, perf, rows, scenes

TIMER = ("-e", "cpu-clock")


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_threads_and_children_are_sampled():
    result = record(scenes(), "family", 100)
    assert f"wrote {agreed_count()} samples to perf.data" in result.stderr
    assert min(rows()["in_thread"], rows()["in_child"]) > 50
    assert not info()["truncated"]
    assert stat.S_IMODE(os.stat("perf.data").st_mode) == 0o600
    assert os.listdir() == ["perf.data"]


def test_perf_reads_the_features():
    record(*TIMER, scenes(), "early", 10)
    header = perf("report", "perf.data", "--header-only")
    for line in (f"hostname : {os.uname().nodename}", f"os release : {os.uname().release}",
                 f"arch : {os.uname().machine}", "nrcpus online : ", "cpudesc : ", "total memory",
                 f"{scenes()} early 10", "name = cpu-clock", "reference time: "):
        assert line in header
    build_id = re.search(r"Build ID: (\w+)", run("readelf", "-n", scenes()).stdout)[1]
    listed = perf("buildid-list", "perf.data")
    assert f"{build_id} {scenes()}" in listed
    assert "/ld-" in listed, "a binary without samples has its build id too"


def test_our_own_records_are_as_long_as_the_newest_perf_demands():
    stream = record("-o", "-", "-g", scenes(), "early", 20, binary=True).stdout
    sizes, at = [], 16
    while at < len(stream):
        kind, _, size = struct.unpack_from("=IHH", stream, at)
        sizes += [size] * (kind == 65)
        at += size
    assert len(sizes) > 2 and min(sizes) == 80


@pytest.mark.parametrize("level", ["-z", "-z9"])
def test_gzip_unpacks_to_a_plain_recording(level):
    record(level, "-g", scenes(), "early", 100)
    Path("plain").write_bytes(run("gzip", "-dc", "--suffix=.data", "perf.data", binary=True).stdout)
    assert agreed_count("plain") == info()["samples"] > 50
    assert 3 * os.path.getsize("perf.data") < os.path.getsize("plain")


@pytest.mark.parametrize("options", [(), ("-z",)])
def test_a_stream_holds_none_of_the_commands_output(options):
    result = record("-o", "-", "-g", *options, scenes(), "say", "hello", "early", 100, binary=True)
    assert b"hello\n" in result.stderr and os.listdir() == []
    Path("stream").write_bytes(result.stdout)
    plain = gzip.decompress(result.stdout) if options else result.stdout
    assert b"hello\n" not in plain
    assert agreed_count("stream") > 50 and not info("stream")["truncated"]
    assert b"early" in report("-", input=result.stdout, binary=True).stdout


@pytest.mark.parametrize("method", ["unwind", "unwind,4K", "dwarf", "fp"])
def test_stacks_reach_main(method):
    record("--call-graph", method, scenes(), "early", 100)
    stacks = folded("perf.data")
    assert sum(n for stack, n in stacks.items() if "main;early" in ";".join(stack)) > 50
    by_perf = perf("script", "perf.data", "-F", "ip,sym")
    assert len(re.findall(r" early\n\s+\w+ main\n", by_perf)) > 50


def test_only_the_stack_bytes_that_are_needed_are_stored():
    sizes = {}
    for method in ("unwind", "dwarf"):
        record("--call-graph", f"{method},65528", scenes(), "early", 200, env={})
        sizes[method] = os.path.getsize("perf.data") / agreed_count()
    assert sizes["unwind"] < 1000 and sizes["dwarf"] < 20000


def test_a_short_copy_is_never_called_whole():
    record("--call-graph", "unwind,64", scenes(), "early", 100)
    stacks = [stack for stack in folded("perf.data") if stack[-1] == "early"]
    assert stacks and all(stack[1].startswith("[cut: ") for stack in stacks)


def test_names_travel_in_the_file():
    shutil.copy(scenes(), "an app's copy")
    record("-g", "./an app's copy", "early", 100)
    os.remove("an app's copy")
    assert any(stack[-2:] == ("main", "early") for stack in folded("perf.data"))


def test_each_version_of_a_replaced_binary_has_its_own_names():
    renamed = built("workloads/scenes.c", "-O1", "-Dearly=renamed")
    script = f"cp {scenes()} app; ./app early 300; cp {renamed} new; mv new app; ./app early 300"
    record("-g", "sh", "-c", script)
    assert rows()["early"] > 150 and rows()["renamed"] > 150


@pytest.mark.parametrize("overwrite", [f"cp {program('report')} app", ": >app"], ids=["cp", "cut"])
def test_a_binary_that_is_overwritten_in_place_gets_no_wrong_names(overwrite):
    record("-g", "sh", "-c", f"cp {scenes()} app; ./app early 200; {overwrite}")
    hottest = next(iter(rows()))
    assert hottest == "early" or hottest.startswith("app+0x")


def test_frequency_and_period():
    for options, expected in ((("-F", 200), 40), (("-c", 500000), 400)):
        record(*TIMER, *options, scenes(), "early", 200)
        assert expected * 0.7 < agreed_count() < expected * 2
    record("-e", "page-faults:u", "-c", 100, scenes(), "faults", 5000)
    assert 45 <= rows()["faults"] <= 52
    assert rows(weight="period")["faults"] == 100 * rows()["faults"]


def test_a_frequency_beyond_the_kernels_limit_is_lowered():
    assert "perf_event_max_sample_rate is" in record("-F", 10**9, "true").stderr


def test_a_period_below_the_timers_least_is_raised():
    assert "in nanoseconds" in record(*TIMER, "-c", 100, scenes(), "early", 10).stderr
    assert rows(weight="period")["early"] == 10000 * rows()["early"]


def test_several_events_and_groups():
    record("-e", "{cpu-clock,page-faults/period=10/}:u", "-e", "task-clock/name=mine/u", scenes(),
           "early", 50, "faults", 1000)
    events = report_json("info")["events"]
    assert [event["name"] for event in events] == ["cpu-clock", "page-faults/period=10/", "mine"]
    assert all(event["samples"] > 20 for event in events) and agreed_count()
    header = perf("report", "perf.data", "--header-only")
    assert "group: {cpu-clock,page-faults/period=10/}" in header
    assert "[kernel.kallsyms]" not in rows(key="dso")


def test_the_clock_can_be_chosen():
    record("-k", "CLOCK_REALTIME", *TIMER, scenes(), "early", 20)
    first = float(perf("script", "perf.data", "-F", "time").split(":")[0])
    assert abs(first - os.path.getmtime("perf.data")) < 100


def test_lost_samples_are_stored_and_announced():
    stop_recorder = f"kill -STOP $PPID; {scenes()} early 200; kill -CONT $PPID; {scenes()} late 300"
    result = record("-m", 1, *TIMER, "sh", "-c", stop_recorder)
    lost = int(re.search(r"lost (\d+) samples.*raise -m", result.stderr)[1])
    assert lost == info()["lost"] > 50 and agreed_count()


def test_a_ring_too_small_for_one_sample_is_pointed_out():
    assert "cannot hold a sample" in record("-g", "-m", "32K", "true").stderr
    assert "cannot hold a sample" not in record("-g", "-m", "64K", "true").stderr


@pytest.mark.parametrize("script, status", [("exit 0", 0), ("exit 7", 7), ("kill -SEGV $$", 139)])
def test_the_commands_status_is_passed_on(script, status):
    assert record("-q", "sh", "-c", script, status=status).stderr == ""
    assert not info()["truncated"]


def test_the_command_inherits_nothing_of_ours():
    probe = ("sh", "-c", "ls /proc/self/fd; grep '^Sig[BI]' /proc/self/status; nice; ulimit -n")
    assert record("-g", *probe).stdout == run(*probe).stdout


def test_closed_descriptors_and_blocked_signals_do_no_harm():
    def as_a_careless_daemon():
        os.closerange(0, 3)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGCHLD])

    record(scenes(), "early", 50, preexec_fn=as_a_careless_daemon)
    assert agreed_count() > 25


@pytest.mark.parametrize("arguments, status, words", [
    ((), 125, "nothing to record"),
    (("--freq", "fast", "true"), 125, "--freq needs"),
    (("--dur", "1", "true"), 125, "unknown option --dur"),
    (("-F", "0", "true"), 125, "-F needs"),
    (("-F", "10", "-c", "10", "true"), 125, "-F and -c"),
    (("-z0", "true"), 125, "level"),
    (("-m", "0", "true"), 125, "-m needs"),
    (("-C", "1-0", "true"), 125, "-C needs"),
    (("-C", "1000", "true"), 125, "no CPU 1000"),
    (("--call-graph", "lbr", "true"), 125, "unwind[,BYTES]"),
    (("--call-graph", "dwarf,70000", "true"), 125, "65528"),
    (("--max-size", "10X", "true"), 125, "needs a size"),
    (("--max-size", "100", "true"), 125, "no room"),
    (("--duration", "0", "true"), 125, "--duration needs"),
    (("-e", "nonsense", "true"), 125, "unknown event 'nonsense'"),
    (("-e", "", "true"), 125, "unknown event"),
    (("-e", "cpu-clock:x", "true"), 125, "unknown modifier"),
    (("-e", "{cpu-clock", "true"), 125, "event group"),
    (("-e", "cpu-clock/period=1", "true"), 125, "closing /"),
    (("-e", "no:such", "true"), 125, "no:such"),
    (("-b", "true"), 125, "branch stacks need"),
    (("-p", "2147483647"), 125, "no process 2147483647"),
    (("-p", "1", "-a"), 125, "-a watches"),
    (("-o", "absent/file", "true"), 125, "cannot create absent/file"),
    (("-o", ".", "true"), 125, "Is a directory"),
    (("--last", "1", "-o", "absent/file", "true"), 125, "cannot create"),
    (("./absent",), 127, "cannot run ./absent"),
    (("--last", "1", "./absent"), 127, "cannot run ./absent"),
    (("./perf.data",), 126, "Permission denied"),
])
def test_a_failed_start_says_why_and_touches_nothing(arguments, status, words):
    Path("perf.data").write_text("earlier")
    result = record("-q", *TIMER, *arguments, status=status)
    assert words in result.stderr and result.stderr.count("\n") == 1 and result.stdout == ""
    assert os.listdir() == ["perf.data"] and Path("perf.data").read_text() == "earlier"


def test_the_earlier_file_is_kept():
    Path("perf.data").write_text("earlier")
    record("true")
    assert Path("perf.data.old").read_text() == "earlier" and not info()["truncated"]


def test_links_and_special_files_are_written_through():
    os.mkdir("card")
    os.symlink("card/real", "link")
    record("-o", "link", "true")
    assert os.path.islink("link") and not info("card/real")["truncated"]
    os.mkfifo("fifo")
    run("sh", "-c", f"cat fifo >copy & {program('record')} -o fifo true; wait")
    assert stat.S_ISFIFO(os.stat("fifo").st_mode) and not info("copy")["truncated"]


def test_help_and_version():
    assert "--call-graph METHOD" in record("--help").stdout
    assert record("--version").stdout.startswith("record (thumbprof) ")
