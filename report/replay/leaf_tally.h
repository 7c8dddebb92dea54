/* Counts samples by their innermost frame alone. It adds them up by address, in a table that fits
 * the CPU's cache, so that only the first at each address needs a frame and a bucket. */
#pragma once

#include "report/replay/device.h"

/* All but its address that decides a sample's bucket. It lasts until a task or a map changes, or
 * until the next is made. */
struct leaf_kind {
    const struct address_space *space; /* As device_frame() takes it. */
    struct bucket bucket;
    uint32_t id;
};

struct leaf {
    uint64_t address;
    uint32_t kind, bucket;
    struct weight weight;
};

/* Set the device in zeroed storage. */
struct leaf_tally {
    struct device *device;
    struct key_set kinds;
    VEC(struct leaf) leaves;
    struct hash_index index;
};

/* Gives an id to a kind whose other fields are set. */
void leaf_tally_name_kind(struct leaf_tally *tally, struct leaf_kind *kind);
/* For leaf_tally_add(). */
void leaf_tally_add_new(struct leaf_tally *tally, const struct leaf_kind *kind, uint64_t address,
                        uint64_t period);
/* Moves the counts to the device's profile, which leaves nothing to free. */
void leaf_tally_flush(struct leaf_tally *tally);

static inline uint32_t leaf_hash(const struct leaf_kind *kind, uint64_t address)
{
    return hash_finish(address + ((uint64_t)kind->id << 24));
}

/* Reading a recording pushes even this table out of the nearest caches. So each address is asked
 * for twice before it is added, first for its slot, and then for its leaf. */
static inline void leaf_tally_expect(const struct leaf_tally *tally, const struct leaf_kind *kind,
                                     uint64_t soon, uint64_t later)
{
    const struct hash_index *index = &tally->index;

    if (UNLIKELY(!index->slots))
        return;
    PREFETCH(&index->slots[leaf_hash(kind, later) & index->mask]);
    uint32_t id_plus_one = index->slots[leaf_hash(kind, soon) & index->mask].id_plus_one;
    PREFETCH(tally->leaves.items + (id_plus_one - (id_plus_one > 0)));
}

static inline void leaf_tally_add(struct leaf_tally *tally, const struct leaf_kind *kind,
                                  uint64_t address, uint64_t period)
{
    struct hash_probe probe = hash_index_probe(&tally->index, leaf_hash(kind, address));

    while (hash_index_next(&tally->index, &probe)) {
        struct leaf *leaf = &tally->leaves.items[probe.id];
        if (LIKELY(leaf->address == address && leaf->kind == kind->id)) {
            weight_add(&leaf->weight, (struct weight){1, period});
            return;
        }
    }
    leaf_tally_add_new(tally, kind, address, period);
}
