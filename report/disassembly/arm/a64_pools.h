/* Finds the literal pools in a function of AArch64 code from the loads that refer to them.
 * Compilers keep constants elsewhere, but `ldr x0, =VALUE` in assembly leaves one in the code. */
#pragma once

#include "report/disassembly/code_piece.h"

/* Appends to the piece's regions. The `sampled` addresses were run, so they are code. */
void a64_find_pools(struct code_piece *piece, const uint64_t *sampled, size_t sampled_count);
