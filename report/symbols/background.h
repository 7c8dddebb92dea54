/* One piece of work at a time, on a thread of its own. Zeroed storage is idle. The work prints
 * nothing, and its data is its own until background_wait() has returned. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

struct background {
    struct host_thread *thread;
    void (*work)(void *context);
    void *context;
    atomic_bool busy;
};

/* Waits for the earlier work first. */
void background_start(struct background *background, void (*work)(void *context), void *context);
void background_wait(struct background *background);

static inline bool background_is_busy(struct background *background)
{
    return atomic_load(&background->busy);
}
