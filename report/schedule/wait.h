/* One span of time in which a thread did not run. A sleep that ends while the CPU is busy is two:
 * blocked until the wake-up, then runnable. Waits are counted references, since one may be the
 * cause of others. Threads are a profile's, and stacks a schedule's. */
#pragma once

#include "common/containers/hash_index.h"

enum wait_state { WAIT_BLOCKED, WAIT_RUNNABLE };

/* A thread that had the CPU while another waited for it. */
struct rival {
    uint32_t thread;
    uint64_t duration;
};

enum { RIVALS_MAX = 8, CAUSES_MAX = 8, LEAST_SHARE_OF_A_CAUSE = 5 /* A fifth. */ };

/* An interrupt has no thread: the one that it happened to stop had no part in the wake-up. */
struct waker {
    uint32_t thread, stack; /* Each may be NO_ID. */
    bool is_interrupt;
};

#define NO_WAKER ((struct waker){NO_ID, NO_ID, false})

/* What held up the waker during a wait: `count` like waits of its own, with `duration` in all. */
struct cause {
    struct wait *longest; /* NULL if nothing did. */
    uint64_t duration;
    uint32_t count, depth;
};

struct wait {
    uint64_t start, duration;
    uint32_t thread;
    uint32_t stack; /* Where it left the CPU, or NO_ID. */
    int32_t cpu;    /* The one that it left, or if runnable waited for; -1 if unknown. */
    enum wait_state state;
    bool preempted, uninterruptible;
    bool is_newborn;                 /* Its waker has just created the thread. */
    bool began_earlier, ended_later; /* Than the recording, or --time, lets us see. */
    struct waker waker;
    struct cause cause;

    uint32_t references, rival_count;
    struct rival rivals[]; /* Longest first, without the idle task. */
};

/* A copy of `model` with those rivals, and one reference. A chain of more than CAUSES_MAX causes
 * is cut behind the first. */
NEVER_NULL struct wait *wait_create(const struct wait *model, const struct rival *rivals);
/* Both take NULL too. */
struct wait *wait_retain(struct wait *wait);
void wait_release(struct wait *wait);

/* The cause of what is left of `wait` from `since` on. A wait that causes another may have begun
 * long before it, and what happened back then explains nothing. */
struct cause wait_cause_since(const struct wait *wait, uint64_t since);

static inline uint64_t wait_end(const struct wait *wait)
{
    return wait->start + wait->duration;
}
