/* Whole files that gzip, xz or zstd has packed, told apart by their first bytes. */
#pragma once

#include "common/buffer.h"

bool unpack_recognize(struct span packed);
/* Fills an empty buffer, with at most 256 MiB. NULL, or else what is wrong with the input, to go
 * behind its name: "is damaged". */
const char *unpack(struct span packed, struct buffer *out);
