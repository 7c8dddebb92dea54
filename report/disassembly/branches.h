/* What an instruction does to the flow of control, read from its text in GNU's or LLVM's spelling.
 * It knows A32, T32, A64 and x86. Inside an IT block, objdump prints the condition as a suffix. */
#pragma once

#include "common/cursor.h"

enum branch_kind {
    BRANCH_NONE,
    BRANCH_CALL,
    BRANCH_JUMP,     /* To `target`. */
    BRANCH_INDIRECT, /* Through a register or a table. */
    BRANCH_RETURN,
    BRANCH_TRAP,
};

struct branch {
    enum branch_kind kind;
    bool conditional, has_target;
    uint64_t target;
};

struct branch branch_of(uint16_t machine, struct span text);
