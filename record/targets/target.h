/* Which threads are watched, on which CPUs. */
#pragma once

#include "record/options.h"

struct target_thread {
    int32_t pid, tid; /* Both -1 for every thread of the system. */
    bool with_children;
};

struct target {
    VEC(struct target_thread) threads; /* Those of one process are adjacent. */
    struct cpu_set cpus;               /* Some may be offline, and come online later. */
    struct cpu_set all_cpus;           /* With those that -C leaves out. */
    bool has_chosen_cpus;
    bool is_system;
    bool is_command; /* Otherwise it is already running, and a command only sets the duration. */
};

/* The target needs target_deinit(), also after a failure. */
bool target_init(struct target *target, const struct options *options, int32_t command_pid);
void target_deinit(struct target *target);

/* These two make another target, for target_deinit(). */
/* The threads that its running processes have now. */
struct target target_relist(const struct target *target, const struct options *options);
/* Of the whole system: the part that is on these CPUs. */
struct target target_on_cpus(const struct target *target, const struct cpu_set *cpus);

/* Lists the threads of running processes again. Returns whether there are new ones. */
bool target_refresh(struct target *target, const struct options *options);
/* Whether all the processes and threads that the options name are gone. */
bool target_has_ended(const struct options *options);
