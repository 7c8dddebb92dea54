/* The kernel's list of its symbols: /proc/kallsyms, a copy of it, or System.map. The kernel takes
 * tens of milliseconds to print it all, so it is read only as far as addresses are asked for. */
#pragma once

#include <stdio.h>

#include "report/binaries/binary.h"
#include "report/symbols/tables/symbol_table.h"

struct kallsyms {
    struct symbol_table table; /* By the addresses in the list. */
    /* Add to an address in the list for the one in the recording: KASLR moves it at each boot. */
    uint64_t shift;

    FILE *file; /* NULL once it has all been read. */
    struct buffer unparsed;
    const char *anchor_symbol; /* NULL once it has been seen. */
    uint64_t anchor_address, reached;
    const struct machine *machine;
    bool out_of_order;
    bool has_grown; /* Since the table was finished. */
};

/* Takes over `file`. `kernel` is the kernel as it was recorded. */
void kallsyms_init(struct kallsyms *list, FILE *file, const struct binary *kernel);
void kallsyms_deinit(struct kallsyms *list);

/* Reads on until this address of the recording can be looked up. The symbols of modules come last
 * and in no order: UINT64_MAX reads them too. */
void kallsyms_read_past(struct kallsyms *list, uint64_t address);
/* By an address in the list, among what has been read. */
const struct symbol *kallsyms_find(struct kallsyms *list, uint64_t address);
