/* The few functions of libgcc and glibc that do not keep their return address where their tables,
 * or their way to a return, say. */
#pragma once

#include "common/machine/code.h"

/* Whether the position is in _Unwind_RaiseException or its kin on AArch64, behind the call that
 * notes the caller in a context. They go on to overwrite their saved registers with a handler's. */
bool lost_link_in_unwinder(const struct code *code, uint32_t position, bool exact);
/* Whether such a function is about to move the sp to the handler's frame, or just has. */
bool lost_link_at_handover(const struct code *code, uint32_t position);

/* The same on 32-bit ARM, where restore_core_regs ends by popping the address of a landing pad. */
bool lost_link_in_restore(const struct code *code, uint32_t position);
/* Whether it is in __cxa_end_cleanup on 32-bit ARM, which has a caller but saves no link. */
bool lost_link_in_end_cleanup(const struct code *code, uint32_t position);

/* On 32-bit ARM getcontext() makes a call with its link stored only in the context. For a position
 * in that function this gives its start, and else NO_POSITION. */
uint32_t lost_link_getcontext(const struct code *code, uint32_t position, bool *has_called);
/* Where it returns to in swapcontext(), or NO_POSITION. This reads the whole segment. */
uint32_t lost_link_find_swapcontext(const struct code *code, uint32_t getcontext);
