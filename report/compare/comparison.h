/* Two runs, function by function: what changed, and whether by more than sampling noise. */
#pragma once

#include "report/analysis.h"
#include "report/compare/significance.h"

enum { BEFORE, AFTER, RUN_COUNT };

/* Where an event has no periods, each of its samples counts as a period of 1. */
struct change {
    const char *name; /* See stable_name.h. */
    const char *dso;  /* A path at which a run saw it. */
    struct cost cost[RUN_COUNT];
    double percent[RUN_COUNT];
    double cost_change; /* NaN unless the comparison has costs. */
    struct verdict of_share, of_cost;
};

struct event_change {
    uint32_t event[RUN_COUNT];
    struct change total;          /* Named after the event. */
    VEC(struct change) functions; /* Largest change first: in cost with --absolute, else share. */
};

struct comparison_settings {
    bool by_cost; /* --absolute */
    bool gated;   /* An empty run is then a failure. */
};

struct comparison {
    struct comparison_settings settings;
    struct analysis runs[RUN_COUNT];
    VEC(struct event_change) events; /* Those with samples in both runs: none if one is empty. */
    bool has_costs; /* False where cycles are compared with time: then only shares mean anything. */

    struct blob_set names;
    uint32_t *function_names[RUN_COUNT]; /* For each function of a run, its place in `names`. */
};

/* Reads the two files in `options`. Call comparison_deinit() whether or not this succeeds. */
bool comparison_init(struct comparison *comparison, const struct options *options,
                     struct comparison_settings settings);
void comparison_deinit(struct comparison *comparison);

/* In percentage points. */
static inline double change_in_share(const struct change *change)
{
    return change->percent[AFTER] - change->percent[BEFORE];
}
