/* Unwinding samples as they come. A stack that is walked to its end is stored as a call chain
 * alone, and one that nobody could continue as a chain and the reason. Any other keeps the frames
 * that are proven, and the registers and stack bytes from which the host, or Linux perf, can go on.
 */
#pragma once

#include "common/containers/key_set.h"
#include "record/symbols/hits.h"
#include "record/unwind/device_unwinder.h"

struct stacks {
    const struct binaries *binaries;
    struct hits *hits;
    struct device_unwinder *unwinder;
    struct buffer chain;
    struct key_set stored_ends;
    uint64_t walked, finished;
    uint64_t kept_bytes; /* Of the stacks that are not finished. */
    bool told_of_growth;
    bool saw_wider_process; /* Of 64 bits, where record has 32. */
};

void stacks_init(struct stacks *stacks, const struct binaries *binaries, struct hits *hits);
/* Zeroed storage may be passed too. */
void stacks_deinit(struct stacks *stacks);

/* For a sample that has registers. The result lasts until the next call. Appends why the walk
 * stopped, if that is news. */
NEVER_NULL const struct walk *stacks_walk(struct stacks *stacks, const struct address_space *space,
                                          const struct attr *attr, const struct sample *sample,
                                          struct buffer *out);
/* Appends the sample that was decoded from `record`, in the form that its walk allows. */
void stacks_encode(struct stacks *stacks, const struct walk *walk, const struct attr *attr,
                   struct span record, struct sample *sample, struct buffer *out);
