/* A set of positions in code. The hash is one-to-one, so the index needs no keys beside it. Zeroed
 * storage is an empty set; release it with hash_index_deinit(). */
#pragma once

#include "common/containers/hash_index.h"

static inline bool position_set_has(const struct hash_index *set, uint32_t position)
{
    struct hash_probe probe = hash_index_probe(set, hash_file_offset(0, position));
    return hash_index_next(set, &probe);
}

/* False if it was there already. */
static inline bool position_set_add(struct hash_index *set, uint32_t position)
{
    if (position_set_has(set, position))
        return false;
    hash_index_add(set, hash_file_offset(0, position), 0);
    return true;
}
