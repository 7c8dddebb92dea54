#include "report/binaries/elf_traits.h"

#include "common/text.h"

bool elf_is_cut_short(const struct elf *elf)
{
    size_t word = elf->is_64 ? 8 : 4;
    struct cursor c = cursor_over(elf->image, elf->swap);
    cursor_skip(&c, 24 + 2 * word); /* To e_shoff. */
    return cursor_uint(&c, word) && !elf->section_count;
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

struct debug_link elf_debug_link(const struct elf *elf)
{
    struct elf_section section;
    bool found = elf_find_section(elf, ".gnu_debuglink", &section);
    struct cursor c = cursor_over(found ? section.bytes : (struct span){0}, elf->swap);
    const char *name = cursor_string(&c);
    cursor_skip(&c, 3 - strlen(name) % 4);
    uint32_t checksum = cursor_u32(&c);
    return (struct debug_link){!c.overrun && name[0] ? name : NULL, checksum};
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
        if (segment.flags & SEGMENT_EXECUTE && offset - start < segment.memory_size) {
            *address = offset - start + segment.address;
            return true;
        }
        free_from = start + segment.memory_size;
    }
    return false;
}
