/* The machine table: the one place that tells CPUs apart, by number or by name. A CPU that it lacks
 * gets a row with an `elf_machine` of 0, which can do nothing. */
#pragma once

#include "common/machine/machine.h"
#include "common/perf/sample.h"

NEVER_NULL const struct machine *machine_of_elf(uint16_t elf_machine);
/* From a name such as "armv7l" or "aarch64-linux-gnu-objdump", which may be NULL. */
NEVER_NULL const struct machine *machine_of_name(const char *name);
/* The one for which perf samples this mask of registers. */
NEVER_NULL const struct machine *machine_of_registers(uint64_t mask);
/* The one that this program was built for. */
NEVER_NULL const struct machine *machine_native(void);
/* Of a process with registers of this ABI, under a kernel for `kernel` or its kin. */
NEVER_NULL const struct machine *machine_of_process(const struct machine *kernel,
                                                    enum register_abi abi);

/* False only if both are known, and a kernel for `arch` cannot run that machine's code. */
bool machine_fits_arch(uint16_t elf_machine, const char *arch);
/* What to clear in any code address under a kernel for `arch`, whichever process has it. */
uint64_t machine_thumb_bit_under(const char *arch);
