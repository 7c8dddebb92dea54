#include "common/containers/blob_set.h"

static uint32_t find(const struct blob_set *set, uint32_t hash, const void *bytes, size_t size)
{
    struct hash_probe probe = hash_index_probe(&set->index, hash);
    while (hash_index_next(&set->index, &probe)) {
        struct span blob = set->blobs.items[probe.id];
        if (blob.size == size && (size == 0 || memcmp(blob.data, bytes, size) == 0))
            return probe.id;
    }
    return NO_ID;
}

uint32_t blob_set_find(const struct blob_set *set, const void *bytes, size_t size)
{
    return find(set, hash_bytes(bytes, size), bytes, size);
}

uint32_t blob_set_intern(struct blob_set *set, const void *bytes, size_t size)
{
    uint32_t hash = hash_bytes(bytes, size), id = find(set, hash, bytes, size);
    if (id != NO_ID)
        return id;

    hash_index_add(&set->index, hash, set->blobs.count);
    vec_push(&set->blobs, (struct span){arena_copy(&set->storage, bytes, size), size});
    return (uint32_t)set->blobs.count - 1;
}

void blob_set_deinit(struct blob_set *set)
{
    vec_deinit(&set->blobs);
    hash_index_deinit(&set->index);
    arena_deinit(&set->storage);
}
