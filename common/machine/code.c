#include "common/machine/code.h"

static bool is_code_at(const struct elf_segment *segment, uint64_t address)
{
    return segment->type == SEGMENT_LOAD && segment->flags & SEGMENT_EXECUTE &&
           address - segment->address < segment->file_size;
}

bool code_init(struct code *code, const struct machine *machine, const struct elf *elf,
               uint64_t address)
{
    struct elf_segment segment = elf->code;

    *code = (struct code){.machine = machine, .swap = elf->swap};
    for (size_t i = 0; !is_code_at(&segment, address); i++) {
        if (i == elf->segment_count)
            return false;
        segment = elf_segment_at(elf, i);
    }
    code->address = segment.address;
    code->bytes = span_part(elf->image, segment.offset, MIN(segment.file_size, INT32_MAX));
    code->entry = elf->entry ? code_position(code, elf->entry) : NO_POSITION;
    return code_position(code, address) != NO_POSITION;
}

uint32_t code_data(const struct code *code, uint32_t offset, uint32_t size)
{
    if (!code_holds(code, offset, size))
        return 0;

    const uint8_t *at = code->bytes.data + offset;
    if (size == 4)
        return code->swap ? swap_u32(load_u32(at)) : load_u32(at);
    if (size == 2)
        return code->swap ? swap_u16(load_u16(at)) : load_u16(at);
    return *at;
}
