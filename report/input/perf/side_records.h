/* The recorder's own records: attrs, features, names, symbols, hardware traces. They have no time,
 * and take effect as soon as they are read. */
#pragma once

#include "report/input/perf/walk.h"

/* `record` is the walk's latest, and `now` the time of the last that had one. False on a failure.
 */
bool side_record_apply(struct record_walk *walk, const struct record *record, uint64_t now);
