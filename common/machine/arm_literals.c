#include "common/machine/arm_literals.h"

#include "common/machine/instruction.h"

/* Loads reach 4 KB, but nearly every pool has a user within the reach of the short ones. */
enum { LOAD_DISTANCE_MAX = 1024, WORDS_CHECKED = 8 };

/* Offsets and addresses have a top byte of 0 or 0xff. Instructions seldom do. */
static bool may_be_data(uint32_t word)
{
    return (uint8_t)((word >> 24) + 1) <= 1;
}

bool arm_is_nop(const struct code *code, uint32_t position)
{
    uint32_t half = code_halfword(code, position), word = code_word(code, position);

    if (position & 1)
        return half == 0xbf00 || half == 0x46c0 || word == 0x8000f3af;
    return word == 0xe320f000 || word == 0xe1a00000;
}

/* A sieve, for speed: it lets through all loads with the pc as their base. */
static bool may_load_literal(uint32_t bits, bool thumb)
{
    if (thumb)
        return (bits & 0xf800) == 0x4800 || (bits & 0xea1f) == 0xe81f || (bits & 0xffff) == 0xf8df;
    return (bits & 0x000f0000) == 0x000f0000;
}

uint32_t arm_bytes_before_literal(const struct code *code, uint32_t position, uint32_t start,
                                  uint32_t size)
{
    bool thumb = position & 1;
    uint32_t step = thumb ? 2 : 4, reach = MIN(position, LOAD_DISTANCE_MAX * step / 2);
    struct decoded instruction;

    for (uint32_t back = step; back <= reach && size; back += step) {
        uint32_t at = position - back;
        if (!may_load_literal(thumb ? code_halfword(code, at) : code_word(code, at), thumb))
            continue;
        instruction_decode(code, at, &(uint8_t){0}, &instruction);
        if (instruction.literal_size)
            size = MIN(size, instruction.target - start);
    }
    return size;
}

bool arm_is_literal_pool(const struct code *code, uint32_t position)
{
    uint32_t start = position & ~1U, size = 0;

    /* Behind padding the constants may be floating point, which look like anything. */
    if (arm_is_nop(code, position)) {
        start = ALIGN_UP(start + 2, 4);
        return arm_bytes_before_literal(code, position, start, 8) < 8;
    }
    while (start % 4 == 0 && size < 4 * WORDS_CHECKED && may_be_data(code_word(code, start + size)))
        size += 4;
    return arm_bytes_before_literal(code, position, start, size) < size;
}
