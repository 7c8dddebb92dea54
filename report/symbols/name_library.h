/* The name sources of all binaries, and loading them. Private to report/symbols. */
#pragma once

#include "report/profile/profile.h"
#include "report/symbols/name_sources.h"
#include "report/symbols/tools/demangler.h"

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

    KEY_MAP(struct stored_symbols *) stored; /* By recorded binary. */
    VEC(struct kernel_list *) kernel_lists;
    struct demangler demangler;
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
/* What a packed recording says of this place, or NULL. */
const struct packed_place *name_library_packed(const struct name_library *library,
                                               const struct binary *binary, uint64_t location);
/* Runs the demangler on what it has been given. */
void name_library_demangle(struct name_library *library);
void name_library_deinit(struct name_library *library);
