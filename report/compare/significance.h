/* Whether two sides differ by more than noise. docs/diff.md describes the method. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The chance of marking anything at all in two runs that differ only by sampling noise. The
 * customary 5% would let a gate fail one good build in twenty. */
#define FALSE_ALARM_RATE 0.01

/* Some samples. Their periods may differ, so the sum alone does not tell how sure it is. */
struct cost {
    uint64_t samples, period;
    double squares; /* Of each sample's period. */
};

struct verdict {
    double p_value; /* Two-sided, for this test alone. */
    bool significant;
};

/* P-values for "the part has the same share of its whole", and "the same cost", in both runs. */
double significance_of_share(const struct cost part[2], const struct cost whole[2]);
double significance_of_cost(const struct cost part[2], const struct cost whole[2]);

/* The values that one thing had in several runs. Zeroed storage has none. */
struct scatter {
    uint32_t count;
    double mean, squared_deviations;
};

void scatter_add(struct scatter *scatter, double value);

/* The p-value for "both sides have the same mean". 0 for one run a side, which shows no noise. */
double significance_between_runs(const struct scatter sides[2]);

struct interval {
    double low, high;
};

/* The 95% interval of the second side's growth over the first, in percent, from whichever noise is
 * larger: that between runs or that of sampling. NaN if a side has no cost. */
struct interval interval_of_growth(const struct cost costs[2], const struct scatter sides[2]);

/* Sets `significant`, allowing for the number of tests (Holm's method). Reorders the pointers. */
void significance_decide(struct verdict **verdicts, size_t count);
