"""The inputs that each fuzzer starts from, made with the builders of the other tests."""

import functools
import gzip
import lzma
import re
import struct
import subprocess
import zipfile

from support import ark, perfdata, spe, tracing
from support.named_recording import NamedRecording
from support.tracing import Tracepoint, definition

PROGRAM = """
void outside(void *);
int leaf(int a) { return a * 3; }
int tail(int a) { return leaf(a + 1); }
int frame(int a) { char big[5000]; outside(big); return a ? frame(a - 1) + 1 : 0; }
double sized(int a, double b) { char bytes[a]; outside(bytes); return b * a; }
int cases(int a) {
    switch (a) {
    case 0: return frame(3) + 1; case 1: outside(0); return 0x12345678; case 2: return tail(9);
    case 3: return sized(a, 2); case 4: return leaf(a) * 2; default: __builtin_trap();
    }
}
"""
NO_TABLES = "-fno-asynchronous-unwind-tables -fno-unwind-tables"
BUILDS = [("arm-linux-gnueabihf-", options) for options in (
    f"-mthumb {NO_TABLES}", f"-marm {NO_TABLES}", "-funwind-tables", f"-g1 -gz {NO_TABLES}")]
BUILDS += [("aarch64-linux-gnu-", options) for options in (
    "-mbranch-protection=standard", f"-g1 {NO_TABLES}", NO_TABLES)]
BUILDS += [("", "")]


def output(*command, **options):
    return subprocess.run(command, stdout=subprocess.PIPE, check=True, **options).stdout


@functools.cache
def libraries(scratch):
    """Each is a tool prefix and a path."""
    built = [(prefix, scratch / f"{number}.so") for number, (prefix, _) in enumerate(BUILDS)]
    for (prefix, path), (_, options) in zip(built, BUILDS):
        output(f"{prefix}gcc", "-O2", "-shared", "-fPIC", "-nostdlib", *options.split(),
               "-Wl,--build-id,-z,max-page-size=16,-z,common-page-size=16,-z,norelro",
               f"-ffile-prefix-map={scratch}=.", "-xc", "-", "-o", path, input=PROGRAM.encode(),
               cwd=scratch)
    return built


def elf(scratch):
    return [path.read_bytes() for _, path in libraries(scratch)]


def shipped_elf(scratch):
    yield from elf(scratch)
    for _, path in libraries(scratch)[::4]:
        yield output("llvm-strip", "--strip-sections", path, "-o", "-")
        image = path.read_bytes()
        for packed in lzma.compress(image), gzip.compress(image, 0, mtime=0):
            (scratch / "mini").write_bytes(packed)
            yield output("llvm-objcopy", "-S", "--add-section=.gnu_debugdata=mini", path, "-",
                         cwd=scratch)


def dwarf(scratch):
    """The sections of a .dwo or .dwp go into the program itself."""
    for version, split, packer in (3, "", ""), (5, "", ""), (5, "-gsplit-dwarf", ""), (
            4, "-gsplit-dwarf", "dwp"):
        output("gcc", "-O2", "-fPIC", "-fno-semantic-interposition", f"-gdwarf-{version}",
               *split.split(), f"-ffile-prefix-map={scratch}=.", "-c", "-xc", "-", "-o", "d.o",
               input=PROGRAM.encode(), cwd=scratch)
        output("gcc", "-shared", "-nostdlib", "-Wl,-z,max-page-size=16,-z,common-page-size=16",
               "d.o", "-o", "d.so", cwd=scratch)
        if packer:
            output(packer, "d.dwo", "-o", "d.dwp", cwd=scratch)
        pieces = "d.dwp" if packer else "d.dwo"
        listing = output("readelf", "-SW", pieces, cwd=scratch, text=True) if split else ""
        names = re.findall(r"\.debug_\S+", listing)
        for name in names:
            output("objcopy", f"--dump-section={name}={name}", pieces, "unused", cwd=scratch)
        yield output("llvm-objcopy", *(f"--add-section={name}={name}" for name in names), "d.so",
                     "-", cwd=scratch)


def objdump_text(scratch):
    for prefix, path in libraries(scratch)[::3]:
        for tool in (f"{prefix}objdump", "llvm-objdump"):
            for options in (["-t", "-T", "-C"], ["-d", "--no-show-raw-insn"]):
                yield output(tool, *options, path.name, cwd=scratch)
    yield b"0x1000\nleaf\n/src/a.c:3 (discriminator 1)\nframe\n??:?\n0x1004\n??\n??:0\n"
    yield b"7f001000 40 LazyCompile:~f app.js:1\n0x7f001020 0x10 stub\n"


KERNEL_EVENT = Tracepoint(
    "event",
    [("__data_loc char[] name", 4, 1), ("__rel_loc u32[] mask", 4, 0), ("char comm[4]", 4, 1),
     ("int a", 4, 1), ("const char * why", 8, 0), ("u8 ip[16]", 16, 0)],
    '"%-8s %.*s %#06lx %c %pM %pI4 %pI6c %pU %pS %s %s %s %s %s %s %4phD %pISpc",'
    " __get_str(name), 2, REC->comm,"
    " (unsigned long)(REC->a * 2 / 3 % 5 + 1U << 2 >> 1 ^ ~7), REC->a <= 0 || !REC->ip[1] ? 'y' :"
    " -1, REC->ip, REC->ip, REC->ip, REC->ip, REC->why, REC->why, __get_rel_bitmask(mask),"
    ' __print_flags(REC->a, "|", { 1, "A" }), __print_symbolic(REC->a, { -1, ((void *)0) }),'
    " __print_hex(REC->ip, __get_dynamic_array_len(name)), __print_array(REC->ip, 2, sizeof(u32)),"
    " REC->ip, REC->ip")


def kernel_event(order):
    return struct.pack(order + "II4siQ16s4sQ", 4 << 16 | 48, 8 << 16 | 36, b"sh", 5, 0xC0DE,
                       (2).to_bytes(2, "little" if order == "<" else "big"), b"eth", 3)


def user_event(order):
    fields = [definition("rows", tracing.STRUCT | tracing.COUNTED_ARRAY, 1, order=order),
              definition("pair", tracing.VALUE8, tracing.BOOLEAN, length=2, tag=1, order=order),
              definition("when", tracing.VALUE64, tracing.TIME),
              definition("ratio", tracing.VALUE32, tracing.FLOAT),
              definition("text", tracing.TERMINATED16, tracing.XML),
              definition("peer", tracing.BINARY, tracing.IP_ADDRESS)]
    payload = struct.pack(order + "H2Bqf3HH4s", 1, 0, 1, 10**9, 0.1, 0xFEFF, 65, 0, 4, b"\1\2\3\4")
    return tracing.event_header(fields, payload, activity=bytes(32), order=order)


def tracing_data(_):
    for order, long_size in (("<", 8), (">", 4)):
        for tracepoint, event in ((KERNEL_EVENT, kernel_event),
                                  (tracing.event_header_tracepoint("P_L4K1Gg"), user_event)):
            yield (bytes(tracing.COMMON_SIZE) + event(order)
                   + tracing.tracing_data([tracepoint], order, long_size, strings={0xC0DE: "why"}))


def function_names(_):
    yield b"t<...Pear>::a[b-d]*\n" + b"\n".join(
        b"void std::__1::t<std::less<(1)<(2)>, app::%s>::add[abi:x]<int>(int) const" % fruit
        for fruit in (b"Apple", b"Pear"))
    yield b"f\n(anonymous namespace)::f()::{lambda(int)#1}::operator()() [clone .cold]\noperator<<"
    yield b"fmt\n<&a::Id<T> as b::Debug<u8>>::fmt::h0123456789abcdef\nc::<impl D for u8>::fmt"
    yield b"Push\nexample.org/list/v2.(*List[go.shape.int]).Push.func1"


SPE_PACKETS = (spe.operation(0x400010, spe.LOAD, 0x7FC, 90, 0x7F000000, ticks=9, context=10)
               + spe.operation(0xFFFF800008000000, spe.BRANCH, spe.BRANCH_MISS))


def spe_trace(_):
    recording = spe.SpeRecording()
    recording.trace(SPE_PACKETS)
    return [recording.records[0][8:] + recording.records[-1][8:]]


def recordings():
    for order in "<>":
        recording = perfdata.Recording(("cycles", "faults"), register_mask=0xFFFF, order=order)
        recording.comm(10, "app", exec=True)
        recording.mmap(10, 0x10000, 0x1000, "/bin/app")
        recording.build_id("/bin/app", "c0ffee" * 6)
        recording.fork(11, 10)
        recording.sample(10, 0x10010, 0x10020, kernel=[0xC0001000])
        recording.round()
        recording.sample(11, 0x10010, event=1, registers=range(16), stack=bytes(32))
        recording.lost(3)
        recording.exit(11)
        yield recording

        recording = tracing.TracedRecording([KERNEL_EVENT], order)
        recording.hit(kernel_event(order))
        yield recording

    recording = spe.SpeRecording()
    recording.switch(0, (0, 0), (10, 10), ticks=1)
    recording.trace(SPE_PACKETS)
    yield recording


def dialects():
    """Stand-ins for each kind of record and feature, from which mutation finds the real shapes."""
    yield NamedRecording().add({"main run": 1})
    packed = NamedRecording()
    for kind, payload in ((16, b"\7\0\0\0\1"), (17, b"main\0"),
                          (18, b"/bin/app\0\0" + bytes(4) + b"\7\x48\1\2\3\2" + bytes(7))):
        packed.record(65, b"THUMBPRF" + packed.pack("II", kind, 0) + payload.ljust(64, b"\0"))
    yield packed.add({"main run": 1})
    filler = struct.pack("<8I", 1, 0, 8, 0, 0, 0, 0, 0) + bytes(32)
    for kinds, features in ((range(1, 22), range(7, 20)), ([67, 69, 72, 73, 74, 78], range(20, 33)),
                            (range(32769, 32779), range(128, 134)), ([], range(192, 200))):
        recording = perfdata.Recording()
        recording.features.update({number: filler for number in features if number != 12})
        recording.sample(10, 0x10010)
        for kind in kinds:
            recording.record(kind, filler[:-8] + recording.words([perfdata.FIRST_ID]))
        yield recording

    recording = next(recordings())
    plain = b"".join(recording.records)
    stored_block = b"\x28\xb5\x2f\xfd\0\x20" + (len(plain) << 3).to_bytes(3, "little") + plain
    recording.records = [recording.framed(81, stored_block)]  # zstd, in a form that mutates well.
    yield recording


def perf_data(_):
    yield from (recording.file_bytes() for recording in dialects())
    for recording in recordings():
        yield from (recording.file_bytes(), recording.pipe_bytes())
    yield gzip.compress(next(recordings()).file_bytes(), compresslevel=0, mtime=0)


def aspt(_):
    for layout in ark.LAYOUTS:
        trace = ark.Trace(layout)
        trace.module(0x1000, 7, "/app.hap!/a.abc")
        trace.sample(1, ark.BRIDGE, (0x1000, 99), ark.DYNAMIC)
        trace.sample(1, (0x2000, 99), status=ark.SUSPENDED)
        yield trace.bytes()


def abc(_):
    for version in (ark.STATIC, ark.DYNAMIC_FILE):
        data = ark.Bytecode({"La/B;": ["run", "\N{SHOPPING TROLLEY}"], "LC;": []}, version).data
        yield bytes(data)
    for compression in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        yield ark.archive({"icon": b"x", "classes.abc": data}, compression)


def go_table(scratch):
    """A Go program is too large, so these have two functions, in each layout of the table."""
    for magic, field in ((0xfb, "word"), (0xfa, "word"), (0xf0, "long"), (0xf1, "long")):
        for prefix, word, size in (("arm-linux-gnueabihf-", "long", 4), ("", "quad", 8)):
            field_type = word if field == "word" else field
            offsets = "names - table, units - table, names - table, names - table, index - table"
            rest = {0xfb: "", 0xfa: f", 1, {offsets}"}.get(magic, f", 1, 0x1000, {offsets}")
            base = "table" if magic == 0xfb else "index"
            source = f"""
                .section .gopclntab, "a"
                table: .byte {magic}, 255, 255, 255, 0, 0, 4, {size}; .{word} 2{rest}
                index: .{field_type} 0, one - {base}, 64, two - {base}, 128; .long units - table
                one: .{field_type} 0; .long 1, 0, 0, 7, 7, 7, 0, 0, 0, 0
                two: .{field_type} 64; .long 1, 0, 0, 7, 7, 7, 0, 0, 0x100, 0x100
                units: .long 1, 1
                names: .byte 0; .asciz "a.run"; .byte 2, 1, 32, 12, 31, 3, 0
            """
            output(f"{prefix}gcc", "-shared", "-nostdlib", "-Wl,-z,max-page-size=16,-z,norelro",
                   "-xassembler", "-", "-o", scratch / "go.so", input=source.encode())
            yield (scratch / "go.so").read_bytes()


def run_text(_):
    yield b'\xef\xbb\xbf# A\r\ndevice = a@b # B\nbinaries="a #b\\c"\nsource = /a=~/b\nobjdump = x'
    yield b"Welcome mark:mark:1:0\r\na\r\r\nmark:1:130\r\n"
