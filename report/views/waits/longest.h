/* Keeps the longest of any number of waits, in memory that depends only on how many are wanted.
 * Zeroed storage has none. */
#pragma once

#include "common/containers/vec.h"
#include "report/schedule/wait.h"

struct longest_waits {
    VEC(struct wait *) waits;
    uint64_t too_short;       /* No wait of this length or less can be among them any more. */
    uint64_t count, duration; /* Of all that were offered. */
};

/* It retains the wait if need be. `wanted` is the same in all calls, and not 0. */
void longest_waits_offer(struct longest_waits *longest, struct wait *wait, uint64_t wanted);
/* Leaves those that are wanted, longest first. */
void longest_waits_settle(struct longest_waits *longest, uint64_t wanted);
void longest_waits_deinit(struct longest_waits *longest);

/* Longest first, then earliest. */
int wait_order(const struct wait *a, const struct wait *b);
