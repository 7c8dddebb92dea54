/* The units of .debug_info and their entries, in DWARF 2 to 5 with GNU's extensions. Only the
 * attributes that tell where code came from are kept. Nothing in a file is trusted: what cannot be
 * read sets `damaged` and reads as absent. */
#pragma once

#include "common/containers/key_set.h"
#include "common/cursor.h"

enum dwarf_section {
    DWARF_INFO,
    DWARF_ABBREVIATIONS,
    DWARF_STRINGS,
    DWARF_STRING_OFFSETS,
    DWARF_RANGE_LISTS,
    /* A split file has only those above. */
    DWARF_RANGES,
    DWARF_ADDRESSES,
    DWARF_LINES,
    DWARF_LINE_STRINGS,
    DWARF_SECTION_COUNT,
};

enum dwarf_attribute {
    DWARF_NAME,
    DWARF_LINKAGE_NAME,
    DWARF_ORIGIN, /* The entry that this one is an instance or the definition of. */
    DWARF_LOW_PC,
    DWARF_HIGH_PC,
    DWARF_PC_RANGES,
    DWARF_CALL_FILE,
    DWARF_CALL_LINE,
    /* Of a unit's root. */
    DWARF_LINE_TABLE,
    DWARF_BUILD_FOLDER,
    DWARF_SPLIT_NAME,
    DWARF_SPLIT_ID,
    DWARF_STRING_OFFSETS_BASE,
    DWARF_ADDRESSES_BASE,
    DWARF_RANGE_LISTS_BASE,
    DWARF_RANGES_BASE,
    DWARF_ATTRIBUTE_COUNT,
};

/* What a value's `number` is. */
enum dwarf_class {
    VALUE_ABSENT,
    VALUE_NUMBER,
    VALUE_BLOCK, /* The size of bytes that we skip. */
    VALUE_ADDRESS,
    VALUE_ADDRESS_INDEX,
    VALUE_RANGE_LIST_INDEX,
    VALUE_STRING, /* Nothing: it has `text`. */
    VALUE_STRING_OFFSET,
    VALUE_STRING_INDEX,
    VALUE_LINE_STRING_OFFSET,
    VALUE_SHARED_STRING_OFFSET, /* "Shared" is in the file that dwz made. */
    VALUE_ENTRY_IN_UNIT,
    VALUE_ENTRY_IN_FILE,
    VALUE_SHARED_ENTRY,
};

struct dwarf_value {
    enum dwarf_class class;
    union {
        uint64_t number;
        const char *text;
    };
};

struct dwarf_entry {
    uint64_t tag; /* 0 ends a list of children. */
    bool has_children;
    struct dwarf_value values[DWARF_ATTRIBUTE_COUNT];
};

struct dwarf_unit {
    struct dwarf_file *file;
    uint64_t offset;   /* In DWARF_INFO. */
    struct span bytes; /* From its header on. */
    size_t root_offset;
    uint16_t version;
    uint8_t address_size, offset_size;
    uint32_t abbreviations; /* In the file's `tables`. */
    uint64_t split_id;      /* Common to a skeleton and its split unit; else 0. */

    /* What its indexes and offsets count from. */
    struct span string_offsets, addresses, range_lists, ranges;
    uint64_t base_address;
};

struct abbreviation {
    uint64_t code;
    struct span declaration;
};

typedef VEC(struct abbreviation) abbreviation_table;

/* Set the first three fields in zeroed storage. The sections stay the caller's. It must not move
 * once it has units. */
struct dwarf_file {
    struct span sections[DWARF_SECTION_COUNT];
    bool swap;
    struct dwarf_file *shared; /* What dwz moved out of it, or NULL. */

    bool damaged;
    uint64_t steps_left; /* See dwarf_may_step(). */
    VEC(struct dwarf_unit) units;
    struct key_set table_offsets;
    VEC(abbreviation_table) tables;
};

void dwarf_file_read_units(struct dwarf_file *file);
void dwarf_file_deinit(struct dwarf_file *file);

/* Any number of entries can point at one long table or list. So each step through one is paid from
 * a budget that grows with the file, and a file that runs out counts as damaged. */
static inline bool dwarf_may_step(struct dwarf_file *file)
{
    file->damaged |= file->steps_left == 0;
    return file->steps_left && file->steps_left--;
}

/* Takes a unit or a table that starts with its length, which also tells its offsets' size. */
struct cursor dwarf_take_counted(struct cursor *c, uint8_t *offset_size);
struct dwarf_value dwarf_take_value(const struct dwarf_unit *unit, struct cursor *c, uint64_t form);
/* False at the end of the unit, or at damage. */
bool dwarf_take_entry(const struct dwarf_unit *unit, struct cursor *c, struct dwarf_entry *entry);
/* Reads the unit's root, and returns a cursor at the entry behind it. */
struct cursor dwarf_unit_root(const struct dwarf_unit *unit, struct dwarf_entry *root);

/* NULL if it is no string, or its section is missing. */
const char *dwarf_string(const struct dwarf_unit *unit, struct dwarf_value value);
uint64_t dwarf_address(const struct dwarf_unit *unit, struct dwarf_value value);
/* Reads the entry that `reference` leads to, and returns its unit. NULL if it leads nowhere. */
const struct dwarf_unit *dwarf_follow(const struct dwarf_unit *unit, struct dwarf_value reference,
                                      struct dwarf_entry *entry);
