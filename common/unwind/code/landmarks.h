/* Places that a few instructions give away, on every CPU that we unwind. */
#pragma once

#include "common/machine/code.h"
#include "common/unwind/rule.h"

/* Whether a call would return to `position`. `target` is where it leads, if it is a direct one that
 * the machine can decode, and else NO_POSITION. */
bool landmark_call_before(const struct code *code, uint32_t position, uint32_t *target);

/* As the offset of a RULE_SIGNAL: the frame itself has to tell where its registers are. */
enum { SIGNAL_FRAME_BY_MARK = 0 };

/* The code that a signal handler returns to, if the position is in such. Else NULL. */
const struct trampoline *landmark_trampoline(const struct code *code, uint32_t position);
struct rule landmark_signal_rule(const struct trampoline *trampoline);

/* For the return address in an entry of libgcc's exception unwinder on ARM, else RULE_NONE. */
struct rule landmark_exception_entry(const struct code *code, uint32_t position);

/* Whether a function may start here: the code before cannot run into it, or a prologue does. */
bool landmark_function_start(const struct code *code, uint32_t position);
bool landmark_prologue(const struct code *code, uint32_t position);
/* Whether an entry of the PLT starts here. */
bool landmark_stub(const struct code *code, uint32_t position);

/* The size of the function at `start` if it goes straight to another stack, as between coroutines,
 * and else 0. */
uint32_t landmark_stack_switch(const struct code *code, uint32_t start);
