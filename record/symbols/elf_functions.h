/* The functions at some addresses of a binary. One pass over its symbol table answers them all, so
 * nothing is sorted or kept, however large the table is. */
#pragma once

#include "common/elf.h"
#include "record/symbols/function.h"

/* `addresses` rise. Fills one of `functions` for each; the names point into the binary. */
void elf_functions_find(const struct elf *elf, const uint64_t *addresses, size_t count,
                        struct function *functions);
