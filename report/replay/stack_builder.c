#include "report/replay/stack_builder.h"

enum {
    KERNEL_CHAIN_LIMIT = 127, /* The default of kernel.perf_event_max_stack. */
    ARK_CHAIN_LIMIT = 100,
    LOWEST_CODE_ADDRESS = 2, /* Walks by frame pointer leave zeros and ones. */
};

/* What the stored chain held. */
struct chain_shape {
    size_t length;     /* Without its markers. */
    size_t user_start; /* In the frames. */
    bool has_user_part, guessed;
};

static enum cpu_mode mode_of_marker(uint64_t marker)
{
    return marker == CONTEXT_KERNEL ? MODE_KERNEL
           : marker == CONTEXT_USER ? MODE_USER
                                    : MODE_GUEST_USER;
}

/* The chain nearly always opens with the ip again. With a precise event it opens with the place
 * where the interrupt came instead; old ARM kernels open it with the first caller. */
static bool repeats_ip(const struct attr *attr, const struct entry *entry, uint64_t address)
{
    return (address | 1) == (entry->sample.ip | 1) || (attr->flags & ATTR_PRECISE_MASK);
}

static struct chain_shape add_chain(struct stack_builder *builder, const struct attr *attr,
                                    const struct entry *entry, const struct task *task)
{
    struct words chain = entry->sample.chain;
    struct chain_shape shape = {0};
    const struct address_space *sampled = space_of_mode(task, entry->mode), *space = sampled;
    bool is_return = false;

    vec_reserve(&builder->frames, chain.count + 1);
    uint32_t *frames = builder->frames.items;
    size_t depth = 0;
    if (attr->sample_type & SAMPLE_IP)
        frames[depth++] = device_frame(builder->device, space, entry->sample.ip, false);

    for (size_t i = 0; i < chain.count; i++) {
        uint64_t address = words_at(chain, i);
        if (address >= CONTEXT_FIRST_MARKER) {
            /* hiperf marks frames that it borrowed from another sample with a second marker. */
            is_return = address == CONTEXT_USER && shape.has_user_part;
            shape.guessed |= is_return;
            space = space_of_mode(task, mode_of_marker(address));
            continue;
        }
        if (shape.length++ == 0 && depth == 1 && space == sampled) {
            shape.has_user_part = space != NULL;
            is_return = true;
            if (repeats_ip(attr, entry, address))
                continue;
        }
        if (address < LOWEST_CODE_ADDRESS)
            continue;
        if (space && !shape.has_user_part) {
            shape.has_user_part = true;
            shape.user_start = depth;
        }
        frames[depth++] = device_frame(builder->device, space, address, is_return);
        is_return = true;
    }
    builder->frames.count = depth;
    if (!shape.has_user_part)
        shape.user_start = sampled ? 0 : depth;
    return shape;
}

static struct stack frames_from(const struct stack_builder *builder, size_t start)
{
    return (struct stack){builder->frames.items + start, builder->frames.count - start};
}

static struct ending add_walk(struct stack_builder *builder, const struct entry *entry,
                              struct task *task, struct chain_shape shape)
{
    struct device *device = builder->device;
    const struct address_space *space = &task->process->space;

    /* Only our own recorder leaves the registers of the first frame that it has not stored. Others
     * that store both describe the same frames twice, and the longer account is taken. */
    bool resumed = shape.has_user_part && device->recording->unwound_on_device;
    const struct walk *walk =
        host_unwinder_walk(builder->unwinder, device->recording, space, entry, resumed);
    struct ending ending = {walk->end, walk->blamed_object, NO_ID};
    if (!resumed && walk->depth < builder->frames.count - shape.user_start)
        return shape.has_user_part ? (struct ending){STACK_UNVERIFIED, NO_ID, NO_ID} : ending;

    /* A sample in user code keeps its ip as the innermost frame. */
    size_t start = resumed ? builder->frames.count : shape.user_start;
    builder->frames.count = MAX(start, MIN(builder->frames.count, 1));
    for (size_t i = builder->frames.count - start; i < walk->depth; i++)
        vec_push(&builder->frames, device_frame(device, space, walk->pcs[i], !walk->exact[i]));

    if (builder->joiner && walk->depth) {
        uint32_t joint =
            joiner_add_walk(builder->joiner, device_thread(device, task),
                            frames_from(builder, start), walk->sps, walk->end == STACK_WHOLE);
        ending.joint = walk->end == STACK_WHOLE ? NO_ID : joint;
    }
    return ending;
}

static enum stack_end end_of_chain(const struct recording_info *recording, const struct attr *attr,
                                   const struct entry *entry, struct chain_shape shape)
{
    bool unwound = attr->sample_type & SAMPLE_STACK_USER;

    if (!(attr->sample_type & SAMPLE_CALLCHAIN))
        return STACK_NONE;
    if (shape.guessed)
        return STACK_JOINED;
    if (strcmp(recording->format, "ark") == 0)
        return shape.length < ARK_CHAIN_LIMIT ? STACK_WHOLE : STACK_TOO_DEEP;
    if (!unwound && shape.length == (attr->max_stack ? attr->max_stack : KERNEL_CHAIN_LIMIT))
        return STACK_TOO_DEEP;
    if (!shape.has_user_part) /* A kernel thread has none. */
        return entry->mode == MODE_KERNEL && shape.length ? STACK_WHOLE : STACK_UNVERIFIED;
    if (!unwound)
        return STACK_FRAME_POINTERS;
    return recording->unwound_on_device ? STACK_WHOLE : STACK_UNVERIFIED;
}

struct stack stack_build(struct stack_builder *builder, const struct entry *entry,
                         struct task *task, struct ending *ending)
{
    struct device *device = builder->device;
    const struct attr *attr = &device->recording->events.items[entry->event].attr;
    struct chain_shape shape = add_chain(builder, attr, entry, task);

    if (sample_can_unwind(attr, &entry->sample)) {
        *ending = add_walk(builder, entry, task, shape);
    } else {
        *ending =
            (struct ending){end_of_chain(device->recording, attr, entry, shape), NO_ID, NO_ID};
        if (builder->joiner && ending->end == STACK_WHOLE)
            joiner_add_finished(builder->joiner, device_thread(device, task),
                                frames_from(builder, shape.user_start));
    }
    if (builder->frames.count == 0)
        vec_push(&builder->frames, device_frame(device, &task->process->space, 0, false));
    return frames_from(builder, 0);
}
