/* What decoders share: reading the fields of an encoding, and describing what it does. */
#pragma once

#include "common/machine/instruction.h"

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

static inline void as_clobber(struct decoded *out, unsigned number)
{
    out->clobbers |= 1U << number;
}

static inline void as_arithmetic(struct decoded *out, enum instruction_operation operation,
                                 unsigned destination, unsigned source, uint32_t value)
{
    out->operation = (uint8_t)operation;
    out->destination = (uint8_t)destination;
    out->source = (uint8_t)source;
    out->value = (int32_t)value;
}

static inline void as_add_register(struct decoded *out, unsigned destination, unsigned source,
                                   unsigned operand, uint32_t scale)
{
    as_arithmetic(out, DO_ADD_SCALED, destination, source, scale);
    out->operand = (uint8_t)operand;
}

static inline void as_jump(struct decoded *out, enum instruction_operation operation,
                           uint32_t target)
{
    out->operation = (uint8_t)operation;
    out->target = target;
}

static inline void as_jump_register(struct decoded *out, unsigned source)
{
    out->operation = DO_JUMP_REGISTER;
    out->source = (uint8_t)source;
}

static inline void as_switch(struct decoded *out, enum table_form form, uint32_t table)
{
    as_jump(out, DO_SWITCH, table);
    out->table_form = (uint8_t)form;
    out->value = SWITCH_CASES_MAX;
}

static inline void as_literal(struct decoded *out, uint32_t at, unsigned size)
{
    out->target = at;
    out->literal_size = (uint8_t)size;
}

/* An address of the form [base, #offset], [base, #offset]! or [base], #offset. */
struct addressing {
    unsigned base;
    uint32_t offset;
    bool offset_first, writes_back;
};

/* `registers` is 0 where the data is narrow, or not in general registers. */
static inline void as_transfer(struct decoded *out, bool is_load, uint32_t registers,
                               struct addressing address)
{
    as_arithmetic(out, is_load ? DO_LOAD : DO_STORE, 0, address.base,
                  address.offset_first ? address.offset : 0);
    out->registers = registers;
    out->writeback = address.writes_back ? (int32_t)address.offset : 0;
}

static inline void as_pair_transfer(struct decoded *out, bool is_load, unsigned first,
                                    unsigned second, struct addressing address)
{
    as_transfer(out, is_load, 1U << first | 1U << second, address);
    out->reversed = first > second;
}
