/* Numbers distinct pairs of integers 0, 1, 2... in order of first sight. A KEY_MAP keeps a value
 * with each. Zeroed storage is an empty set or map. */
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

/* Also a VEC of the values, numbered like `keys`. The macros evaluate `map` more than once. */
#define KEY_MAP(type)                                                                              \
    struct {                                                                                       \
        type *items; /* NOLINT(bugprone-macro-parentheses) */                                      \
        size_t count, capacity;                                                                    \
        struct key_set keys;                                                                       \
        uint32_t latest; /* The number of the pair that key_map_add() was last given. */           \
    }

/* The value is computed only for a new pair, and must not itself add to the map. */
#define key_map_add(map, a, b, ...)                                                                \
    (((map)->latest = key_set_intern(&(map)->keys, a, b)) >= (map)->count                          \
         ? vec_push(map, __VA_ARGS__)                                                              \
         : (void)0)

/* The same, and then points to the pair's value, which moves at the next addition. */
#define key_map_at(map, a, b, ...)                                                                 \
    (key_map_add(map, a, b, __VA_ARGS__), &(map)->items[(map)->latest])

static inline void *key_map_item(void *items, size_t item_size, uint32_t id)
{
    return id == NO_ID ? NULL : (char *)items + id * item_size;
}

/* Points to the pair's value. NULL if absent. */
#define key_map_find(map, a, b)                                                                    \
    key_map_item((void *)(map)->items, sizeof *(map)->items, key_set_find(&(map)->keys, a, b))

#define key_map_deinit(map) (key_set_deinit(&(map)->keys), vec_deinit(map))
