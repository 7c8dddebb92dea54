/* Who had each CPU, back to the start of the oldest wait for one. Its size is bounded by the
 * threads, however long a wait lasts: between two moments at which open waits began, only each
 * thread's total matters. Times never go back. Zeroed storage knows nothing. */
#pragma once

#include "common/containers/vec.h"
#include "report/schedule/wait.h"

enum { CPUS_MAX = 8192 };

/* A thread had the CPU for `duration` in all, last at `end`. */
struct turn {
    uint64_t end, duration;
    uint32_t thread;
};

struct cpu_turns {
    VEC(struct turn) turns;
    uint64_t last_switch;
    uint32_t current; /* NO_ID if idle or unknown. */
};

struct cpu_history {
    VEC(struct cpu_turns) cpus;
    size_t turn_count;
    VEC(uint32_t) slots; /* By thread: its place in the list being made, plus one. Else zero. */
    VEC(struct rival) totals;
};

/* NULL for a number that no CPU has. */
struct cpu_turns *cpu_history_find(struct cpu_history *history, int32_t cpu);
/* `thread` has had the CPU since its last switch. NO_ID is the idle task, or an unknown one. */
void cpu_history_add(struct cpu_history *history, struct cpu_turns *cpu, uint64_t time,
                     uint32_t thread);

/* Lists those that had the CPU longest between `start` and `now`, but for `waiter`. Returns their
 * count. If cpu_history_shrink() came in between, it had `start` among its moments. */
uint32_t cpu_history_rivals(struct cpu_history *history, int32_t cpu, uint64_t start, uint64_t now,
                            uint32_t waiter, struct rival rivals[RIVALS_MAX]);

/* Keeps only what questions from these moments, in order, and from later than now will need. */
void cpu_history_shrink(struct cpu_history *history, const uint64_t *moments, size_t count);
void cpu_history_deinit(struct cpu_history *history);
