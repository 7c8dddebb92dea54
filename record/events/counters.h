/* Opening events on a target, and switching and reading them. */
#pragma once

#include "record/events/event.h"
#include "record/targets/target.h"

enum counter_use {
    FOR_COUNTING,
    FOR_SAMPLING, /* A ring that children inherit must belong to one CPU. */
    FOR_TRACKING, /* On every CPU: a thread may map a file on one and run it on another. */
};

/* Opens a group of `count` events, disabled. With `at_exec` the target's exec enables them.
 * Threads that have ended and CPUs that are offline are passed over. */
bool counters_open_group(struct event *group, size_t count, const struct target *target,
                         enum counter_use use, bool at_exec);
/* The same for all the groups of a list. */
bool counters_open(event_list *events, const struct target *target, enum counter_use use,
                   bool at_exec);

void counters_enable(const struct event *event, bool enabled);

struct counter_value counter_read(const struct event *event, const struct counter *counter);
/* For an event on a command that reads its times: the CPU time that it saw, on any CPU. */
uint64_t counters_time_watched(const struct event *event);
/* How many of its records found no room, where the kernel counts that. */
uint64_t counters_lost(const struct event *event);
