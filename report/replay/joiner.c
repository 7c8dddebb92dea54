/* What has been seen is kept as a forest of joints, each a frame that points to its caller's joint.
 * A place is a thread, a frame and an sp, and has one newest joint. A joint's caller is set once:
 * when a place turns up with another caller it gets a new joint, so stacks that were cut earlier
 * keep the callers of their own time. Frames with no sp share the place with sp 0. That has only
 * one joint, which stops lending as soon as two samples disagree about its caller. */
#include "report/replay/joiner.h"

#include "common/memory.h"
#include "common/unwind/walker.h"

#define CALLER_UNKNOWN NO_ID      /* Every stack through this joint was cut here. */
#define CALLER_NONE (NO_ID - 1)   /* It is the outermost frame of a whole stack. */
#define CALLER_VARIES (NO_ID - 2) /* It has no sp, and has had different callers. */

struct joint {
    uint32_t frame, thread, caller; /* `caller` is a joint, or one of the above. */
};

struct joiner {
    VEC(struct joint) joints;
    KEY_MAP(uint32_t) newest; /* Joints, by place_of() and the sp. */
};

struct joiner *joiner_create(void)
{
    return xcalloc(1, sizeof(struct joiner));
}

void joiner_destroy(struct joiner *joiner)
{
    if (!joiner)
        return;
    vec_deinit(&joiner->joints);
    key_map_deinit(&joiner->newest);
    free(joiner);
}

static uint64_t place_of(struct joint joint)
{
    return (uint64_t)joint.thread << 32 | joint.frame;
}

/* Returns the newest joint at this place, after making it agree with `seen`. */
static uint32_t learn(struct joiner *joiner, struct joint seen, uint64_t sp)
{
    uint32_t *newest = key_map_at(&joiner->newest, place_of(seen), sp, NO_ID);

    if (*newest != NO_ID) {
        struct joint *known = &joiner->joints.items[*newest];
        bool agrees = seen.caller == known->caller || seen.caller == CALLER_UNKNOWN;
        if (known->caller == CALLER_UNKNOWN)
            known->caller = seen.caller;
        else if (!agrees && sp == 0)
            known->caller = CALLER_VARIES;
        if (agrees || sp == 0 || known->caller == seen.caller)
            return *newest;
    }
    vec_push(&joiner->joints, seen);
    return *newest = (uint32_t)joiner->joints.count - 1;
}

uint32_t joiner_add_walk(struct joiner *joiner, uint32_t thread, struct stack frames,
                         const uint64_t *sps, bool whole)
{
    uint32_t caller = whole ? CALLER_NONE : CALLER_UNKNOWN, outermost = NO_ID;

    for (size_t i = frames.depth; i-- > 0;) {
        caller = learn(joiner, (struct joint){frames.frames[i], thread, caller}, sps ? sps[i] : 0);
        if (outermost == NO_ID)
            outermost = caller;
    }
    return outermost;
}

void joiner_add_finished(struct joiner *joiner, uint32_t thread, struct stack frames)
{
    joiner_add_walk(joiner, thread, frames, NULL, true);
}

/* Where no walk got further, the stacks that the device finished may know the caller. */
static uint32_t caller_of(const struct joiner *joiner, uint32_t id)
{
    struct joint joint = joiner->joints.items[id];
    if (joint.caller != CALLER_UNKNOWN)
        return joint.caller;

    const uint32_t *newest = key_map_find(&joiner->newest, place_of(joint), 0);
    return newest ? joiner->joints.items[*newest].caller : CALLER_UNKNOWN;
}

bool joiner_extend(const struct joiner *joiner, uint32_t joint, frame_list *frames)
{
    size_t added = 0;

    for (; added < WALK_DEPTH_MAX && (joint = caller_of(joiner, joint)) < CALLER_VARIES; added++)
        vec_push(frames, joiner->joints.items[joint].frame);
    return added > 0;
}
