#include "report/views/waits/longest.h"

int wait_order(const struct wait *a, const struct wait *b)
{
    if (a->duration != b->duration)
        return ORDER(b->duration, a->duration);
    return a->start != b->start ? ORDER(a->start, b->start) : ORDER(a->thread, b->thread);
}

static int longer_first(const void *a, const void *b)
{
    return wait_order(*(struct wait *const *)a, *(struct wait *const *)b);
}

void longest_waits_settle(struct longest_waits *longest, uint64_t wanted)
{
    vec_sort(&longest->waits, longer_first);
    for (; longest->waits.count > wanted; longest->waits.count--)
        wait_release(*vec_last(&longest->waits));
    if (longest->waits.count == wanted)
        longest->too_short = (*vec_last(&longest->waits))->duration;
}

void longest_waits_offer(struct longest_waits *longest, struct wait *wait, uint64_t wanted)
{
    longest->count++;
    longest->duration += wait->duration;
    if (wait->duration <= longest->too_short)
        return;
    vec_push(&longest->waits, wait_retain(wait));
    if (longest->waits.count / 2 >= wanted)
        longest_waits_settle(longest, wanted);
}

void longest_waits_deinit(struct longest_waits *longest)
{
    vec_for_each (struct wait *, wait, &longest->waits)
        wait_release(*wait);
    vec_deinit(&longest->waits);
}
