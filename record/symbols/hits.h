/* The symbols that samples hit. The sampler's thread only notes addresses that it has not seen
 * lately. The writer's thread looks them up, as that reads from flash, and stores each symbol once,
 * ahead of the samples that need it. */
#pragma once

#include "common/unwind/walker.h"
#include "record/symbols/binaries.h"
#include "record/symbols/kernel_image.h"

/* Both outlive it. */
NEVER_NULL struct hits *hits_create(const struct binaries *binaries,
                                    const struct kernel_image *kernel);
void hits_destroy(struct hits *hits);

/* From the sampler's thread. `space` is NULL for an address in the kernel. */
void hits_add(struct hits *hits, const struct address_space *space, uint64_t address);
void hits_add_walk(struct hits *hits, const struct address_space *space, const struct walk *walk);
/* From the writer's thread: appends the symbols that were not stored before. */
void hits_store(struct hits *hits, struct buffer *out);
