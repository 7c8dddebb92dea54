#include "report/binaries/elf_traits.h"

#include <zlib.h>

#include "common/text.h"

static bool is_code_segment(struct elf_segment segment)
{
    return segment.type == SEGMENT_LOAD && segment.flags & SEGMENT_EXECUTE;
}

bool elf_is_cut_short(const struct elf *elf)
{
    size_t word = elf->is_64 ? 8 : 4;
    struct cursor c = cursor_over(elf->image, elf->swap);
    cursor_skip(&c, 24 + 2 * word); /* To e_shoff. */
    return cursor_uint(&c, word) && !elf->section_count;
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

bool elf_has_all_symbols(const struct elf *elf)
{
    return elf_symbols(elf, SECTION_SYMTAB).count > 1;
}

bool elf_has_debug_section(const struct elf *elf, const char *name)
{
    for (size_t i = 1; i < elf->section_count; i++) {
        struct elf_section section = elf_section_at(elf, i);
        struct span rest = text_of(section.name);
        if ((text_take_prefix(&rest, ".debug_") || text_take_prefix(&rest, ".zdebug_")) &&
            text_equals(rest, name))
            return section.bytes.size != 0;
    }
    return false;
}

static struct elf_segment first_code_segment(const struct elf *elf)
{
    for (size_t i = 0; i < elf->segment_count; i++)
        if (is_code_segment(elf_segment_at(elf, i)))
            return elf_segment_at(elf, i);
    return (struct elf_segment){0};
}

bool elf_has_same_code(const struct elf *a, const struct elf *b)
{
    struct elf_segment ours = first_code_segment(a), theirs = first_code_segment(b);
    if (a->machine != b->machine || a->entry != b->entry || ours.address != theirs.address ||
        ours.memory_size != theirs.memory_size)
        return false;

    struct elf_section text, other;
    if (!elf_find_section(a, ".text", &text) || !elf_find_section(b, ".text", &other))
        return true;
    return text.size == other.size &&
           (!text.bytes.size || !other.bytes.size ||
            memcmp(text.bytes.data, other.bytes.data, text.bytes.size) == 0);
}

bool elf_debug_link(const struct elf *elf, struct debug_link *link)
{
    struct elf_section section;
    if (!elf_find_section(elf, ".gnu_debuglink", &section))
        return false;

    struct cursor c = cursor_over(section.bytes, elf->swap);
    link->name = cursor_string(&c);
    size_t used = strlen(link->name) + 1;
    cursor_skip(&c, ALIGN_UP(used, 4) - used);
    link->checksum = cursor_u32(&c);
    return !c.overrun && link->name[0];
}

uint32_t elf_debug_link_checksum(const struct elf *elf)
{
    return (uint32_t)crc32_z(0, elf->image.data, elf->image.size);
}

bool elf_address_of_original_offset(const struct elf *debug, uint64_t offset, uint64_t *address)
{
    /* A linker puts each segment at the first free offset that equals its address, modulo its
     * alignment. Only writable segments, which follow the code, are smaller in the file. */
    uint64_t free_from = 0;
    for (size_t i = 0; i < debug->segment_count; i++) {
        struct elf_segment segment = elf_segment_at(debug, i);
        if (segment.type != SEGMENT_LOAD)
            continue;
        uint64_t start = free_from + (segment.address - free_from) % MAX(segment.alignment, 1);
        if (is_code_segment(segment) && offset - start < segment.memory_size) {
            *address = offset - start + segment.address;
            return true;
        }
        free_from = start + segment.memory_size;
    }
    return false;
}
