/* Where a rule is missing or loose, what lies on the stack has to decide. */
#pragma once

#include "common/unwind/frames.h"

/* For a frame in a vDSO that cannot be read. It holds for this walk only. */
struct rule stack_search_vdso_rule(struct frames *frames, size_t frame);

/* Corrects the sp of the last frame, which came from a rule that is not SP_EXACT. */
void stack_search_settle_sp(struct frames *frames, enum rule_precision precision);
