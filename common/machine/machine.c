#include "common/machine/machine.h"

const struct kernel_helper *machine_helper_at(const struct machine *machine, uint64_t address)
{
    const struct kernel_helper *helper = machine->helpers;

    if (!helper || address - helper->start >= machine->helpers_size)
        return NULL;
    while (helper[1].start && helper[1].start <= address)
        helper++;
    return helper;
}

bool machine_is_null(const struct machine *machine, uint64_t address)
{
    for (const uint8_t *bits = machine->address_bits; *bits; bits++)
        address &= BIT(*bits) - 1;
    return address == 0;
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
