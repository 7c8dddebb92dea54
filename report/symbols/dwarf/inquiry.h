/* Finds the source of some addresses, unit by unit. It builds no index: a unit that has any of them
 * is read through once, and each range in it is looked up among the addresses. */
#pragma once

#include "report/symbols/dwarf/unit.h"
#include "report/symbols/tools/position.h"

/* Set the first four fields in zeroed storage. */
struct dwarf_inquiry {
    const uint64_t *addresses; /* Rising. */
    size_t count;
    position_visitor *visit;
    void *context;

    struct dwarf_answer *answers; /* Beside the addresses. */
    const struct dwarf_unit *unit;
    VEC(size_t) held; /* The addresses that `unit` has. */
    VEC(struct inlined_call) calls;
};

/* Whether the unit has addresses that no earlier one had. */
bool dwarf_inquiry_enter(struct dwarf_inquiry *inquiry, const struct dwarf_unit *unit);
/* Visits those. `full` has the functions: the unit itself, or its split unit, or NULL for none. The
 * real function's name is left empty, since the symbols have it. */
void dwarf_inquiry_answer(struct dwarf_inquiry *inquiry, const struct dwarf_unit *full);
void dwarf_inquiry_deinit(struct dwarf_inquiry *inquiry);
