/* How the cost of one thing, a function or a whole event, differs between two sides. Each side is
 * one or more runs. */
#pragma once

#include "report/compare/significance.h"

enum { BEFORE, AFTER, RUN_COUNT };

/* Where an event has no periods, each of its samples counts as a period of 1. */
struct change {
    const char *name;            /* See stable_name.h. */
    const char *dso;             /* A path at which a run saw it. */
    struct cost cost[RUN_COUNT]; /* Of all the side's runs. */
    struct scatter costs[RUN_COUNT], shares[RUN_COUNT];

    /* From change_measure(). */
    double percent[RUN_COUNT];
    double cost_change;     /* In the mean of a run. NaN unless the sides' units are the same. */
    struct interval growth; /* Around change_growth(). */
    struct verdict of_share, of_cost;
    double sampling_p_value; /* Of the cost, if sampling were the only noise. */
};

/* `whole` is the period of all that the run measured. Give every run, even with no cost. */
void change_add_run(struct change *change, int side, struct cost cost, uint64_t whole);
/* Works out the rest, but for what is `significant`. */
void change_measure(struct change *change, const struct change *total, bool has_costs);

static inline void cost_add(struct cost *sum, struct cost part)
{
    sum->samples += part.samples;
    sum->period += part.period;
    sum->squares += part.squares;
}

/* The period of one run, on average. */
static inline uint64_t change_mean(const struct change *change, int side)
{
    uint64_t runs = change->costs[side].count;
    return change->cost[side].period / runs + (change->cost[side].period % runs * 2 >= runs);
}

/* In percentage points. */
static inline double change_in_share(const struct change *change)
{
    return change->percent[AFTER] - change->percent[BEFORE];
}

/* In percent. Infinite for what cost nothing before, and NaN where there are no costs. */
static inline double change_growth(const struct change *change)
{
    return 100 * change->cost_change / change->costs[BEFORE].mean;
}
