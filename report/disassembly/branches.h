/* What an instruction does to the flow of control, read from its text in GNU's or LLVM's spelling.
 * Inside an IT block, objdump prints the condition as a suffix. */
#pragma once

#include "common/machine/machine.h"

struct branch {
    enum branch_kind kind;
    bool conditional, has_target;
    uint64_t target;
};

struct branch branch_of(uint16_t elf_machine, struct span text);
