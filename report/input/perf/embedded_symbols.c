#include "report/input/perf/embedded_symbols.h"

uint32_t embedded_symbols_add_table(struct embedded_symbols *symbols, struct embedded_table table)
{
    uint32_t number = blob_set_intern_text(&symbols->paths, table.binary->path);

    if (number == symbols->tables.count) {
        if (table.base == BASE_NONE) {
            table.binary->symbol_space = SYMBOLS_BY_ADDRESS;
            table.address = table.offset = 0;
        }
        vec_push(&symbols->tables, table);
    }
    return number;
}

void embedded_symbols_add(struct embedded_symbols *symbols, uint32_t number,
                          struct recording_info *info, struct extension_symbol symbol)
{
    const struct embedded_table *table = &symbols->tables.items[number];

    symbol.name = recording_info_keep(info, symbol.name);
    symbol.location = symbol.address - table->address + table->offset;
    vec_push(&table->binary->symbols, symbol);
}

static void move_symbols(struct embedded_table *table, uint64_t distance)
{
    table->offset += distance;
    vec_for_each (struct extension_symbol, symbol, &table->binary->symbols)
        symbol->location += distance;
}

bool embedded_symbols_place(struct embedded_symbols *symbols, struct map_record *map, bool as_is)
{
    uint32_t number = blob_set_find(&symbols->paths, map->path, strlen(map->path));
    if (number == NO_ID)
        return false;

    struct embedded_table *table = &symbols->tables.items[number];
    if (as_is)
        map->offset = map->start;
    if (!table->mapped && table->base != BASE_NONE && map->executable) {
        table->mapped = true;
        if (as_is) {
            move_symbols(table, table->address - table->offset);
        } else if (map->in_kernel) {
            move_symbols(table, map->start);
            table->binary->symbol_space = SYMBOLS_BY_ADDRESS;
        } else if (table->base == BASE_IN_MAPPING) {
            move_symbols(table, map->offset);
        }
    }
    return table->binary->symbols.count != 0;
}

void embedded_symbols_deinit(struct embedded_symbols *symbols)
{
    blob_set_deinit(&symbols->paths);
    vec_deinit(&symbols->tables);
}
