/* Under --sched some events watch every CPU (see events/scheduler.h). This tells which of their
 * records concern the recording. A thread is recorded if its task has an `origin`. */
#pragma once

#include "record/events/event.h"
#include "record/records.h"

/* Of a record of EVENT_BYSTANDERS. It repeats what the tracker tells of recorded threads, and the
 * first of a switch's two records says all. */
bool bystander_record_is_news(const struct tasks *tasks, struct span record, bool follows_children);

/* Of a sample of the wake-ups' tracepoint: whether it wakes a thread that is recorded. */
bool wake_up_concerns(const struct tasks *tasks, const struct event *event,
                      const struct sample *sample);
/* Whether it came from an interrupt, and so has nothing to do with the user stack under it. */
bool wake_up_is_interrupt(const struct sample *sample);
