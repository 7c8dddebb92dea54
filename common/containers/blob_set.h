/* Numbers distinct runs of bytes (strings, arrays of ids) 0, 1, 2... in order of first sight. The
 * set keeps a copy of each, aligned, with a NUL behind it, that never moves. Zeroed storage is an
 * empty set. */
#pragma once

#include "common/containers/arena.h"
#include "common/containers/hash_index.h"
#include "common/containers/vec.h"

struct blob_set {
    VEC(struct span) blobs;
    struct hash_index index;
    struct arena storage;
};

/* NO_ID if absent. */
uint32_t blob_set_find(const struct blob_set *set, const void *bytes, size_t size);
/* A new blob gets the number that `blobs.count` had before. */
uint32_t blob_set_intern(struct blob_set *set, const void *bytes, size_t size);
void blob_set_deinit(struct blob_set *set);

static inline uint32_t blob_set_intern_text(struct blob_set *set, const char *text)
{
    return blob_set_intern(set, text, strlen(text));
}

static inline const char *blob_set_text(const struct blob_set *set, uint32_t id)
{
    return (const char *)set->blobs.items[id].data;
}

/* The set's own copy of `text`. Two such pointers are equal when their strings are. */
static inline const char *blob_set_keep(struct blob_set *set, const char *text)
{
    return blob_set_text(set, blob_set_intern_text(set, text));
}
