"""Builds Ark traces (.aspt), bytecode files (.abc) and the archives that hold those."""

import io
import struct
import zipfile
import zlib

LAYOUTS = ("32A", "32B", "32C", "64A", "64B", "64C")
RUNNING, SUSPENDED = 1, 2
BRIDGE, DYNAMIC = (1, 1), (2, 0)
STATIC_OLD, STATIC, DYNAMIC_FILE = (0, 0, 0, 5), (0, 1, 0, 7), (12, 0, 2, 0)


class Trace:
    def __init__(self, layout="64B"):
        self.word, self.letter, self.rows = "I" if layout[0] == "3" else "Q", layout[2], []

    def pack(self, fields, *values):
        return struct.pack("<" + fields.replace("W", self.word), *values)

    def module(self, key, checksum, path):
        self.rows.append(self.pack("WWIW", 0xFFFFFFFF, key, checksum, len(path)) + path.encode())

    def sample(self, thread, *frames, status=RUNNING):
        """Each frame is a module key and a method, innermost first."""
        row = self.pack("IIW", thread, status, len(frames))
        for number, (key, method) in enumerate(frames):
            rest = {"A": [], "B": [number], "C": [number, 0, 0]}[self.letter]
            row += self.pack("W" * (2 + len(rest)), method, key, *rest)
        self.rows.append(row)

    def bytes(self):
        return b"".join(self.rows)

    def write(self, path):
        path.write_bytes(self.bytes())
        return path


def uleb(value):
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + uleb(value >> 7)


def string(text):
    """Modified UTF-8 encodes UTF-16 units one by one."""
    data = text.encode("utf-16-le")
    units = struct.unpack(f"<{len(data) // 2}H", data)
    body = "".join(map(chr, units)).encode("utf-8", "surrogatepass")
    return uleb(2 * len(units) + text.isascii()) + body + b"\0"


class Bytecode:
    """`classes` maps descriptors to the names of their methods. `methods` has the offsets."""

    def __init__(self, classes, version=STATIC):
        self.version, self.methods = version, {}
        self.header_size = {STATIC_OLD: 64, STATIC: 72, DYNAMIC_FILE: 60}[version]
        self.data = bytearray(self.header_size + 4 * (len(classes) + 1))
        foreign = self.add(string("Lstd/core/Object;"))
        self.foreign = foreign, len(self.data) - foreign
        self.index = [foreign] + [self.add_class(*item) for item in classes.items()]
        self.seal()

    def add(self, data):
        self.data += data
        return len(self.data) - len(data)

    def add_class(self, descriptor, methods):
        names = [self.add(string(name)) for name in methods]
        start = self.add(string(descriptor) + struct.pack("<I", self.foreign[0]))
        self.add(uleb(0x401) + uleb(2) + uleb(len(methods)))
        self.add(b"\1\2\1\0\2\0" b"\2\3" b"\7\1\2\3\4" b"\0")  # Interfaces, language, source.
        for tags in (b"\1\xff\x7e", b"\2\1\2\3\4"):  # Two fields, with their values.
            self.add(struct.pack("<HHI", 0, 0, start) + uleb(9) + tags + b"\0")
        for method, name in zip(methods, names):
            offset = self.add(struct.pack("<HHI", 0, 0, name) + uleb(0x108))
            self.add(b"\1\1\2\3\4" b"\2\3" b"\x0a\x10\1" b"\0")  # Code, language, profile size.
            self.methods[f"{descriptor[:-1]}::{method}"] = offset
        return start

    def seal(self):
        """Writes the header and the class index."""
        quickened = [] if self.version == DYNAMIC_FILE else [0]
        words = [len(self.data), *self.foreign, *quickened, len(self.index), self.header_size]
        struct.pack_into(f"<8s4x4B{len(words)}I", self.data, 0, b"PANDA", *self.version, *words)
        struct.pack_into(f"<{len(self.index)}I", self.data, self.header_size, *self.index)
        self.checksum = zlib.adler32(self.data[12:])
        struct.pack_into("<I", self.data, 8, self.checksum)


def archive(files, compression=zipfile.ZIP_DEFLATED):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as output:
        output.comment = b"signed"
        for name, contents in files.items():
            output.writestr(zipfile.ZipInfo(name), bytes(contents), compression)
    return data.getvalue()
