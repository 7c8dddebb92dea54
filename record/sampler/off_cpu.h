/* Time spent blocked. The kernel samples a thread as it leaves the CPU. That sample is held until
 * the thread is back, and then stored with the time between as its period. Zeroed storage holds
 * none. */
#pragma once

#include "common/buffer.h"
#include "common/containers/hash_index.h"
#include "common/containers/vec.h"

struct blocked_thread {
    int32_t tid;
    uint64_t since;
    struct buffer sample;
};

struct off_cpu {
    VEC(struct blocked_thread) threads;
    struct hash_index by_tid;
};

/* Returns the buffer for its sample. The thread is not held already. */
NEVER_NULL struct buffer *off_cpu_hold(struct off_cpu *off_cpu, int32_t tid, uint64_t time);
/* Gives the thread's sample, if one is held, to another event. */
void off_cpu_relabel(struct off_cpu *off_cpu, int32_t tid, uint64_t id);
/* Appends the time so far of this one, and goes on holding it. */
void off_cpu_settle_thread(struct off_cpu *off_cpu, int32_t tid, uint64_t now, struct buffer *out);
/* Appends the thread's sample, if one is held. With no `out` it is dropped. */
void off_cpu_release(struct off_cpu *off_cpu, int32_t tid, uint64_t time, struct buffer *out);
/* Appends the time so far of those that have been blocked for `least`, and goes on holding them. */
void off_cpu_settle(struct off_cpu *off_cpu, uint64_t now, uint64_t least, struct buffer *out);
/* Drops them all. It can be used again. */
void off_cpu_deinit(struct off_cpu *off_cpu);
