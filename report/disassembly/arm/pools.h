/* Finds the literal pools and jump tables in a function of 32-bit ARM code from the instructions
 * that refer to them. Stripping removes the mapping symbols that would tell. */
#pragma once

#include "report/disassembly/code_piece.h"

struct pool_hints {
    bool thumb;              /* At the function's start. */
    bool swap;               /* For data, as in struct cursor. */
    const uint64_t *sampled; /* These addresses were run, so they are code. */
    size_t sampled_count;
};

/* Appends to the piece's regions, and to `jumps` in order of their origin. */
void arm_find_pools(struct code_piece *piece, const struct pool_hints *hints,
                    table_jump_list *jumps);
