/* The lines that `objdump -d` prints, in GNU's spelling or LLVM's, with raw bytes or without. */
#pragma once

#include "common/cursor.h"

/* The spans point into the output. */
struct objdump_row {
    struct span section; /* The one that the rows come from, as far as the output has said. */
    uint64_t address;
    struct span text;
    bool is_data;
};

/* Takes the next instruction off the output. `row` starts zeroed. False at the end. */
bool objdump_take_instruction(struct span *output, struct objdump_row *row);

/* In `b.lt 4006f4 <fib+0x2c>`, the address and the part from the space to the closing bracket. */
struct objdump_label {
    uint64_t address;
    size_t start, end;
};

bool objdump_find_label(struct span text, struct objdump_label *label);
