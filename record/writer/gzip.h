/* A gzip file is any number of members, one behind the other. We write many short ones, so the
 * file is a valid one after each, and the first can be rewritten in place. */
#pragma once

#include "common/buffer.h"

NEVER_NULL struct gzip *gzip_create(int level);
void gzip_destroy(struct gzip *gzip);

/* A whole member. The result lasts until the next call. */
struct span gzip_compress(struct gzip *gzip, struct span plain);
/* The same without compression, so that its size depends only on that of `plain`, at most 64 KB. */
struct span gzip_store(struct gzip *gzip, struct span plain);

/* The most that a member can take. */
size_t gzip_bound(size_t plain_size);
