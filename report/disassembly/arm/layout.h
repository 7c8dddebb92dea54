/* Which parts of a binary's functions are ARM, Thumb or AArch64 code, and which are data: by its
 * mapping symbols where it still has them, and else by reading the code. */
#pragma once

#include "report/binaries/locator.h"
#include "report/disassembly/code_piece.h"

struct arm_layout {
    struct binary_files files;
    region_list mapping_symbols, function_starts; /* In order. */
    struct function_bounds *bounds;               /* Made when the symbols do not tell. */
};

/* `files` has code, and outlives the layout. */
void arm_layout_init(struct arm_layout *layout, struct binary_files files);
void arm_layout_deinit(struct arm_layout *layout);

/* Sets the piece's regions, and appends the cases of its jump tables. */
void arm_layout_describe(struct arm_layout *layout, struct code_piece *piece,
                         const uint64_t *sampled, size_t sampled_count, table_jump_list *jumps);
