/* DWARF expressions in call frame information (DWARF 5, 2.5). A rule is learnt once for all
 * samples, so an expression is evaluated over symbols: the pc is known, the registers are not. That
 * serves PLT entries, realigned stacks, signal frames and hand-written assembly. */
#pragma once

#include "common/machine/machine.h"

/* `base + offset`, or `*(base + offset) + addend` if indirect. A constant has no base. */
struct cfi_term {
    uint8_t base;
    bool indirect;
    uint64_t offset, addend;
};

/* False if the result is no such term. The stack starts with `first`, if that is not NULL. */
bool cfi_evaluate(struct cursor expression, const struct machine *machine, uint64_t pc,
                  const struct cfi_term *first, struct cfi_term *result);
