/* Which function holds a place in a binary: its sources are asked in order of trust. */
#pragma once

#include "report/symbols/name_library.h"

struct placement {
    uint64_t address;      /* Of the place itself, or NO_ADDRESS. */
    const char *name;      /* NULL if unknown. Maybe mangled. It lasts until the next lookup. */
    bool bounded;          /* Whether the next two are known. */
    uint64_t offset, size; /* How far into the function the place lies; size 0 if unknown. */
};

/* `location` is as in a frame. The sources have been loaded. */
struct placement lookup_location(struct name_library *library, struct name_sources *sources,
                                 uint64_t location);
