/* The entries of an .eh_frame or .debug_frame section (DWARF 5, 6.4.1; LSB, "Exception Frames").
 * The caller owns the bytes, and nothing in them is trusted. */
#pragma once

#include "common/containers/vec.h"
#include "common/elf.h"

/* One function's FDE, with what its CIE adds. */
struct cfi_entry {
    uint64_t start, end;
    uint64_t code_alignment, return_column;
    int64_t data_alignment;
    uint8_t pointer_encoding;
    bool is_signal_frame;
    struct span initial_instructions, instructions;
};

struct cfi_index_row {
    uint64_t start;
    size_t offset;
};

/* Zeroed storage is an empty table. */
struct cfi_table {
    struct span bytes;
    uint64_t address; /* Of .eh_frame. */
    bool is_debug_frame, swap;
    uint8_t address_size;

    /* The linker's sorted index from .eh_frame_hdr, or else ours, built at the first search. */
    struct span header_rows;
    uint64_t header_address;
    bool indexed;
    VEC(struct cfi_index_row) index;
};

void cfi_table_init_eh_frame(struct cfi_table *table, const struct elf *elf);
/* `bytes` are the contents of that section of `elf`, decompressed. */
void cfi_table_init_debug_frame(struct cfi_table *table, const struct elf *elf, struct span bytes);
void cfi_table_deinit(struct cfi_table *table);

bool cfi_table_find(struct cfi_table *table, uint64_t address, struct cfi_entry *entry);
/* The entries in order of address. One that is damaged gives false. */
size_t cfi_table_count(struct cfi_table *table);
bool cfi_table_entry_at(const struct cfi_table *table, size_t index, struct cfi_entry *entry);

/* Reads a pointer in a DW_EH_PE encoding from `c`, which is inside the table. */
uint64_t cfi_table_pointer(const struct cfi_table *table, struct cursor *c, uint8_t encoding);
