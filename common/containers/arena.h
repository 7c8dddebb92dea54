/* Many small blocks that never move and are released together. Zeroed storage is an empty arena. */
#pragma once

#include <stddef.h>

#include "common/compiler.h"

struct arena {
    struct arena_chunk *newest;
    size_t used, size;
};

/* Not zeroed; aligned for integers and pointers. */
NEVER_NULL void *arena_alloc(struct arena *arena, size_t size);
/* Copies `size` bytes and adds a NUL, so it serves strings too. */
NEVER_NULL void *arena_copy(struct arena *arena, const void *bytes, size_t size);
void arena_deinit(struct arena *arena);
