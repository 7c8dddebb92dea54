/* Everything that can name one binary's code, and loading it. Private to report/symbols. */
#pragma once

#include "report/profile/profile.h"
#include "report/symbols/kernel_list.h"
#include "report/symbols/tables/plt.h"
#include "report/symbols/tables/stored_symbols.h"
#include "report/symbols/tools/toolbox.h"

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
    uint64_t highest_location; /* Of its frames. */

    /* From its file, by ELF address; for JIT code from its map, by run-time address. */
    struct symbol_table symbols;
    bool stripped, has_lines;
    char *trouble; /* Why the file gave no symbols, or NULL. */
    enum blame blame;
    /* The kernel or a module: the run-time address less the ELF address. */
    uint64_t shift;

    struct plt plt;
    struct function_bounds *bounds; /* Made at the first address that has no name. */
    VEC(struct stored_symbols *) stored;
    struct kernel_list *kernel_list; /* NULL until needed. */
};

/* Zeroed storage, with the first four fields set, is a library with nothing loaded. */
struct name_library {
    const struct profile *profile;
    struct locator *locator;
    const struct symbol_settings *settings;
    struct toolbox *toolbox;

    VEC(const struct recording_info *) recordings;
    VEC(struct name_sources *) of_binary; /* By id; NULL for those that have no frames. */
    VEC(struct name_sources *) wanted;    /* Since the last load. */
    VEC(struct name_sources *) unloaded;
    VEC(struct name_sources *) in_kernel;

    struct background reader;
    struct symbol_reading *reading; /* The reader's, or NULL. */

    struct key_set stored_keys;
    VEC(struct stored_symbols *) stored; /* Beside the keys. */
    VEC(struct kernel_list *) kernel_lists;
    size_t refusals_told;
};

/* Asks for the sources of a frame's binary to be ready after the next name_library_load(). */
void name_library_want(struct name_library *library, const struct frame *frame);
/* Starts on what is wanted in the background, and does not wait. */
void name_library_look_ahead(struct name_library *library);
/* Reads the files that were not read before, and takes in newly stored symbols. */
bool name_library_load(struct name_library *library);
/* The list for a kernel or module, opened at the first call, and ready for use. */
struct kernel_list *name_library_kernel_list(struct name_library *library,
                                             struct name_sources *sources);
void name_library_deinit(struct name_library *library);
