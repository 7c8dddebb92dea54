"""What thumbprof, hiperf and simpleperf add to perf.data, and the weighing of time off the CPU."""

import gzip
import struct

import pytest

from support import perfdata as pd
from support.perfdata import CONTEXT_KERNEL, CONTEXT_USER, CustomRecording
from support.reading import info_of, lines_of, messages_of, stacks_of, totals_of
from support.tracing import FIRST_TRACEPOINT, Tracepoint, tracing_data

CYCLES = dict(name="cycles")
SWITCH = dict(name="sched:sched_switch", type=2, config=FIRST_TRACEPOINT)
TIMED = pd.IDENTIFIER | pd.IP | pd.TID | pd.TIME | pd.PERIOD


def uleb(value):
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + uleb(value >> 7)


def ours(version=1):
    recording = CustomRecording(CYCLES)
    recording.extension(1, struct.pack("<II", version, 1))
    recording.record(80, recording.words([6]) + recording.string("armv7l"))
    return recording


def announce(recording, name, build_id):
    """A version of /app with one function, as record describes it."""
    recording.record(67, struct.pack("<i20sB3x", -1, build_id, 4) + pd.padded("/app"), 0x8002)
    symbol = b"\1" + uleb(0x10) + uleb(0x20) + uleb(0) + name.encode() + b"\0"
    recording.extension(2, b"/app\0\4" + build_id + symbol + b"\0")


def test_a_replaced_binary_keeps_the_names_of_each_version():
    recording = ours()
    for name, build_id in ("old", b"AAAA"), ("new", b"BBBB"), ("old", b"AAAA"):
        announce(recording, name, build_id)
        recording.mmap(7, 0x1000, 0x1000, "/app")
        recording.sample(7, 0x1018)
    recording.extension(99, b"a later kind")
    for data in recording.file_bytes(), gzip.compress(recording.file_bytes()):
        assert stacks_of(data) == [["old"], ["new"], ["old"]]
        info = info_of(data)
        assert (info["format"], info["hostname"]) == ("thumbprof", "board")
        assert not info["truncated"]


def test_a_newer_format_is_refused():
    assert "version 2 of the format" in messages_of(ours(version=2).file_bytes(), status=1)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_checkpoint_ends_where_its_header_says(pack):
    recording = ours()
    recording.sample(7, 0x1000)
    data = recording.file_bytes()
    data = data[:72] + bytes(32) + data[104:sum(struct.unpack_from("<QQ", data, 40))]
    info = info_of(pack(data) + b"\x1f\x8b\x08 stale blocks")
    assert (info["samples"], info["arch"], info["truncated"]) == (1, "armv7l", True)


def test_our_pipe_is_whole_only_with_its_end():
    recording = ours()
    assert info_of(recording.pipe_bytes())["truncated"]
    recording.extension(5)
    assert not info_of(recording.pipe_bytes())["truncated"]


def test_a_killed_recording_still_has_its_tracepoint_formats():
    formats = tracing_data([Tracepoint("tick", [("int count", 4, 1)], '"n=%d", REC->count', "app")])
    recording = CustomRecording({**SWITCH, "name": "", "sample_type": TIMED | pd.RAW})
    recording.extension(1, struct.pack("<II", 1, 0))
    for at in range(0, len(formats), 100):
        part = formats[at:at + 100]
        recording.extension(6, struct.pack("<III", len(formats), at, len(part)) + part)
    recording.custom_sample(7, 0x1000, struct.pack("<I8xi", 12, 42))
    data = recording.file_bytes()
    data = data[:72] + bytes(32) + data[104:sum(struct.unpack_from("<QQ", data, 40))]
    sample, = lines_of("script", data)
    assert (sample["event"], sample["fields"]["count"]) == ("app:tick", 42)
    assert lines_of("dump", data)[1]["type"] == "THUMBPROF_TRACING_DATA"


def test_a_switch_weighs_the_time_until_its_thread_is_back():
    switches = dict(name="cs", type=1, config=3, flags=pd.SAMPLE_ID_ALL | pd.CONTEXT_SWITCH)
    recording = CustomRecording(switches, CYCLES)
    for leaves, returns in (100, 700), (1000, 1050):
        recording.sample(7, 0x1000, time=leaves, period=1)
        recording.switch(7, leaves + 1, out=True)
        recording.switch(8, leaves + 2, out=False)
        recording.round()
        recording.round()
        recording.switch(7, returns, out=False)
    recording.sample(7, 0x1000, event=1, period=42)
    assert [(s["time"], s["period"]) for s in lines_of("script", recording.pipe_bytes())] == [
        (100, 600), (1000, 50), (2050, 42)]
    assert [e["unit"] for e in info_of(recording.file_bytes())["events"]] == ["ns", "events"]


@pytest.mark.parametrize("order", "<>")
def test_perfs_off_cpu_samples_describe_the_sleeper(order):
    layout = pd.IDENTIFIER | pd.TID | pd.TIME | pd.RAW
    recording = CustomRecording(dict(name="offcpu-time", type=1, config=10, sample_type=layout),
                                order=order)
    recording.mmap(7, 0xB000, 0x1000, "/x")
    raw = recording.pack("iiQ", 7, 7, 5000) + recording.chain(CONTEXT_USER, 0xB010, 0xB020)
    recording.custom_sample(0, 0, recording.pack("I", len(raw) + 12) + raw + bytes(12),
                            mode=pd.KERNEL)
    assert stacks_of(recording.file_bytes()) == [["x+0x10", "x+0x20"]]
    assert totals_of(recording.file_bytes()) == {"offcpu-time": (1, 5000)}


def scheduled(*switches):
    tracepoint = Tracepoint("sched_switch", [("pid_t next_pid", 4, 1)], '"%d", REC->next_pid',
                            "sched")
    recording = CustomRecording({**SWITCH, "sample_type": TIMED | pd.RAW})
    recording.features[1] = tracing_data([tracepoint])
    for time, previous, following in switches:
        recording.custom_sample(previous, 0x1000, struct.pack("<I8xi", 12, following), time=time,
                                period=1)
    return [sample["period"] for sample in lines_of("script", recording.file_bytes())]


def test_sched_switch_is_weighed_only_where_it_shows_threads_returning():
    assert scheduled((10, 7, 8), (30, 8, 0), (90, 0, 7), (95, 7, 8)) == [80, 65, 0, 0]
    assert scheduled((10, 7, 0), (30, 7, 0), (90, 7, 0)) == [1, 1, 1]


def text(string):
    return struct.pack("<I", len(string) + 1) + string.encode() + b"\0"


def hiperf(*attrs, **settings):
    recording = CustomRecording(*({**attr, "flags": 0} for attr in attrs or [CYCLES]), **settings)
    recording.features.update({11: text("hiperf record -d 1"), 194: text("Thu Jan  1 1970")})
    name = b"/lib/libx.so\0"  # Unpadded, so all that follows is misaligned.
    recording.record(1, struct.pack("<iiQQQ", 7, 7, 0xB000, 0x2000, 0x4000) + name, pd.USER)
    return recording


def hiperf_symbols(*files):
    data = struct.pack("<I", len(files))
    for path, address, offset, symbols in files:
        data += text(path) + struct.pack("<IQQ", 3, address, offset) + text("00ff" * 8)
        data += struct.pack("<I", len(symbols))
        data += b"".join(struct.pack("<QI", at, size) + text(name) for at, size, name in symbols)
    return data


def test_hiperf_symbols():
    recording = hiperf()
    recording.features[192] = hiperf_symbols(
        ("[kernel.kallsyms]", 2**64 - 1, 0, [(0xC0001000, 0, "in_kernel")]),
        ("/lib/libx.so", 0x5DF8, 0x4DF8, [(0x5E01, 0x20, "thumb")]),
        ("/app/entry.hap", 0, 0, [(0x90010, 0, "script")]))
    recording.mmap(7, 0x90000, 0x1000, "/app/entry.hap", offset=0x3000, mode=pd.USER | 0x2000)
    recording.sample(7, 0xBE00, kernel=[0xC0001234])
    recording.sample(7, 0x90010)
    data = gzip.compress(recording.file_bytes())
    assert stacks_of(data) == [["in_kernel", "thumb"], ["script"]]
    info = info_of(data)
    assert (info["format"], info["command_line"]) == ("hiperf", "hiperf record -d 1")
    assert {"dso": "/lib/libx.so", "build_id": "00ff" * 8, "stored_symbols": 1} in info["binaries"]


def test_hiperf_script_frames_are_exact_keys():
    recording = hiperf()
    recording.features[192] = hiperf_symbols(
        ("/app/entry.hap", 0, 0,
         [(0x90010, 0, "inner"), (0x90021, 0, "odd"), (0x90030, 0, "outer")]))
    recording.mmap(7, 0x90000, 0x1000, "/app/entry.hap", offset=0x3000)
    recording.sample(7, 0x90010, 0x90021, 0x90030)
    recording.sample(7, 0x90021)
    assert stacks_of(recording.file_bytes()) == [["inner", "odd", "outer"], ["odd"]]


def test_hiperf_finds_a_module_by_its_bare_name():
    recording = hiperf()
    recording.features[192] = hiperf_symbols(
        ("/vendor/modules/camera.ko", 0, 0, [(0x100, 0x20, "capture")]))
    recording.mmap(0, 0xBF000000, 0x1000, "camera", mode=pd.KERNEL)
    recording.sample(7, kernel=[0xBF000110])
    assert stacks_of(recording.file_bytes()) == [["capture"]]


def test_hiperf_counts_a_merged_library_from_its_first_mapping():
    recording, path = hiperf(), "/lib/libadlt_app.so"
    recording.features[192] = hiperf_symbols((path, 0x2000, 0x1000, [(0x8010, 0x20, "merged")]))
    for pid, base in (7, 0x100000), (8, 0x200000):
        recording.mmap(pid, base, 0x1000, path)
        recording.mmap(pid, base + 0x8000, 0x1000, path, offset=0x3000)
        recording.sample(pid, base + 0x8018)
    assert stacks_of(recording.file_bytes()) == [["merged"], ["merged"]]


def test_hiperfs_added_counters_leave_the_periods_alone():
    group = dict(sample_type=TIMED | pd.READ, read_format=4 | 8)
    recording = hiperf({**CYCLES, **group}, dict(name="instructions", **group))
    recording.features[198] = text("instructions")
    for cycles, instructions in (5000, 30), (5000, 70):
        counts = recording.words([2, cycles, pd.FIRST_ID, instructions, pd.FIRST_ID + 1])
        recording.custom_sample(7, 0xB010, counts, period=100)
    assert totals_of(recording.file_bytes()) == {"cycles": (2, 200), "instructions": (2, 70)}


@pytest.mark.parametrize("feature", [197, 196])
def test_hiperf_stack_table(feature):
    recording = hiperf()
    nodes = {5: (CONTEXT_USER, 9), 9: (0xB010, 2), 2: (0xB020, 4), 4: (0xB030, 4)}
    recording.features[feature] = struct.pack("<IIII", 1, 7, 4 << 20, len(nodes)) + b"".join(
        struct.pack("<IQ", slot, entry & (2**40 - 1 | 2**63) | caller << 40)
        for slot, (entry, caller) in nodes.items())
    for length in 3, 2**40:  # The second would follow a loop for ever.
        recording.custom_sample(7, 0xB010, recording.words([0, length << 23 | 5]))
    recording.sample(7, 0xB040)
    assert stacks_of(recording.file_bytes()) == [
        ["libx.so+0x4010", "libx.so+0x4020"],
        ["libx.so+0x4010", "libx.so+0x4020", "libx.so+0x4030"], ["libx.so+0x4040"]]


def test_hiperf_adds_time_off_the_cpu_to_every_other_event():
    recording = hiperf(CYCLES, dict(name="faults"), SWITCH)
    recording.features[195] = recording.words([1])
    for pid, event, time in (7, 0, 100), (8, 1, 110), (7, 2, 130), (7, 0, 1130):
        recording.sample(pid, 0xB010, event=event, time=time)
    assert totals_of(recording.file_bytes()) == {"cycles": (3, 1031), "faults": (2, 1001)}


def test_hiperf_resolves_kernel_services_in_their_own_maps():
    layout = TIMED | pd.CALLCHAIN | pd.STACK_USER | 1 << 31
    recording = hiperf({**CYCLES, "sample_type": layout})
    recording.features[196] = text("9")
    recording.features[192] = hiperf_symbols(("sysmgr.elf", 0, 0, [(0xB000, 0x100, "service")]))
    recording.mmap(2, 0xB000, 0x1000, "sysmgr.elf")
    chain = recording.chain(CONTEXT_USER, 0xB010, CONTEXT_USER, 0xB020)
    recording.custom_sample(7, 0xB010, chain + recording.chain(2, 7) + recording.words([0]))
    assert stacks_of(recording.file_bytes()) == [["service", "libx.so+0x4020"]]


def sized(data):
    return struct.pack("<I", len(data)) + data


def packed_file(path, kind, lowest, symbols, offset):
    data = path.encode() + b"\0" + struct.pack("<IQI", kind, lowest, len(symbols))
    data += b"".join(struct.pack("<QI", at, size) + name.encode() + b"\0"
                     for at, size, name in symbols)
    if kind == 3:
        return sized(data + struct.pack("<IQ", 1, 0))
    return sized(data + (b"" if offset is None else struct.pack("<Q", offset)))


def protobuf(*fields):
    return b"".join(uleb(tag << 3) + uleb(value) if isinstance(value, int)
                    else uleb(tag << 3 | 2) + uleb(len(value)) + value for tag, value in fields)


def protobuf_file(path, kind, lowest, symbols, offset):
    return sized(protobuf(
        (1, path.encode()), (2, kind), (3, lowest),
        *((4, protobuf((1, at), (2, size), (3, name.encode()))) for at, size, name in symbols),
        (7 if kind == 1 else 6, protobuf((1, offset or 0))), (15, b"from the future")))


@pytest.mark.parametrize("feature, encode", [(128, packed_file), (132, protobuf_file)])
def test_simpleperf_symbols(feature, encode):
    recording = CustomRecording(dict(name=""), arch="aarch64")
    recording.features[129] = b"event_type_info\0cpu-cycles:u,0,0\0"
    recording.features[feature] = b"".join(encode(*file) for file in [
        ("[kernel.kallsyms]", 0, 0, [(0xC000_0000, 0x100, "in_kernel")], None),
        ("/wlan.ko", 1, 0x100, [(0x140, 0x10, "in_module")], 0x1000),
        ("/libx.so", 2, 0x5000, [(0x5100, 0x40, "native")], 0x4000),
        ("/base.vdex", 3, 0, [(0x2200, 8, "interpreted")], None),
        ("jit_cache:0-9", 2, 0x70000, [(0x70000, 0x80, "compiled")], 0x40)])
    recording.mmap(-1, 0xBF00_0000, 0x2000, "/wlan.ko", mode=pd.KERNEL)
    recording.mmap(7, 0xB000, 0x1000, "/libx.so", offset=0x4000)
    recording.mmap(7, 0xD000, 0x1000, "/base.vdex", offset=0x2000, mode=pd.USER | 0x2000)
    jit = struct.pack("<iiQQQ24xII", 7, 7, 0x70000, 0x80, 0x999, 0x4000, 0)
    recording.record(10, jit + pd.padded("jit_cache:0-9") + recording.trailer(7, 7, None), pd.USER)
    recording.sample(7, 0xB110, 0xD200, 0x70010, kernel=[0xC000_0010, 0xBF00_1044])
    data = recording.file_bytes()
    assert stacks_of(data) == [["in_kernel", "in_module", "native", "interpreted", "compiled"]]
    assert (info_of(data)["format"], list(totals_of(data))) == ("simpleperf", ["cpu-cycles:u"])


def test_old_simpleperf_symbols_count_from_the_mapping_of_code():
    recording = CustomRecording(CYCLES)
    recording.features[128] = packed_file("/boot.oat", 2, 0x3000, [(0x3100, 0x40, "java")], None)
    recording.mmap(7, 0xA000, 0x3000, "/boot.oat")
    recording.mmap(7, 0xD000, 0x1000, "/boot.oat", offset=0x3000)
    recording.record(32770, recording.words([2, 5, 0x400000]) + pd.padded("/elf"))
    recording.record(32771, recording.words([0x400100, 0x40, 5]) + pd.padded("main"))
    recording.mmap(7, 0x400000, 0x1000, "/elf")
    recording.sample(7, 0xD110, 0x400110)
    assert stacks_of(recording.file_bytes()) == [["java", "main"]]


def test_maps_that_simpleperf_looks_up_late_keep_their_place():
    recording = CustomRecording(CYCLES)
    recording.features[129] = b"key\0value\0"
    recording.mmap(1, 0xB000, 0x1000, "/parent", time=0)
    recording.fork(7, 1, time=50)
    recording.mmap(7, 0xB000, 0x1000, "/child", time=0)
    recording.sample(7, 0xB010, time=60)
    assert stacks_of(recording.file_bytes(), "dso") == [["/child"]]


@pytest.mark.parametrize("split", [False, True])
def test_a_large_simpleperf_record(split):
    recording = CustomRecording(CYCLES)
    listing = "".join(f"{0xC0000000 + 16 * i:x} T function_{i}\t[module]\n" for i in range(9000))
    body = sized(listing.encode())
    whole = struct.pack("<IHH", 32769, *divmod(8 + len(body), 65536)) + body
    if split:
        for at in range(0, len(whole), 60000):
            recording.record(32772, whole[at:at + 60000])
        recording.record(32773)
    else:
        recording.records.append(whole)
    recording.sample(7, kernel=[0xC0000000 + 16 * 8999])
    assert stacks_of(recording.file_bytes()) == [["function_8999"]]


def test_simpleperf_records_add_ids_and_chains():
    recording = CustomRecording(CYCLES, dict(name="late"))
    recording.mmap(7, 0xB000, 0x1000, "/x")
    recording.record(32774, recording.words([1, 1, pd.FIRST_ID + 5]))
    recording.record(32775, struct.pack("<ii7Q", 7, 7, 2, 2 * 10**9, 2, 0xB010, 0xB020, 0, 0))
    recording.attrs.extend([recording.attrs[0]] * 4)
    recording.custom_sample(7, 0xC000, recording.chain(CONTEXT_KERNEL, 0xC000), event=5,
                            time=2 * 10**9, mode=pd.KERNEL)
    del recording.attrs[2:]
    assert stacks_of(recording.file_bytes())[0][1:] == ["x+0x10", "x+0x20"]
    assert list(totals_of(recording.file_bytes())) == ["late"]


@pytest.mark.parametrize("switch_records, on_cpu, off_cpu", [(False, 31, 1000), (True, 2000, 900)])
def test_simpleperf_off_cpu(switch_records, on_cpu, off_cpu):
    flags = pd.SAMPLE_ID_ALL | (pd.CONTEXT_SWITCH if switch_records else 0)
    recording = CustomRecording(dict(name="cpu-clock", type=1, flags=flags), SWITCH)
    recording.features[129] = b"trace_offcpu\0true\0"
    for event, time in (0, 100), (1, 130), (0, 1130):
        recording.sample(7, 0x1000, event=event, time=time)
    if switch_records:
        recording.switch(7, 1030, out=False)
    assert totals_of(recording.file_bytes()) == {
        "cpu-clock": (2, on_cpu), "sched:sched_switch": (1, off_cpu)}
