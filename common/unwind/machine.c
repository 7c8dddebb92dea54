#include "common/unwind/machine.h"

enum { AX, BX, CX, DX, SI, DI, R8 = 16, R9, R10, R11, R12, R13, R14, R15, X86_REGISTERS = 17 };

static const uint8_t x86_dwarf_order[X86_REGISTERS] = {
    AX, DX, CX, BX, SI, DI, X86_BP, X86_SP, R8, R9, R10, R11, R12, R13, R14, R15, X86_IP,
};

static const uint8_t x86_sigcontext_order[X86_REGISTERS] = {
    R8, R9, R10, R11, R12, R13, R14, R15, DI, SI, X86_BP, BX, DX, AX, CX, X86_SP, X86_IP,
};

static const struct machine machines[] = {
    {
        .elf_machine = ELF_ARM,
        .word_size = 4,
        .sp = ARM_SP,
        .pc = ARM_PC,
        .fp = ARM_FP,
        .link = ARM_LR,
        .thumb_bit = 1,
        .registers = BIT(ARM_PC + 1) - 1,
        .preserved_count = 8,
        .preserved = {4, 5, 6, 7, 8, 9, 10, 11},
    },
    {
        .elf_machine = ELF_AARCH64,
        .word_size = 8,
        .sp = A64_SP,
        .pc = A64_PC,
        .fp = A64_FP,
        .link = A64_LR,
        .registers = BIT(A64_PC + 1) - 1,
        .preserved_count = 11,
        .preserved = {19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29},
    },
    {
        .elf_machine = ELF_X86_64,
        .word_size = 8,
        .sp = X86_SP,
        .pc = X86_IP,
        .fp = X86_BP,
        .link = NO_REGISTER,
        .registers = (BIT(X86_IP + 1) - 1) | (BIT(R15 + 1) - BIT(R8)),
        .preserved_count = 6,
        .preserved = {BX, X86_BP, R12, R13, R14, R15},
        .renumbered_count = X86_REGISTERS,
        .dwarf_order = x86_dwarf_order,
        .sigcontext_order = x86_sigcontext_order,
    },
};

const struct machine *machine_of_elf(uint16_t elf_machine)
{
    for (size_t i = 0; i < COUNT_OF(machines); i++)
        if (machines[i].elf_machine == elf_machine)
            return &machines[i];
    return NULL;
}

const struct machine *machine_of_process(uint16_t kernel_machine, enum register_abi abi)
{
    if (abi == REGISTERS_64)
        return machine_of_elf(kernel_machine == ELF_ARM ? ELF_AARCH64 : kernel_machine);
    if (abi == REGISTERS_32 && (kernel_machine == ELF_ARM || kernel_machine == ELF_AARCH64))
        return machine_of_elf(ELF_ARM);
    return NULL;
}

static int index_among(const uint8_t *numbers, int count, unsigned number)
{
    while (--count >= 0 && numbers[count] != number)
        continue;
    return count;
}

int machine_preserved_index(const struct machine *machine, unsigned number)
{
    return index_among(machine->preserved, machine->preserved_count, number);
}

uint8_t machine_dwarf_register(const struct machine *machine, uint64_t column)
{
    if (machine->dwarf_order)
        return column < machine->renumbered_count ? machine->dwarf_order[column] : NO_REGISTER;
    return column <= machine->pc ? (uint8_t)column : NO_REGISTER;
}

int machine_dwarf_column(const struct machine *machine, unsigned number)
{
    if (machine->dwarf_order)
        return index_among(machine->dwarf_order, machine->renumbered_count, number);
    return (int)number;
}

int machine_sigcontext_index(const struct machine *machine, unsigned number)
{
    if (machine->sigcontext_order)
        return index_among(machine->sigcontext_order, machine->renumbered_count, number);
    return number <= machine->pc ? (int)number : -1;
}
