/* ELF files of either class and byte order, read in place. The caller owns the bytes, and they
 * outlive the `struct elf` and all that it hands out. Nothing is allocated, and nothing in the file
 * is trusted: what lies outside it reads as absent. */
#pragma once

#include "common/build_id.h"

enum { ELF_386 = 3, ELF_ARM = 40, ELF_X86_64 = 62, ELF_AARCH64 = 183 };
enum { ELF_RELOCATABLE = 1, ELF_EXECUTABLE = 2, ELF_SHARED = 3 };
enum {
    SEGMENT_LOAD = 1,
    SEGMENT_DYNAMIC = 2,
    SEGMENT_NOTE = 4,
    SEGMENT_EH_FRAME = 0x6474e550,
    SEGMENT_ARM_EXIDX = 0x70000001,
};
enum { SEGMENT_EXECUTE = 1, SEGMENT_WRITE = 2, SEGMENT_READ = 4 };
enum {
    SECTION_PROGBITS = 1,
    SECTION_SYMTAB = 2,
    SECTION_RELA = 4,
    SECTION_NOTE = 7,
    SECTION_NOBITS = 8,
    SECTION_REL = 9,
    SECTION_DYNSYM = 11,
};
enum { SECTION_ALLOC = 2, SECTION_EXECUTE = 4, SECTION_COMPRESSED = 0x800 };
enum { SYMBOL_NOTYPE = 0, SYMBOL_OBJECT = 1, SYMBOL_FUNCTION = 2, SYMBOL_IFUNC = 10 };
enum { SYMBOL_LOCAL = 0, SYMBOL_GLOBAL = 1, SYMBOL_WEAK = 2 };

struct elf_segment {
    uint32_t type, flags;
    uint64_t offset, address, file_size, memory_size, alignment;
};

struct elf {
    struct span image;
    bool is_64, swap;
    uint16_t type, machine;
    uint32_t flags;
    uint64_t entry;
    size_t segment_count, section_count;
    struct span segment_table, section_table, section_names;
    struct elf_segment code; /* Decoded once, as nearly every address is in it. */
};

struct elf_section {
    const char *name;
    uint32_t type, link, info;
    uint64_t flags, address, offset, size;
    struct span bytes; /* Empty for NOBITS, as code is in a debug-only file. Maybe compressed. */
};

struct elf_symbols {
    size_t count;
    struct span table, names;
};

struct elf_symbol {
    const char *name;
    uint64_t value, size; /* As in the file: a Thumb function has bit 0 set. */
    uint8_t type, binding;
    uint16_t section; /* 0 if undefined. */
};

/* False, with no message, if the bytes are not ELF. */
bool elf_init(struct elf *elf, struct span image);

struct elf_segment elf_segment_at(const struct elf *elf, size_t index);
bool elf_find_segment(const struct elf *elf, uint32_t type, struct elf_segment *segment);
struct elf_section elf_section_at(const struct elf *elf, size_t index);
bool elf_find_section(const struct elf *elf, const char *name, struct elf_section *section);

/* `type` is SECTION_SYMTAB or SECTION_DYNSYM. The count is 0 if there is no such table. The
 * exported symbols are found without section headers too. */
struct elf_symbols elf_symbols(const struct elf *elf, uint32_t type);
struct elf_symbol elf_symbol_at(const struct elf *elf, const struct elf_symbols *symbols,
                                size_t index);

struct build_id elf_build_id(const struct elf *elf);
/* False for a debug-only file. */
bool elf_has_instructions(const struct elf *elf);
/* The largest executable LOAD segment. All zeros if there is none. */
static inline struct elf_segment elf_code_segment(const struct elf *elf)
{
    return elf->code;
}

/* Through the LOAD segment that holds the offset, an executable one first. */
bool elf_address_of_offset(const struct elf *elf, uint64_t offset, uint64_t *address);
/* The file's bytes from a virtual address to the end of its LOAD segment. */
struct span elf_bytes_at(const struct elf *elf, uint64_t address);
