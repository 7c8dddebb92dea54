/* --join: guesses the outer frames of a cut stack from other samples of its thread.
 *
 * Two samples that pass through the same pc with the same sp probably got there the same way. The
 * nearest earlier such sample lends its callers, or failing that the next one. A chain that the
 * device finished has no sps, so it lends only where a pc always had the same caller. */
#pragma once

#include "report/profile/profile.h"

NEVER_NULL struct joiner *joiner_create(void);
void joiner_destroy(struct joiner *joiner);

/* Learns from user frames, innermost first. Returns the joint of the outermost. */
uint32_t joiner_add_walk(struct joiner *joiner, uint32_t thread, struct stack frames,
                         const uint64_t *sps, bool whole);
void joiner_add_finished(struct joiner *joiner, uint32_t thread, struct stack frames);

/* Once all is learnt: appends the frames outside a joint. False if it knows none. */
bool joiner_extend(const struct joiner *joiner, uint32_t joint, frame_list *frames);
