/* Finds a frame by following the code forward until it returns, and watching it take the frame
 * down. This needs no function start, and holds in a prologue or an epilogue as anywhere else. */
#pragma once

#include "common/unwind/code/question.h"

/* RULE_NONE if no path returns; TRUST_GUESS if the only ways out are jumps that may or may not
 * leave the function. It asks for no table. */
struct rule rule_by_return(const struct question *question);
/* The same, but slower, for Thumb-1, which jumps across a large function with `bl`. */
struct rule rule_by_far_jumps(const struct question *question);

/* Whether every path from here makes a call, and none restores or saves a return address. */
bool never_returns(const struct code *code, uint32_t position, bool exact);
