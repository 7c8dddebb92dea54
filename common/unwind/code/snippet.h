/* With -Oz, Clang moves runs of instructions that several functions share into snippets, and calls
 * those. A snippet follows no calling convention: it may make or take down its caller's frame, and
 * the caller may keep its return address in any register that the snippet leaves alone.
 *
 * Nothing marks a snippet. Any callee that runs straight to its end without saving or changing the
 * link register is taken for one. A real function of that shape never `changes_frame`. */
#pragma once

#include "common/unwind/code/values.h"

struct snippet {
    uint32_t start, end; /* Without the jump at its end. */
    uint32_t writes;     /* A mask of registers. */
    bool changes_frame;  /* It moves the sp, or saves or writes a register that calls keep. */
    bool makes_frame;    /* It lowers the sp, or sets it anew. */
    bool calls_on;       /* It ends by jumping to a function, which returns for it. */
};

/* Whether a call with that target, which may be NO_POSITION, leads to one. */
bool snippet_find(const struct code *code, uint32_t target, struct snippet *snippet);
/* The same for the call before a return address. */
bool snippet_before(const struct code *code, uint32_t position, struct snippet *snippet);
/* Its instructions alone, without the call to it or from it. */
void snippet_execute(const struct snippet *snippet, const struct code *code, struct values *values);

/* Whether it is a call, and to more than a snippet. No other kind can fail to return. */
bool calls_function(const struct code *code, const struct decoded *instruction);
/* A mask of the registers that the call before a return address may have overwritten. */
uint32_t call_spoils(const struct code *code, uint32_t position);
