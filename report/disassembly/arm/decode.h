/* The little about an ARM or Thumb instruction that tells where the data among the code is. */
#pragma once

#include "common/cursor.h"

enum arm_role {
    ARM_OTHER,
    ARM_NOP,
    ARM_COMPARE,      /* Of register `index` with the constant `amount`. */
    ARM_LOAD_LITERAL, /* Of `amount` bytes at `target`. */
    ARM_TAKE_ADDRESS, /* adr: of `target`. */
    /* From here on, control may not reach the next instruction. */
    ARM_BRANCH, /* To `target`. */
    ARM_CALL,
    ARM_LEAVE,             /* A return, or a trap. */
    ARM_JUMP_VIA_REGISTER, /* Also bx lr: GCC may dispatch a switch through lr. */
    ARM_JUMP_COMPUTED,     /* A mov or an add to the pc. */
    ARM_JUMP_VIA_OFFSETS,  /* tbb, tbh: `amount` bytes for each value of `index`, at `target`. */
    ARM_JUMP_VIA_WORDS,    /* Addresses, at `target`. */
    ARM_JUMP_INTO_CODE,    /* One branch instruction for each case, at `target`. */
    ARM_LEAVE_THUMB,       /* bx pc: ARM code follows, at `target`. */
};

struct arm_instruction {
    enum arm_role role;
    uint32_t size, target, amount, index;
    bool conditional;
};

/* `bytes` begin with the instruction, which lies at `address`. Missing bytes read as zeros. */
struct arm_instruction arm_decode(struct span bytes, uint32_t address, bool thumb);
