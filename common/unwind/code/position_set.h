/* A set of positions in code. The hash is one-to-one, so the index needs no keys beside it. Zeroed
 * storage is an empty set; release it with hash_index_deinit(). */
#pragma once

#include "common/containers/hash_index.h"

static inline uint32_t position_hash(uint32_t position)
{
    uint32_t hash = position * 0x9e3779b1U;
    return hash ^ hash >> 16;
}

static inline bool position_set_has(const struct hash_index *set, uint32_t position)
{
    struct hash_probe probe = hash_index_probe(set, position_hash(position));
    return hash_index_next(set, &probe);
}

/* False if it was there already. */
static inline bool position_set_add(struct hash_index *set, uint32_t position)
{
    if (position_set_has(set, position))
        return false;
    hash_index_add(set, position_hash(position), 0);
    return true;
}
