/* What an ELF file has to offer. */
#pragma once

#include "common/elf.h"

/* As a copy that was interrupted is: the section headers come last. */
bool elf_is_cut_short(const struct elf *elf);
/* .symtab, as against the exported symbols that stripping leaves. */
bool elf_has_all_symbols(const struct elf *elf);
/* By the end of its name, such as "line": compressed or not. */
bool elf_has_debug_section(const struct elf *elf, const char *name);

struct debug_link {
    const char *name;  /* NULL if the file has no link. */
    uint32_t checksum; /* The CRC-32 of the whole debug file. */
};

struct debug_link elf_debug_link(const struct elf *elf);

/* The address of an offset in the program that `debug` was split from. Splitting empties the
 * segments and moves them, but keeps what the linker derived their offsets from. */
bool elf_address_of_original_offset(const struct elf *debug, uint64_t offset, uint64_t *address);
