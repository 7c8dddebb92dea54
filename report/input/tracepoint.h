/* The fields of a tracepoint sample, decoded by the format that the recording stores. */
#pragma once

#include "common/buffer.h"

enum field_kind {
    FIELD_NUMBER,  /* `value` is a JSON number, or `null`. */
    FIELD_BOOLEAN, /* `value` is `true` or `false`. */
    FIELD_TEXT,    /* `value` is any bytes: escape it. */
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
 * struct gets its end. An EventHeader event opens with a struct named "eventheader". What a field
 * points to lasts only for its visit. */
void tracepoint_decode(const struct tracepoint *tracepoint, struct span raw, field_visitor *visit,
                       void *context);

/* Appends the text that the kernel would print for the event, which may be any bytes. False, with
 * nothing appended, if that takes more than the recording holds: show the fields instead. */
bool tracepoint_print(const struct tracepoint *tracepoint, struct span raw, struct buffer *out);

/* For reading one field of many samples. It may be a common one. NULL if there is none. */
const struct field_layout *tracepoint_field(const struct tracepoint *tracepoint, const char *name);
/* 0 or empty if the field is of another type, or lies outside `raw`. */
uint64_t tracepoint_number(const struct tracepoint *tracepoint, const struct field_layout *field,
                           struct span raw);
struct span tracepoint_text(const struct tracepoint *tracepoint, const struct field_layout *field,
                            struct span raw);

/* Such as "sched:sched_switch". */
const char *tracepoint_name(const struct tracepoint *tracepoint);
