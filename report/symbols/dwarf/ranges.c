#include "report/symbols/dwarf/ranges.h"

/* DWARF 5, table 7.30. */
enum {
    LIST_END,
    LIST_BASE_INDEX,
    LIST_INDEX_INDEX,
    LIST_INDEX_LENGTH,
    LIST_OFFSETS,
    LIST_BASE,
    LIST_START_END,
    LIST_START_LENGTH,
};

enum { LOWEST_ADDRESS = 2 };

struct range_reader {
    const struct dwarf_unit *unit;
    dwarf_range_visitor *visit;
    void *context;
};

static void offer(const struct range_reader *reader, uint64_t start, uint64_t end)
{
    if (start >= LOWEST_ADDRESS && start < end)
        reader->visit(reader->context, start, end);
}

static void read_pairs(const struct range_reader *reader, struct span list)
{
    const struct dwarf_unit *unit = reader->unit;
    struct cursor c = cursor_over(list, unit->file->swap);
    uint64_t base = unit->base_address, new_base = UINT64_MAX >> (64 - 8 * unit->address_size);

    while (dwarf_may_step(unit->file)) {
        uint64_t start = cursor_uint(&c, unit->address_size);
        uint64_t end = cursor_uint(&c, unit->address_size);
        if (!start && !end)
            break;
        if (start == new_base)
            base = end;
        else
            offer(reader, base + start, base + end);
    }
    unit->file->damaged |= c.overrun;
}

static uint64_t take_address(const struct dwarf_unit *unit, struct cursor *c, bool by_index)
{
    return by_index
               ? dwarf_address(unit, (struct dwarf_value){VALUE_ADDRESS_INDEX, {cursor_uleb(c)}})
               : cursor_uint(c, unit->address_size);
}

static void read_list(const struct range_reader *reader, struct span list)
{
    const struct dwarf_unit *unit = reader->unit;
    struct cursor c = cursor_over(list, unit->file->swap);
    uint64_t base = unit->base_address;

    for (uint8_t kind; (kind = cursor_u8(&c)) != LIST_END && dwarf_may_step(unit->file);) {
        bool by_index = kind < LIST_OFFSETS;
        uint64_t start =
            kind == LIST_OFFSETS ? base + cursor_uleb(&c) : take_address(unit, &c, by_index);
        if (kind == LIST_BASE_INDEX || kind == LIST_BASE)
            base = start;
        else if (kind == LIST_INDEX_INDEX || kind == LIST_START_END)
            offer(reader, start, take_address(unit, &c, by_index));
        else if (kind <= LIST_START_LENGTH)
            offer(reader, start, (kind == LIST_OFFSETS ? base : start) + cursor_uleb(&c));
        else
            cursor_skip(&c, UINT64_MAX);
    }
    unit->file->damaged |= c.overrun;
}

void dwarf_visit_ranges(const struct dwarf_unit *unit, const struct dwarf_entry *entry,
                        dwarf_range_visitor *visit, void *context)
{
    const struct range_reader reader = {unit, visit, context};
    struct dwarf_value list = entry->values[DWARF_PC_RANGES], high = entry->values[DWARF_HIGH_PC];

    if (list.class == VALUE_RANGE_LIST_INDEX) {
        struct cursor offsets = cursor_over(unit->range_lists, unit->file->swap);
        cursor_take_array(&offsets, list.number, unit->offset_size);
        uint64_t offset = cursor_uint(&offsets, unit->offset_size);
        read_list(&reader, span_from(unit->range_lists, offsets.overrun ? UINT64_MAX : offset));
    } else if (list.class && unit->version >= 5) {
        read_list(&reader, span_from(unit->file->sections[DWARF_RANGE_LISTS], list.number));
    } else if (list.class) {
        read_pairs(&reader, span_from(unit->ranges, list.number));
    } else if (high.class) {
        uint64_t low = dwarf_address(unit, entry->values[DWARF_LOW_PC]);
        offer(&reader, low,
              high.class == VALUE_NUMBER ? low + high.number : dwarf_address(unit, high));
    }
}
