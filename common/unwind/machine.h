/* What the walker knows of each CPU's calling convention. Registers go by the kernel's numbers for
 * sampling, which on ARM and AArch64 are also DWARF's. */
#pragma once

#include "common/elf.h"
#include "common/perf/sample.h"

enum { ARM_THUMB_FP = 7, ARM_FP = 11, ARM_IP = 12, ARM_SP = 13, ARM_LR = 14, ARM_PC = 15 };
enum { A64_FP = 29, A64_LR = 30, A64_SP = 31, A64_PC = 32 };
enum { X86_BP = 6, X86_SP = 7, X86_IP = 8 };
enum { REGISTER_COUNT = 33, PRESERVED_MAX = 11, NO_REGISTER = 0xff };

struct machine {
    uint16_t elf_machine;
    uint8_t word_size;
    uint8_t sp, pc, fp;
    uint8_t link;       /* Where a call leaves the return address; NO_REGISTER for the stack. */
    uint8_t thumb_bit;  /* 1 where bit 0 of a code address selects the instruction set. */
    uint64_t registers; /* The mask of those worth sampling. */

    /* The registers that survive a call. Rules know them by their index here. */
    uint8_t preserved_count, preserved[PRESERVED_MAX];

    /* Where the numbering differs from ours: in DWARF, and in the kernel's struct sigcontext. */
    uint8_t renumbered_count;
    const uint8_t *dwarf_order, *sigcontext_order;
};

/* NULL for a CPU that we cannot unwind. */
const struct machine *machine_of_elf(uint16_t elf_machine);
/* Of a process with registers of this ABI, under a kernel for `kernel_machine`. NULL as above. */
const struct machine *machine_of_process(uint16_t kernel_machine, enum register_abi abi);

/* -1 for a register that a call may change. */
int machine_preserved_index(const struct machine *machine, unsigned number);
/* NO_REGISTER for all but the general registers. */
uint8_t machine_dwarf_register(const struct machine *machine, uint64_t column);
int machine_dwarf_column(const struct machine *machine, unsigned number);
/* Which word of the registers in a signal frame, or -1. */
int machine_sigcontext_index(const struct machine *machine, unsigned number);
