/* Counts samples by their innermost frame alone, many at a time.
 *
 * Reading a recording pushes the profile's tables out of the CPU's cache, so each sample would wait
 * for memory twice. A batch is asked for ahead, and those waits overlap. */
#pragma once

#include "report/replay/device.h"

enum { LEAF_BATCH_SIZE = 128 };

struct leaf {
    const struct address_space *space; /* As device_frame() takes it. */
    uint64_t address;
    struct bucket kind;
    uint64_t period;
};

/* Zeroed storage is an empty batch. */
struct leaf_batch {
    size_t count;
    struct leaf leaves[LEAF_BATCH_SIZE];
};

/* Adds them to the device's profile. Call it before any task or map changes. */
void leaf_batch_count(struct leaf_batch *batch, struct device *device);

/* The caller fills in its kind and period. */
static inline struct leaf *leaf_batch_add(struct leaf_batch *batch, struct device *device,
                                          const struct address_space *space, uint64_t address)
{
    if (UNLIKELY(batch->count == LEAF_BATCH_SIZE))
        leaf_batch_count(batch, device);
    PREFETCH(frame_slot(device, frame_context(device, space, false), address));

    struct leaf *leaf = &batch->leaves[batch->count++];
    leaf->space = space;
    leaf->address = address;
    return leaf;
}
