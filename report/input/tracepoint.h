/* The fields of a tracepoint sample, decoded by the format that the recording stores. */
#pragma once

#include "common/cursor.h"

enum field_kind {
    FIELD_NUMBER, /* `value` is a JSON number. */
    FIELD_BOOLEAN,
    FIELD_TEXT, /* `value` is any bytes: escape it. */
    FIELD_ARRAY,
    FIELD_STRUCT,
    FIELD_END, /* Of the innermost open array or struct. */
};

struct field {
    enum field_kind kind;
    const char *name; /* NULL in an array. */
    struct span value;
};

typedef void field_visitor(void *context, const struct field *field);

struct tracepoint;

/* Visits the fields in order, leaving out the common ones. Whatever `raw` holds, each array and
 * struct gets its end. */
void tracepoint_decode(const struct tracepoint *tracepoint, struct span raw, field_visitor *visit,
                       void *context);

/* Such as "sched:sched_switch". */
const char *tracepoint_name(const struct tracepoint *tracepoint);
