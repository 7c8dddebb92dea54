/* Numbers distinct pairs of integers 0, 1, 2... in order of first sight. With an array beside it,
 * that is a map. Zeroed storage is an empty set. */
#pragma once

#include "common/containers/hash_index.h"
#include "common/containers/vec.h"

struct key_pair {
    uint64_t a, b;
};

struct key_set {
    VEC(struct key_pair) keys;
    struct hash_index index;
};

/* NO_ID if absent. */
static inline uint32_t key_set_find(const struct key_set *set, uint64_t a, uint64_t b)
{
    struct hash_probe probe = hash_index_probe(&set->index, hash_pair(a, b));
    while (hash_index_next(&set->index, &probe))
        if (set->keys.items[probe.id].a == a && set->keys.items[probe.id].b == b)
            return probe.id;
    return NO_ID;
}

/* A new pair gets the number that `keys.count` had before. */
uint32_t key_set_intern(struct key_set *set, uint64_t a, uint64_t b);
void key_set_deinit(struct key_set *set);
