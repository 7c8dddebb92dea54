#include "common/elf.h"

enum { CLASS_32 = 1, CLASS_64 = 2, DATA_LITTLE = 1, DATA_BIG = 2, INDEX_IN_SECTION_ZERO = 0xffff };

/* Tools look up addresses by scanning the segments, so a file may not claim thousands. */
enum { MOST_SEGMENTS = 256 };

static size_t segment_entry_size(const struct elf *elf)
{
    return elf->is_64 ? 56 : 32;
}

static size_t section_entry_size(const struct elf *elf)
{
    return elf->is_64 ? 64 : 40;
}

static size_t symbol_entry_size(const struct elf *elf)
{
    return elf->is_64 ? 24 : 16;
}

static inline uint64_t read_word(const struct elf *elf, struct cursor *c)
{
    return elf->is_64 ? cursor_u64(c) : cursor_u32(c);
}

static inline struct cursor table_entry(const struct elf *elf, struct span table, size_t index,
                                        size_t size)
{
    return cursor_over(span_part(table, (uint64_t)index * size, size), elf->swap);
}

/* Cuts a string table back to its last NUL, so that every offset inside names a string. */
static struct span string_table(struct span bytes)
{
    while (bytes.size && bytes.data[bytes.size - 1])
        bytes.size--;
    return bytes;
}

static const char *string_at(struct span table, uint32_t offset)
{
    return offset < table.size ? (const char *)table.data + offset : "";
}

static void find_sections(struct elf *elf, uint64_t offset, uint64_t count, size_t names_index)
{
    size_t entry_size = section_entry_size(elf);

    /* Numbers that do not fit the header are kept in the first section. */
    elf->section_table = span_part(elf->image, offset, entry_size);
    struct elf_section first = elf_section_at(elf, 0);
    if (count == 0)
        count = MIN(first.size, UINT32_MAX);
    if (names_index == INDEX_IN_SECTION_ZERO)
        names_index = first.link;

    elf->section_table = span_part(elf->image, offset, count * entry_size);
    elf->section_count = elf->section_table.size / entry_size;
    elf->section_names = string_table(elf_section_at(elf, names_index).bytes);
}

static struct elf_segment largest_code_segment(const struct elf *elf)
{
    struct elf_segment largest = {0};

    for (size_t i = 0; i < elf->segment_count; i++) {
        struct elf_segment segment = elf_segment_at(elf, i);
        if (segment.type == SEGMENT_LOAD && segment.flags & SEGMENT_EXECUTE &&
            segment.memory_size > largest.memory_size)
            largest = segment;
    }
    return largest;
}

bool elf_init(struct elf *elf, struct span image)
{
    *elf = (struct elf){0};
    if (image.size < 52 || memcmp(image.data, "\177ELF", 4) != 0)
        return false;
    uint8_t class = image.data[4], order = image.data[5];
    if ((class != CLASS_32 && class != CLASS_64) || (order != DATA_LITTLE && order != DATA_BIG))
        return false;

    elf->image = image;
    elf->is_64 = class == CLASS_64;
    elf->swap = (order == DATA_BIG) != machine_is_big_endian();

    struct cursor c = cursor_over(image, elf->swap);
    cursor_skip(&c, 16);
    elf->type = cursor_u16(&c);
    elf->machine = cursor_u16(&c);
    cursor_skip(&c, 4); /* Version. */
    elf->entry = read_word(elf, &c);
    uint64_t segments_at = read_word(elf, &c), sections_at = read_word(elf, &c);
    elf->flags = cursor_u32(&c);
    cursor_skip(&c, 2); /* Header size. */
    size_t segment_size = cursor_u16(&c), segment_count = cursor_u16(&c);
    size_t section_size = cursor_u16(&c), section_count = cursor_u16(&c);
    size_t names_index = cursor_u16(&c);

    if (segment_size == segment_entry_size(elf) && segment_count <= MOST_SEGMENTS) {
        elf->segment_table = span_part(image, segments_at, segment_count * segment_size);
        elf->segment_count = elf->segment_table.size / segment_size;
        elf->code = largest_code_segment(elf);
    }
    if (sections_at && section_size == section_entry_size(elf))
        find_sections(elf, sections_at, section_count, names_index);
    return !c.overrun;
}

struct elf_segment elf_segment_at(const struct elf *elf, size_t index)
{
    struct cursor c = table_entry(elf, elf->segment_table, index, segment_entry_size(elf));
    struct elf_segment segment = {.type = cursor_u32(&c)};

    if (elf->is_64)
        segment.flags = cursor_u32(&c);
    segment.offset = read_word(elf, &c);
    segment.address = read_word(elf, &c);
    read_word(elf, &c); /* Physical address. */
    segment.file_size = read_word(elf, &c);
    segment.memory_size = read_word(elf, &c);
    if (!elf->is_64)
        segment.flags = cursor_u32(&c);
    segment.alignment = read_word(elf, &c);
    return segment;
}

bool elf_find_segment(const struct elf *elf, uint32_t type, struct elf_segment *segment)
{
    for (size_t i = 0; i < elf->segment_count; i++) {
        struct cursor c = table_entry(elf, elf->segment_table, i, segment_entry_size(elf));
        if (cursor_u32(&c) == type) {
            *segment = elf_segment_at(elf, i);
            return true;
        }
    }
    return false;
}

struct elf_section elf_section_at(const struct elf *elf, size_t index)
{
    struct cursor c = table_entry(elf, elf->section_table, index, section_entry_size(elf));
    struct elf_section section = {.name = string_at(elf->section_names, cursor_u32(&c))};

    section.type = cursor_u32(&c);
    section.flags = read_word(elf, &c);
    section.address = read_word(elf, &c);
    section.offset = read_word(elf, &c);
    section.size = read_word(elf, &c);
    section.link = cursor_u32(&c);
    section.info = cursor_u32(&c);
    if (section.type != SECTION_NOBITS)
        section.bytes = span_part(elf->image, section.offset, section.size);
    return section;
}

bool elf_find_section(const struct elf *elf, const char *name, struct elf_section *section)
{
    for (size_t i = 1; i < elf->section_count; i++) {
        struct cursor c = table_entry(elf, elf->section_table, i, section_entry_size(elf));
        if (strcmp(string_at(elf->section_names, cursor_u32(&c)), name) == 0) {
            *section = elf_section_at(elf, i);
            return true;
        }
    }
    return false;
}

/* GNU's hash table does not say how many symbols there are. The last one ends the chain that starts
 * last, and the end of a chain has bit 0 set. */
static uint64_t count_by_gnu_hash(const struct elf *elf, struct cursor c)
{
    uint32_t buckets = cursor_u32(&c), first_hashed = cursor_u32(&c), filter_words = cursor_u32(&c);
    uint64_t last = 0;

    cursor_skip(&c, 4 + (uint64_t)filter_words * (elf->is_64 ? 8 : 4));
    for (; buckets && !c.overrun; buckets--) {
        uint32_t start = cursor_u32(&c);
        last = MAX(last, start);
    }
    if (last < first_hashed)
        return first_hashed;
    cursor_skip(&c, 4 * (last - first_hashed));
    while (!(cursor_u32(&c) & 1) && !c.overrun)
        last++;
    return c.overrun ? 0 : last + 1;
}

/* As the loader finds them, which needs no section headers. */
static struct elf_symbols symbols_of_dynamic_segment(const struct elf *elf)
{
    enum { HASH = 4, NAMES = 5, TABLE = 6, NAMES_SIZE = 10, GNU_HASH = 0x6ffffef5 };
    uint64_t values[NAMES_SIZE + 1] = {0}, gnu_hash = 0;
    struct elf_segment dynamic;
    if (!elf_find_segment(elf, SEGMENT_DYNAMIC, &dynamic))
        return (struct elf_symbols){0};

    struct cursor c = cursor_over(elf_bytes_at(elf, dynamic.address), elf->swap);
    for (uint64_t tag; (tag = read_word(elf, &c));) {
        uint64_t value = read_word(elf, &c);
        if (tag < COUNT_OF(values))
            values[tag] = value;
        else if (tag == GNU_HASH)
            gnu_hash = value;
    }
    if (!values[TABLE] || !(values[HASH] || gnu_hash))
        return (struct elf_symbols){0};

    c = cursor_over(elf_bytes_at(elf, values[HASH] ? values[HASH] + 4 : gnu_hash), elf->swap);
    uint64_t count = values[HASH] ? cursor_u32(&c) : count_by_gnu_hash(elf, c);
    struct span table =
        span_part(elf_bytes_at(elf, values[TABLE]), 0, count * symbol_entry_size(elf));
    struct span names = span_part(elf_bytes_at(elf, values[NAMES]), 0, values[NAMES_SIZE]);
    return (struct elf_symbols){table.size / symbol_entry_size(elf), table, string_table(names)};
}

struct elf_symbols elf_symbols(const struct elf *elf, uint32_t type)
{
    if (type == SECTION_DYNSYM && !elf->section_count)
        return symbols_of_dynamic_segment(elf);
    for (size_t i = 1; i < elf->section_count; i++) {
        struct elf_section section = elf_section_at(elf, i);
        if (section.type == type)
            return (struct elf_symbols){
                .count = section.bytes.size / symbol_entry_size(elf),
                .table = section.bytes,
                .names = string_table(elf_section_at(elf, section.link).bytes),
            };
    }
    return (struct elf_symbols){0};
}

struct elf_symbol elf_symbol_at(const struct elf *elf, const struct elf_symbols *symbols,
                                size_t index)
{
    struct cursor c = table_entry(elf, symbols->table, index, symbol_entry_size(elf));
    struct elf_symbol symbol = {.name = string_at(symbols->names, cursor_u32(&c))};

    if (!elf->is_64) {
        symbol.value = cursor_u32(&c);
        symbol.size = cursor_u32(&c);
    }
    uint8_t info = cursor_u8(&c);
    symbol.type = info & 15;
    symbol.binding = info >> 4;
    cursor_skip(&c, 1); /* Visibility. */
    symbol.section = cursor_u16(&c);
    if (elf->is_64) {
        symbol.value = cursor_u64(&c);
        symbol.size = cursor_u64(&c);
    }
    return symbol;
}

struct build_id elf_build_id(const struct elf *elf)
{
    struct build_id id = {0};

    /* Sections first: the segments of a debug-only file may point at other bytes. */
    for (size_t i = 1; i < elf->section_count && !id.size; i++) {
        struct elf_section section = elf_section_at(elf, i);
        if (section.type == SECTION_NOTE)
            id = build_id_in_notes(section.bytes, elf->swap);
    }
    for (size_t i = 0; i < elf->segment_count && !id.size; i++) {
        struct elf_segment segment = elf_segment_at(elf, i);
        if (segment.type == SEGMENT_NOTE)
            id = build_id_in_notes(span_part(elf->image, segment.offset, segment.file_size),
                                   elf->swap);
    }
    return id;
}

bool elf_address_of_offset(const struct elf *elf, uint64_t offset, uint64_t *address)
{
    bool found = false;

    if (LIKELY(offset - elf->code.offset < elf->code.file_size)) {
        *address = offset - elf->code.offset + elf->code.address;
        return true;
    }
    for (size_t i = 0; i < elf->segment_count; i++) {
        struct elf_segment segment = elf_segment_at(elf, i);
        if (segment.type != SEGMENT_LOAD || offset - segment.offset >= segment.file_size)
            continue;
        *address = offset - segment.offset + segment.address;
        found = true;
        if (segment.flags & SEGMENT_EXECUTE)
            break;
    }
    return found;
}

struct span elf_bytes_at(const struct elf *elf, uint64_t address)
{
    for (size_t i = 0; i < elf->segment_count; i++) {
        struct elf_segment segment = elf_segment_at(elf, i);
        uint64_t skip = address - segment.address;
        if (segment.type == SEGMENT_LOAD && skip < segment.file_size)
            return span_part(elf->image, segment.offset + skip, segment.file_size - skip);
    }
    return (struct span){0};
}

bool elf_has_instructions(const struct elf *elf)
{
    bool emptied = false;
    for (size_t i = 1; i < elf->section_count; i++) {
        struct elf_section section = elf_section_at(elf, i);
        if (section.flags & SECTION_EXECUTE && section.type != SECTION_NOBITS)
            return true;
        emptied |= (section.flags & SECTION_EXECUTE) != 0;
    }
    return !emptied;
}
