/* The symbols that samples hit. The sampler's thread only notes addresses that it has not seen
 * lately. The writer's thread looks them up, as that reads from flash, and stores each symbol once,
 * ahead of the samples that need it. */
#pragma once

#include "common/unwind/walker.h"
#include "record/binaries/binaries.h"
#include "record/symbols/kernel_image.h"

/* Both outlive it. */
NEVER_NULL struct hits *hits_create(const struct binaries *binaries, struct kernel_image *kernel);
void hits_destroy(struct hits *hits);

/* From the sampler's thread. `space` is NULL for an address in the kernel. */
void hits_add(struct hits *hits, const struct address_space *space, uint64_t address);
/* For an address in a sample of the kernel. Appends the mappings of modules that have come. */
void hits_add_in_kernel(struct hits *hits, uint64_t address, uint64_t time, const struct attr *attr,
                        struct buffer *out);
void hits_add_walk(struct hits *hits, const struct address_space *space, const struct walk *walk);
/* Returns whether there are hits in a binary that has just been opened. They should not wait for a
 * checkpoint: its process may be short, and its file overwritten by then. */
bool hits_end_round(struct hits *hits, uint64_t now);
/* Before a binary is dropped: looks up the hits that it still has. False, and nothing is done,
 * while the writer is looking up others. */
bool hits_release(struct hits *hits, struct binary *binary);

/* From the writer's thread: appends the symbols that were not stored before. */
void hits_store(struct hits *hits, struct buffer *out);
/* From the same: the symbols of binaries are to be stored again at their next hit. */
void hits_forget(struct hits *hits);
