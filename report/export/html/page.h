/* What the HTML page is told about one run, or two that are compared. page/profile.js reads it, and
 * describes the layout. The runs share one numbering of functions, binaries and events. */
#pragma once

#include "report/compare/comparison.h"
#include "report/export/time_span.h"
#include "report/output/json.h"

struct page_run {
    struct analysis *analysis;
    struct time_span span;
    uint32_t first_thread;
    bool counts_samples; /* Of every event. */

    /* From the profile's numbers to the page's. NO_ID for what the page does not have (yet). */
    uint32_t *events, *clusters, *functions, *binaries;
    uint32_t *instructions; /* Of each bucket. */
};

/* One of the profiles' events, or one cluster's part of it. */
struct page_event {
    const char *name;
    uint32_t id[RUN_COUNT], cluster[RUN_COUNT]; /* As in each run's buckets. */
    bool is_waiting;                            /* Some of its samples are spans off the CPU. */
    const struct event_change *change;          /* NULL for one run. */
};

struct page_function {
    const char *name;
    uint32_t binary;
};

struct page_binary {
    const struct binary *first;             /* One of the following. */
    const struct binary *in_run[RUN_COUNT]; /* One may be NULL. */
};

/* What a thread does during a span. All three are constants. */
struct page_reason {
    const char *kind, *phrase;
    const char *interrupt; /* The one that ended it, or NULL. */
};

struct page {
    struct page_run runs[RUN_COUNT];
    int run_count;
    const struct comparison *comparison; /* NULL for one run. */

    VEC(struct page_event) events;
    KEY_MAP(struct page_function) functions;
    VEC(struct page_binary) binaries; /* The last one is that of threads' names. */

    struct blob_set stacks; /* Of the page's functions, outermost first. */
    uint32_t *stack_places; /* What the page calls each, once they are written. */
    frame_list scratch;

    VEC(uint32_t) wait_stacks; /* For each of the schedule's, that in `stacks`, or NO_ID. */
    struct blob_set reasons;
};

/* Give one analysis, or a comparison. */
void page_init(struct page *page, struct analysis *analysis, struct comparison *comparison);
void page_deinit(struct page *page);

/* Steps of page_init(). */
void page_number_events(struct page *page);
void page_number_binaries(struct page *page);

/* The page's number for a function of a run. Only what is asked for gets into the page. */
uint32_t page_function(struct page *page, int run, uint32_t function);
/* The same for a thread's name, which a flame graph shows as if it were the outermost function. */
uint32_t page_thread_name(struct page *page, const char *comm);
/* In a comparison. NO_ID if no function has this name. */
uint32_t page_find_compared(const struct page *page, const char *name);

/* Adds a stack to `stacks`, under the name of its thread unless `comm` is NULL. */
uint32_t page_stack(struct page *page, int run, const char *comm, struct stack stack);
void page_number_wait_stacks(struct page *page);

/* Parts of the columns. No stack may be added after the first. */
void page_put_stacks(struct page *page, struct buffer *columns);
void page_put_spans(struct page *page, struct buffer *columns);

/* The narrowest of the page's events that holds the bucket, or NO_ID. */
uint32_t page_event_of(const struct page_run *run, const struct bucket *bucket);
/* Whether each sample of the event weighs 1, and not its period. */
bool page_counts_samples(const struct page_run *run, uint32_t event);

/* As the text views show it: a browser would hide a control character, or obey it. Takes NULL. */
void page_write_text(struct json *json, const char *key, const char *text);

/* Parts of the description. */
void page_write_events(const struct page *page, struct json *json);
void page_write_schedule(const struct page *page, struct json *json);

/* These three go in this order, since each numbers things that the next one refers to. */
void page_write_listings(struct page *page, struct json *json);
void page_encode_columns(struct page *page, struct buffer *columns);
void page_write_description(const struct page *page, struct json *json);
