/* What finding files and tools needs to know about each kind of processor. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct machine {
    uint16_t number; /* ELF's e_machine. */
    const char *name;
    const char *family;       /* A kernel of one family may run the programs of all its members. */
    const char *const *stems; /* How its names in uname and in tool triplets begin. */
    const char *prefix;       /* Of Debian's binutils for it; empty for a PC's own. */
    const char *package;      /* That has them. */
};

/* An unknown number gives a row with no family, stems or prefix. */
const struct machine *machine_by_number(uint16_t number);
/* From a name such as "armv7l" or "aarch64-linux-gnu-objdump". NULL if it tells nothing. */
const struct machine *machine_by_name(const char *name);
/* False only if both are known, and a kernel for `arch` cannot run that machine's code. */
bool machine_fits_arch(uint16_t number, const char *arch);
