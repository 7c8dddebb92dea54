#include "common/unwind/cut_reason.h"

static bool has_left_signal_stack(const struct frames *frames)
{
    enum { SIGNAL_FRAME_MAX = 16 << 10 };
    const struct walk *walk = &frames->walk;

    for (size_t i = 1; i < walk->depth; i++)
        if (frames_site(frames, i - 1)->rule.kind == RULE_SIGNAL &&
            walk->sps[i] - walk->sps[i - 1] > SIGNAL_FRAME_MAX &&
            walk->sps[i] - walk->sps[0] >= frames->stack.size)
            return true;
    return false;
}

/* The kernel copies without taking faults, and stops at the first page that would need one. It also
 * shortens the largest copies a little, to fit a record. */
static bool copy_ended_early(const struct frames *frames)
{
    enum { ALWAYS_FITS = 56 << 10 };
    return frames->stack.size < MIN(frames->request.copy_size, ALWAYS_FITS);
}

enum stack_end cut_reason(const struct frames *frames, enum stack_end end)
{
    const struct site *last = frames_site(frames, frames->walk.depth - 1);

    if (end == STACK_TOO_DEEP)
        return end;
    if (last->rule.may_be_root)
        return STACK_WHOLE;
    if ((end == STACK_COPY_SHORT || end == STACK_BAD_FRAME) && has_left_signal_stack(frames))
        return STACK_OTHER_STACK;
    /* A register that is no frame pointer may point anywhere. */
    if (site_is_generated(last) &&
        (end != STACK_COPY_SHORT ||
         frames->walk.missed - frames->walk.sps[0] > 2 * frames->stack.size))
        return STACK_GENERATED_CODE;
    return end == STACK_COPY_SHORT && copy_ended_early(frames) ? STACK_PAGE_ABSENT : end;
}
