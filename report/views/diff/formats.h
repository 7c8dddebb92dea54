/* A comparison as text, JSON and CSV. */
#pragma once

#include "report/compare/comparison.h"
#include "report/output/output.h"

void diff_write_text(const struct comparison *comparison, struct output *out);
void diff_write_json(const struct comparison *comparison, struct output *out);
void diff_write_csv(const struct comparison *comparison, struct output *out);

static inline const char *side_title(int side)
{
    return side == BEFORE ? "before" : "after";
}

static inline const struct options *options_of(const struct comparison *comparison)
{
    return comparison->runs[BEFORE].options;
}

static inline bool passes_limits(const struct options *options, const struct event_change *event,
                                 const struct change *change)
{
    if (options->limit && (uint64_t)(change - event->functions.items) >= options->limit)
        return false;
    return MAX(change->percent[BEFORE], change->percent[AFTER]) >= options->percent_limit;
}

static inline bool has_several_runs(const struct comparison *comparison)
{
    return comparison->settings.files[BEFORE].count + comparison->settings.files[AFTER].count >
           RUN_COUNT;
}
