/* What -p asked for, as the processes that run now. */
#pragma once

#include "record/options.h"

/* Adds to `pids` the processes that `process_names` stand for, and fills in `unwatched_children`.
 */
bool named_resolve(struct options *options);
