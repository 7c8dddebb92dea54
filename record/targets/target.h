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
    bool has_chosen_cpus;
    bool is_system;
    bool is_command; /* Otherwise it is already running, and a command only sets the duration. */
};

/* The target needs target_deinit(), also after a failure. */
bool target_init(struct target *target, const struct options *options, int32_t command_pid);
void target_deinit(struct target *target);

/* Lists the threads of running processes again. Returns whether there are new ones. */
bool target_refresh(struct target *target, const struct options *options);
/* Whether all the processes and threads that the options name are gone. */
bool target_has_ended(const struct options *options);
