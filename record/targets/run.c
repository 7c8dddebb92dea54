#include "record/targets/run.h"

#include <signal.h>

#include "record/exit_status.h"
#include "record/system/clock.h"

/* No signal tells us when a process ends that is not our child. */
#define LOOK_INTERVAL (200 * MILLISECOND)

bool run_init(struct run *run, const struct options *options, bool spare_stdout)
{
    *run = (struct run){.options = options, .paused = options->paused};
    return signals_catch() && command_fork(&run->command, options->command.items, spare_stdout) &&
           target_init(&run->target, options, run->command.pid);
}

bool run_start(struct run *run)
{
    if (!command_release(&run->command))
        return false;
    run->start = clock_now();
    run->deadline = run->options->duration ? run->start + run->options->duration : NEVER;
    run->next_look = run->target.is_command || run->target.is_system ? NEVER : run->start;
    return true;
}

static unsigned obey_signals(struct run *run)
{
    unsigned requests = 0;

    for (struct signal_event event; signals_take(&event);) {
        if (event.number == SIGCHLD) {
            run->has_ended |= command_reap(&run->command);
        } else if (event.number == SIGUSR1) {
            run->paused = !run->paused;
            requests ^= RUN_PAUSE_CHANGED;
        } else if (event.number == SIGUSR2) {
            requests |= RUN_SNAPSHOT;
        } else {
            run->has_ended = true;
            run->stop = event;
        }
    }
    return requests;
}

unsigned run_wait(struct run *run, struct pollfd *fds, size_t count, uint64_t until)
{
    uint64_t now = clock_now();

    until = MIN(until, MIN(run->deadline, run->next_look));
    uint64_t timeout = until > now ? MIN(until - now, SECOND) : 0;
    fds[0] = (struct pollfd){.fd = signals_fd(), .events = POLLIN};
    int ready = poll(fds, count, (int)((timeout + MILLISECOND - 1) / MILLISECOND));
    unsigned requests = ready < 0 || fds[0].revents ? obey_signals(run) : 0;

    now = clock_now();
    if (now >= run->deadline)
        run_hit_limit(run);
    if (now >= run->next_look) {
        run->next_look = now + LOOK_INTERVAL;
        if (target_has_ended(run->options))
            run_hit_limit(run);
    }
    return requests;
}

void run_hit_limit(struct run *run)
{
    run->hit_limit |= !run->has_ended;
    run->has_ended = true;
}

int run_finish(struct run *run, bool succeeded)
{
    struct command *command = &run->command;
    bool could_not_run = !run->start && command->status;
    int number = run->stop.number ? run->stop.number : SIGTERM;

    /* A command that ended by itself keeps its background jobs. A terminal has sent its signal to
     * the whole group, so the command may have died of that already. */
    if (command->pid || run->stop.number)
        command_stop(command, run->stop.from_terminal ? 0 : number);
    target_deinit(&run->target);
    if (!succeeded && !could_not_run)
        return EXIT_RECORD_FAILED;
    return run->hit_limit ? 0 : command->status;
}
