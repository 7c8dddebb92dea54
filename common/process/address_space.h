/* What a process has mapped where. Nothing reports an unmap, so a new mapping replaces what it
 * overlaps. Zeroed storage is an empty space.
 *
 * A copy shares its mappings with the original until either changes, and then shares most of them:
 * a fork takes constant time and a new mapping logarithmic time, however many there are. */
#pragma once

#include <stdint.h>

struct mapping {
    uint64_t start, end; /* The end is exclusive. */
    uint64_t offset;     /* In the file, of `start`. */
    uint32_t object;     /* The caller's number for what is mapped. */
};

struct address_space {
    struct mapping_node *root;
    uint64_t version; /* Spaces of equal version have equal mappings: a key for caches. */
};

void address_space_map(struct address_space *space, struct mapping mapping);
struct address_space address_space_copy(const struct address_space *space);
void address_space_deinit(struct address_space *space);

/* NULL if there is none. The result lasts until the space changes. */
const struct mapping *address_space_find(const struct address_space *space, uint64_t address);
/* The first mapping that ends after `address`: pass 0, then each one's end, to visit all. */
const struct mapping *address_space_next(const struct address_space *space, uint64_t address);

static inline uint64_t mapping_file_offset(const struct mapping *mapping, uint64_t address)
{
    return address - mapping->start + mapping->offset;
}
