/* A thread that is blocked when sampling begins has no switch to be sampled at. This makes up that
 * sample from /proc, without stopping the thread. Of its registers /proc tells only the stack
 * pointer and the pc, so its stack may be cut where a sampled one would not be. */
#pragma once

#include "common/containers/hash_index.h"
#include "common/perf/sample.h"
#include "record/symbols/kernel_image.h"

struct standing_waits {
    const struct kernel_image *kernel;
    const struct attr *attr;
    struct hash_index functions; /* From the kernel's names to distances from its start. */
    struct buffer chain, stack;
};

/* It borrows both. `attr` is that of the off-cpu event. */
void standing_waits_init(struct standing_waits *waits, const struct kernel_image *kernel,
                         const struct attr *attr);
void standing_waits_deinit(struct standing_waits *waits);

/* Appends a sample with these ids and this time, unless its thread is not blocked. */
bool standing_waits_sample(struct standing_waits *waits, struct sample sample, struct buffer *out);
