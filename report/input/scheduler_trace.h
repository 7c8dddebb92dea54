/* The scheduler's tracepoints, whose fields have kept their names and meanings since Linux 3.0. */
#pragma once

#include "report/input/tracepoint.h"

enum scheduler_event { SCHEDULER_NOTHING, SCHEDULER_SWITCH, SCHEDULER_WAKE, SCHEDULER_EXEC };

enum { SCHEDULER_FIELDS_MAX = 5 };

/* Where one tracepoint has the fields that matter. */
struct scheduler_format {
    enum scheduler_event event;
    const struct tracepoint *tracepoint;
    const struct field_layout *fields[SCHEDULER_FIELDS_MAX];
};

struct traced_thread {
    int32_t tid;
    struct span comm;
};

struct traced_switch {
    struct traced_thread previous, next;
    bool preempted, uninterruptible;
};

struct traced_wake {
    int32_t tid;
    bool in_interrupt;
};

/* SCHEDULER_NOTHING for NULL, for any other tracepoint, and for one that lacks a field. */
struct scheduler_format scheduler_format_of(const struct tracepoint *tracepoint);

/* Each is for a format of its kind. Texts point into `raw`. */
struct traced_switch scheduler_read_switch(const struct scheduler_format *format, struct span raw);
struct traced_wake scheduler_read_wake(const struct scheduler_format *format, struct span raw);
/* The path that was executed. */
struct span scheduler_read_exec(const struct scheduler_format *format, struct span raw);
