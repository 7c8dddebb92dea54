/* The table of functions that Go's runtime reads, .gopclntab, in the layouts of Go 1.2 to 1.26. It
 * survives stripping, and has each function's name, bounds, frame sizes and lines. It is read in
 * place: nothing is allocated, nothing in it is trusted, and the file outlives all results. */
#pragma once

#include "common/elf.h"

struct go_table {
    size_t count; /* Of functions. 0 if the file has no table that can be read. */

    uint8_t version; /* The first Go 1.N with this layout. */
    uint8_t quantum, word_size;
    bool swap;
    uint64_t text; /* What the starts of functions count from. */
    struct span index, functions, names, units, files, values;
};

enum {
    GO_TOP_FRAME = 1 << 0, /* Nothing calls it. */
    GO_WRITES_SP = 1 << 1, /* It may run on another stack than its caller's. */
    GO_ASSEMBLY = 1 << 2,
};

struct go_function {
    const char *name;    /* "" if damaged. Any bytes. */
    uint64_t start, end; /* ELF virtual addresses. The end takes in the padding. */
    uint8_t flags;       /* Before Go 1.17 there are none. */
    uint32_t frame_sizes, files, lines, unit;
};

enum go_table_state { GO_TABLE_ABSENT, GO_TABLE_DAMAGED, GO_TABLE_READ };

/* Quick for a file that has no Go code. DAMAGED is also a layout newer than those above. */
enum go_table_state go_table_init(struct go_table *table, const struct elf *elf);

/* They are in order of address. False for a damaged entry. */
bool go_table_function_at(const struct go_table *table, size_t index, struct go_function *function);
bool go_table_find(const struct go_table *table, uint64_t address, struct go_function *function);

/* How far the function has lowered the sp when it is at `address`. Negative if unknown. */
int32_t go_table_frame_size(const struct go_table *table, const struct go_function *function,
                            uint64_t address);
/* The line, or 0 if unknown. In inlined code it is the innermost function's. */
uint32_t go_table_line(const struct go_table *table, const struct go_function *function,
                       uint64_t address, const char **file);
