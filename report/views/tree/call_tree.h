/* One event's stacks, merged into a tree of functions. Nodes are handed on as they are found and
 * not kept, so a profile with millions of distinct paths costs no more than its stacks. */
#pragma once

#include "report/profile/filter.h"

struct call_node {
    uint32_t function;
    uint32_t level; /* 0 for a root. */
    bool is_last;   /* Of its siblings. */
    struct weight weight;
    struct weight self; /* Of the stacks that go no further. */
};

/* Each node is followed by its children, heaviest first. */
typedef void call_node_visitor(void *context, const struct call_node *node);

struct call_tree_settings {
    bool callers; /* From the sampled function outwards. */
    double percent_limit;
    uint64_t root_limit; /* 0 for none. */
};

/* A filter by function picks the roots, wherever in a stack they are. */
void call_tree_walk(const struct profile *profile, uint32_t event, struct filter *filter,
                    const struct call_tree_settings *settings, call_node_visitor *visit,
                    void *context);
