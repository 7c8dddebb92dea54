"""Builds perf.data files, so that a test knows exactly what a recording holds."""

import struct

IP, TID, TIME, CALLCHAIN, CPU, PERIOD = 1, 2, 4, 32, 128, 256
ADDR, READ, ID, STREAM_ID, RAW, BRANCH_STACK = 8, 16, 64, 512, 1024, 2048
REGS_USER, STACK_USER, IDENTIFIER = 1 << 12, 1 << 13, 1 << 16
KERNEL, USER = 1, 2
CONTEXT_KERNEL, CONTEXT_USER = 2**64 - 128, 2**64 - 512
SAMPLE_ID_ALL, CONTEXT_SWITCH = 1 << 18, 1 << 26
FIRST_ID = 100


def encoded(text):
    return text if isinstance(text, bytes) else text.encode()


def padded(text, unit=8):
    data = encoded(text) + b"\0"
    return data + bytes(-len(data) % unit)


class Recording:
    """Records go into the file in the order of the calls. Time advances unless it is given."""

    def __init__(self, events=("cpu-clock",), arch="armv7l", chains=True, register_mask=0,
                 order="<"):
        self.events, self.order, self.register_mask = list(events), order, register_mask
        self.sample_type = IDENTIFIER | IP | TID | TIME | CPU | PERIOD
        self.sample_type |= CALLCHAIN if chains else 0
        self.sample_type |= REGS_USER | STACK_USER if register_mask else 0
        self.records, self.now = [], 10**9
        self.features = {3: self.string("board"), 4: self.string("6.1.0")}
        if arch:
            self.features[6] = self.string(arch)

    def pack(self, layout, *values):
        return struct.pack(self.order + layout, *values)

    def words(self, values):
        return self.pack(f"{len(values)}Q", *values)

    def string(self, text):
        data = padded(text, 64)
        return self.pack("I", len(data)) + data

    def framed(self, kind, body, misc=0):
        return self.pack("IHH", kind, misc, 8 + len(body)) + body

    def record(self, kind, body=b"", misc=0):
        self.records.append(self.framed(kind, body, misc))

    def tick(self, time):
        self.now = self.now + 1000 if time is None else time
        return self.now

    def trailer(self, pid, tid, time):
        return self.pack("iiQIIQ", pid, tid, self.tick(time), 0, 0, FIRST_ID)

    def comm(self, pid, name, tid=None, exec=False, time=None):
        tid = pid if tid is None else tid
        body = self.pack("ii", pid, tid) + padded(name) + self.trailer(pid, tid, time)
        self.record(3, body, 0x2000 if exec else 0)

    def mmap(self, pid, start, size, path, offset=0, mode=USER, time=None):
        body = self.pack("iiQQQ", pid, pid, start, size, offset) + padded(path)
        self.record(1, body + self.trailer(pid, pid, time), mode)

    def task(self, kind, pid, parent, tid, time):
        tid = pid if tid is None else tid
        body = self.pack("iiiiQ", pid, parent, tid, parent, self.tick(time))
        self.record(kind, body + self.trailer(pid, tid, self.now))

    def fork(self, pid, parent, tid=None, time=None):
        self.task(7, pid, parent, tid, time)

    def exit(self, pid, tid=None, time=None):
        self.task(4, pid, 1, tid, time)

    def lost(self, count):
        self.record(2, self.pack("QQ", FIRST_ID, count) + self.trailer(0, 0, None))

    def round(self):
        self.record(68)

    def build_id(self, path, digits, mode=USER):
        data = bytes.fromhex(digits)
        body = self.pack("i20sB3x", -1, data, len(data)) + padded(path, 64)
        self.features[2] = self.features.get(2, b"") + self.framed(0, body, 0x8000 | mode)

    def sample(self, pid, *user, kernel=(), tid=None, period=1000, event=0, cpu=0, time=None,
               registers=None, abi=1, stack=b""):
        """`user` and `kernel` are addresses, innermost first."""
        ip = (kernel or user or [0])[0]
        body = self.pack("QQiiQIIQ", FIRST_ID + event, ip, pid, pid if tid is None else tid,
                         self.tick(time), cpu, 0, period)
        if self.sample_type & CALLCHAIN:
            chain = [CONTEXT_KERNEL, *kernel] if kernel else []
            chain += [CONTEXT_USER, *user] if user and not registers else []
            body += self.words([len(chain), *chain])
        if self.register_mask:
            body += self.words([abi, *registers] if registers else [0])
            body += self.words([len(stack)]) + stack + (self.words([len(stack)]) if stack else b"")
        self.record(9, body, KERNEL if kernel else USER)

    def attr(self, event):
        # A big-endian writer fills bit fields from the top of each byte.
        flags = bytes([0, 0, 0x04 if self.order == "<" else 0x20, 0, 0, 0, 0, 0])
        data = self.pack("IIQQQQ", 1, 128, event * 2, 1000, self.sample_type, 0) + flags
        data += bytes(32) + self.pack("QI", self.register_mask, 8192 if self.register_mask else 0)
        return data.ljust(128, b"\0")

    def all_features(self):
        descriptions = self.pack("II", len(self.events), 128)
        for event, name in enumerate(self.events):
            descriptions += self.attr(event) + self.pack("I", 1) + self.string(name)
            descriptions += self.words([FIRST_ID + event])
        return dict(sorted({12: descriptions, **self.features}.items()))

    def file_bytes(self):
        count, data, features = len(self.events), b"".join(self.records), self.all_features()
        ids = self.words([FIRST_ID + event for event in range(count)])
        attrs = b"".join(self.attr(e) + self.words([104 + 8 * e, 8]) for e in range(count))
        entry_size = len(attrs) // count if count else 144
        data_at = 104 + len(ids) + len(attrs)
        table, body_at = b"", data_at + len(data) + 16 * len(features)
        for body in features.values():
            table += self.words([body_at, len(body)])
            body_at += len(body)
        bits = sum(1 << feature for feature in features)
        header = self.words([0x32454C4946524550, 104, entry_size, 104 + len(ids), len(attrs),
                             data_at, len(data), 0, 0,
                             *((bits >> 64 * i) % 2**64 for i in range(4))])
        return header + ids + attrs + data + table + b"".join(features.values())

    def pipe_bytes(self):
        data = self.words([0x32454C4946524550, 16])
        for event in range(len(self.events)):
            data += self.framed(64, self.attr(event) + self.words([FIRST_ID + event]))
        for feature, body in self.all_features().items():
            data += self.framed(80, self.words([feature]) + body)
        return data + b"".join(self.records)

    def write(self, path):
        path.write_bytes(self.file_bytes())
        return path


class CustomRecording(Recording):
    """Each event is a dict with its name and whatever of its attr differs from the usual."""

    def __init__(self, *attrs, **settings):
        super().__init__([attr["name"] for attr in attrs], **settings)
        usual = dict(type=0, config=0, period=1000, sample_type=self.sample_type, read_format=0,
                     flags=SAMPLE_ID_ALL, branch_type=0, size=128)
        self.attrs = [{**usual, **attr} for attr in attrs]

    def attr(self, event):
        attr = self.attrs[event]
        flags = attr["flags"].to_bytes(8, "little")
        if self.order == ">":
            flags = bytes(int(f"{byte:08b}"[::-1], 2) for byte in flags)
        data = self.pack("IIQQQQ", attr["type"], attr["size"], attr["config"], attr["period"],
                         attr["sample_type"], attr["read_format"]) + flags + bytes(24)
        data += self.words([attr["branch_type"], self.register_mask])
        return data.ljust(attr["size"], b"\0")[:attr["size"]]

    def all_features(self):
        features = super().all_features()
        features[12] = self.pack("II", len(self.attrs), self.attrs[0]["size"]) + features[12][8:]
        return {number: body for number, body in features.items() if body is not None}

    def trailer(self, pid, tid, time):
        timed = self.attrs[0]["flags"] & SAMPLE_ID_ALL
        return self.head(0, pid, tid, time, trailer=True) if timed else b""

    def head(self, event, pid, tid, time, ip=0, period=1000, trailer=False):
        """The fields of a sample up to its period, or those of a trailer."""
        number = self.words([FIRST_ID + event])
        fields = {
            IDENTIFIER: number, IP: self.words([ip]), TID: self.pack("ii", pid, tid),
            TIME: self.words([self.tick(time)]), ADDR: self.words([0xDA7A]), ID: number,
            STREAM_ID: number, CPU: self.pack("II", 1, 0), PERIOD: self.words([period]),
        }
        order = (TID, TIME, ID, STREAM_ID, CPU, IDENTIFIER) if trailer else fields
        return b"".join(fields[bit] for bit in order if bit & self.attrs[event]["sample_type"])

    def custom_sample(self, pid, ip, rest=b"", event=0, time=None, period=1000, mode=USER):
        self.record(9, self.head(event, pid, pid, time, ip, period) + rest, mode)

    def chain(self, *addresses):
        return self.words([len(addresses), *addresses])

    def switch(self, pid, time, out):
        self.record(14, self.trailer(pid, pid, time), 0x2000 if out else 0)

    def extension(self, kind, body=b""):
        """One of thumbprof's own records."""
        self.record(65, b"THUMBPRF" + self.pack("II", kind, 0) + body + bytes(-len(body) % 8))
