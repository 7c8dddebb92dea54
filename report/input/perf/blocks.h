/* The memory that records are read into. They stay where they land, and the same few blocks are
 * used again and again, so they stay in the cache. When too many are waiting for their turn, the
 * newest leave memory: they can be read again, from the recording or from a temporary file. */
#pragma once

#include "common/containers/vec.h"
#include "report/input/source.h"

enum {
    /* A megabyte, which is worth waking a thread for, the largest record, and some slack. */
    BLOCK_SIZE = (1024 + 64 + 1) << 10,
    BLOCKS_IN_MEMORY = 16,
};

struct block {
    struct source *source; /* NULL if it holds what was compressed. */
    uint8_t *data;         /* NULL once it has left memory. */
    uint64_t offset;       /* Of data[0] in the recording; or of a compressed record nearby. */
    uint32_t users;
    uint32_t spill_slot; /* NO_ID unless it is in the temporary file. */
};

/* Zeroed storage is an empty pool. */
struct block_pool {
    VEC(uint8_t *) spare;
    size_t in_memory;

    FILE *spill;
    bool cannot_spill;
    uint32_t spill_slots;
    VEC(uint32_t) free_slots;
};

/* The caller is its one user. */
NEVER_NULL struct block *block_create(struct block_pool *pool, struct source *source,
                                      uint64_t offset);
void block_release(struct block_pool *pool, struct block *block);
/* Releases a block that has been filled, which may now leave memory. */
void block_retire(struct block_pool *pool, struct block *block, size_t size);
/* Copies part of a block, wherever it is. False, with no message, on failure. */
bool block_fetch(struct block_pool *pool, const struct block *block, size_t at, size_t size,
                 uint8_t *bytes);
void block_pool_deinit(struct block_pool *pool);
