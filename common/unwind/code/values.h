/* What registers and stack slots hold after some instructions, in terms of what the registers held
 * before the first of them. */
#pragma once

#include "common/machine/instruction.h"
#include "common/unwind/rule.h"

enum value_kind {
    VALUE_UNKNOWN,
    VALUE_CONSTANT, /* offset */
    VALUE_SUM,      /* base + offset */
    VALUE_LOADED,   /* The word that was at base + offset. */
};

struct value {
    int32_t offset;
    uint16_t kind, base; /* So wide that there is no padding, which would slow down each copy. */
};

enum { STORES_MAX = 24 };

struct values {
    /* The registers that have been written, even if with the same value, or saved: from there on,
     * another path may have written them. */
    uint32_t changed;
    uint32_t store_count;
    struct value registers[REGISTER_COUNT];
    struct store {
        struct value address, value;
    } stores[STORES_MAX];
};

void values_init(struct values *values, const struct machine *machine);
void values_execute(struct values *values, const struct machine *machine,
                    const struct decoded *instruction);
/* The slot, not yet popped, in which a register's first value was saved. NULL if there is none. */
const struct store *values_find_saved(const struct values *values, const struct machine *machine,
                                      unsigned number);
/* Takes the frame down as a rule says, whose slots count from the CFA. Gives the return address. */
struct value values_unwind(struct values *values, const struct machine *machine,
                           const struct rule *rule);

static inline void values_forget(struct values *values, uint32_t mask)
{
    values->changed |= mask;
    for (; mask; mask &= mask - 1)
        values->registers[lowest_bit(mask)] = (struct value){.kind = VALUE_UNKNOWN};
}

/* The part that is in use, which is all that a copy needs. */
static inline size_t values_size(const struct values *values, const struct machine *machine)
{
    return values->store_count
               ? offsetof(struct values, stores) + values->store_count * sizeof *values->stores
               : offsetof(struct values, registers) +
                     (machine->pc + 1U) * sizeof *values->registers;
}

static inline bool value_is_from(struct value value, enum value_kind kind, unsigned base)
{
    return value.kind == kind && value.base == base;
}

/* Whether the sp has come from an argument, as in a switch between coroutines. */
static inline bool values_on_other_stack(const struct values *values, const struct machine *machine)
{
    enum { ARGUMENT_REGISTERS = 4 };
    struct value sp = values->registers[machine->sp];
    return sp.kind >= VALUE_SUM && sp.base < ARGUMENT_REGISTERS;
}

/* Whether it is what that register held at first. */
static inline bool value_is_original(struct value value, unsigned number)
{
    return value_is_from(value, VALUE_SUM, number) && value.offset == 0;
}
