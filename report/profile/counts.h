/* Counting samples into a profile's buckets, and finishing those for a view. The two may alternate:
 * samples that come after a finishing get buckets of their own, until the next one. */
#pragma once

#include "report/profile/profile.h"

/* The bucket of this stack and kind, for profile_count(). */
uint32_t profile_find_bucket(struct profile *profile, struct stack stack,
                             const struct bucket *kind);

/* Changes a stack and its ending. The new frames need last only until the next call. False drops
 * the samples. */
typedef bool stack_editor(void *context, struct stack *stack, uint32_t *ending);

/* Edits each bucket that has not been finished before. It may leave buckets that are alike, and
 * stacks that none has, but repeating it does not pile those up. */
void profile_finish(struct profile *profile, stack_editor *edit, void *context);

/* Drops the buckets and their stacks. Frames keep their names. */
void profile_forget_counts(struct profile *profile);

/* Works out the totals from the buckets. */
void profile_add_up(struct profile *profile);

/* Apart from their stacks and weights. */
static inline bool buckets_are_alike(const struct bucket *a, const struct bucket *b)
{
    return a->thread == b->thread && a->event == b->event && a->ending == b->ending &&
           a->cpu == b->cpu && a->cluster == b->cluster;
}

/* The last one whose stack was this frame alone, or NO_ID. */
static inline uint32_t profile_last_bucket(const struct profile *profile, uint32_t frame)
{
    return frame < profile->bucket_of_frame.count ? profile->bucket_of_frame.items[frame] : NO_ID;
}

/* Adds a sample to the bucket of its stack and kind, and returns that bucket. A stack of one frame,
 * which is all that top counts, usually needs no hashing. */
static inline uint32_t profile_count(struct profile *profile, struct stack stack,
                                     const struct bucket *kind, uint64_t period)
{
    uint32_t id = stack.depth == 1 ? profile_last_bucket(profile, stack.frames[0]) : NO_ID;

    if (id == NO_ID || !buckets_are_alike(&profile->buckets.items[id], kind))
        id = profile_find_bucket(profile, stack, kind);
    weight_add(&profile->buckets.items[id].weight, (struct weight){1, period});
    return id;
}
