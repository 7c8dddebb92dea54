#include "report/profile/counts.h"

#include "common/memory.h"

/* The bucket in `index` that has this stack and kind. If none has, it enters and returns `next`. */
static uint32_t index_bucket(struct profile *profile, struct hash_index *index,
                             const struct bucket *kind, uint32_t stack, uint32_t next)
{
    uint32_t hash =
        hash_pair((uint64_t)stack << 32 | kind->thread,
                  (uint64_t)kind->event << 48 ^ (uint64_t)kind->ending << 16 ^ (uint16_t)kind->cpu);
    struct hash_probe probe = hash_index_probe(index, hash);
    while (hash_index_next(index, &probe)) {
        const struct bucket *bucket = &profile->buckets.items[probe.id];
        if (bucket->stack == stack && buckets_are_alike(bucket, kind))
            return probe.id;
    }
    hash_index_add(index, hash, next);
    return next;
}

/* Most stacks have one bucket, so only the further ones are in the index. */
static uint32_t find_bucket(struct profile *profile, const struct bucket *kind, uint32_t stack)
{
    while (profile->first_bucket.count <= stack)
        vec_push(&profile->first_bucket, NO_ID);

    uint32_t next = (uint32_t)profile->buckets.count, id = profile->first_bucket.items[stack];
    if (id == NO_ID)
        id = profile->first_bucket.items[stack] = next;
    else if (!buckets_are_alike(&profile->buckets.items[id], kind))
        id = index_bucket(profile, &profile->bucket_index, kind, stack, next);
    if (id == next)
        vec_push(
            &profile->buckets,
            (struct bucket){
                kind->event, kind->thread, stack, kind->ending, kind->cpu, kind->cluster, {0}});
    return id;
}

static uint32_t intern_stack(struct profile *profile, struct stack stack)
{
    return blob_set_intern(&profile->stacks, stack.frames, stack.depth * sizeof *stack.frames);
}

uint32_t profile_find_bucket(struct profile *profile, struct stack stack, const struct bucket *kind)
{
    uint32_t id = find_bucket(profile, kind, intern_stack(profile, stack));

    if (stack.depth == 1) {
        while (profile->bucket_of_frame.count <= stack.frames[0])
            vec_push(&profile->bucket_of_frame, NO_ID);
        profile->bucket_of_frame.items[stack.frames[0]] = id;
    }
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

static void forget_unfinished(struct profile *profile)
{
    hash_index_deinit(&profile->bucket_index);
    vec_deinit(&profile->first_bucket);
    vec_deinit(&profile->bucket_of_frame);
}

void profile_forget_counts(struct profile *profile)
{
    forget_unfinished(profile);
    hash_index_deinit(&profile->finished_index);
    blob_set_deinit(&profile->stacks);
    profile->buckets.count = profile->finished = 0;
}

/* Most profiles are finished once, so only the later rounds pay for merging their buckets. */
void profile_finish(struct profile *profile, stack_editor *edit, void *context)
{
    uint32_t *new_bucket = xcalloc(profile->buckets.count, sizeof *new_bucket);
    uint32_t kept = profile->finished;

    forget_unfinished(profile);
    for (uint32_t i = 0; i < kept; i++)
        new_bucket[i] = i;
    for (size_t i = kept; i < profile->buckets.count; i++) {
        struct bucket bucket = profile->buckets.items[i];
        struct stack before = profile_stack_at(profile, bucket.stack), after = before;
        new_bucket[i] = NO_ID;
        if (!edit(context, &after, &bucket.ending))
            continue;
        if (after.frames != before.frames || after.depth != before.depth)
            bucket.stack = intern_stack(profile, after);
        new_bucket[i] = profile->finished ? index_bucket(profile, &profile->finished_index, &bucket,
                                                         bucket.stack, kept)
                                          : kept;
        if (new_bucket[i] == kept)
            profile->buckets.items[kept++] = bucket;
        else
            weight_add(&profile->buckets.items[new_bucket[i]].weight, bucket.weight);
    }
    profile->buckets.count = profile->finished = kept;
    renumber_timeline(profile, new_bucket);
    free(new_bucket);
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

    vec_for_each (struct event_total, event, &profile->events)
        event->weight = (struct weight){0};
    memset(profile->stack_ends, 0, sizeof profile->stack_ends);
    profile->cuts.count = 0;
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
