/* Symbol tables kept on disk between reports. The cache only ever saves time: an entry that is
 * missing or damaged is a miss, and one that cannot be written is left out. */
#pragma once

#include "common/elf.h"
#include "report/symbols/tables/symbol_table.h"
#include "report/symbols/tools/toolbox.h"

/* The entry for what `tool` prints about `elf`, for the caller to free.
 * Beside the build id, the name covers the file's symbol sections and the tool, since a stripped
 * copy has the same id, and another tool may print other names. */
NEVER_NULL char *symbol_cache_entry(const char *directory, const struct elf *elf,
                                    const struct tool *tool);

/* `table` is empty, and stays so on a miss. */
bool symbol_cache_load(const char *entry, struct symbol_table *table);
/* The entry appears whole or not at all, so reports may run side by side. */
void symbol_cache_store(const char *directory, const char *entry, const struct symbol_table *table);
/* Removes the oldest entries of a cache that has grown too large. */
void symbol_cache_trim(const char *directory);
