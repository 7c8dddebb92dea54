/* Picks named fields out of tracepoints' samples, so that samples can be told apart by them. A name
 * is FIELD, or as in Linux perf EVENT.FIELD or SYSTEM:EVENT.FIELD. Set the first two fields of
 * zeroed storage. */
#pragma once

#include "report/input/recording.h"
#include "report/profile/profile.h"

enum { PICKED_FIELDS_MAX = 8 };

struct field_names {
    const char *names[PICKED_FIELDS_MAX];
    size_t count;
};

struct field_picker {
    const struct field_names *wanted;
    struct profile *profile;

    bool found[PICKED_FIELDS_MAX]; /* In some sample or format. */
    struct blob_set met;           /* The names of all fields so far. */
    struct buffer values[PICKED_FIELDS_MAX], joined;
};

struct picked_field {
    const char *text; /* NULL if the sample has no such field. */
    bool is_number;
};

/* Returns what an ending has as its `fields`. `tracepoint` may be NULL. */
uint32_t field_picker_pick(struct field_picker *picker, const struct tracepoint *tracepoint,
                           struct span raw);
/* Adds to `found` and `met` the fields of tracepoints that have no sample. */
void field_picker_meet(struct field_picker *picker, const struct recording_info *recording);
void field_picker_deinit(struct field_picker *picker);

struct picked_field picked_field_at(const struct profile *profile, uint32_t fields, size_t index);
