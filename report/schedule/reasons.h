/* What a thread waited for, judged by the names of the system's functions in its stack and in its
 * waker's. The kernel records no more than whether a sleep could be interrupted. */
#pragma once

#include "report/profile/profile.h"
#include "report/schedule/wait.h"

enum wait_kind {
    WAIT_FOR_CPU,
    WAIT_FOR_LOCK,
    WAIT_FOR_IO,
    WAIT_FOR_EVENT, /* A condition, a semaphore, a message or a signal. */
    WAIT_FOR_CHILD, /* Or for a thread to end. */
    WAIT_FOR_TIME,
    WAIT_FOR_UNKNOWN,
    WAIT_KIND_COUNT,
};

struct wait_reason {
    enum wait_kind kind;
    const char *phrase; /* It follows "waited": such as "for a futex". */
    bool may_be_idle;   /* Threads also wait like this when they have nothing to do. */
};

struct stack_clues {
    const struct wait_reason *reason; /* If a thread waits here. NULL if unknown. */
    bool is_kernels_own;              /* It has no user side. */
    bool in_timer, in_exit;           /* If it wakes another from here. */
};

/* Of a named stack, whose frame `place` is the program's. */
struct stack_clues stack_clues_of(const struct profile *profile, struct stack stack, size_t place);
struct wait_reason wait_reason_of(const struct wait *wait, struct stack_clues own,
                                  struct stack_clues waker);

/* "cpu", "lock", "io", "event", "child", "sleep" or "unknown". */
const char *wait_kind_name(enum wait_kind kind);
