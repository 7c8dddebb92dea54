#include "report/replay/leaf_batch.h"

#include "report/profile/counts.h"

void leaf_batch_count(struct leaf_batch *batch, struct device *device)
{
    const struct leaf *leaves = batch->leaves;
    size_t count = batch->count;
    uint32_t frames[LEAF_BATCH_SIZE];

    for (size_t i = 0; i < count; i++) {
        frames[i] = device_frame(device, leaves[i].space, leaves[i].address, false);
        uint32_t bucket = profile_last_bucket(device->profile, frames[i]);
        if (bucket != NO_ID)
            PREFETCH(&device->profile->buckets.items[bucket]);
    }
    for (size_t i = 0; i < count; i++)
        profile_count(device->profile, (struct stack){&frames[i], 1}, &leaves[i].kind,
                      leaves[i].period);
    batch->count = 0;
}
