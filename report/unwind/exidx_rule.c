#include "report/unwind/exidx_rule.h"

#include "common/machine/arm.h"

enum { FINISH = 0xb0 };

/* The virtual sp is `base + offset`, and slots count from `base` too. */
struct unwinding {
    struct cursor c;
    unsigned base;
    int64_t offset;
    uint32_t popped;
    int64_t slots[ARM_PC + 1];
};

static bool pop_registers(struct unwinding *u, uint32_t mask)
{
    for (uint32_t left = mask; left; left &= left - 1, u->offset += 4)
        u->slots[lowest_bit(left)] = u->offset;
    u->popped |= mask;
    return mask != 0;
}

/* How far an instruction that pops coprocessor registers moves the sp; 0 for any other. */
static unsigned coprocessor_bytes(struct unwinding *u, unsigned opcode)
{
    enum { FSTMX_PADDING = 4 };

    if (opcode == 0xb3 || opcode == 0xc6 || opcode == 0xc8 || opcode == 0xc9)
        return 8 * ((cursor_u8(&u->c) & 15U) + 1) + (opcode == 0xb3 ? FSTMX_PADDING : 0);
    if (opcode == 0xc7)
        return 4 * count_bits(cursor_u8(&u->c) & 15U);
    if ((opcode & 0xf8) == 0xb8)
        return 8 * ((opcode & 7) + 1) + FSTMX_PADDING;
    if ((opcode & 0xf8) == 0xc0 || (opcode & 0xf8) == 0xd0)
        return 8 * ((opcode & 7) + 1);
    return 0;
}

static bool execute(struct unwinding *u, unsigned opcode)
{
    if (opcode < 0x80) {
        int64_t size = 4 * (int64_t)(opcode & 0x3f) + 4;
        u->offset += opcode & 0x40 ? -size : size;
        return true;
    }
    if (opcode < 0x90)
        return pop_registers(u, (opcode & 15) << 12 | (uint32_t)cursor_u8(&u->c) << 4);
    if (opcode < 0xa0) {
        u->base = opcode & 15;
        u->offset = 0;
        return !u->popped && u->base != ARM_SP && u->base != ARM_PC;
    }
    if (opcode < 0xb0)
        return pop_registers(u, ((2U << (opcode & 7)) - 1) << 4 | (opcode & 8 ? 1U << ARM_LR : 0));
    if (opcode == 0xb1) {
        uint32_t mask = cursor_u8(&u->c);
        return mask < 16 && pop_registers(u, mask);
    }
    if (opcode == 0xb2) {
        u->offset += 0x204 + 4 * (int64_t)(uint32_t)cursor_uleb(&u->c);
        return true;
    }
    unsigned size = coprocessor_bytes(u, opcode);
    u->offset += size;
    return size > 0;
}

static struct place place_of(const struct unwinding *u, unsigned number)
{
    if (!(u->popped >> number & 1))
        return (struct place){PLACE_REGISTER, number};
    if (u->popped >> ARM_SP & 1)
        return (struct place){PLACE_FROM_BASE, u->slots[number]};
    return (struct place){PLACE_FROM_CFA, u->slots[number] - u->offset};
}

struct rule exidx_rule_at(const struct exidx_table *table, uint64_t address)
{
    const struct machine *machine = &machine_arm;
    struct exidx_entry entry;

    if (!exidx_find(table, address, &entry))
        return (struct rule){.kind = RULE_NONE};

    struct unwinding u = {.base = ARM_SP};
    u.c = cursor_over((struct span){entry.instructions, entry.size}, false);
    while (cursor_left(&u.c) && *u.c.at != FINISH)
        if (!execute(&u, cursor_u8(&u.c)) || u.c.overrun)
            return (struct rule){.kind = RULE_NONE};

    bool pops_sp = u.popped >> ARM_SP & 1;
    struct rule rule = rule_for_call(TRUST_TABLE, u.base, pops_sp ? u.slots[ARM_SP] : u.offset);
    rule.indirect = pops_sp;
    for (size_t i = 0; i < machine->preserved_count; i++)
        rule_place_register(&rule, machine, i, place_of(&u, machine->preserved[i]));
    rule_place_return(&rule, place_of(&u, u.popped >> ARM_PC & 1 ? ARM_PC : ARM_LR));
    return rule;
}
