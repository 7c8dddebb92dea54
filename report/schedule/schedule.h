/* What threads and processes did over time: when they ran, when and why they waited. Times are
 * nanoseconds on the recording's clock. The filters by thread and CPU choose what is here, and
 * --time cuts it to its window. Zeroed storage is an empty schedule. */
#pragma once

#include "report/profile/profile.h"
#include "report/schedule/delays.h"
#include "report/schedule/reasons.h"

/* From a stack's names. */
struct named_wait_stack {
    struct stack stack; /* Finished, as a profile's are. */
    uint32_t place;     /* The innermost frame that is the program's own. */
    struct stack_clues clues;
};

/* A span on a CPU. Without `knows_cpu_waits`, also the time after preemptions. */
struct thread_run {
    uint64_t start, duration;
    uint32_t thread;
    int32_t cpu;
};

/* A thread from its fork to its exit, under its last name. */
struct thread_times {
    uint32_t thread;
    uint64_t start, end; /* Of the time in which its state is known. */
    uint64_t running, runnable, blocked;
    uint64_t preemptions;
    struct delays wake_up_delays;
};

enum { MOST_WORDS_BEFORE_SCRIPT = 2 }; /* The interpreter, and its one option. */

/* A process from its fork to its exit, with the last program that it ran. */
struct lifetime {
    int32_t pid, parent_pid; /* The latter is 0 if unknown. */
    uint32_t parent;         /* An earlier one in `processes`, or NO_ID. */
    const char *comm, *program;
    const char *first_program; /* If an exec replaced it with `program`; else NULL. */
    struct span arguments;     /* Each ends with a NUL. Empty if unknown. */
    uint64_t start, end;
    bool began_earlier, ended_later;
    uint64_t samples;  /* Taken while it ran. */
    uint64_t cpu_time; /* If `knows_cpu_time`. */
};

/* It may retain the wait. */
typedef void wait_visitor(void *context, struct wait *wait);

struct schedule {
    /* With a visitor, waits go to that as they end, and neither they nor runs are kept. */
    wait_visitor *visit;
    void *context;

    VEC(struct wait *) waits; /* Those of one thread are in time order, and so are its runs. */
    VEC(struct thread_run) runs;
    VEC(struct thread_times) threads;
    VEC(struct lifetime) processes;

    uint64_t origin;     /* What `--time +0` means. */
    uint64_t start, end; /* All of the above lies between these. */
    bool knows_waits, knows_cpu_waits, knows_wakers, knows_rivals, knows_cpu_time;
    uint64_t unended_waits; /* Left out, as the recording lacks their ends. */

    struct blob_set frames;
    struct key_set stacks;                     /* Each is some `frames`, and an ending. */
    VEC(struct named_wait_stack) named_stacks; /* Numbered like `stacks`, once they have names. */
    struct arena storage;
};

uint32_t schedule_add_stack(struct schedule *schedule, struct stack stack, uint32_t ending);
/* As it was added. */
struct stack schedule_raw_stack(const struct schedule *schedule, uint32_t id, uint32_t *ending);
/* Whether they have the same frames. Either may be NO_ID. */
bool schedule_stacks_are_alike(const struct schedule *schedule, uint32_t a, uint32_t b);
/* Gives the next stack that has no entry in `named_stacks` its finished form. */
void schedule_name_stack(struct schedule *schedule, const struct profile *profile,
                         struct stack finished);
void schedule_deinit(struct schedule *schedule);

/* The rest needs the stacks named. */

/* Of depth 0 for NO_ID. */
struct stack schedule_stack(const struct schedule *schedule, uint32_t id);
/* The function of the stack's place, or NULL for NO_ID. */
const struct function *schedule_place(const struct schedule *schedule,
                                      const struct profile *profile, uint32_t id);
struct wait_reason schedule_reason(const struct schedule *schedule, const struct wait *wait);
/* Whether the waker is a thread that is ending. */
bool schedule_waker_ends(const struct schedule *schedule, struct waker waker);
/* Such as "a timer", for a waker that is an interrupt. */
const char *schedule_interrupt(const struct schedule *schedule, struct waker waker);
