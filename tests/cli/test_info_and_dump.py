"""The views that show a recording itself."""

import re

from support import ark
from support import perfdata as pd
from support.perfdata import CustomRecording, Recording
from support.programs import report
from support.reading import info_of, lines_of


def described():
    recording = Recording(["cycles"])
    pack, string = recording.pack, recording.string
    recording.features.update({
        3: string("board\x1b[2J"),
        7: pack("II", 2, 1),
        11: pack("I", 2) + string("perf") + string("record"),
        13: pack("I", 1) + string("0-1") + pack("I", 0) + pack("4i", 0, 0, 1, -1),
        31: pack("II", 1, 1) + string("branches") + string("32") + string("cpu"),
    })
    recording.build_id("/bin/app", "abcd")
    recording.comm(7, "app", time=5)
    recording.sample(7, 0x1010, 0x1020, time=900, period=3)
    recording.sample(7, 0x1010, time=100, period=4)
    recording.lost(2)
    return recording


def test_info_in_json():
    info = info_of(described().file_bytes())
    assert info.items() >= dict(arch="armv7l", samples=2, lost=2, truncated=False, cpus=1,
                                command_line="perf record", duration_ns=800).items()
    assert info["events"][0].items() >= dict(name="cycles", samples=2, period=7).items()
    assert sum(info["stacks"].values()) == 2 and {"whole", "cut"} <= set(info["stacks"])
    assert info["records"] == {"SAMPLE": 2, "COMM": 1, "LOST": 1}
    assert info["binaries"] == [{"dso": "/bin/app", "build_id": "abcd"}]
    assert info["features"]["cpu_topology"] == {
        "sockets": ["0-1"], "cores": [],
        "cpus": [{"core": 0, "socket": 0}, {"core": 1, "socket": -1}]}
    assert info["features"]["pmu_capabilities"] == [
        {"capabilities": [{"name": "branches", "value": "32"}], "pmu": "cpu"}]
    assert info_of(Recording(arch=None).pipe_bytes())["arch"] is None


def test_info_in_text_opens_with_a_summary_and_needs_no_tools(tmp_path):
    recording = described()
    recording.features[29] = recording.pack("IIQQ", 1, 1, 86400 * 10**9, 0)
    recording.sample(7, 0x1010, time=1_500_000_100, period=1)
    recording.write(tmp_path / "perf.data")
    result = report("info", cwd=tmp_path, env={"PATH": ""})
    summary, details = result.stdout.split("\n\n")
    assert summary.splitlines()[:7] == [
        "File      perf.data (perf format)",
        "Device    board\\x1b[2J, armv7l, kernel 6.1.0",
        "CPUs      1",
        "Command   perf record",
        "Duration  1.500 s, from 1970-01-02 00:00:00 UTC",
        "Samples   3, and 2 lost (40.0%); lower -F or raise -m",
        "Events    cycles: 3 samples, 0.000 s"]
    assert result.stderr == ""
    for line in (r"  hostname +board\\x1b\[2J", r"  command_line +perf record",
                 r"      core=1 socket=-1", r"  dso=/bin/app build_id=abcd"):
        assert re.search(f"^{line}$", details, re.MULTILINE), line


def test_info_gives_the_remedy_for_cut_stacks(tmp_path):
    recording = Recording(register_mask=0xFFFF)
    recording.mmap(7, 0x1000, 0x1000, "/bin/app")
    recording.sample(7, 0x1010, registers=[0] * 13 + [0x8000, 0, 0x1010], stack=bytes(64))
    text = report("info", recording.write(tmp_path / "perf.data")).stdout
    assert re.search(r"^Stacks +0\.0% of stacks are whole\n +100\.0% cut: .* in app .*--sysroot",
                     text, re.MULTILINE)


def test_dump_lists_every_record_in_file_order():
    recording = described()
    recording.record(222, b"\x01\xfe")
    data = recording.file_bytes()
    records = lines_of("dump", data)
    assert [data[r["offset"]:r["offset"] + r["size"]] for r in records] == recording.records
    assert [r["type"] for r in records] == ["COMM", "SAMPLE", "SAMPLE", "LOST", "UNKNOWN"]
    assert (records[0]["comm"], records[0]["trailer"]["time"]) == ("app", 5)
    assert records[1]["chain"] == [hex(pd.CONTEXT_USER), "0x1010", "0x1020"]
    assert (records[4]["number"], records[4]["body"]) == (222, "01fe")


def test_dump_decodes_every_sample_field():
    recording = CustomRecording(dict(name="all", sample_type=2**24 - 1), register_mask=0b11)
    words = recording.words
    rest = words([5]) + recording.chain(0x10) + recording.pack("I", 4) + b"raw!"
    rest += words([1, 0x20, 0x30, 0, 2, 0x40, 0x50, 16, 0, 0, 8])
    rest += words([11, 12, 13, 0, 14, 15, 16, 17, 8, 0])
    recording.custom_sample(7, 0x1000, rest, time=9)
    assert lines_of("dump", recording.file_bytes())[0].items() >= dict(
        ip="0x1000", pid=7, time=9, address="0xda7a", id=100, stream_id=100, cpu=1, period=1000,
        read=[5], chain=["0x10"], raw=b"raw!".hex(), user_registers=["0x40", "0x50"],
        branches=[{"from": "0x20", "to": "0x30", "flags": "0x0"}], user_stack_size=8, weight=11,
        data_source="0xc", transaction="0xd", physical_address="0xe", cgroup=15,
        data_page_size=16, code_page_size=17, aux_size=8).items()


def test_dump_lists_the_rows_of_an_ark_trace():
    trace = ark.Trace("32A")
    trace.module(0x7000, 99, "/a.abc")
    trace.sample(7, (0x7000, 426))
    assert lines_of("dump", trace.bytes()) == [
        dict(offset=0, type="MODULE", module="0x7000", checksum=99, path="/a.abc"),
        dict(offset=22, type="SAMPLE", thread=7, status=1,
             frames=[dict(module="0x7000", method=426)])]


def test_dump_shows_what_comes_before_damage():
    recording = described()
    recording.records.append(recording.pack("IHH", 9, 0, 1))
    result = report("dump", "-", input=recording.pipe_bytes(), binary=True, status=1)
    lines = result.stdout.decode().splitlines()
    assert re.match(r"offset=16 type=ATTR .*sample_type=IP\|TID\|TIME", lines[0])
    assert "type=LOST" in lines[-1] and b"\x1b" not in result.stdout
    assert b"malformed at offset" in result.stderr
