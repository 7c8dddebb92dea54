/* Two sides, function by function: what changed, and whether by more than noise. */
#pragma once

#include "report/analysis.h"
#include "report/compare/change.h"

struct event_change {
    uint32_t event[RUN_COUNT];
    uint32_t cluster[RUN_COUNT];  /* As in a bucket, if it is only that part of the event. */
    struct change total;          /* Named after the event or the cluster's. */
    VEC(struct change) functions; /* Largest change first: in cost with --absolute, else share. */
};

typedef VEC(struct event_change) event_changes;

struct comparison_settings {
    cli_list files[RUN_COUNT]; /* A run each. */
    bool by_cost;              /* --absolute */
    bool gated;                /* An empty run is then a failure. */
    bool needs_costs;          /* And so are units that differ. */
    bool all_matter;           /* The user has chosen the functions. */
};

struct comparison {
    struct comparison_settings settings;
    struct analysis runs[RUN_COUNT]; /* Each holds all of a side's files. */
    VEC(size_t) run_ends[RUN_COUNT]; /* Where each file's samples end in that timeline. */
    event_changes events;            /* Those with samples on both sides: none if one is empty. */
    event_changes clusters;          /* The parts of those that are sums. No gate looks at them. */
    bool has_costs; /* False where cycles are compared with time: then only shares mean anything. */

    struct blob_set names;
    uint32_t *function_names[RUN_COUNT]; /* For each function of a run, its place in `names`. */
};

/* Reads the files. Call comparison_deinit() whether or not this succeeds. */
bool comparison_init(struct comparison *comparison, const struct options *options,
                     struct comparison_settings settings);
void comparison_deinit(struct comparison *comparison);
