/* The code that a flow has passed while the sp stayed where it was at the start. The rule that is
 * found for the start holds there too, up to where a register that it relies on is changed. */
#pragma once

#include "common/unwind/code/flow.h"
#include "common/unwind/code/known_code.h"

/* Instructions in a row, on one path. */
struct stretch {
    uint32_t start, end;
    uint32_t changed;   /* The registers that the path had written before any of them. */
    uint32_t last_call; /* As in struct path. */
    uint32_t before;    /* The path's stretch before this one, or NO_ID. */
};

/* Zeroed storage is an empty trail. */
struct trail {
    VEC(struct stretch) stretches;
};

/* Call it before each instruction is executed. False if that is off the trail. */
bool trail_extend(struct trail *trail, struct flow *flow);

/* After flow_execute_plain() from an instruction on the trail. */
static inline void trail_catch_up(struct trail *trail, const struct flow *flow)
{
    vec_last(&trail->stretches)->end = flow->path.position;
}

/* `flow` is on the path that gave the rule. */
void trail_teach(const struct trail *trail, const struct flow *flow, uint32_t rule,
                 struct known_code *known);
void trail_deinit(struct trail *trail);
