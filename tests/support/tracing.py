"""Builds recordings of tracepoints: tracing data, format files and EventHeader events."""

import struct
from dataclasses import dataclass

from support.perfdata import FIRST_ID, KERNEL, Recording, encoded

RAW = 1 << 10
FIRST_TRACEPOINT = 300
COMMON = [("unsigned short common_type", 2, 0), ("unsigned char common_flags", 1, 0),
          ("unsigned char common_preempt_count", 1, 0), ("int common_pid", 4, 1)]
COMMON_SIZE = 8


@dataclass
class Tracepoint:
    """Each field is a declaration, a size and whether it is signed. They lie without gaps."""

    name: str
    fields: list
    print_format: str = "unknown()"
    system: str = "test"

    def text(self, number):
        lines, offset = [], 0
        for declaration, size, signed in COMMON + self.fields:
            lines.append(f"\tfield:{declaration};\toffset:{offset};\tsize:{size};"
                         f"\tsigned:{signed};\n")
            offset += size
        lines.insert(len(COMMON), "\n")
        return (f"name: {self.name}\nID: {number}\nformat:\n{''.join(lines)}\n"
                f"print fmt: {self.print_format}\n").encode()


def tracing_data(tracepoints, order="<", long_size=8, kernel_long_size=None, strings=None):
    def sized(data, width="Q"):
        return struct.pack(order + width, len(data)) + data

    commit = kernel_long_size or long_size
    page = ("\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"
            f"\tfield: local_t commit;\toffset:8;\tsize:{commit};\tsigned:1;\n"
            "\tfield: int overwrite;\toffset:8;\tsize:1;\tsigned:1;\n"
            f"\tfield: char data;\toffset:{8 + commit};\tsize:{4088 - commit};\tsigned:1;\n")
    data = b"\x17\x08Dtracing0.6\0" + struct.pack(order + "BBI", order == ">", long_size, 4096)
    data += b"header_page\0" + sized(page.encode()) + b"header_event\0" + sized(b"")
    data += struct.pack(order + "II", 0, len(tracepoints))
    for number, tracepoint in enumerate(tracepoints, FIRST_TRACEPOINT):
        data += tracepoint.system.encode() + b"\0" + struct.pack(order + "I", 1)
        data += sized(tracepoint.text(number))
    printk = "".join(f'{address:#x} : "{text}"\n' for address, text in (strings or {}).items())
    return data + sized(b"", "I") + sized(printk.encode(), "I") + sized(b"")


class TracedRecording(Recording):
    def __init__(self, tracepoints, order="<", **machine):
        names = [f"{tracepoint.system}:{tracepoint.name}" for tracepoint in tracepoints]
        super().__init__(names, chains=False, order=order)
        self.sample_type |= RAW
        self.features[1] = tracing_data(tracepoints, order, **machine)
        self.comm(7, "app")

    def attr(self, event):
        return self.pack("IIQ", 2, 128, FIRST_TRACEPOINT + event) + super().attr(event)[16:]

    def hit(self, fields, event=0):
        """`fields` are the bytes behind the common ones."""
        raw = self.pack("HBBi", FIRST_TRACEPOINT + event, 0, 0, 7) + fields
        raw += bytes(-(len(raw) + 4) % 8)
        body = self.pack("QQiiQIIQI", FIRST_ID + event, 0x1000, 7, 7, self.tick(None), 0, 0, 1,
                         len(raw))
        self.record(9, body + raw, KERNEL)


(STRUCT, VALUE8, VALUE16, VALUE32, VALUE64, VALUE128, TERMINATED8, TERMINATED16, TERMINATED32,
 COUNTED8, COUNTED16, COUNTED32, BINARY) = range(1, 14)
(UNSIGNED, SIGNED, HEX, ERRNO, PID, TIME, BOOLEAN, FLOAT, HEX_BYTES, LATIN1, UTF, UTF_MARKED, XML,
 JSON, UUID, PORT, IP_ADDRESS) = range(1, 18)
COUNTED_ARRAY = 0x40


def event_header_tracepoint(name="Shop_L4K2a"):
    fields = [("u8 eventheader_flags", 1, 0), ("u8 version", 1, 0), ("u16 id", 2, 0),
              ("u16 tag", 2, 0), ("u8 opcode", 1, 0), ("u8 level", 1, 0)]
    return Tracepoint(name, fields, '"level=%u", REC->level', "user_events")


def definition(name, encoding, form=0, length=0, tag=0, order="<"):
    """For a struct, `form` is the number of its fields. `length` makes a fixed array."""
    data = encoded(name) + b"\0"
    data += bytes([encoding | (0x80 if form or tag else 0) | (0x20 if length else 0)])
    if form or tag:
        data += bytes([form | (0x80 if tag else 0)])
    return data + b"".join(struct.pack(order + "H", value) for value in (tag, length) if value)


def event_header(definitions, payload, name="Sale", activity=b"", order="<", version=0, number=0,
                 tag=0, opcode=0):
    flags = 4 | (2 if order == "<" else 0)
    data = struct.pack(order + "BBHHBB", flags, version, number, tag, opcode, 4)
    if activity:
        data += struct.pack(order + "HH", len(activity), 0x8002) + activity
    metadata = name.encode() + b"\0" + b"".join(definitions)
    return data + struct.pack(order + "HH", len(metadata), 1) + metadata + payload
