"""Recordings that carry their own symbols, so that a function can have any name."""

from .perfdata import Recording, encoded

PID, BASE, FUNCTION_SIZE = 100, 0x400000, 0x40
SYMBOLS = 2

# Each with the way that it shows as printable text.
HOSTILE_NAMES = {
    b"</script><img src=x onerror=document.title='owned'>": None,
    b"<!--<script>": None,
    b"\"quoted\" & 'single' ]]> \\": None,
    b"semi;colon": None,
    b"=cmd|' /C calc'!A0": None,
    b"\x1b[2Jwiped\nline": "\\x1b[2Jwiped\\x0aline",
    b"broken\xff\xc3": "broken\\xff\\xc3",
    "größe_😀".encode(): None,
    "not_xml\uffff".encode(): "not_xml\\xef\\xbf\\xbf",
}
SHOWN_NAMES = [shown or name.decode() for name, shown in HOSTILE_NAMES.items()]


def uleb(value):
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + uleb(value >> 7)


class NamedRecording(Recording):
    def __init__(self, path="/bin/app", build_id="ab" * 20, comm="app", **settings):
        super().__init__(**settings)
        self.path, self.digits, self.offsets = path, build_id, {}
        self.comm(PID, comm, exec=True)
        self.mmap(PID, BASE, 0x1000000, path)
        self.build_id(path, build_id)

    def address(self, name):
        """An address in the function. A number is an offset that has no name."""
        if isinstance(name, int):
            return BASE + name
        if name not in self.offsets:
            self.offsets[name] = offset = FUNCTION_SIZE * (1 + len(self.offsets))
            identity = bytes.fromhex(self.digits)
            body = b"THUMBPRF" + self.pack("II", SYMBOLS, 0) + encoded(self.path) + b"\0"
            body += bytes([len(identity)]) + identity
            body += b"\1" + uleb(offset) + uleb(FUNCTION_SIZE) + uleb(0) + encoded(name) + b"\0\0"
            self.record(65, body + bytes(-len(body) % 8))
        return BASE + self.offsets[name] + 8

    def add(self, counts, **fields):
        """A stack is "outer inner", or a tuple of names."""
        for stack, count in counts.items():
            names = stack.split() if isinstance(stack, str) else stack
            chain = [self.address(name) for name in reversed(names)]
            for _ in range(count):
                self.sample(PID, *chain, **fields)
        return self


def hostile_recording(count=1):
    recording = NamedRecording(path=b"/bin/</script>\"\x1b\xff", comm=b"</script>;\x07\xfe",
                               events=["<b>&\"clock"])
    recording.features[3] = recording.string("</script><h1>")
    return recording.add({("main", name): count for name in HOSTILE_NAMES})
