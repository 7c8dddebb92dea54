/* The one stack walker, for the device and the host. It follows rules, each of which says for one
 * pc where the caller's sp, return address and registers are. It learns a rule once, from the
 * unwind tables that its owner can read or else from the code itself, and caches it. */
#pragma once

#include "common/unwind/sites.h"
#include "common/unwind/walk.h"

NEVER_NULL struct walker *walker_create(const struct rule_source *source);
void walker_destroy(struct walker *walker);

/* The result lasts until the next walk. It has no resume_ fields yet. */
NEVER_NULL struct walk *walker_walk(struct walker *walker, const struct walk_request *request);
/* Fills them in, for the last walk, which was cut. */
void walker_prepare_resume(struct walker *walker);

/* A word for the walker's owner, 0 at first, that goes with a return address in a file. NULL for
 * any other frame. */
static inline uint32_t *walk_tag(const struct walk *walk, size_t frame)
{
    struct site *site = walk->exact[frame] || walk->site_ids[frame] == NO_ID
                            ? NULL
                            : &walk->sites[walk->site_ids[frame]];
    return site && site->call > SITE_NO_CALL && !site_is_generated(site) ? &site->tag : NULL;
}
