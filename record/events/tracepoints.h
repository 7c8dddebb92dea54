/* The kernel's tracepoints, from tracefs. */
#pragma once

#include "common/buffer.h"
#include "record/events/event.h"

/* Where tracefs is, or NULL with errno set. */
const char *tracefs_root(void);
/* What to do about the `error` that tracefs_root() gave. */
const char *tracefs_remedy(int error);

/* Appends those that match, if any, named "SYSTEM:NAME". A `*` in either stands for anything. */
void tracepoints_find(const char *system, const char *name, event_list *events);

/* The names of its own fields, with commas between, for the caller to free. */
char *tracepoint_list_fields(const struct event *event);
/* In its raw data. 0 if it has no such field. */
uint32_t tracepoint_field_offset(const struct event *event, const char *name);

/* Appends perf's "tracing data", which holds the formats of the tracepoints among `events`. */
void tracepoints_describe(const event_list *events, struct buffer *out);
