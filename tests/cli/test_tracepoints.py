"""The fields and print formats of kernel tracepoints."""

import json
import random
import re
import struct

import pytest

from support.programs import report, report_json, run, shared
from support.tracing import COMMON_SIZE, TracedRecording, Tracepoint


def fields(path):
    text = report("script", "--format", "json", path).stdout
    return [json.loads(line)["fields"] for line in text.splitlines()]


def texts(script, event=r"test:\w+"):
    """What follows each event's name, up to its address."""
    return re.findall(rf"{event}: (.*?)(?: +[0-9a-f]+ \S+ \(\S+\))?$", script, re.MULTILINE)


def printed(tmp_path, declared, data, formats, **machine):
    recording = TracedRecording(
        [Tracepoint(f"e{number}", declared, text) for number, text in enumerate(formats)],
        **machine)
    for number in range(len(formats)):
        recording.hit(data, number)
    return texts(report("script", recording.write(tmp_path / "perf.data")).stdout)


@pytest.mark.parametrize("long_size", [4, 8])
@pytest.mark.parametrize("order", "<>")
def test_every_kind_of_field(tmp_path, order, long_size):
    long = "I" if long_size == 4 else "Q"
    declared = [("__data_loc char[] path", 4, 1), ("__rel_loc char[] near", 4, 1),
                ("__data_loc unsigned long[] pcs", 4, 0), ("__data_loc s16[] deltas", 4, 0),
                ("char comm[8]", 8, 1), ("char full[2]", 2, 1), ("short low", 2, 1),
                ("u64 high", 8, 0), ("const void * where", long_size, 0), ("int pair[2]", 8, 1),
                ("__u8 key[sizeof(struct k)]", 2, 0), ("struct odd blob", 3, 0)]
    start = COMMON_SIZE + sum(size for _, size, _ in declared)
    data = struct.pack(
        f"{order}4I8s2shQ{long}2i2B3s5s3s2{long}2h", 5 << 16 | start, 3 << 16 | start + 5 - 16,
        2 * long_size << 16 | start + 8, 4 << 16 | start + 8 + 2 * long_size, b"sh\0junk", b"ab",
        -2, 2**64 - 1, 0xC0001000, 1, -1, 7, 255, b"\1\2\xff", b"/etc", b"hi", 8, 9, -3, 3)
    recording = TracedRecording([Tracepoint("e", declared)], order, long_size=long_size)
    recording.hit(data)
    assert fields(recording.write(tmp_path / "perf.data")) == [{
        "path": "/etc", "near": "hi", "pcs": [8, 9], "deltas": [-3, 3], "comm": "sh", "full": "ab",
        "low": -2, "high": 2**64 - 1, "where": "0xc0001000", "pair": [1, -1], "key": [7, 255],
        "blob": "01 02 ff"}]


def test_a_field_outside_the_event_is_null(tmp_path):
    declared = [("__data_loc char[] path", 4, 1), ("int far[100]", 400, 1)]
    recording = TracedRecording([Tracepoint("e", declared, '"%s", __get_str(path)')])
    recording.hit(struct.pack("<HH", 12, 500))
    assert fields(recording.write(tmp_path / "perf.data")) == [{"path": None, "far": None}]
    assert texts(report("script", tmp_path / "perf.data").stdout) == ["path=null far=null"]


def test_a_32_bit_recorder_on_a_64_bit_kernel(tmp_path):
    assert printed(tmp_path, [("unsigned long ip", 8, 0)], struct.pack("<Q", 2**40),
                   ['"%lx", REC->ip'], long_size=4, kernel_long_size=8) == ["10000000000"]


DECLARED = [("int a", 4, 1), ("unsigned int b", 4, 0), ("const char * why", 8, 0),
            ("u8 mac[6]", 6, 0), ("char tag[2]", 2, 0), ("__data_loc char[] name", 4, 0),
            ("__data_loc unsigned long[] cpus", 4, 0), ("u8 ip[16]", 16, 0), ("u8 ip4[4]", 4, 0)]
DATA = struct.pack("<iIQ6s2s4H16s4s8sQ", -5, 0x1B, 0xC0DE, b"\x0a\0\0\1\xfe\xff", b"x", 60, 5, 68,
                   8, bytes.fromhex("20010db8000000000001000000000000"), b"\xc0\0\2\1", b"eth0",
                   0x100000003)
FLAGS = '{ 1, "A" }, { 2, "B" }, { 4, "C" }, { 8, "D" }'
LIKE_PERF = {
    '"a=%d b=%u %x %X %o 100%%", REC->a, REC->b, REC->b, REC->b, REC->b': "a=-5 b=27 1b 1B 33 100%",
    '"[%5d|%-5u|%05d|%#x|%.4x]", REC->a, REC->b, REC->a, REC->b, REC->b':
        "[   -5|27   |-0005|0x1b|001b]",
    '"[%6s|%-6s|%.3s]", __get_str(name), REC->tag, __get_str(name)': "[  eth0|x     |eth]",
    '"%s", REC->b & 1 ? "odd" : "even"': "odd",
    f'"%s", __print_flags(REC->b, "|", {FLAGS})': "A|B|D|0x10",
    '"%s", __print_symbolic(REC->b, { 1, "one" }, { (1 << 5) - 5, "many" })': "many",
    '"%s", __print_symbolic(REC->b, { 1, "one" })': "0x1b",
    '"%s", __print_hex(REC->mac, 3)': "0a 00 00",
    '"%s", __print_hex_str(REC->mac, 3)': "0a0000",
    '"%pM %pI4", REC->mac, REC->ip4': "0a:00:00:01:fe:ff 192.0.2.1",
    '"%pI6c", REC->ip': "2001:db8:0:0:1::",
    '"%d,%d", ((unsigned int) ((REC->b) >> 2)), REC->mac[4]': "6,254",
    '"%s %p", REC->why, REC->why': "Timer broadcast 0xc0de",
    '"%u", __get_dynamic_array_len(name)': "5",
    '"%s", __get_bitmask(cpus)': "00000001,00000003",
    r'"\"%s\"" " twice", __get_str(name)': '"eth0" twice',
}
LIKE_THE_KERNEL = {
    '"%c%c", REC->a < 0 ? \'-\' : \'+\', REC->tag[0]': "-x",
    '"%s", __print_array(REC->mac, 2, sizeof(u16))': "{0xa,0x100}",
    '"%s", __print_symbolic(REC->a, { -5, "EIO" }, { -1, ((void *)0) })': "EIO",
    '"%hhu %*d %lu\\n", REC->a, 4, REC->b, (gfp_t)REC->b': "251   27 27",
    '"[%*phD] %2phN", 3, REC->mac, REC->ip': "[0a-00-00] 2001",
    '"%pS", (void *)REC->why': "0xc0de",
}


def test_print_formats(tmp_path):
    strings = {0xC0DE: "Timer broadcast", 1: "other"}
    for cases in (LIKE_THE_KERNEL, LIKE_PERF):
        assert printed(tmp_path, DECLARED, DATA, cases, strings=strings) == list(cases.values())
    theirs = run("perf", "script", "-i", tmp_path / "perf.data", "-F", "event,trace").stdout
    assert texts(theirs) == list(LIKE_PERF.values())


def test_socket_addresses(tmp_path):
    data = struct.pack("<H2s4s20xH2s19xB4x", 2, b"\0\x50", b"\xc0\0\2\1", 10, b"\1\xbb", 1)
    assert printed(tmp_path, [("__u8 a[28]", 28, 0), ("__u8 b[28]", 28, 0)], data,
                   ['"%pISpc %pISpc", REC->a, REC->b']) == ["192.0.2.1:80 [::1]:443"]


def test_what_needs_the_kernel_falls_back_to_fields(tmp_path):
    formats = ['"%s", names[REC->a]', '"%d", jiffies_to_msecs(REC->a)', '"%d %d", REC->a',
               '"%s", __print_symbolic(REC->a, { HI_SOFTIRQ, "HI" })', '"%d", 1 / (REC->a - 3)',
               '"%pISpc", REC->a', '"%99999999999d", 1', '"%d", REC->b', '"%"', '"open', '7',
               '"%d", ' + "(" * 9000 + "1" + ")" * 9000, '"%d", ' + "1+" * 9000 + "1",
               '"%d", ' + "-" * 9000 + "1", '"%d", ' + "0?0:" * 9000 + "1"]
    assert printed(tmp_path, [("int a", 4, 1)], b"\3\0\0\0", formats) == ["a=3"] * len(formats)


def random_expression(generator, depth):
    if depth == 0:
        return generator.choice(["REC->a", "REC->b", "REC->c", "REC->d", "3", "0x80000000", "7U",
                                 "2147483648", "5LL", "1UL", "010", "0"])
    a, b, c = (random_expression(generator, generator.randrange(depth)) for _ in range(3))
    symbol = generator.choice("+ - * & | ^ < <= > >= == != && ||".split())
    cast = generator.choice(["u8", "short", "unsigned", "long long", "unsigned long"])
    return generator.choice([
        f"{a} {symbol} {b}", f"{a} {symbol} {b}", f"({a}) {symbol} ({b})", f"{a} ? {b} : {c}",
        f"({cast})({a})", f"{generator.choice('-!~')}({a})",
        f"(({a}) {generator.choice(['/', '%', '>>', '<<'])} {generator.randrange(1, 9)})"])


def test_random_expressions_equal_the_c_compilers(tmp_path):
    generator = random.Random(1)
    formats = [f'"%lld", (long long)({random_expression(generator, 4)})' for _ in range(400)]
    (tmp_path / "judge.c").write_text(
        "#include <stdio.h>\ntypedef unsigned char u8;\n"
        "struct { int a; unsigned b; long long c; u8 d; } REC[] = {{-7, 4000000000, -9, 200}};\n"
        "int main(void) {" + "".join(f'printf({text}); puts("");' for text in formats) + "}")
    run("cc", "-w", "-fwrapv", "-o", tmp_path / "judge", tmp_path / "judge.c")
    declared = [("int a", 4, 1), ("unsigned b", 4, 0), ("long long c", 8, 1), ("u8 d", 1, 0)]
    assert printed(tmp_path, declared, struct.pack("<iIqB", -7, 4000000000, -9, 200), formats,
                   long_size=struct.calcsize("l")) == run(tmp_path / "judge").stdout.split()


def test_text_from_an_event_cannot_steer_the_terminal(tmp_path):
    assert printed(tmp_path, [("char s[8]", 8, 0)], b"\x1b[2J\n!\0\0",
                   ['"%s", REC->s']) == [r"\x1b[2J\x0a!"]


def test_damaged_tracing_data_is_reported_with_its_offset(tmp_path):
    recording = TracedRecording([Tracepoint("e", [("int a", 4, 1)])])
    recording.hit(bytes(4))
    recording.features[1] = recording.features[1].replace(b"ID:", b"??:")
    result, data = report("script", recording.write(tmp_path / "p.data")), recording.file_bytes()
    offset = int(re.search(r"malformed .* offset (\d+)", result.stderr)[1])
    assert data.index(recording.features[1]) <= offset <= data.index(b"??:")
    assert "test:e" in result.stdout


def test_a_big_endian_recording_reads_as_on_its_own_machine():
    expected = texts(shared("recordings/s390x/s390x.tracepoint.script.txt").read_text(),
                     "sched:sched_switch")
    script = report("script", shared("recordings/s390x/s390x.tracepoint.data")).stdout
    assert expected and texts(script, "sched:sched_switch")[:len(expected)] == expected


@pytest.mark.parametrize("order", "<>")
def test_fields_are_sort_keys(order, tmp_path):
    fields = [("int pid", 4, 1), ("char disk[4]", 4, 0), ("u8 path[2]", 2, 0)]
    recording = TracedRecording([Tracepoint("issue", fields), Tracepoint("idle", []),
                                 Tracepoint("unused", [("int depth", 4, 1)])], order)
    for pid, disk in (-1, b"sda"), (5, b"sda"), (5, b"sda"), (5, b"\x1b"):
        recording.hit(recording.pack("i4s2B", pid, disk, 1, 2))
    recording.hit(b"", event=1)
    path = recording.write(tmp_path / "perf.data")

    def table(keys, *options):
        events = report_json("top", path, "--sort", keys, *options)["events"]
        return [(*(row[key] for key in keys.split(",")), row["samples"])
                for event in events for row in event["rows"]]

    assert table("disk") == [("sda", 3), ("\x1b", 1), (None, 1)] == table("disk", "--children")
    assert table("pid,issue.pid,test:issue.path,depth", "--event", "test:issue") == [
        (7, 5, "1 2", None, 3), (7, -1, "1 2", None, 1)]
    assert "\\x1b" in report("top", path, "--sort", "disk").stdout
    refusal = report("top", path, "--sort", "idle.disk", status=2)
    assert "'idle.disk'" in refusal.stderr and "disk, path, depth" in refusal.stderr
    assert refusal.stdout == ""
