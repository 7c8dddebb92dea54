#include "common/process/address_space.h"

#include <stdlib.h>

#include "common/containers/hash_index.h"
#include "common/memory.h"

/* A treap with counted references. The functions below consume the references that they are given,
 * and copy a node before changing it if someone else can see it. */
struct mapping_node {
    struct mapping mapping;
    struct mapping_node *below, *above;
    uint32_t priority, references;
};

struct halves {
    struct mapping_node *below, *above;
};

static uint64_t changes;

static struct mapping_node *retain(struct mapping_node *node)
{
    if (node)
        node->references++;
    return node;
}

static void release(struct mapping_node *node)
{
    while (node && --node->references == 0) {
        struct mapping_node *above = node->above;
        release(node->below);
        free(node);
        node = above;
    }
}

static struct mapping_node *node_create(struct mapping mapping)
{
    struct mapping_node *node = xmalloc(sizeof *node);
    *node = (struct mapping_node){mapping, .priority = hash_pair(++changes, 0), .references = 1};
    return node;
}

static struct mapping_node *make_private(struct mapping_node *node)
{
    if (node->references == 1)
        return node;

    struct mapping_node *copy = xmalloc(sizeof *copy);
    *copy = (struct mapping_node){node->mapping, retain(node->below), retain(node->above),
                                  node->priority, 1};
    node->references--;
    return copy;
}

static struct mapping_node *join(struct mapping_node *below, struct mapping_node *above)
{
    if (!below || !above)
        return below ? below : above;
    if (below->priority > above->priority) {
        below = make_private(below);
        below->above = join(below->above, above);
        return below;
    }
    above = make_private(above);
    above->below = join(below, above->below);
    return above;
}

/* A mapping that spans `address` is cut in two. */
static struct halves split(struct mapping_node *node, uint64_t address)
{
    if (!node)
        return (struct halves){0};
    node = make_private(node);

    if (node->mapping.end <= address) {
        struct halves rest = split(node->above, address);
        node->above = NULL;
        return (struct halves){join(node, rest.below), rest.above};
    }
    if (node->mapping.start >= address) {
        struct halves rest = split(node->below, address);
        node->below = NULL;
        return (struct halves){rest.below, join(rest.above, node)};
    }

    struct mapping upper = node->mapping;
    upper.offset = mapping_file_offset(&node->mapping, address);
    upper.start = node->mapping.end = address;
    struct mapping_node *above = node->above;
    node->above = NULL;
    return (struct halves){node, join(node_create(upper), above)};
}

void address_space_map(struct address_space *space, struct mapping mapping)
{
    if (mapping.start >= mapping.end)
        return;

    struct halves at_start = split(space->root, mapping.start);
    struct halves at_end = split(at_start.above, mapping.end);
    release(at_end.below);
    space->root = join(join(at_start.below, node_create(mapping)), at_end.above);
    space->version = changes;
}

struct address_space address_space_copy(const struct address_space *space)
{
    return (struct address_space){retain(space->root), space->version};
}

void address_space_deinit(struct address_space *space)
{
    release(space->root);
    *space = (struct address_space){0};
}

const struct mapping *address_space_find(const struct address_space *space, uint64_t address)
{
    const struct mapping_node *node = space->root;
    while (node && (address < node->mapping.start || address >= node->mapping.end))
        node = address < node->mapping.start ? node->below : node->above;
    return node ? &node->mapping : NULL;
}

const struct mapping *address_space_next(const struct address_space *space, uint64_t address)
{
    const struct mapping *first = NULL;

    for (const struct mapping_node *node = space->root; node;) {
        if (node->mapping.end > address) {
            first = &node->mapping;
            node = node->below;
        } else {
            node = node->above;
        }
    }
    return first;
}
