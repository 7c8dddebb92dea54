/* Places that a few instructions give away, on every CPU that we unwind. */
#pragma once

#include "common/unwind/code/code.h"
#include "common/unwind/rule.h"

enum call_kind { CALL_NONE, CALL_DIRECT, CALL_INDIRECT };

/* The call that would return to `position`. `target` is set for a direct one on ARM and AArch64. */
enum call_kind landmark_call_before(const struct code *code, uint32_t position, uint32_t *target);

/* RULE_SIGNAL in the code that a signal handler returns to, else RULE_NONE. */
struct rule landmark_signal_return(const struct code *code, uint32_t position);
/* The same for AArch64's, which is in the vDSO, when the vDSO cannot be read. */
struct rule landmark_vdso_signal_return(void);
