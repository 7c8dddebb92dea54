#include "report/compare/gate.h"

#include <math.h>

#include "common/diag.h"

/* So that a change of exactly the limit counts, however its division was rounded. */
#define ROUNDING_MARGIN 1e-9

/* A function matters to the total if it has this share of it, in percent, after the change. */
#define SHARE_THAT_MATTERS 5.0

/* The chances, at most, that sampling alone makes a total or any function look dearer. */
#define TOTAL_FALSE_ALARMS 0.005
#define FUNCTION_FALSE_ALARMS 0.01

/* A few runs tell their spread only roughly, and a test as strict as that of sampling would miss
 * real regressions. It can be laxer, because a false alarm must pass both and reach the limit. */
#define LEEWAY_BETWEEN_RUNS 3

bool gate_on_shares(const struct comparison *comparison, double points)
{
    double limit = points - ROUNDING_MARGIN;
    bool within = true;

    vec_for_each (const struct event_change, event, &comparison->events) {
        const struct change *total = &event->total;
        if (comparison->settings.by_cost && total->of_cost.significant &&
            change_growth(total) >= limit)
            within = fail("the total of %s grew by %.2f%%; the limit is %g%%", total->name,
                          change_growth(total), points);
        vec_for_each (const struct change, change, &event->functions)
            if (change->of_share.significant && change_in_share(change) >= limit)
                within = fail("%s grew from %.2f%% to %.2f%% of %s; the limit is %g points",
                              change->name, change->percent[BEFORE], change->percent[AFTER],
                              total->name, points);
    }
    return within;
}

/* Only growth fails a build, so the test is one-sided. */
static bool check_cost(const struct change *change, const struct change *total, double percent,
                       double false_alarms)
{
    bool is_dearer = change->cost_change > 0 && change->sampling_p_value / 2 <= false_alarms &&
                     change->of_cost.p_value / 2 <= LEEWAY_BETWEEN_RUNS * false_alarms;

    if (!is_dearer || change_growth(change) < percent - ROUNDING_MARGIN)
        return true;
    if (isinf(change_growth(change)))
        return fail("%s is new, and has %.2f%% of %s", change->name, change->percent[AFTER],
                    total->name);
    return fail("%s costs %.2f%% more %s (95%% interval %+.1f%% to %+.1f%%); the limit is %g%%",
                change == total ? "the total" : change->name, change_growth(change), total->name,
                change->growth.low, change->growth.high, percent);
}

/* The functions divide their chance of a false alarm by their shares (a weighted Bonferroni test).
 * An even division would let many small functions hide the regression of a large one. */
bool gate_on_costs(const struct comparison *comparison, double percent)
{
    double least_share = comparison->settings.all_matter ? 0 : SHARE_THAT_MATTERS;
    double events = (double)comparison->events.count;
    bool within = true;

    vec_for_each (const struct event_change, event, &comparison->events) {
        const struct change *total = &event->total;
        double shares = 0;
        vec_for_each (const struct change, change, &event->functions)
            shares += change->percent[AFTER] >= least_share ? change->percent[AFTER] : 0;

        within &= check_cost(total, total, percent, TOTAL_FALSE_ALARMS / events);
        vec_for_each (const struct change, change, &event->functions)
            if (change->percent[AFTER] >= least_share)
                within &=
                    check_cost(change, total, percent,
                               FUNCTION_FALSE_ALARMS / events * change->percent[AFTER] / shares);
    }
    return within;
}
