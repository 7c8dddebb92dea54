/* Feature sections: finding them, and taking from them what report needs. They stay stored, for
 * describe_features.c. */
#pragma once

#include "report/input/perf/file.h"

enum { EVENT_TYPE_NAME_SIZE = 64 };

/* Notes the features that the header of a file promises, which tell its dialect. */
void features_announce(struct perf_file *file, const uint64_t bits[FEATURE_BITS / 64]);
/* Reads and applies those, from behind the data. */
bool features_read(struct perf_file *file);
/* The same for one that came in a record. */
void feature_add(struct perf_file *file, uint64_t number, struct span bytes, uint64_t offset);
/* An entry of the old table that named events by their config. */
void feature_apply_event_type(struct perf_file *file, struct cursor *entry);
