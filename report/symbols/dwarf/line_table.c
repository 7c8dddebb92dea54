/* DWARF 5, section 6.2. */
#include "report/symbols/dwarf/line_table.h"

enum { CONTENT_PATH = 1, CONTENT_FOLDER = 2 };
enum {
    OP_EXTENDED,
    OP_COPY,
    OP_ADVANCE_ADDRESS,
    OP_ADVANCE_LINE,
    OP_SET_FILE,
    OP_ADVANCE_ADDRESS_BY_CONSTANT = 8,
    OP_ADVANCE_ADDRESS_BY_BYTES,
};
enum { EXTENDED_END_SEQUENCE = 1, EXTENDED_SET_ADDRESS = 2 };

/* Before version 5 the lists count from 1, and folder 0 is that of the build. */
static void take_old_list(struct line_table *table, struct cursor *c, file_list *list)
{
    vec_push(list, (struct listed_file){0});
    for (const char *name; *(name = cursor_string(c)) && dwarf_may_step(table->unit.file);) {
        vec_push(list, (struct listed_file){.name = name});
        if (list == &table->files) {
            vec_last(list)->folder = cursor_uleb(c);
            cursor_uleb(c); /* Time. */
            cursor_uleb(c); /* Size. */
        }
    }
}

static void take_list(struct line_table *table, struct cursor *c, file_list *list)
{
    const struct dwarf_unit *unit = &table->unit;
    unsigned field_count = cursor_u8(c);
    const struct cursor fields = *c;

    for (unsigned i = 0; i < 2 * field_count; i++)
        cursor_uleb(c);
    uint64_t count = cursor_uleb(c);
    c->overrun |= count > cursor_left(c);
    for (; count && !c->overrun; count--) {
        struct cursor field = fields;
        struct listed_file item = {0};
        for (unsigned i = 0; i < field_count && dwarf_may_step(unit->file); i++) {
            uint64_t content = cursor_uleb(&field);
            struct dwarf_value value = dwarf_take_value(unit, c, cursor_uleb(&field));
            if (content == CONTENT_PATH)
                item.name = dwarf_string(unit, value);
            else if (content == CONTENT_FOLDER)
                item.folder = value.number;
        }
        vec_push(list, item);
    }
}

void line_table_init(struct line_table *table, const struct dwarf_unit *unit,
                     const struct dwarf_entry *root)
{
    struct dwarf_file *file = unit->file;
    struct dwarf_value offset = root->values[DWARF_LINE_TABLE];

    *table = (struct line_table){*unit, .build_folder =
                                            dwarf_string(unit, root->values[DWARF_BUILD_FOLDER])};
    if (offset.class != VALUE_NUMBER)
        return;
    struct cursor all =
        cursor_over(span_from(file->sections[DWARF_LINES], offset.number), file->swap);
    struct cursor whole = dwarf_take_counted(&all, &table->unit.offset_size);
    uint16_t version = table->unit.version = cursor_u16(&whole);
    cursor_skip(&whole, version >= 5 ? 2 : 0); /* The sizes of addresses and segments. */
    struct cursor c =
        cursor_over(cursor_take(&whole, cursor_uint(&whole, table->unit.offset_size)), file->swap);

    table->instruction_size = cursor_u8(&c);
    cursor_skip(&c, version >= 4 ? 2 : 1); /* Operations per instruction; `is_stmt`. */
    table->line_base = (int8_t)cursor_u8(&c);
    table->line_range = cursor_u8(&c);
    table->first_special = cursor_u8(&c);
    table->operand_counts = cursor_take(&c, (uint64_t)table->first_special - 1);
    (version >= 5 ? take_list : take_old_list)(table, &c, &table->folders);
    (version >= 5 ? take_list : take_old_list)(table, &c, &table->files);

    if (c.overrun || !table->line_range || version < 2 || version > 5)
        file->damaged = true;
    else
        table->program = cursor_take(&whole, cursor_left(&whole));
}

void line_table_deinit(struct line_table *table)
{
    vec_deinit(&table->folders);
    vec_deinit(&table->files);
}

/* The build may have been on Windows. */
static bool is_absolute(const char *path)
{
    return path[0] == '/' || path[0] == '\\' || (path[0] && path[1] == ':');
}

void line_table_path(const struct line_table *table, uint64_t file, struct buffer *path)
{
    if (file >= table->files.count || !table->files.items[file].name)
        return;

    struct listed_file listed = table->files.items[file];
    const char *folder =
        listed.folder < table->folders.count ? table->folders.items[listed.folder].name : NULL;
    const char *parts[] = {table->build_folder, folder, listed.name};
    size_t start = path->size;
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (!parts[i] || !parts[i][0])
            continue;
        if (is_absolute(parts[i]))
            path->size = start;
        buffer_format(path, "%s%s", path->size > start ? "/" : "", parts[i]);
    }
}

struct machine_state {
    struct line_row row;      /* The registers. Its `end` is not used. */
    struct line_row previous; /* It reaches up to the next row of its sequence. */
    bool is_placed;           /* A linker sets the address of a discarded sequence to 0. */
};

enum step { STEP_ON, STEP_ROW, STEP_LAST_ROW };

static enum step take_extended(struct cursor *c, struct machine_state *state)
{
    struct cursor operands = cursor_over(cursor_take(c, cursor_uleb(c)), c->swap);
    uint8_t operation = cursor_u8(&operands);

    if (operation == EXTENDED_SET_ADDRESS) {
        state->row.start = cursor_uint(&operands, cursor_left(&operands));
        state->is_placed = state->row.start != 0;
    }
    return operation == EXTENDED_END_SEQUENCE ? STEP_LAST_ROW : STEP_ON;
}

static enum step take_step(const struct line_table *table, struct cursor *c,
                           struct machine_state *state)
{
    struct line_row *row = &state->row;
    unsigned operation = cursor_u8(c);
    uint64_t unit = table->instruction_size;

    if (operation >= table->first_special) {
        unsigned advance = operation - table->first_special;
        row->start += unit * (advance / table->line_range);
        row->line += (uint32_t)table->line_base + advance % table->line_range;
        return STEP_ROW;
    }
    switch (operation) {
    case OP_EXTENDED:
        return take_extended(c, state);
    case OP_COPY:
        return STEP_ROW;
    case OP_ADVANCE_ADDRESS:
        row->start += unit * cursor_uleb(c);
        break;
    case OP_ADVANCE_LINE:
        row->line += (uint32_t)cursor_sleb(c);
        break;
    case OP_SET_FILE:
        row->file = cursor_uleb(c);
        break;
    case OP_ADVANCE_ADDRESS_BY_CONSTANT:
        row->start += unit * ((255U - table->first_special) / table->line_range);
        break;
    case OP_ADVANCE_ADDRESS_BY_BYTES:
        row->start += cursor_u16(c);
        break;
    default:
        for (unsigned left = table->operand_counts.data[operation - 1]; left; left--)
            cursor_uleb(c);
    }
    return STEP_ON;
}

void line_table_visit(const struct line_table *table,
                      void (*visit)(void *context, const struct line_row *row), void *context)
{
    static const struct machine_state initial = {.row = {.file = 1, .line = 1},
                                                 .previous.start = UINT64_MAX};
    struct dwarf_file *file = table->unit.file;
    struct cursor c = cursor_over(table->program, file->swap);

    for (struct machine_state state = initial; cursor_left(&c) && dwarf_may_step(file);) {
        enum step step = take_step(table, &c, &state);
        if (step == STEP_ON)
            continue;
        state.previous.end = state.row.start;
        if (state.is_placed && state.previous.start < state.previous.end)
            visit(context, &state.previous);
        state.previous = state.row;
        if (step == STEP_LAST_ROW)
            state = initial;
    }
    file->damaged |= c.overrun;
}
