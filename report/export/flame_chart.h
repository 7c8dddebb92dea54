/* Samples laid out in time: a slice for each function for as long as it stays on its thread's
 * stack. A sample stands for the time just before it, but never for time in which its thread is
 * known to have waited. It needs NEED_TIMELINE and NEED_SCHEDULE. */
#pragma once

#include "report/analysis.h"

struct slice {
    uint64_t start, end;
    uint32_t thread, function;
};

/* Within a thread they are in time order, callers first. */
typedef VEC(struct slice) slice_list;

/* Of the first event that has samples of running threads, and is no tracepoint if there is a
 * choice. */
slice_list flame_chart_of(const struct analysis *analysis);
