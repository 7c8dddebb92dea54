#include "report/symbols/tables/kallsyms.h"

#include "common/machine/table.h"
#include "common/text.h"
#include "report/host/host.h"

/* The list has no sizes. Without a limit, its last function would claim all code behind it. */
enum { LONGEST_FUNCTION = 256 << 10, BLOCK_SIZE = 16 << 10 };

void kallsyms_init(struct kallsyms *list, FILE *file, const struct binary *kernel)
{
    *list = (struct kallsyms){
        .file = file,
        .anchor_symbol = kernel->anchor_address ? kernel->anchor_symbol : NULL,
        .anchor_address = kernel->anchor_address,
        .machine = machine_of_name(kernel->recording ? kernel->recording->arch : NULL),
    };
}

static void close_file(struct kallsyms *list)
{
    if (list->file)
        (void)fclose(list->file);
    list->file = NULL;
    buffer_deinit(&list->unparsed);
}

void kallsyms_deinit(struct kallsyms *list)
{
    close_file(list);
    symbol_table_deinit(&list->table);
}

/* ADDRESS TYPE NAME, and [MODULE] for some. A reader without permission gets zeros for addresses.
 */
static void parse_line(struct kallsyms *list, struct span line)
{
    uint64_t address;
    if (!text_take_hex(&line, &address) || !address || !text_take_blanks(&line))
        return;
    struct span type = text_take(&line, 1);
    if (!text_take_blanks(&line))
        return;
    struct span name = text_take_word(&line);

    if (list->anchor_symbol && text_equals(name, list->anchor_symbol)) {
        list->shift = list->anchor_address - address;
        list->anchor_symbol = NULL;
    }
    bool is_code = (type.data[0] | 0x20) == 't' || (type.data[0] | 0x20) == 'w';
    if (!is_code || symbol_is_marker(name))
        return;

    address = machine_code_address(list->machine, address);
    list->out_of_order |= address < list->reached;
    list->reached = address;
    bool ends_code = text_equals(name, "_etext") || text_equals(name, "_einittext");
    symbol_table_add(&list->table, address, ends_code ? 0 : LONGEST_FUNCTION, name, TRAIT_UNSIZED);
}

static void read_block(struct kallsyms *list)
{
    struct buffer *unparsed = &list->unparsed;
    ptrdiff_t size = host_read(list->file, buffer_extend(unparsed, BLOCK_SIZE), BLOCK_SIZE);
    unparsed->size -= BLOCK_SIZE - (size_t)MAX(size, 0);

    struct span text = buffer_span(unparsed), line;
    size_t last_end = text_find_last(text, '\n');
    struct span lines = text_take(&text, size <= 0              ? text.size
                                         : last_end < text.size ? last_end + 1
                                                                : 0);
    while (text_take_line(&lines, &line))
        parse_line(list, line);
    /* What has no line end for so long is no such list. */
    if (size <= 0 || text.size > BLOCK_SIZE) {
        close_file(list);
        return;
    }
    memmove(unparsed->data, text.data, text.size);
    unparsed->size = text.size;
}

static bool has_passed(const struct kallsyms *list, uint64_t address)
{
    return address != UINT64_MAX && !list->anchor_symbol && !list->out_of_order &&
           list->reached > address - list->shift;
}

void kallsyms_read_past(struct kallsyms *list, uint64_t address)
{
    for (; list->file && !has_passed(list, address); list->has_grown = true)
        read_block(list);
}

const struct symbol *kallsyms_find(struct kallsyms *list, uint64_t address)
{
    /* Linux perf, too, goes by the last of several names. */
    if (list->has_grown)
        symbol_table_finish(&list->table, KEEP_LAST_ALIAS);
    list->has_grown = false;
    return symbol_table_find(&list->table, address);
}
