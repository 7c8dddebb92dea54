/* One binary's SYMBOLS records, being written. */
#pragma once

#include "common/perf/extension.h"
#include "record/binaries/binaries.h"
#include "record/symbols/function.h"

/* Set the first three fields in zeroed storage. */
struct listing {
    struct extension_binary binary;
    address_ranges *known; /* What has been looked up, in order. They never overlap. */
    struct buffer *out;
    bool is_open;
    size_t start;
};

bool listing_knows(const struct listing *listing, uint64_t address);
/* Makes the function known, and adds it if it is new and has a name. `bias` is what a location
 * lacks to be an address. */
void listing_add_function(struct listing *listing, struct function function, uint64_t bias);
void listing_add(struct listing *listing, const struct extension_symbol *symbol);
void listing_close(struct listing *listing);
