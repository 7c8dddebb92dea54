/* Keeps real-time threads from starving record, without making record one of them.
 *
 * A thread of the highest priority wakes before each possible filling of a ring, and only looks.
 * When the sampler has fallen behind, it lends record's other threads a real-time priority for
 * one such tick. A tick without it follows, so the device keeps at least half of the CPU. */
#pragma once

#include "record/sampler/ring.h"

/* `fill_time` is how long an empty ring lasts: by the events' rates if `is_steady`, else at a
 * guess. NULL, which the functions below accept, if we may not have such a priority. It guards the
 * threads that exist now. */
struct priority_guard *priority_guard_create(uint64_t fill_time, bool is_steady);
void priority_guard_destroy(struct priority_guard *guard);

/* From the sampler's thread after each round, with all the rings. They stay mapped while the guard
 * lives, and new ones come last. */
void priority_guard_note_round(struct priority_guard *guard, const struct ring *rings,
                               size_t count);
