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

/* These also come as records. Each returns false, with no message, if its input is malformed. */

bool feature_apply_tracing_data(struct perf_file *file, struct cursor *c);
/* An entry of the old table that named events by their config. */
bool feature_apply_event_type(struct perf_file *file, struct cursor entry);

/* A u32 size, then that many bytes with a NUL among them. "" on overrun. */
const char *feature_take_string(struct cursor *c);
/* Whether a command line is one string, as hiperf writes it, rather than a list of them. */
bool feature_is_one_string(struct cursor c);
