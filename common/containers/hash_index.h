/* The one hash table. It holds no keys: it finds positions in an array that the caller keeps, and
 * the caller compares the candidates. Zeroed storage is an empty index.
 *
 *     struct hash_probe probe = hash_index_probe(&index, hash);
 *     while (hash_index_next(&index, &probe))
 *         if (equal(&items[probe.id], key))
 *             return probe.id;
 *     hash_index_add(&index, hash, item_count); */
#pragma once

#include "common/cursor.h"

#define NO_ID UINT32_MAX

struct hash_slot {
    uint32_t hash, id_plus_one;
};

struct hash_index {
    struct hash_slot *slots;
    uint32_t mask, count;
};

struct hash_probe {
    uint32_t hash, slot, id;
};

/* Folds one more word into a hash. Start from 0 and end with hash_finish(). */
static inline uint64_t hash_step(uint64_t state, uint64_t word)
{
    state = (state ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return state ^ state >> 32;
}

static inline uint32_t hash_finish(uint64_t state)
{
    return (uint32_t)(state * UINT64_C(0xd6e8feb86659fd93) >> 32);
}

static inline uint32_t hash_pair(uint64_t a, uint64_t b)
{
    return hash_finish(hash_step(hash_step(0, a), b));
}

/* For hot paths on small CPUs, so in 32-bit arithmetic. Within one file it is one-to-one. */
static inline uint32_t hash_file_offset(uint32_t file, uint32_t offset)
{
    uint32_t hash = (offset + (file << 20)) * 0x9e3779b1U;
    return hash ^ hash >> 16;
}

uint32_t hash_bytes(const void *bytes, size_t size);

static inline struct hash_probe hash_index_probe(const struct hash_index *index, uint32_t hash)
{
    return (struct hash_probe){.hash = hash, .slot = hash & index->mask, .id = NO_ID};
}

static inline bool hash_index_next(const struct hash_index *index, struct hash_probe *probe)
{
    while (index->slots && index->slots[probe->slot].id_plus_one) {
        struct hash_slot slot = index->slots[probe->slot];
        probe->slot = (probe->slot + 1) & index->mask;
        if (slot.hash == probe->hash) {
            probe->id = slot.id_plus_one - 1;
            return true;
        }
    }
    return false;
}

void hash_index_add(struct hash_index *index, uint32_t hash, size_t id);
/* Does nothing if the id is not there. */
void hash_index_remove(struct hash_index *index, uint32_t hash, uint32_t id);
/* Empties it. A small one keeps its memory. */
void hash_index_clear(struct hash_index *index);
void hash_index_deinit(struct hash_index *index);
