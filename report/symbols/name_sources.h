/* Everything that can name one binary's code. Private to report/symbols. */
#pragma once

#include "report/symbols/kernel_list.h"
#include "report/symbols/tables/plt.h"
#include "report/symbols/tables/stored_symbols.h"

/* For a file that gave no symbols. */
enum blame {
    BLAME_FILE,   /* One damaged file does not cost the report. */
    BLAME_TOOL,   /* It fails the report, unless the recording has names of its own. */
    BLAME_OPTION, /* The user named a tool that is not there. */
};

struct name_sources {
    const struct binary *binary;
    struct binary_files files;
    bool loaded, wanted, refusal_told;
    size_t confirmed_by;       /* How many stored names its files were held against, plus 1. */
    uint64_t highest_location; /* Of its frames. */

    /* From its file, by ELF address; for JIT code from its map, by run-time address. */
    struct symbol_table symbols;
    bool stripped, has_lines;
    char *trouble; /* Why the file gave no symbols, or NULL. */
    enum blame blame;
    enum name_origin packed_origin; /* What `report pack` had. */
    /* The kernel or a module: the run-time address less the ELF address. */
    uint64_t shift;

    struct plt plt;
    struct function_bounds *bounds; /* Made at the first address that has no name. */
    VEC(struct stored_symbols *) stored;
    struct symbol_table stored_jit_map;
    size_t stored_jit_lines;         /* How many that was made from. */
    struct kernel_list *kernel_list; /* NULL until needed. */
};
