/* The bulk of the page: stacks, buckets and samples as ULEB128 numbers. A browser reads those into
 * typed arrays many times faster than it parses JSON. */
#include "common/memory.h"
#include "report/export/html/page.h"

/* Times are steps of the longest run's duration: finer than a screen's pixels, yet two bytes. */
enum { LAST_TICK = (1 << 14) - 1 };

struct encoder {
    struct page *page;
    struct blob_set stacks; /* Of the page's functions, outermost first. */
    size_t frame_count;
    VEC(uint32_t) scratch;
    uint32_t *stack_places;
    uint32_t last_place;
    uint64_t duration, last_weight;
};

struct placed_bucket {
    uint32_t place; /* Of its stack. */
    uint32_t bucket;
};

static uint32_t number_stack(struct encoder *encoder, int run, const struct bucket *bucket)
{
    struct page *page = encoder->page;
    const struct profile *profile = &page->runs[run].analysis->profile;
    struct stack stack = profile_stack_at(profile, bucket->stack);

    encoder->scratch.count = 0;
    /* A rebuilt program often has another name, and then no stack would match. */
    if (!page->comparison)
        vec_push(&encoder->scratch,
                 page_thread_name(page, profile->threads.items[bucket->thread].comm));
    for (size_t i = stack.depth; i-- > 0;)
        vec_push(&encoder->scratch,
                 page_function(page, run, profile->frames.items[stack.frames[i]].function));

    size_t known = encoder->stacks.blobs.count;
    uint32_t number = blob_set_intern(&encoder->stacks, encoder->scratch.items,
                                      encoder->scratch.count * sizeof(uint32_t));
    encoder->frame_count += number == known ? encoder->scratch.count : 0;
    return number;
}

/* Any order will do that brings equal beginnings together. */
static int compare_stacks(const void *left, const void *right)
{
    const struct span *a = *(const struct span *const *)left;
    const struct span *b = *(const struct span *const *)right;
    int order = memcmp(a->data, b->data, MIN(a->size, b->size));
    return order ? order : ORDER(a->size, b->size);
}

/* Sorted, each stack gives only what differs from the one before, and the page's walks down the
 * call tree stay within the cache. Returns each stack's place in that order. */
static uint32_t *put_stacks(const struct encoder *encoder, struct buffer *columns)
{
    VEC(const struct span *) sorted = {0};
    vec_for_each (const struct span, blob, &encoder->stacks.blobs)
        vec_push(&sorted, blob);
    vec_sort(&sorted, compare_stacks);

    uint32_t *places = xcalloc(sorted.count, sizeof *places);
    struct stack last = {0};
    buffer_put_uleb(columns, sorted.count);
    buffer_put_uleb(columns, encoder->frame_count);
    for (uint32_t place = 0; place < sorted.count; place++) {
        const struct span *blob = sorted.items[place];
        struct stack stack = {(const void *)blob->data, blob->size / sizeof(uint32_t)};
        size_t shared = 0;
        while (shared < last.depth && shared < stack.depth &&
               stack.frames[shared] == last.frames[shared])
            shared++;
        buffer_put_uleb(columns, shared);
        buffer_put_uleb(columns, stack.depth - shared);
        for (size_t i = shared; i < stack.depth; i++)
            buffer_put_uleb(columns, stack.frames[i]);
        places[blob - encoder->stacks.blobs.items] = place;
        last = stack;
    }
    vec_deinit(&sorted);
    return places;
}

/* A weight is 0 if it is that of the sample before, or else plus one. */
static void put_sample(struct encoder *encoder, const struct page_run *run,
                       const struct moment *moment, struct buffer *columns)
{
    uint32_t event = run->analysis->profile.buckets.items[moment->bucket].event;
    uint64_t weight = page_counts_samples(run, event) ? 1 : MIN(moment->period, UINT64_MAX - 1);
    double time = (double)(moment->time - run->span.first);
    buffer_put_uleb(columns, (uint64_t)(time * LAST_TICK / (double)MAX(encoder->duration, 1)));
    buffer_put_uleb(columns, weight == encoder->last_weight ? 0 : weight + 1);
    encoder->last_weight = weight;
}

static int compare_places(const void *left, const void *right)
{
    const struct placed_bucket *a = left, *b = right;
    return a->place != b->place ? ORDER(a->place, b->place) : ORDER(a->bucket, b->bucket);
}

/* As a step from the one before, which wraps around where the second run starts. */
static void put_place(struct encoder *encoder, uint32_t place, struct buffer *columns)
{
    size_t count = encoder->stacks.blobs.count;
    buffer_put_uleb(columns, (place + count - encoder->last_place) % count);
    encoder->last_place = place;
}

/* Buckets go in the order of their stacks, each followed by its samples, so that the page adds them
 * up in one sweep. Adding one turns NO_ID into 0. */
static void put_buckets(struct encoder *encoder, const struct page_run *run, const uint32_t *stacks,
                        struct buffer *columns)
{
    const struct profile *profile = &run->analysis->profile;
    struct sample_list {
        size_t first, count;
    } *lists = xcalloc(profile->buckets.count, sizeof *lists);
    size_t *next = xcalloc(profile->timeline.count, sizeof *next);
    for (size_t i = profile->timeline.count; i-- > 0;) {
        struct sample_list *list = &lists[profile->timeline.items[i].bucket];
        next[i] = list->first;
        *list = (struct sample_list){i, list->count + 1};
    }

    VEC(struct placed_bucket) sorted = {0};
    for (uint32_t i = 0; i < profile->buckets.count; i++)
        vec_push(&sorted, (struct placed_bucket){encoder->stack_places[stacks[i]], i});
    vec_sort(&sorted, compare_places);

    vec_for_each (const struct placed_bucket, placed, &sorted) {
        uint32_t i = placed->bucket;
        const struct bucket *bucket = &profile->buckets.items[i];
        buffer_put_uleb(columns, run->events[bucket->event] + 1U);
        buffer_put_uleb(columns, run->first_thread + bucket->thread);
        put_place(encoder, placed->place, columns);
        buffer_put_uleb(columns, run->instructions[i] + 1U);
        buffer_put_uleb(columns, lists[i].count);
        for (size_t at = lists[i].first, left = lists[i].count; left--; at = next[at])
            put_sample(encoder, run, &profile->timeline.items[at], columns);
    }
    vec_deinit(&sorted);
    free(lists);
    free(next);
}

void page_encode_columns(struct page *page, struct buffer *columns)
{
    struct encoder encoder = {.page = page, .last_weight = UINT64_MAX};
    uint32_t *stacks[RUN_COUNT] = {NULL}; /* Of each bucket. */
    const int run_count = page->run_count;
    size_t buckets = 0, samples = 0;
    for (int run = 0; run < run_count; run++) {
        const struct profile *profile = &page->runs[run].analysis->profile;
        stacks[run] = xcalloc(profile->buckets.count, sizeof(uint32_t));
        for (size_t i = 0; i < profile->buckets.count; i++)
            stacks[run][i] = number_stack(&encoder, run, &profile->buckets.items[i]);
        buckets += profile->buckets.count;
        samples += profile->timeline.count;
        encoder.duration = MAX(encoder.duration, page->runs[run].span.duration);
    }

    encoder.stack_places = put_stacks(&encoder, columns);
    buffer_put_uleb(columns, LAST_TICK);
    buffer_put_uleb(columns, buckets);
    buffer_put_uleb(columns, samples);
    for (int run = 0; run < run_count; run++) {
        put_buckets(&encoder, &page->runs[run], stacks[run], columns);
        free(stacks[run]);
    }
    free(encoder.stack_places);
    blob_set_deinit(&encoder.stacks);
    vec_deinit(&encoder.scratch);
}
