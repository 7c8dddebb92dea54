/* The addresses that an entry's code has: one range, or a list in either of DWARF's two layouts. */
#pragma once

#include "report/symbols/dwarf/unit.h"

typedef void dwarf_range_visitor(void *context, uint64_t start, uint64_t end);

/* Leaves out what the linker discarded, which it moves to address 0 or 1. */
void dwarf_visit_ranges(const struct dwarf_unit *unit, const struct dwarf_entry *entry,
                        dwarf_range_visitor *visit, void *context);
