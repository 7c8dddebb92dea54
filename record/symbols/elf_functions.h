/* The function at an address of a binary. One pass over its symbol table chains the functions by
 * where they start, so nothing is sorted, and a symbol costs five bytes. */
#pragma once

#include "common/elf.h"
#include "record/symbols/function.h"

/* `elf` outlives it. */
NEVER_NULL struct elf_functions *elf_functions_create(const struct elf *elf);
void elf_functions_destroy(struct elf_functions *functions);

/* The name points into the binary. Where there is none, the bounds are those of the gap. */
struct function elf_functions_find(const struct elf_functions *functions, uint64_t address);
