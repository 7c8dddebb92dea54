/* What the decoders of the three instruction sets share. Encodings and their names are those of the
 * Arm Architecture Reference Manuals (DDI 0406 and DDI 0487). Each decoder starts from a DO_OTHER
 * of four bytes. */
#pragma once

#include "common/unwind/code/instruction.h"

enum { SWITCH_CASES_MAX = 2048 };

void decode_arm(const struct code *code, uint32_t position, struct instruction *out);
void decode_thumb(const struct code *code, uint32_t position, struct instruction *out);
void decode_a64(const struct code *code, uint32_t position, struct instruction *out);

/* These are encoded alike in ARM and, with its first halfword on top, in Thumb-2. `pc` is what the
 * instruction reads as the base of a literal. */
void decode_multiple(uint32_t word, struct instruction *out);
void decode_coprocessor(uint32_t word, uint32_t pc, struct instruction *out);
void decode_vector_transfer(uint32_t word, struct instruction *out);

static inline uint32_t field(uint32_t word, unsigned lowest, unsigned width)
{
    return word >> lowest & ((1U << width) - 1);
}

static inline bool flag(uint32_t word, unsigned bit)
{
    return word >> bit & 1;
}

static inline uint32_t sign_extend(uint32_t value, unsigned width)
{
    uint32_t sign = 1U << (width - 1);
    return (value ^ sign) - sign;
}

static inline uint32_t negate_unless(bool positive, uint32_t value)
{
    return positive ? value : 0 - value;
}

static inline uint32_t rotate_right(uint32_t value, unsigned count)
{
    return value >> count | value << (-count & 31);
}

static inline void as_clobber(struct instruction *out, unsigned number)
{
    out->clobbers |= 1U << number;
}

static inline void as_arithmetic(struct instruction *out, enum operation operation,
                                 unsigned destination, unsigned source, uint32_t value)
{
    out->operation = (uint8_t)operation;
    out->destination = (uint8_t)destination;
    out->source = (uint8_t)source;
    out->value = (int32_t)value;
}

static inline void as_add_register(struct instruction *out, unsigned destination, unsigned source,
                                   unsigned operand, uint32_t scale)
{
    as_arithmetic(out, DO_ADD_SCALED, destination, source, scale);
    out->operand = (uint8_t)operand;
}

static inline void as_jump(struct instruction *out, enum operation operation, uint32_t target)
{
    out->operation = (uint8_t)operation;
    out->target = target;
}

static inline void as_jump_register(struct instruction *out, unsigned source)
{
    out->operation = DO_JUMP_REGISTER;
    out->source = (uint8_t)source;
}

static inline void as_switch(struct instruction *out, enum table_form form, uint32_t table)
{
    as_jump(out, DO_SWITCH, table);
    out->table_form = (uint8_t)form;
    out->value = SWITCH_CASES_MAX;
}

static inline void as_literal(struct instruction *out, uint32_t at, unsigned size)
{
    out->target = at;
    out->literal_size = (uint8_t)size;
}

static inline void as_word_literal(struct instruction *out, const struct code *code,
                                   unsigned destination, uint32_t at)
{
    as_literal(out, at, 4);
    if (destination == ARM_PC)
        out->operation = DO_JUMP_STUB;
    else
        as_arithmetic(out, DO_CONSTANT, destination, 0, code_data(code, at, 4));
}

/* An address of the form [base, #offset], [base, #offset]! or [base], #offset. */
struct addressing {
    unsigned base;
    uint32_t offset;
    bool offset_first, writes_back;
};

/* `registers` is 0 where the data is narrow, or not in general registers. */
static inline void as_transfer(struct instruction *out, bool is_load, uint32_t registers,
                               struct addressing address)
{
    as_arithmetic(out, is_load ? DO_LOAD : DO_STORE, 0, address.base,
                  address.offset_first ? address.offset : 0);
    out->registers = registers;
    out->writeback = address.writes_back ? (int32_t)address.offset : 0;
}

static inline void as_pair_transfer(struct instruction *out, bool is_load, unsigned first,
                                    unsigned second, struct addressing address)
{
    as_transfer(out, is_load, 1U << first | 1U << second, address);
    out->reversed = first > second;
}
