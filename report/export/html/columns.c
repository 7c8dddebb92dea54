/* The bulk of the page: stacks, buckets and samples as ULEB128 numbers. A browser reads those into
 * typed arrays many times faster than it parses JSON. */
#include "common/memory.h"
#include "report/export/html/page.h"
#include "report/profile/place.h"

/* A sample's time is a number of ticks that takes four bytes at most. */
#define MOST_TICKS (1 << 28)

struct encoder {
    struct page *page;
    uint32_t last_place;
    uint64_t tick, last_weight;
};

struct placed_bucket {
    uint32_t place; /* Of its stack. */
    uint32_t bucket;
};

/* Returns each bucket's. */
static uint32_t *number_stacks(struct page *page, int run)
{
    const struct profile *profile = &page->runs[run].analysis->profile;
    uint32_t *stacks = xcalloc(profile->buckets.count, sizeof *stacks);
    vec_for_each (const struct bucket, bucket, &profile->buckets) {
        /* A rebuilt program often has another name, and then no stack would match. */
        const char *comm = page->comparison ? NULL : profile->threads.items[bucket->thread].comm;
        stacks[bucket - profile->buckets.items] =
            page_stack(page, run, comm, profile_stack_at(profile, bucket->stack));
    }
    return stacks;
}

/* A weight is 0 if it is that of the sample before, or else plus one. */
static void put_sample(struct encoder *encoder, const struct page_run *run,
                       const struct moment *moment, struct buffer *columns)
{
    uint32_t event = run->analysis->profile.buckets.items[moment->bucket].event;
    uint64_t weight = page_counts_samples(run, event) ? 1 : MIN(moment->period, UINT64_MAX - 1);
    buffer_put_uleb(columns, (moment->time - run->span.first) / encoder->tick);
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
    size_t count = encoder->page->stacks.blobs.count;
    buffer_put_uleb(columns, (place + count - encoder->last_place) % count);
    encoder->last_place = place;
}

/* Whose self cost the bucket is: the innermost frame's, or for waits, as in top, their place's. */
static void put_owner(struct page *page, int run, const struct bucket *bucket, bool is_waiting,
                      struct buffer *columns)
{
    const struct profile *profile = &page->runs[run].analysis->profile;
    struct stack stack = profile_stack_at(profile, bucket->stack);
    size_t place = profile->endings.items[bucket->ending].is_wait ? stack_place(profile, stack) : 0;
    const struct frame *frame = &profile->frames.items[stack.frames[place]];

    buffer_put_uleb(columns, page->runs[run].binaries[frame->binary]);
    if (is_waiting)
        buffer_put_uleb(columns, page_function(page, run, frame->function));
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
        vec_push(&sorted, (struct placed_bucket){encoder->page->stack_places[stacks[i]], i});
    vec_sort(&sorted, compare_places);

    vec_for_each (const struct placed_bucket, placed, &sorted) {
        uint32_t i = placed->bucket;
        const struct bucket *bucket = &profile->buckets.items[i];
        uint32_t event = page_event_of(run, bucket);
        bool is_waiting = event != NO_ID && encoder->page->events.items[event].is_waiting;
        buffer_put_uleb(columns, event + 1U);
        buffer_put_uleb(columns, run->first_thread + bucket->thread);
        put_place(encoder, placed->place, columns);
        put_owner(encoder->page, (int)(run - encoder->page->runs), bucket, is_waiting, columns);
        buffer_put_uleb(columns, run->instructions[i] + 1U);
        buffer_put_uleb(columns, lists[i].count);
        for (size_t at = lists[i].first, left = lists[i].count; left--; at = next[at]) {
            const struct moment *moment = &profile->timeline.items[at];
            put_sample(encoder, run, moment, columns);
            if (is_waiting)
                buffer_put_uleb(columns, moment->is_wait ? moment->period : 0);
        }
    }
    vec_deinit(&sorted);
    free(lists);
    free(next);
}

void page_encode_columns(struct page *page, struct buffer *columns)
{
    struct encoder encoder = {.page = page, .tick = 1, .last_weight = UINT64_MAX};
    uint32_t *stacks[RUN_COUNT] = {NULL}; /* Of each bucket. */
    const int run_count = page->run_count;
    size_t buckets = 0, samples = 0;
    for (int run = 0; run < run_count; run++) {
        const struct profile *profile = &page->runs[run].analysis->profile;
        stacks[run] = number_stacks(page, run);
        buckets += profile->buckets.count;
        samples += profile->timeline.count;
        while (page->runs[run].span.duration / encoder.tick >= MOST_TICKS)
            encoder.tick *= 10;
    }

    page_number_wait_stacks(page);
    page_put_stacks(page, columns);
    buffer_put_uleb(columns, encoder.tick);
    buffer_put_uleb(columns, buckets);
    buffer_put_uleb(columns, samples);
    for (int run = 0; run < run_count; run++) {
        put_buckets(&encoder, &page->runs[run], stacks[run], columns);
        free(stacks[run]);
    }
    page_put_spans(page, columns);
}
