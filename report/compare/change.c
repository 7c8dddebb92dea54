#include "report/compare/change.h"

#include <math.h>

void change_add_run(struct change *change, int side, struct cost cost, uint64_t whole)
{
    cost_add(&change->cost[side], cost);
    scatter_add(&change->costs[side], (double)cost.period);
    if (whole)
        scatter_add(&change->shares[side], (double)cost.period / (double)whole);
}

/* Each side's cost times the other's number of runs, so that the two stand for equal work. */
static void equalize(const struct change *change, struct cost equal[RUN_COUNT])
{
    for (int side = 0; side < RUN_COUNT; side++) {
        uint32_t factor = change->costs[!side].count;
        equal[side] = change->cost[side];
        equal[side].period *= factor;
        equal[side].squares *= (double)factor * factor;
    }
}

/* A change must stand out from both kinds of noise. A few runs can agree by luck more closely than
 * their samples warrant. */
void change_measure(struct change *change, const struct change *total, bool has_costs)
{
    struct cost part[RUN_COUNT], whole[RUN_COUNT];

    equalize(change, part);
    equalize(total, whole);
    for (int side = 0; side < RUN_COUNT; side++)
        change->percent[side] =
            100 * (double)change->cost[side].period / (double)total->cost[side].period;
    change->of_share.p_value = fmax(significance_of_share(change->cost, total->cost),
                                    significance_between_runs(change->shares));
    change->of_cost.p_value = change->sampling_p_value = 1;
    change->cost_change = NAN;
    change->growth = (struct interval){NAN, NAN};
    if (!has_costs)
        return;

    change->sampling_p_value = significance_of_cost(part, whole);
    change->of_cost.p_value =
        fmax(change->sampling_p_value, significance_between_runs(change->costs));
    change->cost_change = change->costs[AFTER].mean - change->costs[BEFORE].mean;
    change->growth = interval_of_growth(change->cost, change->costs);
}
