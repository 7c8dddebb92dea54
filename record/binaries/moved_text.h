/* Code that a program has copied into anonymous memory, at the address that it had, to get it into
 * huge pages. The kernel no longer knows it as the file's. */
#pragma once

#include "common/process/address_space.h"
#include "record/binaries/binaries.h"

/* Whether a mapping of this binary could hold such code. */
bool moved_text_may_fill(const struct map_record *map, const struct binary *binary);
/* Finds the part of `map` that holds the code of `origin`, and gives it as a mapping of that.
 * `beside` is a mapping of `origin` that `map` has replaced or adjoins, and tells where it was
 * loaded. */
bool moved_text_find(const struct map_record *map, struct binary *origin, struct mapping beside,
                     struct map_record *text);
