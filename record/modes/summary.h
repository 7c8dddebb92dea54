/* What record says at the end: what the file holds, and what it lacks and why. */
#pragma once

#include "record/sampler/rings.h"
#include "record/sampler/sampler.h"

/* Before the writer is closed, so that the file gets the warnings too. */
void summary_tell_of_throttling(const struct sampler *sampler, uint64_t duration);
void summary_tell_of_dropping(struct sampler *sampler, const struct options *options);
/* The sampler's writer is closed. */
void summary_print(const struct sampler *sampler, const struct rings *rings,
                   const struct kernel_image *kernel, const struct options *options,
                   const char *path);
