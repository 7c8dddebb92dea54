#include "report/input/perf/embedded_symbols.h"

enum { PAGE_SIZE_MIN = 4096 };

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

    /* A caller is looked up by the byte before it, which here may lie before its method. */
    if (table->is_bytecode && symbol.address) {
        symbol.address--;
        symbol.size = MAX(symbol.size, 1) + 1;
    }
    symbol.name = recording_info_keep(info, symbol.name);
    symbol.location = symbol.address - table->address + table->offset + table->moved_by;
    vec_push(&table->binary->symbols, symbol);
}

static void move_symbols(struct embedded_table *table, uint64_t distance)
{
    if (distance != table->moved_by)
        vec_for_each (struct extension_symbol, symbol, &table->binary->symbols)
            symbol->location += distance - table->moved_by;
    table->moved_by = distance;
}

static void place(struct embedded_table *table, const struct map_record *map, bool as_is)
{
    /* Old recordings do not tell a file's code from its data. Where one mapping has the offset that
     * is usual for this address, that is the code. */
    bool is_usual = map->offset == table->address / PAGE_SIZE_MIN * PAGE_SIZE_MIN;

    if (table->base == BASE_IN_MAPPING && !map->in_kernel && !as_is) {
        if (!table->mapped || is_usual)
            move_symbols(table, map->offset);
    } else if (!table->mapped && as_is) {
        move_symbols(table, table->address - table->offset);
    } else if (!table->mapped && map->in_kernel) {
        move_symbols(table, map->start);
        table->binary->symbol_space = SYMBOLS_BY_ADDRESS;
    }
    table->mapped = true;
}

/* Its segments lie at different distances from their file offsets, so each mapping is made to count
 * from the start of the image. */
static void place_in_image(struct embedded_table *table, struct map_record *map)
{
    if (map->offset == 0)
        table->image_start = map->start;
    else if (table->image_start && table->binary->symbols.count)
        map->offset = map->start - table->image_start;
}

bool embedded_symbols_place(struct embedded_symbols *symbols, struct map_record *map, bool as_is)
{
    uint32_t number = blob_set_find(&symbols->paths, map->path, strlen(map->path));
    if (number == NO_ID)
        return false;

    struct embedded_table *table = &symbols->tables.items[number];
    if (as_is || (table->base == BASE_NONE && !map->in_kernel && table->binary->symbols.count))
        map->offset = map->start;
    if (table->base == BASE_IN_IMAGE)
        place_in_image(table, map);
    else if (table->base != BASE_NONE && map->executable)
        place(table, map, as_is);
    return table->binary->symbols.count != 0;
}

void embedded_symbols_deinit(struct embedded_symbols *symbols)
{
    blob_set_deinit(&symbols->paths);
    vec_deinit(&symbols->tables);
}
