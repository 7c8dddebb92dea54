/* The bytes of one function, and which of them are what. */
#pragma once

#include "common/containers/vec.h"
#include "common/cursor.h"

/* The letters of the ARM ABI's mapping symbols. */
enum content { CONTENT_ARM = 'a', CONTENT_THUMB = 't', CONTENT_A64 = 'x', CONTENT_DATA = 'd' };

/* It reaches to the next one. */
struct region {
    uint64_t address;
    enum content content;
};

/* One entry of a jump table: from the address of the jump to that of a case. */
struct table_jump {
    uint64_t from, to;
};

typedef VEC(struct region) region_list;
typedef VEC(struct table_jump) table_jump_list;

struct code_piece {
    uint64_t address;
    struct span bytes;
    region_list regions; /* In order. Only ARM and AArch64 code has them. */
};
