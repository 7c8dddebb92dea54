"""Many steps with record in one boot of a board, and what each of them left."""

import os
import shutil

from support.programs import board, own_suite, program, run
from support.recorder import built

COMPILERS = {"armhf": "arm-linux-gnueabihf-gcc", "arm64": "aarch64-linux-gnu-gcc"}
CHOSEN_SUITE = os.environ.get("BOARD_SUITE")
USER = "./scenes user 1000"
PARANOIA = "/proc/sys/kernel/perf_event_paranoid"


class Results:
    def __init__(self, arch, suite, folder):
        self.arch, self.suite, self.folder = arch, suite, folder

    def file(self, step):
        return self.folder / f"{step}.data"

    def text(self, step, status=0):
        text, actual = (self.folder / f"{step}.out").read_text().rsplit("status ", 1)
        assert int(actual) == status, text
        return text


def run_steps(arch, folder, steps, suite=CHOSEN_SUITE, **settings):
    source = "workloads/scenes.c"
    # A board's libc may be older than the compiler's.
    linking = ["-static"] if suite in ("bullseye", "bookworm") and suite != own_suite() else []
    shutil.copy(program("record", arch), folder)
    shutil.copy(built(source, *linking, compiler=COMPILERS[arch]), folder)
    run(COMPILERS[arch].replace("gcc", "strip"), folder / "scenes", "-o", folder / "stripped")
    # The build for ARMv5 on ARMv7, and a 32-bit record under a 64-bit kernel.
    shutil.copy(program("record", {"armhf": "armel", "arm64": "armhf"}[arch]), folder / "other")
    shutil.copy(built(source, "-static", compiler=COMPILERS["armhf"]), folder / "other-scenes")

    script = ["mkdir -m 777 /tmp/run", "cp * /tmp/run", "cd /tmp/run"]
    script += [f"(F={name}.data; {step}) >{name}.out 2>&1; echo status $? >>{name}.out"
               for name, step in steps.items()]
    (folder / "steps").write_text("\n".join([*script, "cp *.data *.out /mnt"]))
    board(arch, folder, "sh steps", BOARD_TIMEOUT=800, BOARD_SUITE=suite or "", **settings)
    return Results(arch, suite, folder)
