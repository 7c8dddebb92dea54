/* All that a recording says about itself: its events, and the device that it comes from. It is
 * encoded once, at the start, and only read afterwards. */
#pragma once

#include "common/buffer.h"
#include "record/events/plan.h"

struct metadata {
    VEC(struct attr) attrs;
    struct buffer features[FEATURE_PMU_CAPS + 1]; /* Empty for those that it lacks. */
    /* The first records of the data. They repeat the features, which a file that was cut short and
     * a stream do not have. */
    struct buffer preamble;
};

void metadata_init(struct metadata *metadata, const struct plan *plan, char *const *arguments);
void metadata_deinit(struct metadata *metadata);
