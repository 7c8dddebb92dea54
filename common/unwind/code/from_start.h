/* Finds a frame by following the code from the start of its function, and watching it build the
 * frame. This serves code that never returns: event loops, thread bodies, the way to exit(). */
#pragma once

#include "common/machine/code.h"
#include "common/unwind/rule.h"

/* `exact` is false for a return address. RULE_NONE if no path leads from `start` to `position`, and
 * RULE_OUTERMOST if the return address is lost on the way. */
struct rule rule_from_start(const struct code *code, uint32_t start, uint32_t position, bool exact);

/* The same from the nearest prologue before `position` that leads there. */
struct rule rule_from_prologue(const struct code *code, uint32_t position, bool exact);

/* The last resort for an exact pc: a guess that the return address is still in its register.
 * RULE_OUTERMOST if a call has overwritten it there, and nothing saved it. */
struct rule rule_before_any_call(const struct code *code, uint32_t position);

/* Where the prologue begins whose instruction at `position` saves the return address. */
uint32_t prologue_start(const struct code *code, uint32_t position);
/* How often the code from `start` up to `end` puts the return address on the stack, up to 2. */
unsigned count_link_saves(const struct code *code, uint32_t start, uint32_t end);
