/* Follows each thread from running to blocked to runnable, and fills a schedule with its waits,
 * runs and totals. Tell it of one recording's events in time order. Threads are a profile's; NO_ID
 * is the idle task or an unknown one. */
#pragma once

#include "report/profile/filter.h"
#include "report/schedule/lifetimes.h"

/* Where and how a thread leaves its CPU. */
struct departure {
    uint32_t stack; /* Or NO_ID. */
    bool preempted, uninterruptible;
};

/* It borrows these. `window` may still move while the first events come. */
NEVER_NULL struct thread_states *thread_states_create(struct schedule *schedule,
                                                      struct filter *filter,
                                                      const struct time_window *window,
                                                      struct lifetimes *lifetimes);
/* Ends whatever still goes on, at the time of the last event. */
void thread_states_destroy(struct thread_states *states);

/* Before each event: its time and CPU (or -1) hold for the calls below. */
void thread_states_advance(struct thread_states *states, uint64_t time, int32_t cpu);

/* Any recording may have these. */
void thread_states_fork(struct thread_states *states, uint32_t child, uint32_t parent);
void thread_states_exec(struct thread_states *states, uint32_t thread);
void thread_states_exit(struct thread_states *states, uint32_t thread);
void thread_states_see_running(struct thread_states *states, uint32_t thread);
/* A sample that stands for a wait, or for a part of one. */
void thread_states_add_part(struct thread_states *states, uint32_t thread, struct time_window part,
                            struct departure departure);

/* From here on, switches tell of threads' states, and parts only add their stacks. */
void thread_states_follow_switches(struct thread_states *states);
/* A sample of the switch that thread_states_leave() is about to tell of. */
void thread_states_prepare_leaving(struct thread_states *states, uint32_t thread,
                                   struct departure departure);
void thread_states_leave(struct thread_states *states, uint32_t thread, bool preempted);
void thread_states_arrive(struct thread_states *states, uint32_t thread);
/* For any switch on a CPU whose every switch is known, whether or not its threads are followed. */
void thread_states_hand_over(struct thread_states *states, uint32_t previous, uint32_t next);
/* The last that this CPU was handed to. */
uint32_t thread_states_on_cpu(struct thread_states *states);
void thread_states_wake(struct thread_states *states, int32_t tid, struct waker waker);
/* Events are missing from `start` until now. 0 is the last switch of this CPU. */
void thread_states_skip(struct thread_states *states, uint64_t start);
