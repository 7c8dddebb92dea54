#include "report/symbols/tables/jit_map.h"

#include "common/jit_map.h"

void jit_map_parse(struct span text, struct symbol_table *table)
{
    struct jit_line line;

    for (struct span row; text_take_line(&text, &row);)
        if (jit_line_parse(row, &line))
            symbol_table_add(table, line.start, line.size, line.name, 0);
    symbol_table_finish(table, KEEP_LAST_ALIAS);
}

static int compare_places(const void *a, const void *b)
{
    return ORDER(((const struct extension_symbol *)a)->address,
                 ((const struct extension_symbol *)b)->address);
}

void jit_map_restore(const struct recorded_binary *stored, struct symbol_table *table)
{
    VEC(struct extension_symbol) lines = {0};

    vec_for_each (const struct extension_symbol, line, &stored->symbols)
        vec_push(&lines, *line);
    vec_sort(&lines, compare_places);
    vec_for_each (const struct extension_symbol, line, &lines)
        symbol_table_add(table, line->location, line->size, text_of(line->name), 0);
    symbol_table_finish(table, KEEP_LAST_ALIAS);
    vec_deinit(&lines);
}
