/* Builds a schedule from a recording's entries, whichever way that tells of waits: by switch
 * records, by the scheduler's tracepoints, or by samples that weigh them. */
#pragma once

#include "report/profile/filter.h"
#include "report/replay/device.h"
#include "report/schedule/schedule.h"

/* It borrows these. `window` is that of --time, and may move until the first sample. */
NEVER_NULL struct schedule_feed *schedule_feed_create(struct schedule *schedule,
                                                      struct device *device, struct filter *filter,
                                                      const struct time_window *window);
/* Completes the schedule. */
void schedule_feed_destroy(struct schedule_feed *feed);

/* Whether schedule_feed_sample() needs this one's stack. */
bool schedule_feed_wants_stack(struct schedule_feed *feed, const struct entry *entry);
/* For every sample, even one that the filters leave out. `stack` may be empty. */
void schedule_feed_sample(struct schedule_feed *feed, const struct entry *entry, struct task *task,
                          struct stack stack, uint32_t ending);
/* For every other entry, once the device has it. */
void schedule_feed_change(struct schedule_feed *feed, const struct entry *entry);
