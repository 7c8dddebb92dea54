/* Follows control through code from one position, along every path, and tracks the values on each.
 *
 * A call that never returns may be followed by anything: data, or another function. So paths are
 * taken in order of how many calls they have crossed, and each piece of code is visited once, by
 * the most believable path. Only the later cases of a very large switch wait for the others.
 *
 *     while (flow_next(&flow))        // flow.path is about to execute flow.instruction.
 *         if (flow_execute(&flow))    // It has jumped to where we cannot follow.
 *             ... */
#pragma once

#include "common/containers/hash_index.h"
#include "common/containers/vec.h"
#include "common/unwind/code/values.h"

enum { FUNCTION_SIZE_MAX = 1 << 17 };

struct path {
    uint32_t position;
    uint32_t last_call;  /* The last that it has assumed to return, or NO_POSITION. */
    uint32_t cases_left; /* While it waits at a switch, for each of whose cases it stands. */
    uint32_t stretch;    /* Its latest, for a trail. */
    uint8_t if_then;
    uint8_t assumed; /* A condition that holds since the last unconditional instruction. */
    bool branched;   /* It has been past a branch or a call. */
    bool doubtful;   /* It has guessed where a jump leads. */
    bool off_trail;  /* It has begun to take its frame down. */
    struct values values;
};

struct flow {
    const struct code *code;
    uint32_t kept; /* A mask of the registers that a function gives back as it got them, with the
                      link. */
    struct decoded instruction;
    bool incomplete; /* Some code was out of reach. */

    bool on_path;
    bool is_decoded; /* `instruction` is already the one for flow_next() to give. */
    uint32_t steps_left;
    uint8_t next_if_then;
    struct hash_index visited;
    VEC(struct path) branches, after_calls;
    size_t after_calls_taken;

    struct path path; /* Last, as it is large, and most of it is never cleared or copied. */
};

void flow_init(struct flow *flow, const struct code *code, uint32_t position);
/* The same for a flow that is zeroed or has been used, whose memory serves again. */
void flow_restart(struct flow *flow, const struct code *code, uint32_t position);
void flow_deinit(struct flow *flow);

bool flow_next(struct flow *flow);
/* True for a return or any other jump to a computed place. The path then ends. */
bool flow_execute(struct flow *flow);
/* The quick way through most code: executes instructions for as long as they only change values,
 * and up to the first write to each register that calls keep. False if this one does more. */
bool flow_execute_plain(struct flow *flow);

/* Instead of executing. */
static inline void flow_abandon_path(struct flow *flow)
{
    flow->on_path = false;
}

static inline void flow_stop(struct flow *flow)
{
    flow->steps_left = 0;
}

/* Before executing a call: supposes too that it is only a jump, as Thumb-1 makes across a large
 * function. If it is a real call, that path comes to nothing, since it has no return address. */
void flow_try_far_jump(struct flow *flow);
/* After a jump that could not be followed: supposes that it leads to the next instruction. */
void flow_guess_next(struct flow *flow);
