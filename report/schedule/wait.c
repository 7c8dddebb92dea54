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
    wait_retain(wait->cause.longest);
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
