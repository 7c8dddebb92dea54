/* What code analysis is asked, and what its asker knows already. */
#pragma once

#include "common/machine/code.h"
#include "common/unwind/rule.h"

struct question {
    const struct code *code;
    uint32_t position; /* With its Thumb bit. */
    bool exact;        /* Not a return address. */

    void *context;
    /* What the unwind tables say of the position, or RULE_NONE. This may be slow. */
    struct rule (*table_rule)(void *context);
    /* A rule that was learnt earlier for another position, or NULL. */
    const struct rule *(*known_rule)(void *context, uint32_t position, bool exact);
};
