/* Warnings that a recording's figures are incomplete or mean something else. Nobody may be reading
 * record's messages, so each also goes into the file, and report repeats it. For the main thread.
 */
#pragma once

#include "common/buffer.h"

/* Says nothing if that text was given before. */
void caveat(const char *format, ...) PRINTF_LIKE(1, 2);
/* Appends a record for each one since the last call. */
void caveats_store(struct buffer *out);
