/* The kernel's copy of a stack ends at the first page that it cannot read without a fault. On most
 * ARM CPUs that is each page that a child has not touched since its fork, however long it runs. We
 * can read those, but only later, so they count only where they cannot have changed:
 * - They are still shared with the parent, and so have not been written since the fork.
 * - Or the absent page holds a return address, so its frame and all outside that have stood since
 *   the page was last touched, and an earlier round has read the same bytes.
 * Reading also maps the pages of a large frame that nobody has touched, which mends later copies.
 * Zeroed storage is ready for use. */
#pragma once

#include "common/buffer.h"
#include "common/unwind/walk.h"

struct absent_pages {
    uint64_t round; /* The owner counts these: a round's samples were taken before it began. */
    struct kept_pages {
        int32_t tid;
        uint64_t start;
        uint64_t read_in, same_since; /* Rounds. */
        bool is_shared, is_gone;
        struct buffer bytes;
    } kept[8];
    struct buffer stack;
};

/* Finds what is kept for a walk that has ended in STACK_PAGE_ABSENT, or NULL. */
struct kept_pages *absent_pages_find(struct absent_pages *pages, const struct walk_request *request,
                                     const struct walk *walk);
/* The sample's stack, lengthened to hold `missed`. Empty if that cannot be read. */
struct span absent_pages_extend(struct absent_pages *pages, struct kept_pages *kept,
                                struct span copy, uint64_t missed);
/* Whether those bytes were the same when the sample was taken, whose own copy lacked `missed`. */
bool absent_pages_are_proven(const struct absent_pages *pages, const struct kept_pages *kept,
                             uint64_t missed);
void absent_pages_deinit(struct absent_pages *pages);
