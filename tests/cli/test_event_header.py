"""EventHeader events, which describe their own fields."""

import ipaddress
import json
import random
import struct

import pytest

from support import tracing as t
from support.programs import report, shared
from support.tracing import definition, event_header


def decode(tmp_path, *events, name="Shop_L4K2a"):
    recording = t.TracedRecording([t.event_header_tracepoint(name)])
    for event in events:
        recording.hit(event)
    text = report("script", "--format", "json", recording.write(tmp_path / "perf.data")).stdout
    assert text.count("\n") == len(events)
    return [json.loads(line)["fields"] for line in text.splitlines()]


def payloads(tmp_path, *events):
    return [{name: value for name, value in fields.items() if name != "eventheader"}
            for fields in decode(tmp_path, *events)]


@pytest.mark.parametrize("order", "<>")
def test_the_header(tmp_path, order):
    event = event_header([], b"", "Sale;note=a;;b", bytes(range(32)), order, version=2, number=300,
                         tag=0x1234, opcode=1)
    assert decode(tmp_path, event, name="My_Shop_L4K2aGmall") == [{"eventheader": {
        "provider": "My_Shop", "group": "mall", "keyword": "0x2a", "event": "Sale", "level": 4,
        "opcode": 1, "id": 300, "version": 2, "tag": 0x1234,
        "activity": "00010203-0405-0607-0809-0a0b0c0d0e0f",
        "related_activity": "10111213-1415-1617-1819-1a1b1c1d1e1f"}}]


@pytest.mark.parametrize("order", "<>")
def test_encodings_and_formats(tmp_path, order):
    def pack(layout, *values):
        return struct.pack(order + layout, *values)

    def counted(data, unit=1):
        return pack("H", len(data) // unit) + data

    own, other = ("le", "be") if order == "<" else ("be", "le")
    cases = [
        (t.VALUE8, 0, b"\xc8", 200),
        (t.VALUE16, t.SIGNED, pack("h", -2), -2),
        (t.VALUE64, t.HEX, pack("Q", 0xABC), "0xABC"),
        (t.VALUE32, t.ERRNO, pack("i", 110), "ETIMEDOUT(110)"),
        (t.VALUE32, t.ERRNO, pack("i", -1), "ERRNO(-1)"),
        (t.VALUE32, t.PID, pack("i", 42), 42),
        (t.VALUE64, t.TIME, pack("q", 951782400), "2000-02-29T00:00:00"),
        (t.VALUE8, t.BOOLEAN, b"\1", True),
        (t.VALUE32, t.BOOLEAN, pack("i", -9), -9),
        (t.VALUE32, t.FLOAT, pack("f", 0.1), 0.1),
        (t.VALUE64, t.FLOAT, pack("d", 1e300 / 3), 1e300 / 3),
        (t.VALUE64, t.FLOAT, pack("d", float("-inf")), "-inf"),
        (t.VALUE16, t.PORT, b"\1\xbb", 443),
        (t.VALUE32, t.IP_ADDRESS, b"\xc0\0\2\1", "192.0.2.1"),
        (t.VALUE128, t.IP_ADDRESS, bytes(10) + b"\xff\xff\xc0\0\2\1", "::ffff:192.0.2.1"),
        (t.VALUE128, t.UUID, b"\xab" * 16, "abababab-abab-abab-abab-abababababab"),
        (t.VALUE128, t.UTF, bytes(16), " ".join(["00"] * 16)),
        (t.VALUE8, t.FLOAT, b"\7", 7),
        (t.VALUE8, 99, b"\7", 7),
        (t.VALUE8, t.LATIN1, b"\xe9", "é"),
        (t.VALUE32, t.UTF, pack("I", 0x110000), "\ufffd"),
        (t.TERMINATED8, 0, "é\0".encode(), "é"),
        (t.TERMINATED8, t.UNSIGNED, b"ab\0", "ab"),
        (t.TERMINATED16, 0, "a🛒\0".encode(f"utf-16-{own}"), "a🛒"),
        (t.TERMINATED32, 0, "a🛒\0".encode(f"utf-32-{own}"), "a🛒"),
        (t.COUNTED16, 0, counted(pack("HH", 0xD800, 65), 2), "\ufffdA"),
        (t.COUNTED32, t.XML, counted("\ufeff<a>".encode(f"utf-32-{other}"), 4), "<a>"),
        (t.COUNTED8, t.JSON, counted("\ufeff{}".encode("utf-16-be")), "{}"),
        (t.COUNTED8, t.UTF_MARKED, counted(b"plain"), "plain"),
        (t.BINARY, 0, counted(b"\1\xff"), "01 ff"),
        (t.BINARY, t.SIGNED, counted(pack("h", -3)), -3),
        (t.BINARY, t.SIGNED, counted(b""), None),
        (t.COUNTED8, t.SIGNED, counted(b"abc"), "61 62 63"),
    ]
    events = [event_header([definition("v;unit=m", encoding, form, tag=5, order=order)], data,
                           order=order) for encoding, form, data, _ in cases]
    assert payloads(tmp_path, *events) == [{"v": case[3]} for case in cases]


def test_ipv6_addresses_are_as_short_as_pythons(tmp_path):
    generator = random.Random(3)
    addresses = [struct.pack(">8H", *generator.choices([0, 0, 1, 0xABC], k=8)) for _ in range(200)]
    event = event_header([definition("v", t.VALUE128, t.IP_ADDRESS, length=200)],
                         b"".join(addresses))
    assert payloads(tmp_path, event) == [{"v": [str(ipaddress.ip_address(a)) for a in addresses]}]


def test_structs_and_arrays(tmp_path):
    definitions = [
        definition("items", t.STRUCT | t.COUNTED_ARRAY, 2), definition("code", t.VALUE8, length=2),
        definition("price", t.STRUCT, 1), definition("cents", t.VALUE8),
        definition("last", t.VALUE8)]
    full = event_header(definitions, b"\2\0" b"\1\2\3" b"\4\5\6" b"\x09")
    assert payloads(tmp_path, full, event_header(definitions, b"\0\0\x09")) == [
        {"items": [{"code": [1, 2], "price": {"cents": 3}},
                   {"code": [4, 5], "price": {"cents": 6}}], "last": 9},
        {"items": [], "last": 9}]
    assert "items={{code={1 2} price={cents=3}}" in report("script", tmp_path / "perf.data").stdout


def test_what_cannot_be_decoded_is_kept_in_hex(tmp_path):
    good = definition("good", t.VALUE8)
    flawed = [[definition("new", 30)], [definition("long", t.COUNTED8)], [b"unended"],
              [definition("empty", t.STRUCT)], [definition("hollow", t.STRUCT, 1, length=9)],
              [definition("deep", t.STRUCT, 1)] * 2000]
    for fields in payloads(tmp_path, *(event_header([good, *rest], b"\1\xee\xee")
                                       for rest in flawed)):
        assert fields["good"] == 1 and fields["undecoded"].startswith("ee ee")


def test_output_stays_in_proportion_to_the_event(tmp_path):
    event = event_header([definition("rows", t.STRUCT, 1, length=30000),
                          definition("n" * 30000, t.VALUE8)], bytes(30000))
    (fields,) = payloads(tmp_path, event)
    assert len(fields["rows"]) < 600 and "undecoded" in fields


@pytest.mark.parametrize("name", ["perf.data", "pipe.data"])
def test_events_equal_those_of_linuxtracepoints(name):
    def load(text):
        return json.loads(text, object_pairs_hook=list)  # Names repeat.

    def plain(pairs):
        # It shows a pid_t in hex, and writes what is no character as bad UTF-8.
        return [(key, int(value, 16) if key.endswith("_pid") and isinstance(value, str) else
                 "\ufffd" if isinstance(value, str) and set(value) == {"\ufffd"} else value)
                for key, value in pairs]

    folder = shared("recordings/linuxtracepoints")
    text = (folder / f"{name}.linux.json").read_text("utf-8-sig", "replace")
    expected = [(event[0][1], plain(event[1:-1]), dict(event[-1][1]))
                for event in load("{" + text + "}")[0][1]]
    expected.sort(key=lambda event: event[2]["time"])
    lines = report("script", "--format", "json", folder / name).stdout.split("\n")[:-1]
    assert len(lines) == len(expected) > 500

    for line, (event, values, meta) in zip(lines, expected):
        sample = dict(load(line))
        header = dict(dict(sample["fields"]).get("eventheader", []))
        assert (f"{header['provider']}:{header['event']}" if header else sample["event"]) == event
        assert (sample["wall_clock"], sample["cpu"]) == (meta["time"], meta["cpu"])
        assert sample["fields"][bool(header):] == values
        for key in ("level", "opcode", "id", "version", "activity"):
            assert header.get(key) == meta.get(key)
        assert header.get("related_activity") == meta.get("relatedActivity")
        assert header.get("tag", 0) == int(meta.get("tag", "0"), 16)
        assert int(header.get("keyword", "0"), 16) == int(meta.get("keyword", "0"), 16)
