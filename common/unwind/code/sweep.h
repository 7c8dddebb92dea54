/* Finds where a function ends, by reading it from its start until control cannot go on and no
 * branch has led further. Literal pools and switch tables on the way are stepped over. */
#pragma once

#include "common/machine/code.h"

struct sweep {
    uint32_t end;        /* Without the Thumb bit. It takes in the literals behind the code. */
    uint32_t jumps_back; /* The highest target before the start, or NO_POSITION. */
    bool may_leave;      /* It has a tail call, or a jump that may be one. */
    bool saves_link;
    bool pops_unmade_frame; /* So it is only a part of a function. */
};

struct sweep_options {
    uint32_t limit; /* The function ends by here. */
    bool stop_if_it_may_leave;
    void (*visit_call)(void *context, uint32_t target); /* Optional: told of each direct call. */
    void *context;
};

struct sweep sweep_function(const struct code *code, uint32_t start,
                            const struct sweep_options *options);

/* Steps over what assemblers and linkers put between functions. */
uint32_t sweep_skip_padding(const struct code *code, uint32_t offset);
