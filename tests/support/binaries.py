"""Builds small programs, and recordings that sample them at chosen addresses."""

import re
from pathlib import Path

from support import perfdata
from support.programs import report_json, run

ARMHF, ARM64, X86_64 = "arm-linux-gnueabihf-", "aarch64-linux-gnu-", "x86_64-linux-gnu-"
ARCH_OF_MACHINE = {"ARM": "armv7l", "AArch64": "aarch64", "Advanced Micro Devices X86-64": "x86_64"}
PID, PAGE = 100, 4096


def build(prefix, output, source, *flags, suffix=".c"):
    """Compiles `source`, which is text, with the GCC of that prefix or with a whole command."""
    output.parent.mkdir(parents=True, exist_ok=True)
    path = output.with_name(output.name + suffix)
    path.write_text(source)
    compiler = prefix if isinstance(prefix, list) else [prefix + "gcc"]
    run(*compiler, path, "-o", output, "-Wl,--build-id", *flags)
    return Binary(output)


class Binary:
    """What readelf says of an ELF file."""

    def __init__(self, path):
        self.path = Path(path)
        text = run("readelf", "-W", "-h", "-l", "-n", "-s", path).stdout
        self.arch = ARCH_OF_MACHINE[re.search(r"Machine: +(.*)", text)[1]]
        found = re.search(r"Build ID: (\w+)", text)
        self.build_id = found and found[1]
        self.base = 0 if re.search(r"Type: +EXEC", text) else 0x7000_0000
        self.code = [tuple(int(number, 16) for number in segment) for segment in
                     re.findall(r"LOAD +(\w+) (\w+) \w+ (\w+) \w+ R.E", text)]
        self.symbols, self.functions = {}, {}
        pattern = r"^ *\d+: (\w+) +(\w+) (\w+) +\w+ +\w+ +\d+ ([^@\s]+)"
        for value, size, kind, name in re.findall(pattern, text, re.M):
            address = int(value, 16) & (~1 if self.arch == "armv7l" else ~0)
            self.symbols[name] = address
            if kind == "FUNC" and size != "0":
                self.functions[address] = name, int(size, 0)

    def __getitem__(self, name):
        return self.symbols[name]

    def offset(self, address):
        return next(address - start + offset for offset, start, size in self.code
                    if start <= address < start + size)

    def map_into(self, recording, path, with_id=True):
        for offset, start, size in self.code:
            recording.mmap(PID, self.base + start - start % PAGE, size + start % PAGE, path,
                           offset - start % PAGE)
        if with_id and self.build_id:
            recording.build_id(path, self.build_id)

    def recording(self, addresses, path="/bin/app", with_id=True, **options):
        """One sample for each address, or for each tuple of them, which is a call stack."""
        recording = perfdata.Recording(arch=self.arch, **options)
        recording.comm(PID, "app")
        self.map_into(recording, path, with_id)
        for stack in addresses:
            stack = stack if isinstance(stack, tuple) else (stack,)
            recording.sample(PID, *(self.base + address for address in stack))
        return recording


def counts(*arguments, key="symbol", **options):
    """The first event's sample counts by function, or by another sort key."""
    rows = report_json("--sort", key, *arguments, **options)["events"][0]["rows"]
    return {row[key]: row["samples"] for row in rows}


def script(path, text):
    """Writes a shell script that stands in for a tool."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("#!/bin/sh\n" + text + "\n")
    path.chmod(0o755)
    return path
