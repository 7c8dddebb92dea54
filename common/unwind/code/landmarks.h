/* Places that a few instructions give away, on every CPU that we unwind. */
#pragma once

#include "common/unwind/code/code.h"
#include "common/unwind/rule.h"

/* Whether a call would return to `position`. `target` is where it leads, if it is a direct one on
 * ARM or AArch64, and else NO_POSITION. */
bool landmark_call_before(const struct code *code, uint32_t position, uint32_t *target);

/* RULE_SIGNAL in the code that a signal handler returns to, else RULE_NONE. */
struct rule landmark_signal_return(const struct code *code, uint32_t position);
/* The same for AArch64's, which is in the vDSO, when the vDSO cannot be read. */
struct rule landmark_vdso_signal_return(void);

/* For the return address in an entry of libgcc's exception unwinder on ARM, else RULE_NONE. */
struct rule landmark_exception_entry(const struct code *code, uint32_t position);
