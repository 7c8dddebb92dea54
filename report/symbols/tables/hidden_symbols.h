/* The names in a file that objdump does not print, from our own readers. Each function adds to a
 * table and leaves it to be finished. The names are still mangled. */
#pragma once

#include "report/binaries/locator.h"
#include "report/symbols/tables/symbol_table.h"

/* The exported functions: of an image in memory, or a file that has lost its section headers. */
void hidden_symbols_add_exports(const struct elf *elf, struct symbol_table *table);

/* What stripping leaves: MiniDebugInfo and Go's table of functions. `name` is for the note that a
 * damaged one gets. */
void hidden_symbols_add_remains(const struct elf *elf, const char *name,
                                struct symbol_table *table);
