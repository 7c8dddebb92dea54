#include "record/symbols/name_table.h"

#include "common/containers/sorted.h"

enum { ENTRIES_PER_RESTART = 32 };

void name_table_add(struct name_table *table, uint64_t address, const char *name, bool is_global)
{
    bool is_alias = table->count && address == table->last_address;
    size_t length = strnlen(name, TABLE_NAME_SIZE - 1), shared = 0;

    if (is_alias && !alias_is_better(name, is_global, table->last_name, table->last_is_global))
        return;
    if (!is_alias && table->count++ % ENTRIES_PER_RESTART == 0) {
        vec_push(&table->restarts, (struct name_restart){address, table->entries.size});
        table->last_address = address;
        table->last_name[0] = '\0';
    }
    while (shared < MIN(length, UINT8_MAX) && name[shared] == table->last_name[shared])
        shared++;

    buffer_put_uleb(&table->entries, address - table->last_address);
    buffer_put_u8(&table->entries, (uint8_t)shared);
    memcpy(table->last_name, name, length);
    table->last_name[length] = '\0';
    buffer_put(&table->entries, table->last_name + shared, length - shared + 1);
    table->last_address = address;
    table->last_is_global = is_global;
}

/* Each entry has the letters that it does not share with the one before. */
static void take_name(struct cursor *c, char name[TABLE_NAME_SIZE])
{
    size_t shared = cursor_u8(c);
    const char *rest = cursor_string(c);

    memcpy(name + shared, rest, strlen(rest) + 1);
}

struct function name_table_find(const struct name_table *table, uint64_t address,
                                char name[TABLE_NAME_SIZE])
{
    const struct name_restart *restarts = table->restarts.items;
    size_t next = sorted_count_up_to(&table->restarts, address, address);
    size_t count = table->restarts.count;
    uint64_t end = next < count ? restarts[next].address : UINT64_MAX;
    if (next == 0)
        return (struct function){0, end, NULL};

    size_t from = restarts[next - 1].offset;
    size_t to = next < count ? restarts[next].offset : table->entries.size;
    struct cursor c = cursor_over(span_part(buffer_span(&table->entries), from, to - from), false);
    struct function function = {restarts[next - 1].address, end, name};
    while (cursor_left(&c)) {
        uint64_t start = function.start + cursor_uleb(&c);
        if (start > address) {
            function.end = start;
            break;
        }
        function.start = start;
        take_name(&c, name);
    }
    return function;
}

void name_table_visit(const struct name_table *table,
                      void (*visit)(void *context, uint64_t address, const char *name),
                      void *context)
{
    struct cursor c = cursor_over(buffer_span(&table->entries), false);
    char name[TABLE_NAME_SIZE];
    uint64_t address = 0;

    for (size_t next = 0; cursor_left(&c);) {
        size_t offset = table->entries.size - cursor_left(&c);
        if (next < table->restarts.count && table->restarts.items[next].offset == offset)
            address = table->restarts.items[next++].address;
        address += cursor_uleb(&c);
        take_name(&c, name);
        visit(context, address, name);
    }
}

void name_table_deinit(struct name_table *table)
{
    buffer_deinit(&table->entries);
    vec_deinit(&table->restarts);
}
