/* Follows one recording's processes from fork through exec to exit, for a schedule. Tell it of
 * events in time order. Set the first three fields of zeroed storage. */
#pragma once

#include "common/perf/task_records.h"
#include "report/profile/filter.h"
#include "report/schedule/schedule.h"

struct lifetimes {
    struct schedule *schedule;
    struct profile *profile;
    bool only_watched; /* The recording also names processes that it does not follow. */

    VEC(struct life) all;
    KEY_MAP(uint32_t) life_of_pid; /* The latest. */
};

void lifetimes_fork(struct lifetimes *lifetimes, const struct fork_record *fork, uint64_t time);
void lifetimes_exit(struct lifetimes *lifetimes, const struct fork_record *exit, uint64_t time);
void lifetimes_name(struct lifetimes *lifetimes, const struct comm_record *comm, uint64_t time);
void lifetimes_map(struct lifetimes *lifetimes, const struct map_record *map);
/* The path that was given to execve(). */
void lifetimes_exec(struct lifetimes *lifetimes, int32_t pid, struct span path);
void lifetimes_watch(struct lifetimes *lifetimes, int32_t pid);
void lifetimes_add_sample(struct lifetimes *lifetimes, int32_t pid);
void lifetimes_add_cpu_time(struct lifetimes *lifetimes, int32_t pid, uint64_t duration);

/* Hands the schedule those that pass the filter and lived in `window`, which lies within the
 * recording, and releases the rest. */
void lifetimes_finish(struct lifetimes *lifetimes, struct filter *filter,
                      struct time_window window);
