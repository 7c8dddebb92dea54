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
    uint32_t *events, *functions;
    uint32_t *instructions; /* Of each bucket. */
};

struct page_function {
    const char *name;
    uint32_t binary;
};

struct page {
    struct page_run runs[RUN_COUNT];
    int run_count;
    const struct comparison *comparison; /* NULL for one run. */

    VEC(struct page_function) functions;
    VEC(const struct binary *) binaries;
    struct key_set function_keys;
    struct blob_set binary_paths;
};

/* Give one analysis, or a comparison. */
void page_init(struct page *page, struct analysis *analysis, struct comparison *comparison);
void page_deinit(struct page *page);

/* The page's number for a function of a run. Only what is asked for gets into the page. */
uint32_t page_function(struct page *page, int run, uint32_t function);
/* The same for a thread's name, which a flame graph shows as if it were the outermost function. */
uint32_t page_thread_name(struct page *page, const char *comm);
/* In a comparison. NO_ID if no function has this name. */
uint32_t page_find_compared(const struct page *page, const char *name);

/* Whether each sample of the event weighs 1, and not its period. */
bool page_counts_samples(const struct page_run *run, uint32_t event);

/* These three go in this order, since each numbers things that the next one refers to. */
void page_write_listings(struct page *page, struct json *json);
void page_encode_columns(struct page *page, struct buffer *columns);
void page_write_description(const struct page *page, struct json *json);
