"""perf.data as Linux perf of any age writes it, and as it reaches the user."""

import gzip
import random
import re
import struct

import pytest

from support import perfdata as pd
from support.perfdata import FIRST_ID, CustomRecording, Recording
from support.programs import program, report, report_json, run
from support.reading import info_of, lines_of, messages_of, stacks_of, totals_of

BASIC = pd.IP | pd.TID | pd.TIME


def ordinary(order="<", count=6):
    recording = Recording(["cycles", "faults"], order=order)
    recording.comm(7, "app")
    recording.mmap(7, 0x1000, 0x1000, "/bin/app")
    for i in range(count):
        recording.sample(7, 0x1010 + 2 * i, 0x1800, event=i % 2, period=i + 1, cpu=i % 3)
        if i % 4 == 3:
            recording.round()
    return recording


def patched(data, offset, layout, *values):
    data = bytearray(data)
    struct.pack_into(layout, data, offset, *values)
    return bytes(data)


def data_section(data):
    return struct.unpack_from("<QQ", data, 40)


def members(data, size=100):
    return b"".join(gzip.compress(data[at:at + size]) for at in range(0, len(data), size))


def zstd_records(recording, kind):
    """One frame of raw blocks that is never closed, cut with no regard for the records in it."""
    data, recording.records = b"".join(recording.records), []
    for at in range(0, len(data), 50):
        part = data[at:at + 50]
        chunk = b"" if at else b"\x28\xb5\x2f\xfd\x00\x38"
        chunk += (len(part) << 3).to_bytes(3, "little") + part
        if kind == 83:
            chunk = recording.words([len(chunk)]) + chunk + b"\xff" * (-len(chunk) % 8)
        recording.record(kind, chunk)
    return recording


def narrow_bitmap():
    data = ordinary(">").file_bytes()
    return data[:72] + data[76:80] + data[72:76] + data[80:]


FORMS = {
    "pipe mode": lambda: ordinary().pipe_bytes(),
    "gzip": lambda: gzip.compress(ordinary().file_bytes()),
    "gzip members": lambda: members(ordinary().file_bytes()),
    "gzip members in pipe mode": lambda: members(ordinary().pipe_bytes()),
    "gzip with padding": lambda: gzip.compress(ordinary().pipe_bytes()) + bytes(512),
    "big-endian": lambda: ordinary(">").file_bytes(),
    "big-endian pipe mode": lambda: ordinary(">").pipe_bytes(),
    "big-endian 32-bit": narrow_bitmap,
    "old magic": lambda: b"PERFFILE" + ordinary().file_bytes()[8:],
    "old magic, big-endian": lambda: b"PERFFILE" + ordinary(">").file_bytes()[8:],
    "zstd": lambda: zstd_records(ordinary(), 81).file_bytes(),
    "zstd, second form": lambda: zstd_records(ordinary(), 83).pipe_bytes(),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_samples(form, tmp_path):
    expected = lines_of("script", ordinary().file_bytes())
    assert [(s["event"], s["period"], s["comm"]) for s in expected[:2]] == [
        ("cycles", 1, "app"), ("faults", 2, "app")]
    data = FORMS[form]()
    assert lines_of("script", data) == expected

    (tmp_path / "perf.data").write_bytes(data)
    info = report_json("info", tmp_path / "perf.data")
    assert (info["samples"], info["arch"], info["truncated"]) == (6, "armv7l", False)


@pytest.mark.parametrize("size", [64, 72, 96, 136, 200])
def test_attrs_of_any_size(size):
    recording = CustomRecording(dict(name="a", size=size), dict(name="b", size=size))
    recording.sample(7, 0x1000, event=1)
    assert totals_of(recording.file_bytes()) == totals_of(recording.pipe_bytes()) == {
        "b": (1, 1000)}


def test_each_event_has_its_own_layout():
    recording = CustomRecording(
        dict(name="full", sample_type=pd.IDENTIFIER | BASIC | pd.ADDR | pd.PERIOD),
        dict(name="lean", sample_type=pd.IDENTIFIER | pd.TID | pd.TIME, period=77))
    for event, time in (0, 30), (1, 10), (1, 40), (0, 20):
        recording.custom_sample(7, 0x1000, event=event, time=time, period=5)
    assert [(s["time"], s["event"], s["period"])
            for s in lines_of("script", recording.file_bytes())] == [
        (10, "lean", 77), (20, "full", 5), (30, "full", 5), (40, "lean", 77)]


def test_events_are_told_apart_by_a_plain_id():
    layout = BASIC | pd.ADDR | pd.ID | pd.CPU
    recording = CustomRecording(*(dict(name=name, sample_type=layout) for name in "ab"))
    for event in 1, 0, 1:
        recording.custom_sample(7, 0x1000, event=event)
    assert totals_of(recording.file_bytes()) == {"a": (1, 1000), "b": (2, 2000)}


@pytest.mark.parametrize("attr, name", [
    (dict(type=0, config=4 << 32 | 1), "instructions"),
    (dict(type=1, config=2, flags=1 << 5), "page-faults:u"),
    (dict(type=3, config=0x10002, flags=2 << 15), "LLC-load-misses:pp"),
    (dict(type=4, config=0xC4), "rc4"),
    (dict(type=9, config=0x11), "pmu9/config=0x11/"),
])
def test_an_event_with_no_name_is_named_by_its_attr(attr, name):
    recording = CustomRecording(dict(name="", **attr))
    assert [event["name"] for event in info_of(recording.file_bytes())["attrs"]] == [name]


def test_names_come_from_old_and_new_records():
    recording = CustomRecording(dict(name="", config=5), dict(name="", config=6))
    recording.record(65, recording.words([5]) + b"8-letter")
    recording.record(78, recording.words([2, FIRST_ID + 1]) + pd.padded(" updated"))
    assert [event["name"] for event in info_of(recording.pipe_bytes())["attrs"]] == [
        "8-letter", "updated"]


@pytest.mark.parametrize("order", "<>")
def test_a_group_read_gives_each_member_its_growth(order):
    group = dict(sample_type=BASIC | pd.ID | pd.READ, read_format=1 | 4 | 8 | 16)
    recording = CustomRecording(dict(name="leader", **group), dict(name="member", **group),
                                order=order)
    for leader, member in (100, 7), (250, 7), (300, 9):
        values = [2, 12345, leader, FIRST_ID, 0, member, FIRST_ID + 1, 0]
        recording.custom_sample(7, 0x1000, recording.words(values))
    assert totals_of(recording.file_bytes()) == {"leader": (3, 300), "member": (2, 9)}
    assert info_of(recording.file_bytes())["samples"] == 3


@pytest.mark.parametrize("order, flags", [("<", 1 | 300 << 4), (">", 1 << 63 | 300 << 44)])
def test_branch_flags_in_both_orders(order, flags):
    recording = CustomRecording(dict(name="e", sample_type=BASIC | pd.BRANCH_STACK,
                                     branch_type=1 << 17), order=order)
    recording.custom_sample(7, 0x1000, recording.words([1, 99, 0x10, 0x20, flags]))
    branch = lines_of("script", recording.file_bytes())[0]["branches"][0]
    assert branch.items() >= {"from": "0x10", "to": "0x20", "mispredicted": True,
                              "cycles": 300}.items()


def test_a_map_from_a_later_ring_applies_to_earlier_records():
    recording = Recording()
    recording.sample(7, 0x1010, time=20)
    recording.round()
    recording.mmap(7, 0x1000, 0x1000, "/first", time=10)
    recording.mmap(7, 0x1000, 0x1000, "/second", time=30)
    recording.round()
    recording.sample(7, 0x1010, time=40)
    assert stacks_of(recording.file_bytes(), "dso") == [["/first"], ["/second"]]


@pytest.mark.parametrize("order", "<>")
def test_runs_in_either_direction_are_merged_and_ties_keep_their_order(order):
    generator, recording, stored = random.Random(5), Recording(order=order), []
    for _ in range(60):
        time = generator.randrange(2000, 3000)
        steps = generator.choice([(0, 5, 9), (0, -5, -9, -9)])
        for _ in range(generator.choice([1, 2, 3, 100])):
            time += generator.choice(steps)
            stored.append((time, len(stored) + 1))
            recording.sample(7, *[0x1000] * generator.randint(1, 4), time=time, period=len(stored))
    samples = lines_of("script", recording.file_bytes())
    assert [(sample["time"], sample["period"]) for sample in samples] == sorted(stored)


def test_damage_in_a_backward_run_is_found_at_its_offset():
    recording = Recording()
    for time in 40, 30, 20, 10:
        recording.sample(7, *[0x1000] * time, time=time)
    recording.records[1] = patched(recording.records[1], 56, "<Q", 999)  # The length of its chain.
    data = recording.file_bytes()
    assert f"offset {data.index(recording.records[1])}:" in messages_of(data, status=1)


def test_records_with_no_time_keep_their_place():
    recording = CustomRecording(dict(name="e", flags=0))
    recording.mmap(7, 0x1000, 0x1000, "/first")
    recording.sample(7, 0x1010, time=90)
    recording.sample(7, 0x1010, time=80)
    recording.mmap(7, 0x1000, 0x1000, "/second")
    recording.sample(7, 0x1010, time=10)
    assert [(s["time"], s["stack"][0]["dso"])
            for s in lines_of("script", recording.file_bytes())] == [
        (80, "/first"), (90, "/first"), (10, "/second")]


def test_a_data_mapping_does_not_hide_code():
    recording = Recording()
    recording.mmap(7, 0x1000, 0x1000, "/code")
    recording.mmap(7, 0x1000, 0x1000, "/data", mode=pd.USER | 0x2000)
    recording.sample(7, 0x1010)
    assert stacks_of(recording.file_bytes(), "dso") == [["/code"]]


def test_deferred_user_stacks_join_their_samples():
    recording = CustomRecording(dict(name="e", flags=pd.SAMPLE_ID_ALL | 1 << 38))
    recording.mmap(7, 0x1000, 0x1000, "/x")
    for cookie in 0xC00C1E, 0xC00C1E, 0x1057:
        chain = recording.chain(pd.CONTEXT_KERNEL, 0xC000, 2**64 - 640, cookie)
        recording.custom_sample(7, 0xC000, chain, mode=pd.KERNEL)
        recording.round()
    recording.record(22, recording.words([0xC00C1E]) + recording.chain(0x1010, 0x1020)
                     + recording.trailer(7, 7, None))
    assert [stack[1:] for stack in stacks_of(recording.pipe_bytes())] == [
        ["x+0x10", "x+0x20"], ["x+0x10", "x+0x20"], []]


def test_a_bpf_program_is_named():
    recording = Recording()
    body = recording.pack("QIHH", 0xBF000000, 0x100, 1, 0) + pd.padded("bpf_prog_1_filter")
    recording.record(17, body + recording.trailer(0, 0, None))
    recording.sample(7, kernel=[0xBF000010])
    assert stacks_of(recording.file_bytes()) == [["bpf_prog_1_filter"]]


@pytest.mark.parametrize("read_format, time, lost", [(16, 0, 12), (16, 5, 22), (0, 0, 22)])
def test_a_closing_summary_of_losses_is_not_counted_again(read_format, time, lost):
    recording = CustomRecording(dict(name="e", read_format=read_format))
    recording.lost(10)
    recording.record(13, recording.words([12]) + recording.trailer(0, 0, time))
    assert info_of(recording.file_bytes())["lost"] == lost


def test_trailing_payloads_and_unknown_parts_are_stepped_over():
    recording = ordinary()
    recording.records.append(recording.framed(71, recording.words([300_001, 0, 0, 0, 0]))
                             + b"\xff" * 300_001)
    recording.record(200, b"odd")
    recording.features[77] = b"from the future"
    recording.sample(7, 0x1010)
    for data in recording.file_bytes(), recording.pipe_bytes():
        info = info_of(data)
        assert (info["samples"], info["unknown_records"], info["unknown_features"]) == (7, 1, 1)
        assert not info["truncated"]


def test_a_vendors_features_are_not_taken_for_records():
    recording = Recording(arch=None)
    recording.sample(7, 0x1000)
    data = recording.pipe_bytes()
    vendor = b"".join(recording.framed(kind, recording.string(text))
                      for kind, text in ((69, "host"), (70, "3.2"), (71, "3.3"), (72, "x86_64")))
    info = info_of(data[:16] + vendor + data[16:])
    assert (info["arch"], info["samples"]) == ("x86_64", 1)


def test_a_folder_of_parts_is_one_recording(tmp_path):
    recording = Recording()
    recording.features[24] = recording.words([1])
    recording.comm(7, "app", time=1)
    recording.write(tmp_path / "data")
    for part in range(2):
        recording.records = []
        for time in range(10 + part, 16, 2):
            recording.sample(7, 0x1000, time=time)
        (tmp_path / f"data.{part}").write_bytes(b"".join(zstd_records(recording, 81).records))
    times = re.findall(r'"time": ?(\d+)', report("script", tmp_path, "--format", "json").stdout)
    assert times == [str(time) for time in range(10, 16)]
    assert "name the folder" in messages_of((tmp_path / "data").read_bytes())


@pytest.mark.once
@pytest.mark.parametrize("form", ["file", "gzip", "pipe"])
def test_memory_does_not_grow_with_a_file_that_has_no_rounds(form, tmp_path):
    recording = Recording(register_mask=1)
    for cpu in range(4):
        for time in range(400) if cpu % 2 else reversed(range(400)):
            recording.sample(7, 0x1000, stack=bytes(60_000), time=10 + 4 * time + cpu)
    data = recording.pipe_bytes() if form == "pipe" else recording.file_bytes()
    (tmp_path / "big").write_bytes(gzip.compress(data, 1) if form == "gzip" else data)
    assert len(data) > 90e6
    result = run("sh", "-c", 'ulimit -d 65536; cat "$1" | "$0" info --format json -',
                 program("report"), tmp_path / "big")
    assert re.search(r'"samples": ?1600\b', result.stdout)


def killed(data):
    start, size = data_section(data)
    return patched(data, 48, "<Q", 0)[:start + size]


DAMAGE = {
    "killed": (lambda data: killed(data)[:-10], 5),
    "killed, then zeros": (lambda data: killed(data) + bytes(4096), 6),
    "blank header": (lambda data: bytes(104) + killed(data)[104:], 6),
    "cut in the data": (lambda data: data[:sum(data_section(data)) - 1], 5),
    "cut before the features": (lambda data: data[:sum(data_section(data))], 6),
    "cut in the features": (lambda data: data[:-1], 6),
    "torn gzip": (lambda data: members(data[:sum(data_section(data))], 50)[:-40], 5),
    "text behind a pipe": (lambda _: ordinary().pipe_bytes() + b"[ perf record: Woken up ]\n", 6),
    "a pipe with only its header": (lambda _: ordinary().pipe_bytes()[:16], 0),
    "cut in zstd": (lambda _: zstd_records(ordinary(), 81).pipe_bytes()[:-5], 5),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_file_cut_short_gives_what_it_has(damage):
    spoil, samples = DAMAGE[damage]
    data = spoil(ordinary().file_bytes())
    info = info_of(data)
    assert (info["samples"], info["truncated"]) == (samples, True)
    assert sum(event["samples"] for event in info["events"]) == samples
    assert len(re.findall(rf"cut short.* {samples} samples .*\d+ bytes", messages_of(data))) == 1


def test_a_recording_with_no_records_is_whole():
    info = info_of(Recording().file_bytes())
    assert (info["samples"], info["truncated"], info["arch"]) == (0, False, "armv7l")


@pytest.mark.parametrize("offset", [8, 16, 24, 40])
def test_a_malformed_header_is_refused_with_the_offset(offset):
    data = patched(ordinary().file_bytes(), offset, "<QQ", 3, 2**60)
    assert re.fullmatch(rf"report: standard input is malformed at offset {offset}: .*; .*\n",
                        messages_of(data, status=1))


@pytest.mark.parametrize("field, layout, value",
                         [(6, "<H", 4), (6, "<H", 60000), (56, "<Q", 2**61)])
def test_a_malformed_record_is_refused_with_the_offset(field, layout, value):
    data = ordinary(count=12).file_bytes()
    offset = [r["offset"] for r in lines_of("dump", data) if r["type"] == "SAMPLE"][5]
    message = messages_of(patched(data, offset + field, layout, value), status=1)
    assert re.fullmatch(rf"report: standard input is malformed at offset {offset}: .*; .*\n",
                        message)
    assert info_of(data[:offset])["samples"] == 5


def test_damage_inside_compression_is_refused():
    packed = bytearray(gzip.compress(ordinary().file_bytes(), 0))
    packed[600] ^= 1
    assert "gzip data is damaged" in messages_of(bytes(packed), status=1)
    recording = Recording()
    recording.record(81, b"not zstd")
    assert re.search(r"offset \d+: zstd", messages_of(recording.file_bytes(), status=1))


def test_a_malformed_feature_costs_only_itself():
    recording = ordinary()
    recording.features[3] = recording.pack("I", 2**31)
    assert re.search(r"malformed feature.* at offset \d+", messages_of(recording.file_bytes()))
    assert info_of(recording.file_bytes())["arch"] == "armv7l"


@pytest.mark.parametrize("data, message", [
    (b"", "is empty"), (b"\x7fELF" + bytes(200), "is not a recording"),
    (gzip.compress(b"some text, and more of it", mtime=0), "is not a recording"),
    (b"PERFILE2\x68", "cut short at offset 9"),
])
def test_what_holds_no_recording_gets_one_message(data, message):
    lines = messages_of(data, status=1).splitlines()
    assert len(lines) == 1 and message in lines[0]
