"""Builds programs for the boards, deploys them stripped, and records their call stacks."""

import collections
import random
import re
import shutil

from support.programs import ROOT, board, board_sysroot, folded, program, run

TRIPLETS = {"armhf": "arm-linux-gnueabihf", "arm64": "aarch64-linux-gnu",
            "armel": "arm-linux-gnueabi"}
RECORDERS = {"device": "./record -q -g", "host": "./record -q --call-graph dwarf,32768",
             "perf": "perf record -q -B -N --no-bpf-event --call-graph dwarf,32768"}

# `compiler` is gcc, g++, clang or musl.
Build = collections.namedtuple("Build", "arch compiler flags")


def musl_folder(arch):
    """Debian's musl for that architecture, fetched once."""
    folder = ROOT / "build/musl" / arch
    if not folder.exists():
        work = folder.with_suffix(".part")
        work.mkdir(parents=True, exist_ok=True)
        run("bash", "-ec", 'source "$0"; private_apt "$PWD/apt" "$1" apt-get update -qq;'
            'private_apt "$PWD/apt" "$1" apt-get download -qq musl musl-dev;'
            'unpack_packages . root; rm -r apt', ROOT / "toolchain/private-apt.sh", arch, cwd=work)
        work.rename(folder)
    return folder / "root/usr"


def compile_program(build, source, output):
    triplet = TRIPLETS[build.arch]
    words = ["-w", *build.flags.split(), "-Wl,--build-id", "-o", output]
    if build.compiler == "musl":
        headers, library = (next(musl_folder(build.arch).glob(f"{part}/*-linux-musl*"))
                            for part in ("include", "lib"))
        run(f"{triplet}-gcc", *words, "-static", "-nostdlib", "-isystem", headers,
            library / "crt1.o", library / "crti.o", source, "-Wl,--start-group",
            library / "libc.a", "-lgcc", "-Wl,--end-group", library / "crtn.o")
    elif build.compiler == "clang":
        run("clang", f"--target={triplet}", "-fuse-ld=lld", *words, source, "-lm")
    else:
        run(f"{triplet}-{build.compiler}", *words, source, "-lm")


def damage_sections(original, copy, sections, seed):
    """Copies a program, with about one byte in twenty of these sections changed."""
    image, chance = bytearray(original.read_bytes()), random.Random(seed)
    listing = run("readelf", "-SW", original).stdout
    found = re.findall(r"\] (\S+) +\S+ +\w+ (\w+) (\w+)", listing)
    spans = [(int(offset, 16), int(size, 16)) for name, offset, size in found if name in sections]
    assert spans
    for offset, size in spans:
        for _ in range(1 + size // 20):
            image[offset + chance.randrange(size)] = chance.randrange(256)
    copy.write_bytes(image)
    copy.chmod(0o755)


class Lab:
    """One boot of a board. Time there counts instructions, so a sample can land on any."""

    def __init__(self, arch, folder):
        self.arch, self.folder, self.commands = arch, folder, []
        self.deployed, self.symbols = folder / "deployed", folder / "symbols"
        self.deployed.mkdir(parents=True)
        self.symbols.mkdir()
        shutil.copy(program("record", arch), self.deployed)

    def deploy(self, name, build, source):
        compile_program(build, source, self.symbols / name)
        run(f"{TRIPLETS[build.arch]}-strip", "-o", self.deployed / name, self.symbols / name)

    def plan(self, name, recorder, command, frequency=4000):
        self.commands.append(f"{RECORDERS[recorder]} -e cpu-clock -F {frequency} -m 1024 "
                             f"-o data {command} && mv data /mnt/{name}.{recorder}")

    def boot(self):
        # Waiting for the shared folder takes real time, in which the rings would overflow.
        setup = "cp * /tmp && cd /tmp && cat /lib/*/lib[cm].so.6 /lib/*/ld-* >/dev/null"
        # The kernel prints this anew for each recorder, which takes longer than most programs run.
        setup += " && cat /proc/kallsyms >kallsyms && mount -o bind kallsyms /proc/kallsyms"
        # The usual CPU has no pointer authentication.
        cpu = "-cpu max,pauth-impdef=on,sve=off" if self.arch == "arm64" else ""
        board(self.arch, self.deployed, " && ".join([setup, *self.commands]), BOARD_CPUS=1,
              BOARD_QEMU=f"-icount shift=2 {cpu}", BOARD_TIMEOUT=850)

    def recording(self, name, recorder):
        return self.deployed / f"{name}.{recorder}"

    def stacks(self, name, recorder):
        return folded("--sysroot", board_sysroot(self.arch), "--binaries", self.symbols,
                      self.recording(name, recorder))
