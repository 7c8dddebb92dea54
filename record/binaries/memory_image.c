#include "record/binaries/memory_image.h"

#include "common/elf.h"
#include "record/system/maps.h"

enum { HEAD_SIZE = 4096 };
enum { DYNAMIC_HASH = 4, DYNAMIC_STRINGS = 5, DYNAMIC_SYMBOLS = 6, DYNAMIC_GNU_HASH = 0x6ffffef5 };

static uint64_t size_of_file(const struct elf *head)
{
    uint64_t size = HEAD_SIZE;

    for (size_t i = 0; i < head->segment_count; i++) {
        struct elf_segment segment = elf_segment_at(head, i);
        if (segment.type == SEGMENT_LOAD)
            size = MAX(size, segment.offset + segment.file_size);
    }
    return size;
}

/* glibc's loader adds the bias to the addresses in the dynamic section. */
static void undo_relocation(const struct elf *head, uint64_t bias, uint8_t *bytes, size_t size)
{
    struct elf_segment dynamic;
    if (!elf_find_segment(head, SEGMENT_DYNAMIC, &dynamic))
        return;

    size_t word = head->is_64 ? 8 : 4;
    struct span entries = span_part((struct span){bytes, size}, dynamic.offset, dynamic.file_size);
    for (struct cursor c = cursor_over(entries, false); cursor_left(&c) >= 2 * word;) {
        uint64_t tag = cursor_uint(&c, word);
        uint8_t *place = bytes + (c.at - bytes);
        uint64_t address = cursor_uint(&c, word), wide = address - bias;
        uint32_t narrow = (uint32_t)wide;
        if (address >= bias && (tag == DYNAMIC_HASH || tag == DYNAMIC_STRINGS ||
                                tag == DYNAMIC_SYMBOLS || tag == DYNAMIC_GNU_HASH))
            memcpy(place, head->is_64 ? (void *)&wide : (void *)&narrow, word);
    }
}

static bool read_segments(const struct elf *head, const struct map_record *first, uint8_t *bytes,
                          size_t size)
{
    struct elf_segment lowest;
    if (!elf_find_segment(head, SEGMENT_LOAD, &lowest))
        return false;

    uint64_t bias = first->start - (lowest.address - lowest.offset);
    for (size_t i = 0; i < head->segment_count; i++) {
        struct elf_segment segment = elf_segment_at(head, i);
        if (segment.type == SEGMENT_LOAD &&
            (!span_part((struct span){bytes, size}, segment.offset, segment.file_size).data ||
             !maps_copy_memory(first->tid, bias + segment.address, bytes + segment.offset,
                               (size_t)segment.file_size)))
            return false;
    }
    undo_relocation(head, bias, bytes, size);
    return true;
}

bool memory_image_read(struct image *image, const struct map_record *first, size_t size_max,
                       bool *is_whole)
{
    uint8_t page[HEAD_SIZE];
    struct elf head;
    if (!maps_copy_memory(first->tid, first->start, page, sizeof page) ||
        !elf_init(&head, (struct span){page, sizeof page}))
        return false;

    *is_whole = size_of_file(&head) <= size_max;
    size_t size = *is_whole ? (size_t)size_of_file(&head) : sizeof page;
    uint8_t *bytes = image_allocate(image, size);
    if (!bytes)
        return false;
    memcpy(bytes, page, sizeof page);
    *is_whole = *is_whole && read_segments(&head, first, bytes, size);
    /* e_shoff: the section headers were never loaded. */
    memset(bytes + (head.is_64 ? 40 : 32), 0, head.is_64 ? 8 : 4);
    return true;
}
