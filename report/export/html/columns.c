/* The bulk of the page: stacks, buckets and samples as ULEB128 numbers. A browser reads those into
 * typed arrays many times faster than it parses JSON. */
#include "common/memory.h"
#include "report/export/html/page.h"

struct encoder {
    struct page *page;
    struct blob_set stacks; /* Of the page's functions, outermost first. */
    size_t frame_count;
    VEC(uint32_t) scratch;
    VEC(uint32_t) bucket_stacks; /* Of all runs. */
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

/* Adding one turns NO_ID into 0. */
static void put_buckets(const struct encoder *encoder, const uint32_t *places,
                        struct buffer *columns)
{
    const struct page *page = encoder->page;
    const uint32_t *stack = encoder->bucket_stacks.items;
    buffer_put_uleb(columns, encoder->bucket_stacks.count);
    for (const struct page_run *run = page->runs; run < page->runs + page->run_count; run++) {
        const struct profile *profile = &run->analysis->profile;
        for (size_t i = 0; stack && i < profile->buckets.count; i++) {
            const struct bucket *bucket = &profile->buckets.items[i];
            buffer_put_uleb(columns, run->events[bucket->event] + 1U);
            buffer_put_uleb(columns, run->first_thread + bucket->thread);
            buffer_put_uleb(columns, places[*stack++]);
            buffer_put_uleb(columns, run->instructions[i] + 1U);
        }
    }
}

/* A time is a zigzag step from the one before. A weight is 0 if unchanged, or else plus one. */
static void put_samples(const struct page *page, struct buffer *columns)
{
    uint64_t last_time = 0, last_weight = UINT64_MAX, first_bucket = 0;
    for (const struct page_run *run = page->runs; run < page->runs + page->run_count; run++) {
        const struct profile *profile = &run->analysis->profile;
        vec_for_each (const struct moment, moment, &profile->timeline) {
            uint32_t event = profile->buckets.items[moment->bucket].event;
            uint64_t time = moment->time - run->span.first;
            uint64_t weight =
                page_counts_samples(run, event) ? 1 : MIN(moment->period, UINT64_MAX - 1);
            buffer_put_uleb(columns, first_bucket + moment->bucket);
            buffer_put_uleb(columns, time >= last_time ? 2 * (time - last_time)
                                                       : 2 * (last_time - time) - 1);
            buffer_put_uleb(columns, weight == last_weight ? 0 : weight + 1);
            last_time = time;
            last_weight = weight;
        }
        first_bucket += profile->buckets.count;
    }
}

void page_encode_columns(struct page *page, struct buffer *columns)
{
    struct encoder encoder = {.page = page};
    size_t samples = 0;
    for (int run = 0; run < page->run_count; run++) {
        const struct profile *profile = &page->runs[run].analysis->profile;
        vec_for_each (const struct bucket, bucket, &profile->buckets) {
            uint32_t stack = number_stack(&encoder, run, bucket);
            vec_push(&encoder.bucket_stacks, stack);
        }
        samples += profile->timeline.count;
    }

    uint32_t *places = put_stacks(&encoder, columns);
    put_buckets(&encoder, places, columns);
    buffer_put_uleb(columns, samples);
    put_samples(page, columns);

    free(places);
    blob_set_deinit(&encoder.stacks);
    vec_deinit(&encoder.scratch);
    vec_deinit(&encoder.bucket_stacks);
}
