/* When a profile's samples were taken, with the whole of each wait. It needs NEED_TIMELINE. */
#pragma once

#include "report/analysis.h"

/* In nanoseconds. */
struct time_span {
    uint64_t first, duration; /* On the recording's clock. */
    uint64_t date;            /* Of `first`, since 1970; 0 if the recording does not tell. */
};

struct time_span time_span_of(const struct analysis *analysis);
