#include "common/containers/hash_index.h"

#include <stdlib.h>

#include "common/diag.h"
#include "common/memory.h"

enum { FIRST_SLOTS = 16, MOST_ENTRIES = 1 << 30 };

uint32_t hash_bytes(const void *bytes, size_t size)
{
    const uint8_t *at = bytes;
    uint64_t state = hash_step(0, size), tail = 0;

    for (; size >= 8; at += 8, size -= 8)
        state = hash_step(state, load_u64(at));
    while (size--)
        tail = tail << 8 | *at++;
    return hash_finish(hash_step(state, tail));
}

static void place(struct hash_index *index, struct hash_slot entry)
{
    uint32_t slot = entry.hash & index->mask;
    while (index->slots[slot].id_plus_one)
        slot = (slot + 1) & index->mask;
    index->slots[slot] = entry;
}

static void grow(struct hash_index *index)
{
    struct hash_index old = *index;

    index->mask = old.slots ? old.mask * 2 + 1 : FIRST_SLOTS - 1;
    index->slots = xcalloc((size_t)index->mask + 1, sizeof *index->slots);
    for (size_t i = 0; old.slots && i <= old.mask; i++)
        if (old.slots[i].id_plus_one)
            place(index, old.slots[i]);
    free(old.slots);
}

void hash_index_add(struct hash_index *index, uint32_t hash, size_t id)
{
    if (id >= MOST_ENTRIES)
        die("more than %d distinct items of one kind", MOST_ENTRIES);
    if (!index->slots || index->count > index->mask / 2)
        grow(index);
    place(index, (struct hash_slot){hash, (uint32_t)id + 1});
    index->count++;
}

void hash_index_remove(struct hash_index *index, uint32_t hash, uint32_t id)
{
    struct hash_probe probe = hash_index_probe(index, hash);
    do {
        if (!hash_index_next(index, &probe))
            return;
    } while (probe.id != id);

    /* Close the gap with each later entry that could not be found across it. */
    uint32_t mask = index->mask, gap = (probe.slot - 1) & mask;
    for (uint32_t at = probe.slot; index->slots[at].id_plus_one; at = (at + 1) & mask) {
        if (((at - index->slots[at].hash) & mask) >= ((at - gap) & mask)) {
            index->slots[gap] = index->slots[at];
            gap = at;
        }
    }
    index->slots[gap] = (struct hash_slot){0};
    index->count--;
}

void hash_index_clear(struct hash_index *index)
{
    if (index->mask >= 8 * FIRST_SLOTS)
        hash_index_deinit(index);
    else if (index->count)
        memset(index->slots, 0, (index->mask + 1) * sizeof *index->slots);
    index->count = 0;
}

void hash_index_deinit(struct hash_index *index)
{
    free(index->slots);
    *index = (struct hash_index){0};
}
