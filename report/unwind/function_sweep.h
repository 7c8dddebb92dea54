/* Divides ARM, Thumb and AArch64 code into functions, where no DWARF entry does. */
#pragma once

#include "report/unwind/unwind_tables.h"

struct function_extent {
    uint64_t start, end; /* ELF virtual addresses. */
    bool thumb;
};

typedef VEC(struct function_extent) function_extents;

/* Fills an empty array, in order of address and without overlaps. */
void function_sweep(struct unwind_tables *tables, function_extents *extents);
