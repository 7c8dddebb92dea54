#include "report/symbols/tables/stored_symbols.h"

#include "common/containers/sorted.h"
#include "common/text.h"
#include "report/symbols/tables/symbol_table.h"

/* Of those at one place, the last is found: so put a name, and then a size, last. */
static int compare_stored(const void *left, const void *right)
{
    const struct extension_symbol *a = left, *b = right;
    if (a->location != b->location)
        return ORDER(a->location, b->location);
    if (!a->name[0] != !b->name[0])
        return a->name[0] ? 1 : -1;
    return a->size != b->size ? ORDER(a->size, b->size) : strcmp(b->name, a->name);
}

void stored_symbols_update(struct stored_symbols *stored)
{
    if (stored->sorted.count == stored->source->symbols.count)
        return;
    stored->sorted.count = 0;
    vec_for_each (struct extension_symbol, symbol, &stored->source->symbols) {
        vec_push(&stored->sorted, *symbol);
        /* hiperf stores mapping symbols too. They still end the function before them. */
        if (symbol_is_marker(text_of(symbol->name)))
            vec_last(&stored->sorted)->name = "";
    }
    vec_sort(&stored->sorted, compare_stored);
}

void stored_symbols_deinit(struct stored_symbols *stored)
{
    vec_deinit(&stored->sorted);
}

const struct extension_symbol *stored_symbols_find(const struct stored_symbols *stored,
                                                   uint64_t location)
{
    size_t count = sorted_count_up_to(&stored->sorted, location, location);
    const struct extension_symbol *symbol = count ? &stored->sorted.items[count - 1] : NULL;
    return symbol && (!symbol->size || location - symbol->location < symbol->size) ? symbol : NULL;
}
