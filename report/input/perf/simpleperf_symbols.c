#include "report/input/perf/simpleperf_symbols.h"

#include "common/text.h"

enum file_kind { KIND_KERNEL, KIND_MODULE, KIND_ELF, KIND_DEX, KIND_SYMBOL_MAP };

#define NO_OFFSET UINT64_MAX

/* `offset` is that of the lowest address of code: in the file, or for a module in memory. */
static uint32_t add_table(struct perf_file *file, const char *path, uint64_t kind,
                          uint64_t lowest_address, uint64_t offset)
{
    struct embedded_table table = {
        .binary =
            recording_info_add_binary(file->info, kind == KIND_KERNEL ? KERNEL_PATH : path, NULL),
        .base = kind == KIND_MODULE || offset == NO_OFFSET ? BASE_IN_MAPPING : BASE_IN_FILE,
        .address = lowest_address,
        .offset = offset == NO_OFFSET ? 0 : offset,
    };

    if (kind == KIND_KERNEL || kind == KIND_SYMBOL_MAP)
        table.base = BASE_NONE;
    else if (kind == KIND_DEX)
        table = (struct embedded_table){
            .binary = table.binary, .base = BASE_IN_FILE, .is_bytecode = true};
    return embedded_symbols_add_table(&file->symbols, table);
}

static struct extension_symbol take_packed_symbol(struct cursor *c)
{
    struct extension_symbol symbol = {.address = cursor_u64(c)};

    symbol.size = cursor_u32(c);
    symbol.name = cursor_string(c);
    return symbol;
}

static bool take_packed_file(struct perf_file *file, struct cursor c)
{
    const char *path = cursor_string(&c);
    uint32_t kind = cursor_u32(&c);
    uint64_t lowest_address = cursor_u64(&c);
    uint32_t count = cursor_u32(&c);
    struct cursor symbols = c;

    for (uint32_t i = 0; i < count && !c.overrun; i++)
        take_packed_symbol(&c);
    if (c.overrun)
        return false;
    uint64_t offset = cursor_left(&c) == 8 ? cursor_u64(&c) : NO_OFFSET;

    uint32_t table = add_table(file, path, kind, lowest_address, offset);
    for (uint32_t i = 0; i < count; i++)
        embedded_symbols_add(&file->symbols, table, file->info, take_packed_symbol(&symbols));
    return true;
}

static void for_each_file(struct perf_file *file, struct cursor *c,
                          bool (*take)(struct perf_file *file, struct cursor entry))
{
    while (cursor_left(c) && !c->overrun) {
        struct cursor entry = cursor_over(cursor_take(c, cursor_u32(c)), c->swap);
        c->overrun = c->overrun || !take(file, entry);
    }
}

void simpleperf_apply_files(struct perf_file *file, struct cursor *c)
{
    for_each_file(file, c, take_packed_file);
}

enum wire_type { WIRE_NUMBER = 0, WIRE_64 = 1, WIRE_BYTES = 2, WIRE_32 = 5 };
enum {
    FILE_PATH = 1,
    FILE_KIND,
    FILE_LOWEST_ADDRESS,
    FILE_SYMBOL,
    FILE_DEX,
    FILE_ELF,
    FILE_MODULE
};
enum { SYMBOL_ADDRESS = 1, SYMBOL_SIZE, SYMBOL_NAME };
enum { DETAIL_OFFSET = 1, FIELDS_KEPT = 8 };

struct protobuf_field {
    uint64_t number;
    struct span bytes;
};

/* Returns the field's tag. */
static uint64_t take_field(struct cursor *c, struct protobuf_field *field)
{
    uint64_t key = cursor_uleb(c);

    *field = (struct protobuf_field){0};
    switch (key & 7) {
    case WIRE_NUMBER:
        field->number = cursor_uleb(c);
        break;
    case WIRE_BYTES:
        field->bytes = cursor_take(c, cursor_uleb(c));
        break;
    default:
        cursor_skip(c, (key & 7) == WIRE_64 ? 8 : (key & 7) == WIRE_32 ? 4 : UINT64_MAX);
    }
    return key >> 3;
}

/* Keeps the last value of each field with a small tag. Those that are absent are zero. */
static bool take_message(struct cursor c, struct protobuf_field fields[FIELDS_KEPT])
{
    memset(fields, 0, FIELDS_KEPT * sizeof *fields);
    while (cursor_left(&c)) {
        struct protobuf_field field;
        uint64_t tag = take_field(&c, &field);
        if (tag < FIELDS_KEPT)
            fields[tag] = field;
    }
    return !c.overrun;
}

static const char *string_of(struct span bytes, struct buffer *text)
{
    text->size = 0;
    buffer_put(text, bytes.data, bytes.size);
    return buffer_text(text);
}

static bool take_protobuf_file(struct perf_file *file, struct cursor c)
{
    struct protobuf_field fields[FIELDS_KEPT], inner[FIELDS_KEPT], field;
    if (!take_message(c, fields))
        return false;
    uint64_t kind = fields[FILE_KIND].number;
    if (!take_message(
            cursor_over(fields[kind == KIND_MODULE ? FILE_MODULE : FILE_ELF].bytes, false), inner))
        return false;

    struct buffer text = {0};
    uint32_t table = add_table(file, string_of(fields[FILE_PATH].bytes, &text), kind,
                               fields[FILE_LOWEST_ADDRESS].number, inner[DETAIL_OFFSET].number);
    bool good = true;
    while (good && cursor_left(&c)) {
        if (take_field(&c, &field) != FILE_SYMBOL)
            continue;
        good = take_message(cursor_over(field.bytes, false), inner);
        struct extension_symbol symbol = {
            .name = string_of(inner[SYMBOL_NAME].bytes, &text),
            .address = inner[SYMBOL_ADDRESS].number,
            .size = inner[SYMBOL_SIZE].number,
        };
        if (good)
            embedded_symbols_add(&file->symbols, table, file->info, symbol);
    }
    buffer_deinit(&text);
    return good;
}

void simpleperf_apply_protobuf_files(struct perf_file *file, struct cursor *c)
{
    for_each_file(file, c, take_protobuf_file);
}

/* The text of /proc/kallsyms: "ADDRESS TYPE NAME", then maybe a tab and a module. */
void simpleperf_apply_kallsyms(struct perf_file *file, struct cursor *c)
{
    struct buffer text = {0};
    uint32_t table = add_table(file, KERNEL_PATH, KIND_KERNEL, 0, 0);
    struct span lines = text_before_nul(cursor_take(c, cursor_u32(c))), line;

    for (uint64_t address; text_take_line(&lines, &line);) {
        if (!text_take_hex(&line, &address) || !address || line.size < 4 ||
            !strchr("tTwW", text_take(&line, 3).data[1]))
            continue;
        embedded_symbols_add(
            &file->symbols, table, file->info,
            (struct extension_symbol){.name = string_of(text_take_word(&line), &text),
                                      .address = address});
    }
    buffer_deinit(&text);
}

void simpleperf_apply_binary(struct perf_file *file, struct cursor *c)
{
    uint64_t kind = cursor_u64(c);
    uint64_t id = cursor_u64(c);
    uint64_t lowest_address = cursor_u64(c);
    const char *path = cursor_string(c);

    if (!c->overrun)
        key_map_add(&file->simpleperf.tables, id, 0,
                    add_table(file, path, kind, lowest_address, NO_OFFSET));
}

void simpleperf_apply_symbol(struct perf_file *file, struct cursor *c)
{
    struct extension_symbol symbol = {.address = cursor_u64(c)};
    symbol.size = cursor_u64(c);
    const uint32_t *table = key_map_find(&file->simpleperf.tables, cursor_u64(c), 0);
    symbol.name = cursor_string(c);

    c->overrun |= !table;
    if (!c->overrun)
        embedded_symbols_add(&file->symbols, *table, file->info, symbol);
}
