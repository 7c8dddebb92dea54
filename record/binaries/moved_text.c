#include "record/binaries/moved_text.h"

#include "record/system/maps.h"

enum { HUGE_PAGE_SIZE = 2 << 20, PROBES = 3, PROBE_SIZE = 256, ENOUGH_BYTES = 32 };

enum likeness { UNSEEN, SAME, DIFFERENT };

static bool is_in_huge_pages(const struct map_record *map)
{
    return (map->start | map->size) % HUGE_PAGE_SIZE == 0;
}

/* A file that is gone may as well be another library in the place of the first. But libhugetlbfs
 * uses a file, and deletes it at once. */
bool moved_text_may_fill(const struct map_record *map, const struct binary *binary)
{
    return map->executable && !identity_is_known(&binary->identity) &&
           (identity_kind(&binary->identity) != IDENTITY_UNKNOWN || is_in_huge_pages(map));
}

/* A zero tells nothing: the process may be copying right now, and memcpy() goes in any order. */
static enum likeness compare(int32_t tid, uint64_t address, struct span code)
{
    size_t size = MIN(code.size, PROBE_SIZE), same = 0;

    for (size_t i = 0; i < PROBES; i++) {
        size_t at = (code.size - size) / (PROBES - 1) * i;
        uint8_t seen[PROBE_SIZE];
        if (!maps_copy_memory(tid, address + at, seen, size))
            continue;
        for (size_t j = 0; j < size; j++) {
            if (seen[j] && seen[j] != code.data[at + j])
                return DIFFERENT;
            same += seen[j] != 0;
        }
    }
    return same >= ENOUGH_BYTES ? SAME : UNSEEN;
}

/* `bias` is what an ELF address lacks to be the process's. */
static bool holds_segment(const struct map_record *map, const struct binary *origin,
                          struct elf_segment code, uint64_t bias, struct map_record *text)
{
    uint64_t start = MAX(map->start, bias + code.address);
    uint64_t end = MIN(map->start + map->size, bias + code.address + code.file_size);
    uint64_t offset = start - bias - code.address + code.offset;
    struct span bytes = span_part(origin->elf.image, offset, end - start);
    if (start >= end || !bytes.size)
        return false;

    *text = (struct map_record){map->pid, map->tid, start, end - start, offset, .executable = true};
    enum likeness likeness = compare(map->tid, start, bytes);
    /* The process may have ended, or forbid a look. Whole huge pages inside a program's code are
     * that code all the same: a program, unlike a library, is never unloaded. */
    return likeness == SAME || (likeness == UNSEEN && is_in_huge_pages(map) &&
                                text->size == map->size && origin->elf.entry);
}

static bool holds_code(const struct map_record *map, const struct binary *origin, uint64_t bias,
                       struct map_record *text)
{
    for (size_t i = 0; i < origin->elf.segment_count; i++) {
        struct elf_segment segment = elf_segment_at(&origin->elf, i);
        if (segment.type == SEGMENT_LOAD && segment.flags & SEGMENT_EXECUTE &&
            holds_segment(map, origin, segment, bias, text))
            return true;
    }
    return false;
}

bool moved_text_find(const struct map_record *map, struct binary *origin, struct mapping beside,
                     struct map_record *text)
{
    if (!binary_is_intact(origin))
        return false;

    /* Segments can share a page of the file, so `beside` may belong to any. The code comes first.
     */
    for (size_t i = 0; i <= origin->elf.segment_count; i++) {
        struct elf_segment segment =
            i ? elf_segment_at(&origin->elf, i - 1) : elf_code_segment(&origin->elf);
        uint64_t bias = beside.start - beside.offset - (segment.address - segment.offset);
        if (segment.type == SEGMENT_LOAD && holds_code(map, origin, bias, text))
            return true;
    }
    return false;
}
