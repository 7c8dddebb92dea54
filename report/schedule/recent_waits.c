#include "report/schedule/recent_waits.h"

enum { WAITS_KEPT = 48 };

/* A wait can only explain one that reaches back to it, so this is the most that it could. */
static double possible_share(const struct wait *wait, uint64_t now)
{
    return (double)wait->duration / (double)(now - wait->start);
}

void recent_waits_add(struct recent_waits *recent, struct wait *wait)
{
    if (recent->waits.count < WAITS_KEPT) {
        vec_push(&recent->waits, wait_retain(wait));
        return;
    }
    struct wait **least = recent->waits.items;
    double least_share = 1;
    vec_for_each (struct wait *, kept, &recent->waits) {
        double share = possible_share(*kept, wait_end(wait));
        if (share < least_share) {
            least = kept;
            least_share = share;
        }
    }
    wait_release(*least);
    *least = wait_retain(wait);
}

static uint64_t overlap(const struct wait *a, const struct wait *b)
{
    uint64_t start = MAX(a->start, b->start), end = MIN(wait_end(a), wait_end(b));
    return end > start ? end - start : 0;
}

struct cause recent_waits_explain(const struct recent_waits *recent, const struct wait *wait)
{
    struct cause by_state[] = {[WAIT_BLOCKED] = {0}, [WAIT_RUNNABLE] = {0}};

    vec_for_each (struct wait *const, own, &recent->waits) {
        struct cause *cause = &by_state[(*own)->state];
        if (overlap(*own, wait) > (cause->longest ? overlap(cause->longest, wait) : 0))
            cause->longest = *own;
    }
    /* Waits for a CPU are alike wherever they strike. */
    vec_for_each (struct wait *const, own, &recent->waits) {
        struct cause *cause = &by_state[(*own)->state];
        if (overlap(*own, wait) &&
            ((*own)->state == WAIT_RUNNABLE || (*own)->stack == cause->longest->stack)) {
            cause->duration += overlap(*own, wait);
            cause->count++;
        }
    }
    struct cause cause = by_state[WAIT_RUNNABLE].duration > by_state[WAIT_BLOCKED].duration
                             ? by_state[WAIT_RUNNABLE]
                             : by_state[WAIT_BLOCKED];
    if (!cause.longest || cause.duration < wait->duration / LEAST_SHARE_OF_A_CAUSE)
        return (struct cause){0};
    cause.depth = cause.longest->cause.depth + 1;
    return cause;
}

void recent_waits_deinit(struct recent_waits *recent)
{
    vec_for_each (struct wait *, wait, &recent->waits)
        wait_release(*wait);
    vec_deinit(&recent->waits);
}
