/* Where in the source an address came from. */
#pragma once

#include "common/containers/vec.h"
#include "common/cursor.h"

struct source_position {
    struct span function, file; /* Empty if unknown. The function may still be mangled. */
    uint32_t line;
};

/* For one address, innermost first: an inlined function, the one that it was inlined in, and so on
 * to the real function. */
typedef VEC(struct source_position) source_positions;

/* What `positions` points to lasts only for the call. */
typedef void position_visitor(void *context, uint64_t address, const source_positions *positions);
