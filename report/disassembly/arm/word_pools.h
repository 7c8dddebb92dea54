/* Finds the literal pools in code of one-word instructions, such as AArch64's, from the loads that
 * refer to them. Compilers keep constants elsewhere, but `ldr x0, =VALUE` in assembly leaves one in
 * the code. */
#pragma once

#include "common/machine/machine.h"
#include "report/disassembly/code_piece.h"

/* Appends to the piece's regions. The `sampled` addresses were run, so they are code. */
void word_pools_find(const struct machine *machine, struct code_piece *piece,
                     const uint64_t *sampled, size_t sampled_count);
