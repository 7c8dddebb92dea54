#include "report/replay/finisher.h"

#include "common/text.h"
#include "report/profile/place.h"

/* Only the C library's start-up code lies outside these, so a chain that has one lacks nothing. */
static const char *const thread_starts[] = {
    "main",
    "_start",
    "__libc_start_main",
    "__libc_start_call_main",
    "start_thread",
    "thread_start",
    "clone",
    "__clone",
    "clone3",
    "__clone3",
    "_dl_start",
    "_dl_start_user",
    "__libc_init",
    "__start_thread",
    "_dlstart",
    "libc_start_main_stage2",
    "__start_context",
    "runtime.goexit",
    "runtime.goexit.abi0",
    NULL,
};

static bool starts_thread(struct finisher *finisher, uint32_t frame)
{
    const struct profile *profile = finisher->profile;
    uint32_t function = profile->frames.items[frame].function;

    while (finisher->starts_thread.count <= function) {
        const char *name = profile->functions.items[finisher->starts_thread.count].name;
        vec_push(&finisher->starts_thread,
                 text_fits_any(text_of(name), text_equals, thread_starts));
    }
    return finisher->starts_thread.items[function];
}

static bool is_kind(const struct profile *profile, uint32_t frame, enum binary_kind kind)
{
    return profile_frame_binary(profile, frame)->kind == kind;
}

/* A walk that has lost its way reads data as return addresses. If nothing at all is mapped, the
 * maps are at fault instead. */
static size_t depth_without_strays(const struct profile *profile, struct stack stack)
{
    size_t depth = stack.depth;

    while (depth && is_kind(profile, stack.frames[depth - 1], BINARY_UNKNOWN) &&
           profile->frames.items[stack.frames[depth - 1]].is_return)
        depth--;
    bool anchored = depth && !is_kind(profile, stack.frames[depth - 1], BINARY_UNKNOWN);
    return anchored ? depth : stack.depth;
}

/* Such a chain is called whole or cut only where that can be shown. */
static struct ending judge_chain(struct finisher *finisher, struct stack *stack,
                                 bool by_frame_pointers)
{
    const struct profile *profile = finisher->profile;
    size_t depth = by_frame_pointers ? depth_without_strays(profile, *stack) : stack->depth;
    const struct frame *outermost = &profile->frames.items[stack->frames[depth - 1]];
    bool strayed = depth < stack->depth;

    if (!finisher->keep_strays)
        stack->depth = depth;
    for (size_t i = depth; i-- > 0;)
        if (starts_thread(finisher, stack->frames[i]))
            return (struct ending){STACK_WHOLE, NO_ID, .joint = NO_ID};

    bool found_no_caller = !outermost->is_return && outermost->address != NO_ADDRESS;
    if (by_frame_pointers && (strayed || found_no_caller))
        return (struct ending){STACK_FRAME_POINTERS, outermost->binary, .joint = NO_ID};
    return (struct ending){STACK_UNVERIFIED, NO_ID, .joint = NO_ID};
}

static void copy_frames(frame_list *to, struct stack stack)
{
    vec_reserve(to, stack.depth);
    memcpy(to->items, stack.frames, stack.depth * sizeof *stack.frames);
    to->count = stack.depth;
}

static struct ending join(struct finisher *finisher, struct stack *stack, struct ending ending)
{
    copy_frames(&finisher->joined, *stack);
    if (joiner_extend(finisher->joiner, ending.joint, &finisher->joined))
        ending = (struct ending){STACK_JOINED, NO_ID, .joint = NO_ID};
    ending.joint = NO_ID;
    *stack = (struct stack){finisher->joined.items, finisher->joined.count};
    return ending;
}

static void copy_with_inlined(frame_list *to, const struct profile *profile, struct stack stack)
{
    to->count = 0;
    for (size_t i = 0; i < stack.depth; i++) {
        size_t first = to->count;
        for (uint32_t id = stack.frames[i]; id != NO_ID; id = profile->frames.items[id].inlined)
            vec_push(to, id);
        for (size_t last = to->count - 1; first < last; first++, last--) {
            uint32_t outer = to->items[first];
            to->items[first] = to->items[last];
            to->items[last] = outer;
        }
    }
}

/* With inlining, the sampled instruction lies in several functions at once. */
static bool passes(struct finisher *finisher, uint32_t frame)
{
    const struct frame *frames = finisher->profile->frames.items;

    for (; frame != NO_ID; frame = frames[frame].inlined)
        if (filter_passes_function(finisher->filter, frames[frame].function))
            return true;
    return false;
}

bool finisher_passes(struct finisher *finisher, struct stack stack, bool is_wait)
{
    size_t place = is_wait ? stack_place(finisher->profile, stack) : 0;

    for (size_t i = 0; i <= place; i++)
        if (passes(finisher, stack.frames[i]))
            return true;
    return false;
}

bool finisher_edit(void *context, struct stack *stack, uint32_t *ending_id)
{
    struct finisher *finisher = context;
    struct profile *profile = finisher->profile;
    struct ending ending = profile->endings.items[*ending_id];
    bool is_wait = ending.is_wait;

    if (finisher->filter && !finisher_passes(finisher, *stack, is_wait))
        return false;
    if (ending.joint != NO_ID)
        ending = join(finisher, stack, ending);
    else if (ending.end == STACK_FRAME_POINTERS || ending.end == STACK_UNVERIFIED)
        ending = judge_chain(finisher, stack, ending.end == STACK_FRAME_POINTERS);
    ending.is_wait = is_wait;
    ending.fields = profile->endings.items[*ending_id].fields;
    *ending_id = profile_ending(profile, ending);

    if (finisher->inline_frames || stack_end_is_cut(ending.end)) {
        frame_list *finished = &finisher->finished;
        if (finisher->inline_frames)
            copy_with_inlined(finished, profile, *stack);
        else
            copy_frames(finished, *stack);
        if (stack_end_is_cut(ending.end))
            vec_push(finished, profile_cut_label(profile, ending.end));
        *stack = (struct stack){finished->items, finished->count};
    }
    if (finisher->innermost_only)
        *stack = (struct stack){stack->frames + (is_wait ? stack_place(profile, *stack) : 0), 1};
    return true;
}

bool finisher_has_work(const struct finisher *finisher)
{
    vec_for_each (const struct ending, ending, &finisher->profile->endings)
        if ((ending->end != STACK_NONE && ending->end != STACK_WHOLE) ||
            (ending->is_wait && finisher->innermost_only))
            return true;
    return finisher->filter || finisher->inline_frames;
}

void finisher_deinit(struct finisher *finisher)
{
    vec_deinit(&finisher->starts_thread);
    vec_deinit(&finisher->joined);
    vec_deinit(&finisher->finished);
}
