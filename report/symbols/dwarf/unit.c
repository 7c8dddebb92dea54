#include "report/symbols/dwarf/unit.h"

#include "common/containers/sorted.h"

enum { STEPS_PER_BYTE = 16, ATTRIBUTES_MAX = 256 };
enum { UNIT_TYPE = 2, UNIT_SKELETON = 4, UNIT_SPLIT = 5, UNIT_SPLIT_TYPE = 6 };
enum { FORM_INDIRECT = 0x16, FORM_IMPLICIT_CONSTANT = 0x21 };

/* How a form is stored, if not as a number of 1 to 8 bytes. */
enum { NO_BYTES = 9, AS_ADDRESS, AS_OFFSET, AS_ULEB, AS_SLEB, AS_TEXT, AS_16_BYTES };

struct form {
    uint8_t storage; /* 0 for a form that we do not know. */
    enum dwarf_class class;
};

/* DWARF 5, table 7.6. */
static const struct form standard_forms[] = {
    [0x01] = {AS_ADDRESS, VALUE_ADDRESS},
    [0x03] = {2, VALUE_BLOCK},
    [0x04] = {4, VALUE_BLOCK},
    [0x05] = {2, VALUE_NUMBER},
    [0x06] = {4, VALUE_NUMBER},
    [0x07] = {8, VALUE_NUMBER},
    [0x08] = {AS_TEXT, VALUE_STRING},
    [0x09] = {AS_ULEB, VALUE_BLOCK},
    [0x0a] = {1, VALUE_BLOCK},
    [0x0b] = {1, VALUE_NUMBER},
    [0x0c] = {1, VALUE_ABSENT}, /* A flag. */
    [0x0d] = {AS_SLEB, VALUE_NUMBER},
    [0x0e] = {AS_OFFSET, VALUE_STRING_OFFSET},
    [0x0f] = {AS_ULEB, VALUE_NUMBER},
    [0x10] = {AS_OFFSET, VALUE_ENTRY_IN_FILE},
    [0x11] = {1, VALUE_ENTRY_IN_UNIT},
    [0x12] = {2, VALUE_ENTRY_IN_UNIT},
    [0x13] = {4, VALUE_ENTRY_IN_UNIT},
    [0x14] = {8, VALUE_ENTRY_IN_UNIT},
    [0x15] = {AS_ULEB, VALUE_ENTRY_IN_UNIT},
    [0x17] = {AS_OFFSET, VALUE_NUMBER},
    [0x18] = {AS_ULEB, VALUE_BLOCK},
    [0x19] = {NO_BYTES, VALUE_ABSENT}, /* A flag that is set. */
    [0x1a] = {AS_ULEB, VALUE_STRING_INDEX},
    [0x1b] = {AS_ULEB, VALUE_ADDRESS_INDEX},
    [0x1c] = {4, VALUE_SHARED_ENTRY},
    [0x1d] = {AS_OFFSET, VALUE_SHARED_STRING_OFFSET},
    [0x1e] = {AS_16_BYTES, VALUE_ABSENT},
    [0x1f] = {AS_OFFSET, VALUE_LINE_STRING_OFFSET},
    [0x20] = {8, VALUE_ABSENT},       /* A type's signature. */
    [0x22] = {AS_ULEB, VALUE_ABSENT}, /* A list of locations. */
    [0x23] = {AS_ULEB, VALUE_RANGE_LIST_INDEX},
    [0x24] = {8, VALUE_SHARED_ENTRY},
    [0x25] = {1, VALUE_STRING_INDEX},
    [0x26] = {2, VALUE_STRING_INDEX},
    [0x27] = {3, VALUE_STRING_INDEX},
    [0x28] = {4, VALUE_STRING_INDEX},
    [0x29] = {1, VALUE_ADDRESS_INDEX},
    [0x2a] = {2, VALUE_ADDRESS_INDEX},
    [0x2b] = {3, VALUE_ADDRESS_INDEX},
    [0x2c] = {4, VALUE_ADDRESS_INDEX},
};

/* What GNU had for split files and dwz before DWARF 5. */
enum { FIRST_GNU_FORM = 0x1f00 };
static const struct form gnu_forms[] = {
    [0x01] = {AS_ULEB, VALUE_ADDRESS_INDEX},
    [0x02] = {AS_ULEB, VALUE_STRING_INDEX},
    [0x20] = {AS_OFFSET, VALUE_SHARED_ENTRY},
    [0x21] = {AS_OFFSET, VALUE_SHARED_STRING_OFFSET},
};

/* Each with its standard number, and another that means the same to us. */
static const uint16_t attribute_numbers[DWARF_ATTRIBUTE_COUNT][2] = {
    [DWARF_NAME] = {0x03},
    [DWARF_LINKAGE_NAME] = {0x6e, 0x2007},
    [DWARF_ORIGIN] = {0x31, 0x47},
    [DWARF_LOW_PC] = {0x11},
    [DWARF_HIGH_PC] = {0x12},
    [DWARF_PC_RANGES] = {0x55},
    [DWARF_CALL_FILE] = {0x58},
    [DWARF_CALL_LINE] = {0x59},
    [DWARF_LINE_TABLE] = {0x10},
    [DWARF_BUILD_FOLDER] = {0x1b},
    [DWARF_SPLIT_NAME] = {0x76, 0x2130},
    [DWARF_SPLIT_ID] = {0x2131},
    [DWARF_STRING_OFFSETS_BASE] = {0x72},
    [DWARF_ADDRESSES_BASE] = {0x73, 0x2133},
    [DWARF_RANGE_LISTS_BASE] = {0x74},
    [DWARF_RANGES_BASE] = {0x2132},
};

static struct form form_of(uint64_t number)
{
    if (number < COUNT_OF(standard_forms))
        return standard_forms[number];
    number -= FIRST_GNU_FORM;
    return number < COUNT_OF(gnu_forms) ? gnu_forms[number] : (struct form){0};
}

static uint64_t take_three_bytes(struct cursor *c)
{
    uint64_t first = cursor_u8(c), rest = cursor_u16(c);
    return c->swap == machine_is_big_endian() ? rest << 8 | first : first << 16 | rest;
}

struct dwarf_value dwarf_take_value(const struct dwarf_unit *unit, struct cursor *c, uint64_t form)
{
    struct form known = form_of(form == FORM_INDIRECT ? cursor_uleb(c) : form);
    struct dwarf_value value = {.class = known.class};

    if (known.class == VALUE_ENTRY_IN_FILE && unit->version == 2)
        known.storage = AS_ADDRESS;
    switch (known.storage) {
    case NO_BYTES:
        break;
    case AS_ADDRESS:
        value.number = cursor_uint(c, unit->address_size);
        break;
    case AS_OFFSET:
        value.number = cursor_uint(c, unit->offset_size);
        break;
    case AS_ULEB:
    case AS_SLEB: /* What we keep is never negative. */
        value.number = cursor_uleb(c);
        break;
    case AS_TEXT:
        value.text = cursor_string(c);
        break;
    case AS_16_BYTES:
        cursor_skip(c, 16);
        break;
    default: /* A size of 0 overruns: nothing behind an unknown form can be found. */
        value.number = known.storage == 3 ? take_three_bytes(c) : cursor_uint(c, known.storage);
    }
    if (known.class == VALUE_BLOCK)
        cursor_skip(c, value.number);
    return value;
}

struct specification {
    uint64_t attribute, form, constant;
};

/* False at the end of a declaration. */
static bool take_specification(struct cursor *c, struct specification *next)
{
    next->attribute = cursor_uleb(c);
    next->form = cursor_uleb(c);
    next->constant = next->form == FORM_IMPLICIT_CONSTANT ? (uint64_t)cursor_sleb(c) : 0;
    return next->attribute != 0;
}

static int compare_abbreviations(const void *a, const void *b)
{
    return ORDER(((const struct abbreviation *)a)->code, ((const struct abbreviation *)b)->code);
}

static uint32_t read_abbreviations(struct dwarf_file *file, uint64_t offset)
{
    uint32_t id = key_set_intern(&file->table_offsets, offset, 0);
    if (id < file->tables.count)
        return id;

    abbreviation_table table = {0};
    struct cursor c = cursor_over(span_from(file->sections[DWARF_ABBREVIATIONS], offset), false);
    /* Unlike the rest, these steps take memory, so they cost what a byte of the file earns. */
    for (uint64_t code; file->steps_left >= STEPS_PER_BYTE && (code = cursor_uleb(&c));) {
        const uint8_t *start = c.at;
        size_t count = 0;
        cursor_uleb(&c); /* Tag. */
        cursor_u8(&c);   /* Whether it has children. */
        for (struct specification next; count <= ATTRIBUTES_MAX && take_specification(&c, &next);)
            count++;
        if (count > ATTRIBUTES_MAX)
            break;
        file->steps_left -= STEPS_PER_BYTE;
        vec_push(&table, (struct abbreviation){code, {start, (size_t)(c.at - start)}});
    }
    vec_sort(&table, compare_abbreviations);
    vec_push(&file->tables, table);
    return id;
}

static const struct abbreviation *find_abbreviation(const abbreviation_table *table, uint64_t code)
{
    /* Compilers number them from 1. */
    bool in_place = code <= table->count && table->items[code - 1].code == code;
    size_t count = in_place ? (size_t)code : sorted_count_up_to(table, code, code);
    return count && table->items[count - 1].code == code ? &table->items[count - 1] : NULL;
}

bool dwarf_take_entry(const struct dwarf_unit *unit, struct cursor *c, struct dwarf_entry *entry)
{
    *entry = (struct dwarf_entry){0};
    if (!cursor_left(c))
        return false;
    uint64_t code = cursor_uleb(c);
    if (code == 0)
        return true;

    const struct abbreviation *abbreviation =
        find_abbreviation(&unit->file->tables.items[unit->abbreviations], code);
    struct cursor plan =
        cursor_over(abbreviation ? abbreviation->declaration : (struct span){0}, false);
    entry->tag = cursor_uleb(&plan);
    entry->has_children = cursor_u8(&plan);
    for (struct specification next; take_specification(&plan, &next);) {
        struct dwarf_value value = next.form == FORM_IMPLICIT_CONSTANT
                                       ? (struct dwarf_value){VALUE_NUMBER, {next.constant}}
                                       : dwarf_take_value(unit, c, next.form);
        for (size_t i = 0; i < DWARF_ATTRIBUTE_COUNT; i++)
            if (next.attribute == attribute_numbers[i][0] ||
                next.attribute == attribute_numbers[i][1])
                entry->values[i] = value;
    }
    c->overrun |= plan.overrun;
    unit->file->damaged |= c->overrun;
    return !c->overrun;
}

struct cursor dwarf_unit_root(const struct dwarf_unit *unit, struct dwarf_entry *root)
{
    struct cursor c = cursor_over(span_from(unit->bytes, unit->root_offset), unit->file->swap);

    if (!dwarf_take_entry(unit, &c, root))
        *root = (struct dwarf_entry){0};
    return c;
}

struct cursor dwarf_take_counted(struct cursor *c, uint8_t *offset_size)
{
    uint64_t length = cursor_u32(c);

    *offset_size = length == UINT32_MAX ? 8 : 4;
    return cursor_over(cursor_take(c, *offset_size == 8 ? cursor_u64(c) : length), c->swap);
}

/* A split unit states no bases: its tables start behind the headers that DWARF 5 gave them. */
static void find_bases(struct dwarf_unit *unit)
{
    const struct span *sections = unit->file->sections;
    uint64_t length_size = unit->offset_size == 8 ? 12 : 4;
    struct dwarf_entry root;

    dwarf_unit_root(unit, &root);
    struct dwarf_value strings = root.values[DWARF_STRING_OFFSETS_BASE];
    struct dwarf_value lists = root.values[DWARF_RANGE_LISTS_BASE];
    if (!strings.class && unit->version >= 5)
        strings.number = length_size + 4;
    unit->string_offsets = span_from(sections[DWARF_STRING_OFFSETS], strings.number);
    unit->range_lists =
        span_from(sections[DWARF_RANGE_LISTS], lists.class ? lists.number : length_size + 8);
    unit->addresses =
        span_from(sections[DWARF_ADDRESSES], root.values[DWARF_ADDRESSES_BASE].number);
    unit->ranges = sections[DWARF_RANGES];
    unit->base_address = dwarf_address(unit, root.values[DWARF_LOW_PC]);
    if (!unit->split_id)
        unit->split_id = root.values[DWARF_SPLIT_ID].number;
}

static void take_unit(struct dwarf_file *file, struct cursor *units)
{
    const uint8_t *start = units->at;
    struct dwarf_unit unit = {file, .offset = (size_t)(start - file->sections[DWARF_INFO].data)};
    struct cursor c = dwarf_take_counted(units, &unit.offset_size);

    unit.version = cursor_u16(&c);
    uint8_t type = unit.version >= 5 ? cursor_u8(&c) : 0;
    unit.address_size = unit.version >= 5 ? cursor_u8(&c) : 0;
    uint64_t abbreviations = cursor_uint(&c, unit.offset_size);
    if (unit.version < 5)
        unit.address_size = cursor_u8(&c);
    if (type == UNIT_SKELETON || type == UNIT_SPLIT)
        unit.split_id = cursor_u64(&c);

    bool is_sound = !c.overrun && unit.version >= 2 && unit.version <= 5 &&
                    (unit.address_size == 4 || unit.address_size == 8);
    file->damaged |= !is_sound;
    if (!is_sound || type == UNIT_TYPE || type == UNIT_SPLIT_TYPE)
        return;
    unit.bytes = (struct span){start, (size_t)(c.end - start)};
    unit.root_offset = (size_t)(c.at - start);
    unit.abbreviations = read_abbreviations(file, abbreviations);
    find_bases(&unit);
    vec_push(&file->units, unit);
}

void dwarf_file_read_units(struct dwarf_file *file)
{
    for (size_t i = 0; i < DWARF_SECTION_COUNT; i++)
        file->steps_left += STEPS_PER_BYTE * (uint64_t)file->sections[i].size;
    for (struct cursor c = cursor_over(file->sections[DWARF_INFO], file->swap); cursor_left(&c);)
        take_unit(file, &c);
}

void dwarf_file_deinit(struct dwarf_file *file)
{
    vec_for_each (abbreviation_table, table, &file->tables)
        vec_deinit(table);
    vec_deinit(&file->tables);
    key_set_deinit(&file->table_offsets);
    vec_deinit(&file->units);
}

static const char *string_at(const struct dwarf_file *file, enum dwarf_section section,
                             uint64_t offset)
{
    struct span rest = file ? span_from(file->sections[section], offset) : (struct span){0};
    return rest.size && rest.data[rest.size - 1] == 0 ? (const char *)rest.data : NULL;
}

/* UINT64_MAX if the table has no such item. */
static uint64_t table_item(const struct dwarf_unit *unit, struct span table, uint64_t index,
                           size_t size)
{
    struct cursor c = cursor_over(table, unit->file->swap);

    cursor_take_array(&c, index, size);
    uint64_t item = cursor_uint(&c, size);
    return c.overrun ? UINT64_MAX : item;
}

const char *dwarf_string(const struct dwarf_unit *unit, struct dwarf_value value)
{
    switch (value.class) {
    case VALUE_STRING:
        return value.text;
    case VALUE_STRING_OFFSET:
        return string_at(unit->file, DWARF_STRINGS, value.number);
    case VALUE_STRING_INDEX:
        return string_at(unit->file, DWARF_STRINGS,
                         table_item(unit, unit->string_offsets, value.number, unit->offset_size));
    case VALUE_LINE_STRING_OFFSET:
        return string_at(unit->file, DWARF_LINE_STRINGS, value.number);
    case VALUE_SHARED_STRING_OFFSET:
        return string_at(unit->file->shared, DWARF_STRINGS, value.number);
    default:
        return NULL;
    }
}

uint64_t dwarf_address(const struct dwarf_unit *unit, struct dwarf_value value)
{
    if (value.class == VALUE_ADDRESS_INDEX)
        return table_item(unit, unit->addresses, value.number, unit->address_size);
    return value.class == VALUE_ADDRESS ? value.number : 0;
}

const struct dwarf_unit *dwarf_follow(const struct dwarf_unit *unit, struct dwarf_value reference,
                                      struct dwarf_entry *entry)
{
    uint64_t offset = reference.number;

    if (reference.class != VALUE_ENTRY_IN_UNIT) {
        const struct dwarf_file *file = reference.class == VALUE_ENTRY_IN_FILE  ? unit->file
                                        : reference.class == VALUE_SHARED_ENTRY ? unit->file->shared
                                                                                : NULL;
        size_t count = file ? sorted_count_up_to(&file->units, offset, offset) : 0;
        if (!count)
            return NULL;
        unit = &file->units.items[count - 1];
        offset -= unit->offset;
    }
    struct cursor c = cursor_over(span_from(unit->bytes, offset), unit->file->swap);
    return dwarf_take_entry(unit, &c, entry) ? unit : NULL;
}
