/* The part of profile.h that keeps the weights. */
#include "report/profile/profile.h"

#include "common/memory.h"

/* Apart from their stacks. */
static inline bool are_alike(const struct bucket *a, const struct bucket *b)
{
    return a->thread == b->thread && a->event == b->event && a->ending == b->ending &&
           a->cpu == b->cpu;
}

static uint32_t find_bucket(struct profile *profile, struct bucket kind)
{
    uint32_t hash =
        hash_pair((uint64_t)kind.stack << 32 | kind.thread,
                  (uint64_t)kind.event << 48 ^ (uint64_t)kind.ending << 16 ^ (uint16_t)kind.cpu);
    struct hash_probe probe = hash_index_probe(&profile->bucket_index, hash);

    while (hash_index_next(&profile->bucket_index, &probe)) {
        const struct bucket *bucket = &profile->buckets.items[probe.id];
        if (bucket->stack == kind.stack && are_alike(bucket, &kind))
            return probe.id;
    }
    kind.weight = (struct weight){0};
    hash_index_add(&profile->bucket_index, hash, profile->buckets.count);
    vec_push(&profile->buckets, kind);
    return (uint32_t)profile->buckets.count - 1;
}

/* A stack of one frame, which is all that top counts, usually needs no hashing. */
static inline uint32_t find_bucket_of_frame(struct profile *profile, uint32_t frame,
                                            struct bucket kind)
{
    while (UNLIKELY(profile->bucket_of_frame.count <= frame))
        vec_push(&profile->bucket_of_frame, NO_ID);

    uint32_t *last = &profile->bucket_of_frame.items[frame];
    if (UNLIKELY(*last == NO_ID)) {
        kind.stack = profile_stack(profile, (struct stack){&frame, 1});
        *last = find_bucket(profile, kind);
    } else if (!are_alike(&profile->buckets.items[*last], &kind)) {
        kind.stack = profile->buckets.items[*last].stack;
        *last = find_bucket(profile, kind);
    }
    return *last;
}

uint32_t profile_count(struct profile *profile, struct stack stack, struct bucket samples)
{
    uint32_t id;

    if (stack.depth == 1) {
        id = find_bucket_of_frame(profile, stack.frames[0], samples);
    } else {
        samples.stack = profile_stack(profile, stack);
        id = find_bucket(profile, samples);
    }
    weight_add(&profile->buckets.items[id].weight, samples.weight);
    return id;
}

static void renumber_timeline(struct profile *profile, const uint32_t *new_bucket)
{
    size_t kept = 0;

    vec_for_each (struct moment, moment, &profile->timeline) {
        moment->bucket = new_bucket[moment->bucket];
        if (moment->bucket != NO_ID)
            profile->timeline.items[kept++] = *moment;
    }
    profile->timeline.count = kept;
}

void profile_edit_stacks(struct profile *profile, stack_editor *edit, void *context)
{
    struct blob_set old_stacks = profile->stacks;
    size_t old_count = profile->buckets.count;
    uint32_t *new_bucket = xcalloc(old_count, sizeof *new_bucket);

    hash_index_deinit(&old_stacks.index);
    hash_index_deinit(&profile->bucket_index);
    profile->stacks = (struct blob_set){0};

    /* Buckets only merge or vanish, so each new one lands on an old one that is done with. */
    profile->buckets.count = profile->bucket_of_frame.count = 0;
    for (size_t i = 0; i < old_count; i++) {
        struct bucket bucket = profile->buckets.items[i];
        struct stack stack = stack_of_blob(old_stacks.blobs.items[bucket.stack]);
        bool kept = edit(context, &stack, &bucket.ending);
        new_bucket[i] = kept ? profile_count(profile, stack, bucket) : NO_ID;
    }
    renumber_timeline(profile, new_bucket);
    free(new_bucket);
    blob_set_deinit(&old_stacks);
}

static int larger_cut_first(const void *left, const void *right)
{
    const struct cut_total *a = left, *b = right;
    if (a->samples != b->samples)
        return ORDER(b->samples, a->samples);
    return a->end != b->end ? ORDER(a->end, b->end) : ORDER(a->binary, b->binary);
}

void profile_add_up(struct profile *profile)
{
    struct key_set causes = {0};

    vec_for_each (const struct bucket, bucket, &profile->buckets) {
        struct ending ending = profile->endings.items[bucket->ending];
        weight_add(&profile->events.items[bucket->event].weight, bucket->weight);
        profile->stack_ends[ending.end] += bucket->weight.samples;
        if (!stack_end_is_cut(ending.end))
            continue;

        uint32_t cause = key_set_intern(&causes, ending.end, ending.binary);
        if (cause == profile->cuts.count)
            vec_push(&profile->cuts, (struct cut_total){ending.end, ending.binary, 0});
        profile->cuts.items[cause].samples += bucket->weight.samples;
    }
    vec_sort(&profile->cuts, larger_cut_first);
    key_set_deinit(&causes);
}
