/* What the folders of the user's cache share. */
#pragma once

#include <stdint.h>

/* Removes the least recently written or touched of the files that end in `suffix`, so that the rest
 * pass `limit` bytes by at most one file. */
void cache_trim(const char *folder, const char *suffix, uint64_t limit);
