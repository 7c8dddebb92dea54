/* The symbols that a recording holds for one binary, in order. They stay the recording's. */
#pragma once

#include "report/input/recording_info.h"

struct stored_symbols {
    const struct recorded_binary *source;
    VEC(struct extension_symbol) sorted;
};

/* Takes in what the recording has stored since the last call. */
void stored_symbols_update(struct stored_symbols *stored);
void stored_symbols_deinit(struct stored_symbols *stored);

/* `location` is in the source's symbol space. NULL if no symbol holds it. */
const struct extension_symbol *stored_symbols_find(const struct stored_symbols *stored,
                                                   uint64_t location);
