/* Unwinding on the device: the common walker, with rules from libunwind. */
#pragma once

#include "common/unwind/walker.h"
#include "record/binaries/binaries.h"

NEVER_NULL struct device_unwinder *device_unwinder_create(const struct binaries *binaries);
void device_unwinder_destroy(struct device_unwinder *unwinder);

/* Walks the user stack of a sample that has registers. The result lasts until the next call. */
NEVER_NULL const struct walk *device_unwinder_walk(struct device_unwinder *unwinder,
                                                   const struct address_space *space,
                                                   const struct attr *attr,
                                                   const struct sample *sample);
/* Call this between two readings of the rings. */
void device_unwinder_end_round(struct device_unwinder *unwinder);
