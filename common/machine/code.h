/* The machine code of one ELF segment, as code analysis reads it. A position is an offset into the
 * segment. As in a return address, bit 0 marks Thumb code; reading ignores that bit. */
#pragma once

#include "common/machine/machine.h"

struct code {
    const struct machine *machine;
    struct span bytes;
    uint64_t address; /* The ELF virtual address of position 0. */
    uint32_t entry;   /* The position where the program starts, or NO_POSITION. */
    bool swap;        /* For data. Instructions are little-endian even in big-endian programs. */
};

#define NO_POSITION UINT32_MAX

/* Of the executable segment that holds the address. False if there is none. */
bool code_init(struct code *code, const struct machine *machine, const struct elf *elf,
               uint64_t address);

static inline bool code_holds(const struct code *code, uint32_t position, uint32_t size)
{
    return position < code->bytes.size && size <= code->bytes.size - position;
}

/* NO_POSITION for an address outside. */
static inline uint32_t code_position(const struct code *code, uint64_t address)
{
    return address - code->address < code->bytes.size ? (uint32_t)(address - code->address)
                                                      : NO_POSITION;
}

/* These give 0 outside the segment. */
static inline uint32_t code_halfword(const struct code *code, uint32_t position)
{
    position &= ~1U;
    if (!code_holds(code, position, 2))
        return 0;
    const uint8_t *at = code->bytes.data + position;
    return at[0] | (uint32_t)at[1] << 8;
}

static inline uint32_t code_word(const struct code *code, uint32_t position)
{
    position &= ~1U;
    if (!code_holds(code, position, 4))
        return 0;
    const uint8_t *at = code->bytes.data + position;
    return at[0] | (uint32_t)at[1] << 8 | (uint32_t)at[2] << 16 | (uint32_t)at[3] << 24;
}

/* An integer of 1, 2 or 4 bytes among the instructions, at any offset. */
uint32_t code_data(const struct code *code, uint32_t offset, uint32_t size);

/* The position, with bit 0 set if the code there is Thumb. */
static inline uint32_t code_instruction_set(const struct code *code, uint32_t position)
{
    return code->machine->instruction_set ? code->machine->instruction_set(code, position)
                                          : position;
}

/* Whether constants start at `position`, or behind padding there. */
static inline bool code_is_literal_pool(const struct code *code, uint32_t position)
{
    return code->machine->is_literal_pool && code->machine->is_literal_pool(code, position);
}
