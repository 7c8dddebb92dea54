/* From what the user asked for to attrs that this device accepts, with a word on each compromise.
 */
#pragma once

#include "record/events/kernel.h"
#include "record/events/pmu.h"
#include "record/options.h"

struct plan {
    struct kernel_support support;
    pmu_list pmus;
    event_list events;

    /* The rest is for sampling only. */
    struct event tracker; /* Reports maps, names, forks and exits, also while the rest pause. */
    enum call_graph call_graph;
    uint64_t registers; /* The mask of those that are sampled with a stack. */
    int clock;
    bool stores_switches;
};

/* Both leave a plan that needs plan_deinit(), also when they fail. */
bool plan_counting(struct plan *plan, const struct options *options);
bool plan_sampling(struct plan *plan, const struct options *options);
void plan_deinit(struct plan *plan);
