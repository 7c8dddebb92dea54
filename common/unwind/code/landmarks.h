/* Places that a few instructions give away, on every CPU that we unwind. */
#pragma once

#include "common/machine/code.h"
#include "common/unwind/rule.h"

/* Whether a call would return to `position`. `target` is where it leads, if it is a direct one that
 * the machine can decode, and else NO_POSITION. */
bool landmark_call_before(const struct code *code, uint32_t position, uint32_t *target);

/* RULE_SIGNAL in the code that a signal handler returns to, else RULE_NONE. */
struct rule landmark_signal_return(const struct code *code, uint32_t position);
struct rule landmark_signal_rule(const struct trampoline *trampoline);

/* For the return address in an entry of libgcc's exception unwinder on ARM, else RULE_NONE. */
struct rule landmark_exception_entry(const struct code *code, uint32_t position);
