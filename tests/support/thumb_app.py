"""A small Thumb program on a made-up device, and recordings of it with known stacks."""

from .perfdata import Recording
from .programs import run

PID, BASE, PATH = 100, 0x400000, "/bin/app"

SOURCE = """volatile int sink;
#define FUNCTION __attribute__((noinline)) void
static inline __attribute__((always_inline)) void checksum(void) { sink ^= 0x5a; }
FUNCTION parse(void) { sink += 1; }
FUNCTION render(void) { sink += 2; }
FUNCTION copy(void) { sink += 3; }
FUNCTION walk(void) { sink += 4; }
FUNCTION verify(void) { checksum(); }
int main(void) { return sink; }
"""


class ThumbApp:
    def __init__(self, sysroot):
        self.sysroot = sysroot
        binary = sysroot / PATH.lstrip("/")
        binary.parent.mkdir()
        (sysroot / "app.c").write_text(SOURCE)
        run("arm-linux-gnueabihf-gcc", "-O1", "-g", "-mthumb", sysroot / "app.c", "-o", binary)
        rows = (line.split() for line in run("arm-linux-gnueabihf-nm", binary).stdout.splitlines())
        self.starts = {row[2]: int(row[0], 16) & ~1 for row in rows if row[1] == "T"}

    def start(self, **settings):
        recording = Recording(**settings)
        recording.comm(PID, "app", exec=True)
        recording.mmap(PID, BASE, 0x1000, PATH)
        return recording

    def chain(self, path, base=BASE):
        """The addresses of "main;parse", innermost first. Callers have the Thumb bit."""
        leaf, *callers = reversed(path.split(";"))
        return [base + self.starts[leaf] + 2, *(base + self.starts[name] + 5 for name in callers)]

    def add(self, recording, counts, pid=PID, **fields):
        for path, count in counts.items():
            for _ in range(count):
                recording.sample(pid, *self.chain(path), **fields)
        return recording

    def options(self, recording, directory, name="perf.data"):
        """Writes the recording. Returns the arguments with which report reads it."""
        return "--sysroot", self.sysroot, recording.write(directory / name)
