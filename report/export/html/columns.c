/* The bulk of the page: stacks, buckets and samples as ULEB128 numbers. A browser reads those into
 * typed arrays many times faster than it parses JSON. */
#include "report/export/html/page.h"

struct encoder {
    struct page *page;
    struct blob_set stacks; /* Of the page's functions, outermost first. */
    size_t frame_count;
    VEC(uint32_t) scratch;
    struct buffer buckets;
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

/* Adding one turns NO_ID into 0. */
static void put_buckets(struct encoder *encoder, int run)
{
    const struct page_run *source = &encoder->page->runs[run];
    const struct profile *profile = &source->analysis->profile;
    vec_for_each (const struct bucket, bucket, &profile->buckets) {
        buffer_put_uleb(&encoder->buckets, source->events[bucket->event] + 1U);
        buffer_put_uleb(&encoder->buckets, source->first_thread + bucket->thread);
        buffer_put_uleb(&encoder->buckets, number_stack(encoder, run, bucket));
        buffer_put_uleb(&encoder->buckets,
                        source->instructions[bucket - profile->buckets.items] + 1U);
    }
}

static void put_stacks(const struct encoder *encoder, struct buffer *columns)
{
    buffer_put_uleb(columns, encoder->stacks.blobs.count);
    buffer_put_uleb(columns, encoder->frame_count);
    vec_for_each (const struct span, blob, &encoder->stacks.blobs) {
        const uint32_t *functions = (const void *)blob->data;
        size_t depth = blob->size / sizeof *functions;
        buffer_put_uleb(columns, depth);
        for (size_t i = 0; i < depth; i++)
            buffer_put_uleb(columns, functions[i]);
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
    size_t buckets = 0, samples = 0;
    for (int run = 0; run < page->run_count; run++) {
        put_buckets(&encoder, run);
        buckets += page->runs[run].analysis->profile.buckets.count;
        samples += page->runs[run].analysis->profile.timeline.count;
    }

    put_stacks(&encoder, columns);
    buffer_put_uleb(columns, buckets);
    buffer_put(columns, encoder.buckets.data, encoder.buckets.size);
    buffer_put_uleb(columns, samples);
    put_samples(page, columns);

    blob_set_deinit(&encoder.stacks);
    vec_deinit(&encoder.scratch);
    buffer_deinit(&encoder.buckets);
}
