#include "report/symbols/machines.h"

#include "common/elf.h"
#include "common/text.h"

#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

enum { ELF_MIPS = 8, ELF_PPC = 20, ELF_PPC64 = 21, ELF_S390 = 22, ELF_RISCV = 243 };

/* Where one stem begins another, the longer comes first. */
static const struct machine machines[] = {
    {ELF_AARCH64, "AArch64", "arm", LIST("aarch64", "arm64"), "aarch64-linux-gnu-",
     "binutils-aarch64-linux-gnu"},
    {ELF_ARM, "ARM", "arm", LIST("arm", "thumb"), "arm-linux-gnueabihf-",
     "binutils-arm-linux-gnueabihf"},
    {ELF_X86_64, "x86-64", "x86", LIST("x86", "amd64"), "", "binutils"},
    {ELF_386, "x86", "x86", LIST("i386", "i486", "i586", "i686"), "", "binutils"},
    {ELF_RISCV, "RISC-V", "riscv", LIST("riscv"), "riscv64-linux-gnu-",
     "binutils-riscv64-linux-gnu"},
    {ELF_MIPS, "MIPS", "mips", LIST("mips"), "mipsel-linux-gnu-", "binutils-mipsel-linux-gnu"},
    {ELF_PPC64, "PowerPC64", "powerpc", LIST("ppc64", "powerpc64"), "powerpc64le-linux-gnu-",
     "binutils-powerpc64le-linux-gnu"},
    {ELF_PPC, "PowerPC", "powerpc", LIST("ppc", "powerpc"), "powerpc-linux-gnu-",
     "binutils-powerpc-linux-gnu"},
    {ELF_S390, "s390", "s390", LIST("s390"), "s390x-linux-gnu-", "binutils-s390x-linux-gnu"},
};

const struct machine *machine_by_number(uint16_t number)
{
    static const char *const none[] = {NULL};
    static const struct machine unknown = {0, "this", NULL, none, "", "binutils-multiarch"};

    for (size_t i = 0; i < COUNT_OF(machines); i++)
        if (machines[i].number == number)
            return &machines[i];
    return &unknown;
}

const struct machine *machine_by_name(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(machines); i++)
        for (const char *const *stem = machines[i].stems; *stem; stem++)
            if (text_starts_with(text_of(name), *stem))
                return &machines[i];
    return NULL;
}

bool machine_fits_arch(uint16_t number, const char *arch)
{
    const struct machine *file = machine_by_number(number);
    const struct machine *kernel = arch ? machine_by_name(arch) : NULL;
    return !kernel || !file->family || strcmp(kernel->family, file->family) == 0;
}
