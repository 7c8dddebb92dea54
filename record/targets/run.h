/* The life of a run, for recording and counting alike: its command and target, the signals that
 * steer it, what ends it, and the exit status that follows. */
#pragma once

#include <poll.h>

#include "record/system/signals.h"
#include "record/targets/command.h"
#include "record/targets/target.h"

struct run {
    const struct options *options;
    struct command command;
    struct target target;
    uint64_t start, deadline, next_look;
    bool paused;
    bool has_ended, hit_limit;
    struct signal_event stop; /* The signal that ended it, if one did. */
};

enum run_request { RUN_PAUSE_CHANGED = 1, RUN_SNAPSHOT = 2 };

/* The run needs run_finish(), also after a failure. */
bool run_init(struct run *run, const struct options *options, bool spare_stdout);
/* Lets the command go, and starts the clock of --duration. */
bool run_start(struct run *run);

/* Waits until one of `fds` is ready, something happens to the run, or the time is `until`. The
 * first of `fds` is for the run to fill. Returns the run_requests that came. */
unsigned run_wait(struct run *run, struct pollfd *fds, size_t count, uint64_t until);
/* Ends the run as --duration does. */
void run_hit_limit(struct run *run);

/* Ends the command if it still runs, and returns record's exit status. */
int run_finish(struct run *run, bool succeeded);
