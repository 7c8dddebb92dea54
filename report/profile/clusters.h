/* On big.LITTLE, and on Intel's hybrid CPUs, each cluster of cores counts with a PMU of its own. So
 * one event becomes several, such as `armv8_cortex_a53/cycles/` and `armv8_cortex_a72/cycles/`. */
#pragma once

#include "report/input/recording_info.h"

/* The name of the sum over all clusters: `cycles:u` for `armv8_cortex_a53/cycles/u`. NULL if the
 * event is no cluster's. The caller frees it. */
char *cluster_sum_name(const char *event);

/* Whether another cluster in the recording counts the same as this event. */
bool cluster_has_sibling(const struct recording_info *info, const char *event);
