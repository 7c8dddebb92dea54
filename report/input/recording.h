/* A recording of any format, as one stream of entries in time order. */
#pragma once

#include "report/input/entry.h"
#include "report/input/recording_info.h"
#include "report/input/source.h"
#include "report/input/tracepoint.h"

/* "-" is standard input. */
struct recording *recording_open(const char *path, const struct input_settings *settings);
/* The same for a stream that `feed` gives. */
struct recording *recording_open_feed(struct feed feed, const struct input_settings *settings);
/* The same for the contents of a file, which outlive the result. */
struct recording *recording_open_memory(const char *name, struct span bytes,
                                        const struct input_settings *settings);
/* NULL at the end, or on a failure. A file that is merely cut short ends with a warning. */
const struct entry *recording_next(struct recording *recording);
/* A shortcut after a sample: takes up to BRIEF_SAMPLES_MAX of those that follow and are of the same
 * kind, with the same event. Returns how many, which may be none even if there are such. */
size_t recording_next_briefly(struct recording *recording, struct brief_sample *samples);
bool recording_failed(const struct recording *recording);
/* It stays in place, and grows as the stream tells more: arrays in it may move at each entry. */
const struct recording_info *recording_info(const struct recording *recording);
/* From 0 to 1, or negative for a pipe. */
double recording_progress(const struct recording *recording);
void recording_close(struct recording *recording);

/* Visits what the file holds beyond its recording_info, such as feature sections, as named fields.
 * Complete once the stream has ended. */
void recording_describe(const struct recording *recording, field_visitor *visit, void *context);
/* In place of recording_next(): visits the fields of the next record in file order, as it is
 * stored. False at the end, or on a failure. */
bool recording_dump_next(struct recording *recording, field_visitor *visit, void *context);
