/* What can be done to a stack only once its frames have names: judging a chain that someone else
 * walked, joining, adding inlined frames and the label of a cut, and filtering by function. */
#pragma once

#include "report/profile/filter.h"
#include "report/replay/joiner.h"

/* Set the first group of fields and zero the rest. It borrows what they point to. */
struct finisher {
    struct profile *profile;
    struct filter *filter;       /* NULL to let all functions pass. */
    const struct joiner *joiner; /* May be NULL. */
    bool inline_frames;
    bool innermost_only;
    bool keep_strays; /* The unmapped addresses at the end of a walk by frame pointers. */

    VEC(bool) starts_thread; /* By function. */
    frame_list joined, finished;
};

/* A stack_editor, whose context is a finisher. */
bool finisher_edit(void *context, struct stack *stack, uint32_t *ending);
/* Whether `filter` lets a sample pass. For a wait, any frame up to its place will do. */
bool finisher_passes(struct finisher *finisher, struct stack stack, bool is_wait);
/* False if no stack of the profile would change. */
bool finisher_has_work(const struct finisher *finisher);
void finisher_deinit(struct finisher *finisher);
