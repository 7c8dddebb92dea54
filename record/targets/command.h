/* The command that record runs. It is forked first and held, so that events can be opened on it
 * before its first instruction, and so that it inherits none of our descriptors or settings. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "record/targets/processes.h"

/* Zeroed storage means that there is no command, and every function then does nothing. */
struct command {
    pid_t pid; /* 0 once it is reaped. */
    bool is_held;
    bool adopts_orphans; /* Its orphans become our children, and we have no others. */
    int gate, verdict;   /* While it is held: pipes for our go-ahead and its exec's errno. */
    const char *name;
    int status; /* As a shell would give it. */
    /* Once it is reaped; with those of the children that it waited for. */
    uint64_t user_time, page_faults;
    id_list signalled; /* Its descendants that have been asked to end, which may outlive it. */
};

/* With `spare_stdout`, its standard output goes to our standard error. */
bool command_fork(struct command *command, const char *const *words, bool spare_stdout);
/* Lets it exec. If that fails, `status` says how. */
bool command_release(struct command *command);
/* Whether it has ended just now. Call it whenever a child ends. */
bool command_reap(struct command *command);

/* Sends the signal, unless that is 0, to it and all that it started. Waits for their end, and after
 * a while insists. One that is still held never runs. */
void command_stop(struct command *command, int number);
