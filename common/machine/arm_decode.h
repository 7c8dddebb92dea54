/* The decoders of ARM and Thumb. Encodings and their names are those of Arm's DDI 0406. */
#pragma once

#include "common/machine/decoding.h"

enum { ARM_THUMB_FP = 7, ARM_FP = 11, ARM_IP = 12, ARM_SP = 13, ARM_LR = 14, ARM_PC = 15 };

void decode_arm(const struct code *code, uint32_t position, struct decoded *out);
void decode_thumb(const struct code *code, uint32_t position, struct decoded *out);
void decode_thumb_wide(const struct code *code, uint32_t position, struct decoded *out);

/* These are encoded alike in ARM and, with its first halfword on top, in Thumb-2. `pc` is what the
 * instruction reads as the base of a literal. */
void decode_multiple(uint32_t word, struct decoded *out);
void decode_coprocessor(uint32_t word, uint32_t pc, struct decoded *out);
void decode_vector_transfer(uint32_t word, struct decoded *out);

/* ARMExpandImm. */
static inline uint32_t arm_immediate(uint32_t word)
{
    return rotate_right(field(word, 0, 8), 2 * field(word, 8, 4));
}

static inline void as_word_literal(struct decoded *out, const struct code *code,
                                   unsigned destination, uint32_t at)
{
    as_literal(out, at, 4);
    if (destination == ARM_PC)
        out->operation = DO_JUMP_STUB;
    else
        as_arithmetic(out, DO_CONSTANT, destination, 0, code_data(code, at, 4));
}

static inline bool thumb_is_wide(uint32_t first_halfword)
{
    return first_halfword >= 0xe800;
}

/* The pc, rounded down as literals and the way into ARM code need it. */
static inline uint32_t thumb_literal_base(uint32_t position)
{
    return (position + 4) & ~3U;
}
