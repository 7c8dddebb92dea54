/* Chooses between what the unwind tables say of a pc and what its code shows. */
#pragma once

#include "common/unwind/code/code.h"
#include "common/unwind/rule.h"

/* `position` has its Thumb bit, and `exact` is false for a return address. `from_table` is
 * RULE_NONE where no table covers it. */
struct rule analysis_rule(const struct code *code, uint32_t position, bool exact,
                          struct rule from_table);
