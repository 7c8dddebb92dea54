/* Names by address, whatever their source. Add the symbols in any order, finish the table, then
 * look addresses up. Zeroed storage is an empty table, and it owns its names. */
#pragma once

#include "common/buffer.h"
#include "common/containers/vec.h"

enum symbol_trait {
    TRAIT_GLOBAL = 1 << 0,
    TRAIT_WEAK = 1 << 1,
    TRAIT_LABEL = 1 << 2,   /* Not declared a function. */
    TRAIT_UNSIZED = 1 << 3, /* `size` is only a limit: it ends at the next symbol. */
};

/* No pointers and no padding: the cache stores these as they are. */
struct symbol {
    uint64_t address, size;
    uint32_t name;  /* An offset in `names`, so it also tells which was added first. */
    uint32_t outer; /* The earlier symbol that this one starts in, or NO_ID. */
    uint64_t traits;
};

struct symbol_table {
    VEC(struct symbol) symbols;
    struct buffer names;
};

/* Which of several names for one address stays. */
enum alias_rule { KEEP_BEST_ALIAS, KEEP_LAST_ALIAS };

void symbol_table_add(struct symbol_table *table, uint64_t address, uint64_t size, struct span name,
                      unsigned traits);
/* More may be added afterwards, if it is then finished again. */
void symbol_table_finish(struct symbol_table *table, enum alias_rule rule);
void symbol_table_deinit(struct symbol_table *table);

/* The innermost symbol that holds the address, or NULL. */
const struct symbol *symbol_table_find(const struct symbol_table *table, uint64_t address);

/* Of those that hold it, the one that was added last. */
const struct symbol *symbol_table_find_newest(const struct symbol_table *table, uint64_t address);

/* `$a`, `$t`, `$d` and `$x` mark the instruction set, and `.L` starts the assembler's own labels.
 */
bool symbol_is_marker(struct span name);

static inline const char *symbol_name(const struct symbol_table *table, const struct symbol *symbol)
{
    return (const char *)table->names.data + symbol->name;
}
