/* Unwinding on the host: the common walker, with rules from our own readers of unwind tables. */
#pragma once

#include "common/unwind/walker.h"
#include "report/binaries/locator.h"
#include "report/input/recording.h"
#include "report/profile/profile.h"

/* The `object` of a mapping is the index of a binary in `profile`. Both outlive the unwinder. */
NEVER_NULL struct host_unwinder *host_unwinder_create(const struct profile *profile,
                                                      struct locator *locator);
void host_unwinder_destroy(struct host_unwinder *unwinder);

/* Walks the user stack of a sample that has registers, from their pc on. `resumed` says that the
 * device has already stored the frames inside that one. The result lasts until the next call. */
NEVER_NULL const struct walk *host_unwinder_walk(struct host_unwinder *unwinder,
                                                 const struct recording_info *recording,
                                                 const struct address_space *space,
                                                 const struct entry *entry, bool resumed);

/* Whether a binary at which walks ended so already has all the tables that a build could give it.
 */
bool host_unwinder_has_tables(struct host_unwinder *unwinder, uint32_t binary, enum stack_end end);
