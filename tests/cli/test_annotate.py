"""report annotate: instructions and their shares, in stripped ARM code too."""

import csv
import io
import os
import re
import struct

import pytest

from support.binaries import ARM64, ARMHF, PID, X86_64, Binary, build, script
from support.programs import report, report_json, run, shared

SOURCE = """__attribute__((noinline)) int callee(int);
double scale(double x, int n) {
    switch (n) {
    case 0: return x * 1.2345678901;
    case 1: return callee(0x12345678) + 3.14159;
    case 2: return callee(n) * 7;
    case 3: return x / 9.87654321;
    case 4: return callee(11) - x;
    case 5: return callee(0x7654321) ^ 5;
    }
    return 0;
}
int callee(int n) {
    static volatile int total;
    return total += n; /* the hot line */
}
int long_one(volatile int *p) {
""" + "    *p += 1;\n" * 100 + "    return 0;\n}\n"
FLAGS = "-O2", "-g", "-shared", "-fPIC", "-nostdlib"


def functions(*arguments, **options):
    found = report_json("annotate", *arguments, **options)["functions"]
    for function in found:
        for key in "samples", "period":
            assert sum(line[key] for line in function["lines"]) == function[key]
    return {function["symbol"]: function for function in found}


def mnemonics(lines):
    return {int(line["address"], 16): line["text"].split()[0] for line in lines
            if not line.get("data")}


def true_mnemonics(objdump, binary, name):
    start = binary[name]
    text = run(objdump, "-d", "--no-show-raw-insn", binary.path, f"--start-address={start}",
               f"--stop-address={start + binary.functions[start][1]}").stdout
    return {int(address, 16): word for address, word in re.findall(r"^ +(\w+):\s+([a-z]\S*)\s",
                                                                   text, re.M)
            if not re.fullmatch(r"[0-9a-f]{2}", word)}


@pytest.fixture(scope="module")
def arm64(tmp_path_factory):
    return build(ARM64, tmp_path_factory.mktemp("arm64") / "lib", SOURCE, *FLAGS)


@pytest.mark.parametrize("compiler, flags, objdump", [
    (ARMHF, "-mthumb", ARMHF + "objdump"), (ARMHF, "-mthumb", "llvm-objdump"),
    (ARMHF, "-marm", ARMHF + "objdump"), (ARMHF, "-mthumb -O0", ARMHF + "objdump"),
    (["clang", "--target=armv7a-linux-gnueabihf", "-fuse-ld=lld"], "-marm", "llvm-objdump"),
    (ARMHF, "-mthumb -mbig-endian -Wl,--be8", ARMHF + "objdump"),
    (ARM64, "", "llvm-objdump"), (X86_64, "", "objdump")])
def test_stripped_code_decodes_as_the_unstripped_does(compiler, flags, objdump, tmp_path):
    library = build(compiler, tmp_path / "lib", SOURCE, *FLAGS, *flags.split())
    truth = true_mnemonics(objdump, library, "scale")
    data = library.recording([library["scale"]]).write(tmp_path / "data")
    run("llvm-strip", library.path, "-o", tmp_path / "stripped")
    for path in library.path, tmp_path / "stripped":
        lines = functions(data, "--binaries", path, "--objdump", objdump)["scale"]["lines"]
        assert mnemonics(lines) == truth
        assert any("<callee@plt>" in line["text"] for line in lines)
        assert any(line.get("data") for line in lines) == (library.arch == "armv7l")


POOL = """.globl pool; .type pool, %function
pool: ldr x0, =0x1122334455667788; ldr w1, =0x18000041; b 1f; .ltorg
1: ret; .size pool, . - pool
"""


@pytest.mark.parametrize("objdump", [ARM64 + "objdump", "llvm-objdump"])
def test_a_literal_pool_of_aarch64_is_data(objdump, tmp_path):
    others = "".join(f".globl f{i}; .type f{i}, %function; f{i}: ret; .size f{i}, 4\n"
                     for i in range(20))
    library = build(ARM64, tmp_path / "lib", POOL + others, "-shared", "-nostdlib", suffix=".s")
    run(ARM64 + "strip", library.path, "-o", tmp_path / "stripped")
    for addresses in [library["pool"]], list(library.functions):
        data = library.recording(addresses).write(tmp_path / "data")
        for path in library.path, tmp_path / "stripped":
            lines = functions(data, "--binaries", path, "--objdump", objdump)["pool"]["lines"]
            assert list(mnemonics(lines).values()) == ["ldr", "ldr", "b", "ret"]
            assert any(line.get("data") and "0x55667788" in line["text"] for line in lines)


def test_an_inlined_function_is_shown_where_it_was_sampled(tmp_path):
    source = "static int inner(volatile int *p) { return *p; }\n" \
             "int outer(volatile int *p) { return inner(p); }\nint other(void) { return 1; }\n"
    library = build(ARM64, tmp_path / "lib", source, *FLAGS)
    data = library.recording([library["outer"], library["other"]]).write(tmp_path / "data")
    options = data, "--binaries", library.path, "--symbol", "inner"
    assert list(functions(*options, "--inline")) == ["outer"]
    assert "--inline" in report("annotate", *options, status=1).stderr


@pytest.mark.parametrize("objdump", [ARMHF + "objdump", "llvm-objdump"])
def test_a_label_follows_its_address(objdump, tmp_path):
    library = build(ARMHF, tmp_path / "lib", SOURCE, *FLAGS)
    data = library.recording([library["scale"]]).write(tmp_path / "data")
    lines = functions(data, "--binaries", library.path, "--objdump", objdump)["scale"]["lines"]
    calls = [line["text"] for line in lines if "callee" in line["text"]]
    assert calls and all(re.match(r"\S+ +\w+ <callee@plt", text) for text in calls)


def test_a_nameless_thumb_function(tmp_path):
    library = build(ARMHF, tmp_path / "lib", SOURCE, *FLAGS, "-fvisibility=hidden",
                    "-funwind-tables", "-Wl,--unresolved-symbols=ignore-all")
    truth = true_mnemonics(ARMHF + "objdump", library, "long_one")
    data = library.recording(list(truth)[5:20]).write(tmp_path / "data")
    run(ARMHF + "strip", library.path)
    found = {}
    for function in functions(data, "--binaries", library.path).values():
        found.update(mnemonics(function["lines"]))
    assert len(found) >= 15 and all(found[at] == truth[at] for at in found.keys() & truth.keys())


@pytest.mark.parametrize("prefix", [ARMHF, ARM64])
def test_a_file_without_section_headers(prefix, tmp_path):
    library = build(prefix, tmp_path / "lib", SOURCE, *FLAGS)
    truth = true_mnemonics(prefix + "objdump", library, "long_one")
    address = list(truth)[7]
    data = library.recording([address]).write(tmp_path / "data")
    run("llvm-strip", "--strip-sections", library.path)
    [function] = functions(data, "--binaries", library.path).values()
    assert mnemonics(function["lines"])[address] == truth[address]


def test_real_thumb_code_without_its_mapping_symbols(tmp_path):
    program = Binary(shared("arm-stacks/symbols/armhf-sqlbench"))
    data = program.recording(list(program.functions)[::4]).write(tmp_path / "data")
    run(ARMHF + "objcopy", "-g", "-w", "-N", "$[adt]*", program.path, tmp_path / "bare")
    assert "$d" not in Binary(tmp_path / "bare").symbols
    truth = functions(data, "--binaries", program.path)
    found = functions(data, "--binaries", tmp_path / "bare")
    assert len(truth) > 300
    assert [name for name in truth if truth[name]["lines"] != found[name]["lines"]] == []


def test_shares_per_event_in_all_formats(arm64, tmp_path):
    start = arm64["callee"]
    recording = arm64.recording([], events=("cycles", "misses"))
    for offset, event, period in (0, 0, 100), (4, 0, 200), (6, 0, 100), (4, 1, 7):
        recording.sample(PID, arm64.base + start + offset, event=event, period=period)
    options = recording.write(tmp_path / "data"), "--binaries", arm64.path

    function = functions(*options)["callee"]
    assert function["dso"] == "/bin/app" and function["lines"][0]["address"] == hex(start)
    assert [event["percent"] for event in function["lines"][1]["events"]] == [75, 100]
    assert functions(*options, "--event", "misses")["callee"]["period"] == 7
    assert re.search(rf"75.00% +100.00% +{start + 4:x}:", report("annotate", *options).stdout)
    rows = csv.DictReader(io.StringIO(report("annotate", *options, "--format", "csv").stdout))
    assert [(row["event"], int(row["address"], 16) - start, row["period"]) for row in rows
            if row["samples"] != "0"] == [("cycles", 0, "100"), ("cycles", 4, "300"),
                                          ("misses", 4, "7")]


def test_choosing_and_folding(arm64, tmp_path):
    addresses = [arm64["long_one"] + 400] * 150 + [arm64["callee"]] * 49 + [arm64["scale"]]
    options = arm64.recording(addresses).write(tmp_path / "data"), "--binaries", arm64.path
    result = report("annotate", *options)
    assert re.findall(r"^(\w+)  in app", result.stdout, re.M) == ["long_one", "callee"]
    assert "75.00% of all" in result.stdout and "1 colder function" in result.stderr
    assert "... 97 lines without samples" in result.stdout and result.stdout.count("\n") < 30
    assert report("annotate", *options, "--full").stdout.count("\n") > 300

    assert list(functions(*options)) == ["long_one", "callee", "scale"]
    assert list(functions(*options, "--limit", "1")) == ["long_one"]
    assert list(functions(*options, "--percent-limit", "20")) == ["long_one", "callee"]
    assert "0.50% of all" in report("annotate", *options, "--symbol", "scale").stdout
    for option in "--symbol", "--dso":
        assert "absent" in report("annotate", *options, option, "absent", status=1).stderr


def test_source_from_another_machine(tmp_path):
    library = build(ARM64, tmp_path / "src/lib", SOURCE.replace("hot line", "\x1b[2J"), *FLAGS,
                    f"-fdebug-prefix-map={tmp_path}=/builder/work")
    data = library.recording([library["callee"] + 4]).write(tmp_path / "data")
    options = data, "--binaries", library.path
    for rule in (tmp_path, tmp_path / "src", f"/builder/work={tmp_path}",
                 f"/builder/work/={tmp_path}/"):
        text = report("annotate", *options, "--source", rule).stdout
        assert r"lib.c:15  return total += n; /* the \x1b[2J */" in text
    line = functions(*options, "--source", tmp_path, "--inline")["callee"]["lines"][1]
    assert (line["file"], line["line"]) == ("/builder/work/src/lib.c", 15)

    result = report("annotate", *options, "--source", f"/builder/wo={tmp_path}")
    assert "lib.c:15\n" in result.stdout and "/builder/work/src/lib.c" in result.stderr
    assert "not a folder" in report("annotate", *options, "--source", "absent", status=1).stderr


def test_without_code(arm64, tmp_path):
    recording = arm64.recording([arm64["callee"]])
    data = recording.write(tmp_path / "data")
    run(ARM64 + "objcopy", "--only-keep-debug", arm64.path, tmp_path / "debug")
    for options, reason, key in [
            ((), "--sysroot", "file_offset"),
            (("--binaries", tmp_path / "debug"), "no instructions", "address")]:
        result = report("annotate", data, *options)
        assert reason in result.stderr.splitlines()[0]
        assert re.search(rf"100.00% .* {arm64['callee']:x}$", result.stdout, re.M)
        [function] = report_json("annotate", data, *options)["without_code"]
        assert [(place[key], place["samples"]) for place in function["places"]] == [
            (hex(arm64["callee"]), 1)]
    names_only = script(tmp_path / "objdump",
                        f'case " $* " in *" -d "*) exit 1;; esac; exec {ARM64}objdump "$@"')
    [message] = report("annotate", data, "--binaries", arm64.path, "--objdump", names_only,
                       status=1).stderr.splitlines()
    assert "binutils-aarch64-linux-gnu" in message

    recording.sample(PID, kernel=[0xffff_0000_0000_1000])
    result = report_json("annotate", recording.write(data), "--binaries", arm64.path)
    assert len(result["functions"]) == 1 and "--vmlinux" in result["without_code"][0]["reason"]


def test_many_functions_take_one_run_and_leave_no_file(tmp_path):
    source = "".join(f"int f{i}(int n) {{ return n * {i + 2}; }}\n" for i in range(250))
    library = build(X86_64, tmp_path / "lib", source, "-shared", "-nostdlib")
    data = library.recording(list(library.functions)).write(tmp_path / "data")
    tool = script(tmp_path / "objdump", 'echo "$1" >> "$0.log"; exec objdump "$@"')
    (tmp_path / "scratch").mkdir()
    found = functions(data, "--binaries", library.path, "--objdump", tool,
                      env={**os.environ, "TMPDIR": str(tmp_path / "scratch")})
    assert len(found) == 250
    assert mnemonics(found["f249"]["lines"]) == true_mnemonics("objdump", library, "f249")
    assert (tmp_path / "objdump.log").read_text().split() == ["-t", "-d", "-d"]
    assert not list((tmp_path / "scratch").iterdir())


def segments_only_elf(machine, segments, build_id):
    """No sections and no code: a stand-in objdump supplies all text."""
    note = struct.pack("<III4s", 4, 20, 3, b"GNU") + bytes.fromhex(build_id)
    headers = [(1, 5, offset, address, address, size, size, 4096)
               for offset, address, size in segments]
    headers.append((4, 4, 64 + 56 * (len(segments) + 1), 0, 0, len(note), len(note), 4))
    return (struct.pack("<4s3B9xHHIQQQI6H", b"\x7fELF", 2, 1, 1, 2, machine, 1, 0, 64, 0, 0, 64, 56,
                        len(headers), 0, 0, 0)
            + b"".join(struct.pack("<II6Q", *header) for header in headers) + note)


@pytest.mark.parametrize("name", [
    "fib-aarch64", "fib2-aarch64", "segments-dyn", "segments-exec", "segments-shifted"])
def test_figures_of_lnt(name, tmp_path):
    folder = shared("recordings/lnt")
    data, saved = folder / f"{name}.perf_data", folder / f"{name}.objdump"
    ids = run("perf", "buildid-list", "-f", "-i", data).stdout
    build_id, path = re.search(r"^(\w+) /(root/fib|tmp/.*)$", ids, re.M).groups()
    pattern = r"LOAD off +(\w+) vaddr (\w+) .*\n(?: +filesz (\w+))?.* flags r.x"
    segments = [[int(number or "1000", 16) for number in segment]
                for segment in re.findall(pattern, (folder / f"{name}.objdump.p.out").read_text())]
    machine = 183 if "fib" in name else 62
    (tmp_path / path).parent.mkdir()
    (tmp_path / path).write_bytes(segments_only_elf(machine, segments, build_id))
    tool = script(tmp_path / "objdump", f"""for word; do case $word in
        -t) exec cat "{saved}.out";; --start-address=*) exec cat "{saved}.${{word#*=}}.out";;
        esac; done""")
    found = functions(data, "--sysroot", tmp_path, "--objdump", tool)

    manifest = (folder / "MANIFEST.tsv").read_text()
    expected = re.search(rf"^{name}\.perf_data\t(.*)", manifest, re.M)[1]
    if "fib" not in name:
        address = re.search(r"every sample is at ELF address (\w+)", expected)[1]
        lines = found["correct"]["lines"]
        assert len(lines) == 6
        assert [line["address"] for line in lines if line["samples"]] == [address]
        return

    def share(item, event):
        return sum(part["percent"] for part in item.get("events", []) if part["name"] == event)

    events = re.findall(r"([\w-]+): total \d+, fib ([\d.]+)%, lines\(.*?\) ([^;\t]+)", expected)
    assert len(found["fib"]["lines"]) == 14 and len(events) == len(found["fib"]["events"])
    for event, percent, lines in events:
        assert share(found["fib"], event) == pytest.approx(float(percent), abs=1e-4)
        shares = {line["address"]: share(line, event) for line in found["fib"]["lines"]}
        wanted = {address: float(value) for address, value in re.findall(r"(\w+)=(\S+)", lines)}
        assert shares == pytest.approx({**dict.fromkeys(shares, 0), **wanted}, abs=1e-4)


def test_llvm_knows_the_newer_instructions_of_aarch64(tmp_path):
    code = "crc32b w0, w0, w1; aese v0.16b, v1.16b; ldadd x0, x1, [x2]; ptrue p0.b; retaa"
    library = build(ARM64, tmp_path / "lib.so", f'void f(void) {{ asm("{code}"); }}', "-shared",
                    "-nostdlib", "-march=armv8.3-a+crypto+sve")
    text = report("annotate", library.recording([library["f"]]).write(tmp_path / "data"),
                  "--binaries", library.path, "--objdump", "llvm-objdump").stdout
    assert all(instruction.split()[0] in text for instruction in code.split(";"))
