/* Instructions, reduced to what decides a frame: where control goes, and how
 * values move between the general registers and the stack. */
#pragma once

#include "common/machine/code.h"

enum instruction_operation {
    DO_OTHER,
    DO_INVALID, /* Undefined, a trap, outside the code, or of a CPU that has no decoder. */
    DO_COMPARE, /* Of `source` with `value`, as before a switch. */

    DO_CONSTANT,      /* destination = value */
    DO_SET_HIGH_HALF, /* destination = value << 16 | destination & 0xffff */
    DO_ADD,           /* destination = source + value */
    DO_ADD_SCALED,    /* destination = source + value * operand */
    DO_LOAD,          /* `registers` from source + value on; then source += writeback */
    DO_STORE,

    DO_IF_THEN, /* `value` is Thumb's new ITSTATE. */
    DO_SYSTEM_CALL,
    DO_CALL, /* `target` is NO_POSITION for a call through a register. */
    DO_JUMP,
    DO_JUMP_REGISTER, /* To `source`: a return, a tail call or a computed goto. */
    DO_JUMP_STUB,     /* Out of a PLT entry or a linker's veneer. */
    DO_SWITCH,        /* By `operand`, through a table of at most `value` entries at `target`. */
};

enum table_form {
    TABLE_ELSEWHERE,
    TABLE_BYTES,
    TABLE_HALFWORDS,
    TABLE_OFFSETS,
    TABLE_ADDRESSES,
    TABLE_JUMPS,
};

/* Other conditions are ARM's codes, in which bit 0 negates. */
enum { ALWAYS = 14, IF_REGISTER = 15 };

enum { SWITCH_CASES_MAX = 2048 };

struct decoded {
    uint8_t operation, size, condition, table_form;
    uint8_t destination, source, operand;
    uint8_t literal_size; /* It reads data among the code, at `target`. */
    uint32_t clobbers;    /* The mask of the registers that it changes in any other way. */
    uint32_t registers;   /* The mask of those that it loads or stores, lowest first in memory, */
    bool reversed;        /* or highest first. */
    uint32_t target;
    int32_t value, writeback;
};

/* `if_then` is Thumb's ITSTATE. It starts as 0, and this carries it to the next instruction. */
void instruction_decode(const struct code *code, uint32_t position, uint8_t *if_then,
                        struct decoded *instruction);

static inline bool instruction_loads_pc(const struct code *code, const struct decoded *instruction)
{
    unsigned pc = code->machine->pc;
    return instruction->operation == DO_LOAD && pc < 32 && instruction->registers >> pc & 1;
}

/* Whether control may go anywhere but on, or on after a call. */
static inline bool instruction_jumps(const struct code *code, const struct decoded *instruction)
{
    return instruction->operation >= DO_JUMP || instruction_loads_pc(code, instruction);
}

/* Whether it jumps to the link register, or pops the pc. */
bool instruction_returns(const struct code *code, const struct decoded *instruction);

/* Whether it puts the return address on the stack, as a prologue does. */
static inline bool instruction_saves_link(const struct code *code,
                                          const struct decoded *instruction)
{
    const struct machine *machine = code->machine;

    return instruction->operation == DO_STORE && instruction->source == machine->sp &&
           instruction->registers >> machine->link & 1 &&
           (instruction->writeback < 0 || !machine->saves_by_push);
}

/* A mask of the registers that it writes, apart from what a call changes. */
static inline uint32_t instruction_writes(const struct decoded *instruction)
{
    uint32_t mask = instruction->clobbers;

    if (instruction->operation >= DO_CONSTANT && instruction->operation <= DO_ADD_SCALED)
        mask |= 1U << instruction->destination;
    if (instruction->operation == DO_LOAD)
        mask |= instruction->registers;
    return instruction->writeback ? mask | 1U << instruction->source : mask;
}

/* How far it moves the sp by a constant. */
int32_t instruction_sp_change(const struct code *code, const struct decoded *instruction);

/* The cases of a DO_SWITCH. There are none if its table cannot be read. */
struct switch_table {
    uint32_t count, end;
};

struct switch_table switch_table_measure(const struct code *code, uint32_t position,
                                         const struct decoded *jump);
uint32_t switch_table_case(const struct code *code, uint32_t position, const struct decoded *jump,
                           uint32_t index);
