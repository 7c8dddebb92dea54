#include "report/schedule/wait.h"

#include <stdlib.h>

#include "common/memory.h"

struct wait *wait_create(const struct wait *model, const struct rival *rivals)
{
    struct wait *wait = xmalloc(sizeof *wait + model->rival_count * sizeof *rivals);

    *wait = *model;
    wait->references = 1;
    for (uint32_t i = 0; i < model->rival_count; i++)
        wait->rivals[i] = rivals[i];
    if (model->cause.depth <= CAUSES_MAX) {
        wait_retain(wait->cause.longest);
        return wait;
    }
    /* A queue at a lock makes a chain without end, which must not all stay in memory. */
    struct wait last = *model->cause.longest;
    last.cause = (struct cause){0};
    wait->cause.longest = wait_create(&last, model->cause.longest->rivals);
    wait->cause.depth = 1;
    return wait;
}

struct wait *wait_retain(struct wait *wait)
{
    if (wait)
        wait->references++;
    return wait;
}

void wait_release(struct wait *wait)
{
    while (wait && --wait->references == 0) {
        struct wait *cause = wait->cause.longest;
        free(wait);
        wait = cause;
    }
}

/* Of several like waits only the longest is kept, so that one alone can be cut. */
struct cause wait_cause_since(const struct wait *wait, uint64_t since)
{
    struct cause cause = wait->cause;

    if (!cause.longest || since <= wait->start)
        return cause;
    uint64_t start = MAX(since, cause.longest->start);
    uint64_t end = MIN(wait_end(wait), wait_end(cause.longest));
    if (end <= start || end - start < (wait_end(wait) - since) / LEAST_SHARE_OF_A_CAUSE)
        return (struct cause){0};
    cause.duration = end - start;
    cause.count = 1;
    return cause;
}
