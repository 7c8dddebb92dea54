#include "common/unwind/code/code.h"

bool code_init(struct code *code, const struct elf *elf, uint64_t address)
{
    *code = (struct code){.machine = machine_of_elf(elf->machine), .swap = elf->swap};

    for (size_t i = 0; code->machine && i < elf->segment_count; i++) {
        struct elf_segment segment = elf_segment_at(elf, i);
        if (segment.type != SEGMENT_LOAD || !(segment.flags & SEGMENT_EXECUTE) ||
            address - segment.address >= segment.file_size)
            continue;
        code->address = segment.address;
        code->bytes = span_part(elf->image, segment.offset, MIN(segment.file_size, INT32_MAX));
        code->entry = elf->entry ? code_position(code, elf->entry) : NO_POSITION;
        return code_position(code, address) != NO_POSITION;
    }
    return false;
}

uint32_t code_data(const struct code *code, uint32_t offset, uint32_t size)
{
    struct cursor c = cursor_over(span_part(code->bytes, offset, size), code->swap);
    return (uint32_t)cursor_uint(&c, size);
}
