/* Drops the binaries that no process uses any more. That bounds their number however long we
 * record, and gives back the disk space of those that were deleted. Zeroed storage is ready. */
#pragma once

#include "common/process/tasks.h"
#include "record/symbols/hits.h"

struct unused_binaries {
    uint64_t next_sweep, next_check;
    size_t count_after_sweep;
    size_t next_to_check; /* A place in the table. */
};

/* After each round. */
void unused_binaries_drop(struct unused_binaries *unused, struct binaries *binaries,
                          const struct tasks *tasks, struct hits *hits, uint64_t now);
