/* Where a rule is missing or loose, what lies on the stack has to decide. */
#pragma once

#include "common/unwind/frames.h"

/* For a frame in a vDSO that cannot be read. It holds for this walk only. */
struct rule stack_search_vdso_rule(struct frames *frames, size_t frame);

/* For a LINK_IN_UNWINDER frame: corrects the caller that its rule gave. */
enum stack_end stack_search_thrower(struct frames *frames, size_t frame, struct candidate *caller);
/* For a LINK_IN_CONTEXT frame: gives swapcontext() as the caller, if the stack shows its frame. */
enum stack_end stack_search_swapcontext(struct frames *frames, size_t frame,
                                        struct candidate *caller);

/* Corrects the sp of the last frame, which came from a rule that is not SP_EXACT. */
void stack_search_settle_sp(struct frames *frames, enum rule_precision precision);
