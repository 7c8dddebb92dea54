/* Makes listings, with the tools run side by side. */
#pragma once

#include "report/disassembly/listing.h"

/* One for each of `functions`, in that order. Samples in inlined code count for the real function
 * around it, and an inlined function has only a `problem`. */
void listings_init(struct listings *listings, struct listing_inputs from, const uint32_t *functions,
                   size_t count);

/* Why a function has no code to list, and what mends that, for the caller to free; or NULL. */
char *listing_obstacle(struct locator *locator, const struct profile *profile,
                       const struct function *function);
