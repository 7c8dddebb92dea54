/* Percentiles of any number of durations, to within 0.4%, in little memory. Zeroed storage has
 * none. */
#pragma once

#include "common/containers/vec.h"

struct delay_bin {
    uint64_t least, count;
};

struct delays {
    VEC(struct delay_bin) bins; /* Those in use, in order. */
    uint64_t count, worst;
};

void delays_add(struct delays *delays, uint64_t delay);
/* The least delay that `percent` of them do not exceed; 0 if there are none. */
uint64_t delays_percentile(const struct delays *delays, unsigned percent);
void delays_deinit(struct delays *delays);
