#include "report/symbols/dwarf/split.h"

#include <stdio.h>

#include "report/binaries/debug_section.h"

static const struct {
    const char *name;
    uint32_t column; /* Its number in the index of a package. */
} section_kinds[DWARF_SECTION_COUNT] = {
    [DWARF_INFO] = {"info", 1},
    [DWARF_ABBREVIATIONS] = {"abbrev", 3},
    [DWARF_STRINGS] = {"str", 0},
    [DWARF_STRING_OFFSETS] = {"str_offsets", 6},
    [DWARF_RANGE_LISTS] = {"rnglists", 8},
    [DWARF_RANGES] = {"ranges", 0},
    [DWARF_ADDRESSES] = {"addr", 0},
    [DWARF_LINES] = {"line", 0},
    [DWARF_LINE_STRINGS] = {"line_str", 0},
};

void dwarf_sections_init(struct dwarf_sections *sections, const struct located_file *file,
                         bool is_split)
{
    *sections = (struct dwarf_sections){.swap = file->elf.swap};
    for (size_t i = 0; i < (is_split ? DWARF_RANGES : DWARF_SECTION_COUNT); i++) {
        char name[32];
        (void)snprintf(name, sizeof name, "%s%s", section_kinds[i].name, is_split ? ".dwo" : "");
        sections->bytes[i] = debug_section_read(file, name, &sections->storage[i]);
    }
    if (is_split)
        sections->package_index =
            debug_section_read(file, "cu_index", &sections->storage[DWARF_SECTION_COUNT]);
}

void dwarf_sections_deinit(struct dwarf_sections *sections)
{
    for (size_t i = 0; i < COUNT_OF(sections->storage); i++)
        buffer_deinit(&sections->storage[i]);
}

static struct dwarf_file file_over(const struct dwarf_sections *sections)
{
    struct dwarf_file file = {.swap = sections->swap};

    memcpy(file.sections, sections->bytes, sizeof file.sections);
    return file;
}

void dwarf_open_whole(struct dwarf_file *file, const struct dwarf_sections *sections,
                      struct dwarf_file *shared)
{
    *file = file_over(sections);
    file->shared = shared;
    dwarf_file_read_units(file);
}

/* A cursor at one of a table's items. */
static struct cursor item_at(struct span table, uint64_t index, size_t size, bool swap)
{
    return cursor_over(span_part(table, index * size, size), swap);
}

/* The index is a hash table from a unit's id to its row in a table of offsets and one of sizes,
 * which have a column for each section (DWARF 5, section 7.3.5.3). */
static bool narrow_to_unit(struct dwarf_file *file, struct span index, uint64_t id)
{
    enum { MOST_PROBES = 256, MOST_COLUMNS = 16 };
    struct cursor c = cursor_over(index, file->swap);

    cursor_skip(&c, 4); /* Version. */
    uint64_t columns = cursor_u32(&c), rows = cursor_u32(&c), slots = cursor_u32(&c), row = 0;
    struct span ids = cursor_take_array(&c, slots, 8),
                row_of_slot = cursor_take_array(&c, slots, 4);
    struct cursor kinds = cursor_over(cursor_take_array(&c, columns, 4), c.swap);
    struct span offsets = cursor_take_array(&c, rows * columns, 4);
    struct span sizes = cursor_take_array(&c, rows * columns, 4);
    if (c.overrun || columns > MOST_COLUMNS)
        return false;

    for (uint64_t probe = 0; probe < MOST_PROBES && !row; probe++) {
        uint64_t slot = (id + probe * (id >> 32 | 1)) & (slots - 1);
        struct cursor key = item_at(ids, slot, 8, c.swap);
        struct cursor value = item_at(row_of_slot, slot, 4, c.swap);
        row = cursor_u64(&key) == id ? cursor_u32(&value) : 0;
    }
    for (uint64_t cell = (row - 1) * columns; row && cursor_left(&kinds); cell++) {
        struct cursor offset = item_at(offsets, cell, 4, c.swap);
        struct cursor size = item_at(sizes, cell, 4, c.swap);
        uint32_t kind = cursor_u32(&kinds);
        for (size_t i = 0; i < DWARF_SECTION_COUNT; i++)
            if (kind && kind == section_kinds[i].column)
                file->sections[i] =
                    span_part(file->sections[i], cursor_u32(&offset), cursor_u32(&size));
    }
    return row;
}

/* Addresses need relocating, so they stay in the program, and so did ranges before DWARF 5. */
static void inherit(struct dwarf_unit *unit, const struct dwarf_unit *skeleton)
{
    struct dwarf_entry root;

    dwarf_unit_root(skeleton, &root);
    unit->addresses = skeleton->addresses;
    unit->base_address = skeleton->base_address;
    unit->ranges = span_from(skeleton->ranges, root.values[DWARF_RANGES_BASE].number);
    if (!unit->range_lists.size)
        unit->range_lists = skeleton->range_lists;
}

const struct dwarf_unit *dwarf_open_split(struct dwarf_file *file,
                                          const struct dwarf_sections *sections,
                                          const struct dwarf_unit *skeleton)
{
    *file = file_over(sections);
    if (sections->package_index.size &&
        !narrow_to_unit(file, sections->package_index, skeleton->split_id))
        return NULL;

    dwarf_file_read_units(file);
    vec_for_each (struct dwarf_unit, unit, &file->units) {
        if (unit->split_id == skeleton->split_id) {
            inherit(unit, skeleton);
            return unit;
        }
    }
    return NULL;
}

struct shared_link dwarf_shared_link(const struct elf *elf)
{
    struct elf_section section;
    bool is_standard = elf_find_section(elf, ".debug_sup", &section);
    if (!is_standard && !elf_find_section(elf, ".gnu_debugaltlink", &section))
        return (struct shared_link){"", elf_build_id(elf)};

    struct cursor c = cursor_over(section.bytes, elf->swap);
    cursor_skip(&c, is_standard ? 3 : 0); /* Version, and which of the two files this is. */
    const char *path = cursor_string(&c);
    return (struct shared_link){
        path, build_id_from(cursor_take(&c, is_standard ? cursor_uleb(&c) : cursor_left(&c)))};
}
