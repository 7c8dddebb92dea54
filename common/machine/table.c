#include "common/machine/table.h"

#include "common/machine/aarch64.h"
#include "common/machine/arm.h"
#include "common/machine/x86.h"
#include "common/text.h"

enum { ELF_MIPS = 8, ELF_PPC = 20, ELF_PPC64 = 21, ELF_S390 = 22, ELF_RISCV = 243 };

/* A CPU whose code can be named and listed, but not unwound. */
#define NAMES_ONLY(number, wide, title, triplet, ...)                                              \
    (&(const struct machine){number, wide, title, WORD_LIST(__VA_ARGS__),                          \
                             .tool_prefix = triplet "-", .tool_package = "binutils-" triplet})

/* Where one stem begins another, the longer comes first. */
static const struct machine *const machines[] = {
    &machine_aarch64,
    &machine_arm,
    &machine_x86_64,
    &machine_i386,
    NAMES_ONLY(ELF_RISCV, 0, "RISC-V", "riscv64-linux-gnu", "riscv"),
    NAMES_ONLY(ELF_MIPS, 0, "MIPS", "mipsel-linux-gnu", "mips"),
    NAMES_ONLY(ELF_PPC64, 0, "PowerPC64", "powerpc64le-linux-gnu", "ppc64", "powerpc64"),
    NAMES_ONLY(ELF_PPC, ELF_PPC64, "PowerPC", "powerpc-linux-gnu", "ppc", "powerpc"),
    NAMES_ONLY(ELF_S390, 0, "s390", "s390x-linux-gnu", "s390"),
};

static const struct machine unknown = {
    .name = "this", .tool_prefix = "", .tool_package = "binutils-multiarch"};

const struct machine *machine_of_elf(uint16_t elf_machine)
{
    for (size_t i = 0; i < COUNT_OF(machines); i++)
        if (machines[i]->elf_machine == elf_machine)
            return machines[i];
    return &unknown;
}

const struct machine *machine_of_name(const char *name)
{
    for (size_t i = 0; name && i < COUNT_OF(machines); i++)
        for (const char *const *stem = machines[i]->stems; *stem; stem++)
            if (starts_with(name, *stem))
                return machines[i];
    return &unknown;
}

const struct machine *machine_of_registers(uint64_t mask)
{
    for (size_t i = 0; mask && i < COUNT_OF(machines); i++)
        if (((mask | machines[i]->idle_registers) & ~machines[i]->optional_registers) ==
            machines[i]->registers)
            return machines[i];
    return &unknown;
}

const struct machine *machine_native(void)
{
#if defined(__arm__)
    return &machine_arm;
#elif defined(__aarch64__)
    return &machine_aarch64;
#elif defined(__x86_64__) && !defined(__ILP32__)
    return &machine_x86_64;
#else
    return &unknown;
#endif
}

static uint16_t family_of(const struct machine *machine)
{
    return machine->wide_elf_machine ? machine->wide_elf_machine : machine->elf_machine;
}

const struct machine *machine_of_process(const struct machine *kernel, enum register_abi abi)
{
    unsigned word_size = abi == REGISTERS_64 ? 8 : 4;

    for (size_t i = 0; abi != REGISTERS_NONE && i < COUNT_OF(machines); i++)
        if (family_of(machines[i]) == family_of(kernel) && machines[i]->word_size == word_size)
            return machines[i];
    return &unknown;
}

bool machine_fits_arch(uint16_t elf_machine, const char *arch)
{
    uint16_t file = family_of(machine_of_elf(elf_machine));
    uint16_t kernel = family_of(machine_of_name(arch));

    return !file || !kernel || file == kernel;
}

uint64_t machine_thumb_bit_under(const char *arch)
{
    return machine_of_process(machine_of_name(arch), REGISTERS_32)->thumb_bit;
}
