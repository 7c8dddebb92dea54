/* The symbol tables that `objdump -t -T -C` prints, in GNU's spelling or LLVM's. */
#pragma once

#include "common/elf.h"
#include "report/symbols/tables/symbol_table.h"

/* Fills and finishes `table` with the symbols of code. `elf` is the file that objdump read: it
 * tells which sections hold code, and where they end. Lines of any other shape are skipped.
 * False if the text is no symbol table at all. */
bool objdump_parse_symbols(struct span text, const struct elf *elf, struct symbol_table *table);
