#include "common/containers/key_set.h"

uint32_t key_set_intern(struct key_set *set, uint64_t a, uint64_t b)
{
    uint32_t id = key_set_find(set, a, b);
    if (id != NO_ID)
        return id;

    hash_index_add(&set->index, hash_pair(a, b), set->keys.count);
    vec_push(&set->keys, (struct key_pair){a, b});
    return (uint32_t)set->keys.count - 1;
}

void key_set_deinit(struct key_set *set)
{
    vec_deinit(&set->keys);
    hash_index_deinit(&set->index);
}
