/* One event's stacks as sequences of names, merged and sorted: what folded text lists and a flame
 * graph draws. Functions of one name are one here, and so are threads. */
#pragma once

#include "report/analysis.h"

struct named_stack {
    const uint32_t *names; /* The thread's name, then outermost to innermost; or `inverted`. */
    uint32_t count;
    uint32_t key; /* For sorting. */
    uint64_t weight;
};

struct named_stacks {
    const struct event_total *event; /* NULL if no event has samples. */
    bool by_samples;                 /* Else the weights are periods. */
    uint64_t total;

    VEC(struct span) names; /* Sorted, and printable: each is followed by a NUL. */
    VEC(struct named_stack) stacks;

    struct blob_set name_storage;
    struct arena stack_storage;
};

/* Takes the first event that has samples, with a note if there are others. Each `separator` in a
 * name, if that is not NUL, becomes a colon. */
void named_stacks_init(struct named_stacks *named, const struct analysis *analysis, char separator,
                       bool inverted);
void named_stacks_deinit(struct named_stacks *named);
