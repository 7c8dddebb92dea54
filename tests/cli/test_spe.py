"""Arm SPE traces. Linux perf decodes the same files."""

import json
import random
import struct
from collections import Counter

import pytest

from support import spe
from support.programs import report, report_json, run
from support.spe import SpeRecording, operation

KERNEL_PC = 0xFFFF800008010000


def samples(recording, tmp_path, event="instructions"):
    result = report("script", "--format", "json", recording.write(tmp_path / "spe.data"))
    found = [json.loads(line) for line in result.stdout.splitlines()]
    return [sample for sample in found if event in (None, sample["event"])]


def app(**options):
    recording = SpeRecording(**options)
    recording.comm(10, "app")
    recording.comm(10, "worker", tid=11)
    recording.mmap(10, 0x400000, 0x10000, "/bin/app")
    return recording


def random_recording(with_context):
    generator, recording = random.Random(5), app()
    for cpu in (0, 1):
        recording.switch(cpu, (0, 0), (10, 10 + cpu), ticks=1)
    for cpu in (1, 0):
        packets = b""
        for ticks in range(10 + cpu, 400, 2):
            kind = generator.choice([spe.OTHER, spe.LOAD, spe.STORE, spe.BRANCH])
            pc = generator.choice([0x400000, KERNEL_PC]) + 4 * generator.randrange(1000)
            accesses = kind in (spe.LOAD, spe.STORE)
            packets += operation(
                pc, kind, events=generator.getrandbits(11) & (0x73C if accesses else 0xC0),
                latency=generator.randrange(1, 4096), ticks=ticks,
                address=generator.choice([0x7F001000, KERNEL_PC]) + ticks if accesses else None,
                context=generator.choice([10, 11]) if with_context else None)
            packets += bytes(generator.randrange(4))
        recording.trace(packets, cpu)
    return recording


@pytest.mark.parametrize("with_context", [True, False])
def test_samples_equal_those_of_linux_perf(tmp_path, with_context):
    def perf(kinds, columns):
        result = run("perf", "script", "-i", tmp_path / "spe.data", "--ns", f"--itrace={kinds}",
                     "-F", columns)
        return [line.split() for line in result.stdout.splitlines()]

    found = samples(random_recording(with_context), tmp_path, None)
    ours = Counter((s["event"], s["pid"], s["tid"], s["cpu"], s["time"], int(s["ip"], 16))
                   for s in found)
    theirs = Counter(
        (event[:-1], *map(int, ids.split("/")), int(cpu[1:-1]), int(time[:-1].replace(".", "")),
         int(ip, 16))
        for ids, cpu, time, event, ip in perf("i1ifmtbaM", "pid,tid,cpu,time,event,ip"))
    assert len({key[0] for key in theirs}) == 10
    assert ours == theirs
    assert [(int(s["data_address"], 16), s["weight"]) for s in found if s["event"] == "memory"] == [
        (int(address, 16), int(weight)) for address, weight in perf("M", "addr,weight")]


def test_a_sample_tells_what_happened(tmp_path):
    recording = app()
    tagged = 0x5A << 56 | 0x7F001230
    recording.trace(operation(0x400010, spe.LOAD, spe.L1D_ACCESS | spe.L1D_MISS | spe.TLB_MISS, 311,
                              tagged, ticks=25, context=11), cpu=3)
    found = samples(recording, tmp_path, None)
    assert [sample["event"] for sample in found] == [
        "instructions", "memory", "l1d-access", "l1d-miss", "tlb-miss"]
    expected = {"comm": "worker", "pid": 10, "tid": 11, "cpu": 3, "time": recording.ZERO + 1000,
                "ip": "0x400010", "data_address": "0x7f001230", "weight": 311,
                "remarks": "load L1D-miss TLB-miss"}
    assert expected.items() <= found[0].items()

    events = report_json("top", tmp_path / "spe.data", "--event", "l1d-miss", "--sort", "dso")
    assert [(row["dso"], row["samples"]) for row in events["events"][0]["rows"]] == [
        ("/bin/app", 1)]


def test_samples_meet_the_maps_and_threads_of_their_time(tmp_path):
    recording = app()
    recording.switch(0, (0, 0), (10, 10), ticks=1)
    recording.mmap(10, 0x400000, 0x10000, "/lib/new.so", time=recording.ZERO + 40 * 15)
    recording.switch(0, (10, 10), (10, 11), ticks=25)
    recording.trace(b"".join(operation(0x400000, ticks=ticks) for ticks in (10, 20, 30)))
    assert [(s["tid"], s["stack"][0]["dso"]) for s in samples(recording, tmp_path)] == [
        (10, "/bin/app"), (10, "/lib/new.so"), (11, "/lib/new.so")]


def test_hiperfs_constant_clock_is_not_believed(tmp_path):
    recording = app(hiperf=True)
    recording.trace(operation(0x400000, ticks=99), tid=12, pid=10)
    (sample,) = samples(recording, tmp_path)
    assert (sample["pid"], sample["tid"], sample["time"]) == (10, 12, recording.now)
    assert sample["stack"][0]["dso"] == "/bin/app"


def test_extended_headers_and_later_packets_are_stepped_over(tmp_path):
    recording = app()
    later = struct.pack("<BBQ", 0x21, 0xB0, 0xBAD) + struct.pack("<BBH", 0x22, 0x98, 999)
    later += struct.pack("<BQ", 0xB4, 0xBAD) + struct.pack("<BQ", 0x72, 1 << 40 | spe.LLC_MISS)
    recording.trace(operation(0x400000, latency=7)[:-1] + later + b"\1", tid=10)
    (sample,) = samples(recording, tmp_path)
    assert (sample["ip"], sample["weight"], sample["remarks"]) == ("0x400000", 7, "LLC-miss")


def test_damage_costs_only_its_own_record(tmp_path):
    recording, good = app(), operation(0x400000)
    recording.trace(good + good[:9] + b"\xff" + good[9:] + good + bytes(6) + good[:2], tid=10)
    assert len(samples(recording, tmp_path)) == 2
    assert f"at its offset {len(good) + 9};" in report(tmp_path / "spe.data").stderr
