#include "report/replay/leaf_tally.h"

#include "report/profile/counts.h"

/* Each change to the maps makes new kinds, and with them new leaves, which must not pile up. */
enum { LEAVES_MAX = 1 << 16, KINDS_MAX = 1 << 14 };

static void flush_leaves(struct leaf_tally *tally)
{
    vec_for_each (const struct leaf, leaf, &tally->leaves)
        weight_add(&tally->device->profile->buckets.items[leaf->bucket].weight, leaf->weight);
    tally->leaves.count = 0;
    hash_index_deinit(&tally->index);
}

void leaf_tally_flush(struct leaf_tally *tally)
{
    flush_leaves(tally);
    vec_deinit(&tally->leaves);
    key_set_deinit(&tally->kinds);
}

void leaf_tally_name_kind(struct leaf_tally *tally, struct leaf_kind *kind)
{
    const struct bucket *bucket = &kind->bucket;
    uint64_t context = frame_context(tally->device, kind->space, false);
    uint64_t event = bucket->cluster ? bucket->cluster << 1 | 1 : bucket->event << 1;

    if (UNLIKELY(tally->kinds.keys.count == KINDS_MAX))
        leaf_tally_flush(tally);
    kind->id = key_set_intern(&tally->kinds, context << 32 | bucket->thread,
                              event << 32 | (uint32_t)bucket->cpu);
}

void leaf_tally_add_new(struct leaf_tally *tally, const struct leaf_kind *kind, uint64_t address,
                        uint64_t period)
{
    uint32_t frame = device_frame(tally->device, kind->space, address, false);
    uint32_t bucket =
        profile_count(tally->device->profile, (struct stack){&frame, 1}, &kind->bucket, period);

    if (tally->leaves.count == LEAVES_MAX)
        flush_leaves(tally);
    hash_index_add(&tally->index, leaf_hash(kind, address), tally->leaves.count);
    vec_push(&tally->leaves, (struct leaf){address, kind->id, bucket, {0}});
}
