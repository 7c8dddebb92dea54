/* The flight recorder's memory: the records of the last seconds, within a limit of size. Older
 * samples are dropped. What older records said about names, mappings and binaries is kept as a
 * state, and written out as records again ahead of the samples. */
#pragma once

#include "record/writer/output.h"

/* `attrs` are the recording's, and outlive it. */
NEVER_NULL struct history *history_create(uint64_t window, size_t max_size,
                                          const struct attr *attrs);
void history_destroy(struct history *history);

/* `now` is on the records' clock. */
void history_add(struct history *history, struct span records, uint64_t now);
/* After whole blocks. Returns whether it has forgotten the symbols of binaries that are not in use.
 */
bool history_prune(struct history *history);
void history_write(struct history *history, struct output *output);
