#include "report/symbols/tables/symbol_table.h"

#include "common/containers/hash_index.h"
#include "common/containers/sorted.h"
#include "common/text.h"

void symbol_table_add(struct symbol_table *table, uint64_t address, uint64_t size, struct span name,
                      unsigned traits)
{
    if (!name.size || name.size >= UINT32_MAX - table->names.size)
        return;

    vec_push(&table->symbols, (struct symbol){.address = address,
                                              .size = MIN(size, UINT64_MAX - address),
                                              .name = (uint32_t)table->names.size,
                                              .traits = traits});
    buffer_put(&table->names, name.data, name.size);
    buffer_put_u8(&table->names, 0);
}

static int compare_symbols(const void *left, const void *right)
{
    const struct symbol *a = left, *b = right;
    return a->address != b->address ? ORDER(a->address, b->address) : ORDER(a->name, b->name);
}

static bool is_sorted(const struct symbol_table *table)
{
    for (size_t i = 1; i < table->symbols.count; i++)
        if (table->symbols.items[i].address < table->symbols.items[i - 1].address)
            return false;
    return true;
}

/* The preferences are Linux perf's, so that both tools call a function the same. */
static bool is_better_alias(const struct symbol_table *table, const struct symbol *candidate,
                            const struct symbol *best)
{
    static const struct {
        unsigned trait;
        bool wanted;
    } preferences[] = {
        {TRAIT_UNSIZED, false}, {TRAIT_LABEL, false}, {TRAIT_WEAK, false}, {TRAIT_GLOBAL, true}};

    for (size_t i = 0; i < COUNT_OF(preferences); i++)
        if ((candidate->traits ^ best->traits) & preferences[i].trait)
            return ((candidate->traits & preferences[i].trait) != 0) == preferences[i].wanted;

    const char *name = symbol_name(table, candidate), *best_name = symbol_name(table, best);
    size_t underscores = strspn(name, "_"), best_underscores = strspn(best_name, "_");
    if (underscores != best_underscores)
        return underscores < best_underscores;
    return strlen(name) > strlen(best_name);
}

/* Searches from the symbol `index` outwards. */
static uint32_t holder_of(const struct symbol *symbols, uint32_t index, uint64_t address)
{
    while (index != NO_ID && address - symbols[index].address >= symbols[index].size)
        index = symbols[index].outer;
    return index;
}

/* Places `symbol` behind the `count` finished ones, and returns their new count. */
static uint32_t settle(struct symbol *symbols, uint32_t count, struct symbol symbol)
{
    struct symbol *previous = count ? &symbols[count - 1] : NULL;
    if (previous && previous->traits & TRAIT_UNSIZED)
        previous->size = MIN(previous->size, symbol.address - previous->address);

    symbol.outer = holder_of(symbols, previous ? count - 1 : NO_ID, symbol.address);
    if (symbol.outer != NO_ID) {
        const struct symbol *outer = &symbols[symbol.outer];
        if (symbol.traits & TRAIT_LABEL)
            return count;
        if (symbol.traits & TRAIT_UNSIZED)
            symbol.size = MIN(symbol.size, outer->address + outer->size - symbol.address);
    }
    symbols[count] = symbol;
    return count + 1;
}

void symbol_table_finish(struct symbol_table *table, enum alias_rule rule)
{
    if (!is_sorted(table))
        vec_sort(&table->symbols, compare_symbols);

    struct symbol *symbols = table->symbols.items;
    uint32_t kept = 0;
    for (size_t i = 0; i < table->symbols.count;) {
        struct symbol best = symbols[i];
        for (i++; i < table->symbols.count && symbols[i].address == best.address; i++)
            if (rule == KEEP_LAST_ALIAS || is_better_alias(table, &symbols[i], &best))
                best = symbols[i];
        kept = settle(symbols, kept, best);
    }
    table->symbols.count = kept;
}

void symbol_table_deinit(struct symbol_table *table)
{
    vec_deinit(&table->symbols);
    buffer_deinit(&table->names);
}

const struct symbol *symbol_table_find(const struct symbol_table *table, uint64_t address)
{
    size_t count = sorted_count_up_to(&table->symbols, address, address);
    uint32_t found = count ? holder_of(table->symbols.items, (uint32_t)count - 1, address) : NO_ID;
    return found == NO_ID ? NULL : &table->symbols.items[found];
}

const struct symbol *symbol_table_find_newest(const struct symbol_table *table, uint64_t address)
{
    const struct symbol *symbols = table->symbols.items,
                        *newest = symbol_table_find(table, address);
    for (uint32_t i = newest ? holder_of(symbols, newest->outer, address) : NO_ID; i != NO_ID;
         i = holder_of(symbols, symbols[i].outer, address))
        if (symbols[i].name > newest->name)
            newest = &symbols[i];
    return newest;
}

bool symbol_is_marker(struct span name)
{
    if (text_take_prefix(&name, "$"))
        return name.size == 1 || (name.size > 1 && name.data[1] == '.') ||
               text_starts_with(name, "xrv");
    return text_starts_with(name, ".L");
}
