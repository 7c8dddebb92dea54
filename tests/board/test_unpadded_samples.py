"""Without address randomization the stack lies at the very top of the address space. The kernel
then cuts each copy there, to a size that need not be a multiple of 8."""

import shutil

from support.programs import board, program, report_json, run

SOURCE = """#include <time.h>
void spin(void);
__asm__(".text\\n.thumb_func\\nspin: push {lr}\\n movw r0, #50000\\n"
        "1: subs r0, #1\\n bne 1b\\n pop {pc}");
int main(void) { while (clock() < CLOCKS_PER_SEC / 4) spin(); }
"""


def test_none_is_dropped(tmp_path):
    (tmp_path / "odd.c").write_text(SOURCE)
    run("arm-linux-gnueabihf-gcc", "-O2", "-static", "odd.c", "-o", "odd", cwd=tmp_path)
    shutil.copy(program("record", "armhf"), tmp_path)
    board("armhf", tmp_path, "echo 0 >/proc/sys/kernel/randomize_va_space && cp odd record /tmp && "
          "cd /tmp && ./record -g -e cpu-clock:u -m 1024 ./odd && cp perf.data /mnt",
          BOARD_CPUS=1, BOARD_QEMU="-icount shift=2")

    hottest = report_json(tmp_path / "perf.data")["events"][0]["rows"][0]
    assert hottest["symbol"] == "spin" and hottest["samples"] >= 200
