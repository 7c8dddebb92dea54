/* The layouts are those of pcHeader, _func and moduledata in Go's src/runtime. */
#include "common/go_table.h"

#include "common/containers/sorted.h"

/* These bound the work for one look-up. Go's largest functions and names stay far below them. */
enum { NAME_SIZE_MAX = 1 << 15, VALUES_SIZE_MAX = 1 << 20, SEGMENTS_MAX = 16, CANDIDATES_MAX = 16 };
enum { HEADER_TEXT_WORD = 2, MODULE_TEXT_WORD = 22 };

static uint64_t number_at(const struct go_table *table, struct span bytes, uint64_t offset,
                          size_t size)
{
    struct cursor c = cursor_over(span_part(bytes, offset, size), table->swap);
    return cursor_uint(&c, size);
}

static const char *string_at(struct span strings, uint64_t offset)
{
    struct span rest = span_from(strings, offset);
    return rest.size && memchr(rest.data, 0, MIN(rest.size, NAME_SIZE_MAX))
               ? (const char *)rest.data
               : "";
}

/* Of a start in the index, and of the offset beside it. */
static size_t field_size(const struct go_table *table)
{
    return table->version >= 18 ? 4 : table->word_size;
}

static uint64_t start_at(const void *context, size_t index)
{
    const struct go_table *table = context;
    return table->text +
           number_at(table, table->index, 2 * index * field_size(table), field_size(table));
}

/* The dynamic relocations that have addends. Each is an address, a kind and a value. */
static struct span relocations_of(const struct elf *elf, size_t word)
{
    enum { DYNAMIC_RELA = 7, DYNAMIC_RELA_SIZE = 8 };
    struct elf_segment dynamic = {0};
    uint64_t address = 0, size = 0;

    elf_find_segment(elf, SEGMENT_DYNAMIC, &dynamic);
    struct cursor c =
        cursor_over(span_part(elf->image, dynamic.offset, dynamic.file_size), elf->swap);
    for (uint64_t tag; (tag = cursor_uint(&c, word)) != 0;) {
        uint64_t value = cursor_uint(&c, word);
        address = tag == DYNAMIC_RELA ? value : address;
        size = tag == DYNAMIC_RELA_SIZE ? value : size;
    }
    return span_part(elf_bytes_at(elf, address), 0, size);
}

/* In a position-independent file a linker may leave a pointer 0, and its value in a relocation. */
static uint64_t pointer_at(const struct go_table *table, const struct elf *elf, uint64_t address)
{
    size_t word = table->word_size;
    uint64_t value = number_at(table, elf_bytes_at(elf, address), 0, word);
    struct span relocations = relocations_of(elf, word);

    for (size_t at = 0; !value && at < relocations.size; at += 3 * word)
        if (number_at(table, relocations, at, word) == address)
            value = number_at(table, relocations, at + 2 * word, word);
    return value;
}

/* Since Go 1.26 only the module's data has the start of the text. That data opens with pointers to
 * the table and to its names. 0 if it is not found. */
static uint64_t find_module(const struct go_table *table, const struct elf *elf, uint64_t address,
                            uint64_t names)
{
    size_t word = table->word_size;
    struct span relocations = relocations_of(elf, word);
    struct elf_section module;

    if (elf_find_section(elf, ".go.module", &module))
        return module.address;
    for (size_t at = 0; at < relocations.size; at += 3 * word)
        if (number_at(table, relocations, at + 2 * word, word) == names)
            return number_at(table, relocations, at, word) - word;
    for (size_t i = 0; i < MIN(elf->segment_count, SEGMENTS_MAX); i++) {
        struct elf_segment segment = elf_segment_at(elf, i);
        struct span data = span_part(elf->image, segment.offset, segment.file_size);
        for (size_t at = 0; segment.flags & SEGMENT_WRITE && at < data.size; at += word)
            if (number_at(table, data, at, word) == address &&
                number_at(table, data, at + word, word) == names)
                return segment.address + at;
    }
    return 0;
}

/* 0 unless the bytes start like a table. */
static uint8_t version_of(const struct elf *elf, struct span bytes)
{
    static const uint8_t versions[16] = {[0xb] = 2, [0xa] = 16, [0x0] = 18, [0x1] = 20};
    struct cursor c = cursor_over(bytes, elf->swap);
    uint32_t magic = cursor_u32(&c);

    if (magic >> 4 != 0xfffffff || cursor_u16(&c) != 0 || !cursor_u8(&c))
        return 0;
    return cursor_u8(&c) == (elf->is_64 ? 8 : 4) ? versions[magic & 15] : 0;
}

static bool read_header(struct go_table *table, const struct elf *elf, uint64_t address)
{
    struct span all = elf_bytes_at(elf, address);
    struct cursor c = cursor_over(all, elf->swap);
    size_t word = elf->is_64 ? 8 : 4;

    *table = (struct go_table){
        .version = version_of(elf, all), .word_size = (uint8_t)word, .swap = elf->swap};
    if (!table->version)
        return false;
    table->quantum = (uint8_t)number_at(table, all, 6, 1);
    cursor_skip(&c, 8);
    uint64_t count = cursor_uint(&c, word);
    if (count >= all.size / (2 * field_size(table)))
        return false;

    if (table->version == 2) {
        table->functions = table->names = table->files = table->values = all;
        table->index = span_from(all, 8 + word);
        table->units = span_from(all, number_at(table, table->index, (2 * count + 1) * word, 4));
    } else {
        cursor_skip(&c, table->version >= 18 ? 2 * word : word);
        uint64_t names = cursor_uint(&c, word);
        table->names = span_from(all, names);
        table->units = span_from(all, cursor_uint(&c, word));
        table->files = span_from(all, cursor_uint(&c, word));
        table->values = span_from(all, cursor_uint(&c, word));
        table->index = table->functions = span_from(all, cursor_uint(&c, word));
        if (table->version >= 18)
            table->text = pointer_at(table, elf, address + 8 + HEADER_TEXT_WORD * word);
        if (table->version >= 18 && !table->text)
            table->text = pointer_at(table, elf,
                                     find_module(table, elf, address, address + names) +
                                         MODULE_TEXT_WORD * word);
    }

    struct go_function first;
    if (table->index.size / field_size(table) > 2 * count && (table->text || table->version < 18))
        table->count = (size_t)count;
    if (!go_table_function_at(table, 0, &first) || !first.name[0])
        table->count = 0;
    return table->count > 0;
}

/* By a section, or by Go's note, since llvm-strip scrambles the names of Go's sections. In a file
 * without sections, also by the data that Go's linker puts first. */
static bool has_go_code(const struct elf *elf)
{
    static const char build_info[] = "\xff Go buildinf:";
    struct elf_section section;

    if (elf_find_section(elf, ".go.buildinfo", &section) ||
        elf_find_section(elf, ".note.go.buildid", &section))
        return true;
    for (size_t i = 0; i < MIN(elf->segment_count, SEGMENTS_MAX); i++) {
        struct elf_segment segment = elf_segment_at(elf, i);
        struct span bytes = span_part(elf->image, segment.offset, MIN(segment.file_size, 1 << 16));
        bool is_note = segment.type == SEGMENT_NOTE;
        bool is_data = !elf->section_count && segment.flags & SEGMENT_WRITE;
        for (size_t at = 0; (is_note || is_data) && at + 16 <= bytes.size; at += 4)
            if (is_note ? memcmp(bytes.data + at + 12, "Go\0", 4) == 0
                        : memcmp(bytes.data + at, build_info, sizeof build_info - 1) == 0)
                return true;
    }
    return false;
}

/* An external linker merges the table into another section, and sstrip removes them all. */
static bool search_segments(struct go_table *table, const struct elf *elf)
{
    unsigned tried = 0;

    for (size_t i = 0; i < MIN(elf->segment_count, SEGMENTS_MAX); i++) {
        struct elf_segment segment = elf_segment_at(elf, i);
        struct span bytes = span_part(elf->image, segment.offset, segment.file_size);
        for (size_t at = 0; segment.type == SEGMENT_LOAD && at + 8 <= bytes.size; at += 4)
            if (load_u16(bytes.data + at + 1) == 0xffff && version_of(elf, span_from(bytes, at)) &&
                tried++ < CANDIDATES_MAX && read_header(table, elf, segment.address + at))
                return true;
    }
    return false;
}

enum go_table_state go_table_init(struct go_table *table, const struct elf *elf)
{
    struct elf_section section;

    *table = (struct go_table){0};
    if (elf_find_section(elf, ".gopclntab", &section) ||
        elf_find_section(elf, ".data.rel.ro.gopclntab", &section)) {
        if (section.type == SECTION_NOBITS) /* A debug-only file. */
            return GO_TABLE_ABSENT;
        return read_header(table, elf, section.address) ? GO_TABLE_READ : GO_TABLE_DAMAGED;
    }
    return has_go_code(elf) && search_segments(table, elf) ? GO_TABLE_READ : GO_TABLE_ABSENT;
}

bool go_table_function_at(const struct go_table *table, size_t index, struct go_function *function)
{
    if (index >= table->count)
        return false;
    size_t size = field_size(table);
    uint64_t offset = number_at(table, table->index, (2 * index + 1) * size, size);
    struct cursor c = cursor_over(span_from(table->functions, offset), table->swap);

    *function = (struct go_function){.start = table->text + cursor_uint(&c, size),
                                     .end = start_at(table, index + 1)};
    function->name = string_at(table->names, cursor_u32(&c));
    cursor_skip(&c, 8); /* The size of its arguments, and where it runs deferred calls. */
    function->frame_sizes = cursor_u32(&c);
    function->files = cursor_u32(&c);
    function->lines = cursor_u32(&c);
    if (table->version >= 16) {
        cursor_skip(&c, 4);
        function->unit = cursor_u32(&c);
        cursor_skip(&c,
                    table->version >= 20 ? 5 : 1); /* Its first line since 1.20, and its kind. */
        function->flags = cursor_u8(&c);
    }
    return !c.overrun && function->start == start_at(table, index) &&
           function->start <= function->end;
}

bool go_table_find(const struct go_table *table, uint64_t address, struct go_function *function)
{
    size_t count = sorted_search(table, table->count, start_at, address);
    return count && go_table_function_at(table, count - 1, function) &&
           address >= function->start && address < function->end;
}

/* Values are listed as pairs: a change, in zigzag form, and for how many quanta the result holds.
 * The list starts from -1, and a later change of 0 ends it. */
static int32_t value_at(const struct go_table *table, const struct go_function *function,
                        uint32_t list, uint64_t address)
{
    struct span bytes = span_from(table->values, list);
    struct cursor c =
        cursor_over((struct span){bytes.data, MIN(bytes.size, VALUES_SIZE_MAX)}, false);
    uint32_t value = UINT32_MAX;

    for (uint64_t end = function->start; list;) {
        uint32_t change = (uint32_t)cursor_uleb(&c);
        if (c.overrun || (!change && end != function->start))
            break;
        value += change & 1 ? ~(change >> 1) : change >> 1;
        end += cursor_uleb(&c) * table->quantum;
        if (address < end)
            return (int32_t)value;
    }
    return -1;
}

int32_t go_table_frame_size(const struct go_table *table, const struct go_function *function,
                            uint64_t address)
{
    return value_at(table, function, function->frame_sizes, address);
}

uint32_t go_table_line(const struct go_table *table, const struct go_function *function,
                       uint64_t address, const char **file)
{
    int32_t number = value_at(table, function, function->files, address);
    int32_t line = value_at(table, function, function->lines, address);
    uint64_t place = 4 * ((uint64_t)function->unit + (uint32_t)number);

    *file = span_part(table->units, place, 4).size
                ? string_at(table->files, number_at(table, table->units, place, 4))
                : "";
    return line > 0 && **file ? (uint32_t)line : 0;
}
