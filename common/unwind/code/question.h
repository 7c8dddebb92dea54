/* What code analysis is asked, and what its asker knows already. */
#pragma once

#include "common/unwind/code/trail.h"

/* Memory that serves one analysis after another. Zeroed storage is ready. */
struct scratch {
    struct flow flow;
    struct trail trail;
};

static inline void scratch_deinit(struct scratch *scratch)
{
    flow_deinit(&scratch->flow);
    trail_deinit(&scratch->trail);
}

struct question {
    const struct code *code;
    uint32_t position;        /* With its Thumb bit. */
    bool exact;               /* Not a return address. */
    struct known_code *known; /* Of that code. Analysis adds to it. */
    struct scratch *scratch;

    void *context;
    /* What the unwind tables say of the position, or RULE_NONE. This may be slow. */
    struct rule (*table_rule)(void *context);
};
