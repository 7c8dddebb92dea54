/* What code analysis is asked, and what its asker knows already. */
#pragma once

#include "common/machine/code.h"
#include "common/unwind/code/known_code.h"

struct question {
    const struct code *code;
    uint32_t position;        /* With its Thumb bit. */
    bool exact;               /* Not a return address. */
    struct known_code *known; /* Of that code. Analysis adds to it. */

    void *context;
    /* What the unwind tables say of the position, or RULE_NONE. This may be slow. */
    struct rule (*table_rule)(void *context);
};
