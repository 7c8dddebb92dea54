/* A stack is innermost first: kernel frames, then user frames, and it is never empty. The first
 * frame of each of those parts is the address that was running. Every other one is a return
 * address, which is looked up in the call before it (`is_return`). */
#include "report/replay/stack_builder.h"

enum {
    KERNEL_CHAIN_LIMIT = 127, /* The default of kernel.perf_event_max_stack. */
    LOWEST_CODE_ADDRESS = 2,  /* A walk by frame pointer can end on 0 or 1: no frames. */
};

/* What add_chain() found in the chain that the recorder stored. */
struct chain_shape {
    size_t length;      /* Its addresses, not counting the markers between its parts. */
    size_t user_start;  /* Where user frames start, or would start, in the builder's frames. */
    bool has_user_part; /* It has at least one user address. */
    bool guessed;       /* The recorder took some of its frames from another sample. */
};

static enum cpu_mode mode_of_marker(uint64_t marker)
{
    return marker == CONTEXT_KERNEL ? MODE_KERNEL
           : marker == CONTEXT_USER ? MODE_USER
                                    : MODE_GUEST_USER;
}

/* Whether the chain's first address stands for the ip, which is a frame already. It nearly always
 * does. For a precise event it is a little later, where the interrupt came, but is the same frame.
 * On old ARM kernels it is the first caller, and must be kept. */
static bool repeats_ip(const struct attr *attr, const struct entry *entry, uint64_t address)
{
    return (address | 1) == (entry->sample.ip | 1) || (attr->flags & ATTR_PRECISE_MASK);
}

/* Starts the frames afresh, with the ip and then the stored chain. A marker in the chain says whose
 * addresses follow; `space` is NULL while those are the kernel's. */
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
            /* After a second user marker come callers that hiperf took from another sample. */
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

/* The walk has just had the tag's memory in hand, unlike that of the device's cache. */
static inline uint32_t frame_of_walk(struct device *device, const struct address_space *space,
                                     const struct walk *walk, size_t index)
{
    uint32_t *tag = walk_tag(walk, index);

    if (!tag)
        return device_frame(device, space, walk->pcs[index], !walk->exact[index]);
    if (UNLIKELY(!*tag))
        *tag = device_find_frame(device, space, walk->pcs[index], true) + 1;
    return *tag - 1;
}

/* Unwinds the sample's copy of the user stack, and puts the result behind the kernel frames. */
static struct ending add_walk(struct stack_builder *builder, const struct entry *entry,
                              struct task *task, struct chain_shape shape)
{
    struct device *device = builder->device;
    const struct address_space *space = &task->process->space;

    /* Our recorder stores the registers of the first frame that is not in its chain, so the walk
     * continues the chain. Other recorders store the sample's own registers: the walk then covers
     * the same frames as the chain's user part, and replaces it unless it is shorter. */
    bool resumed = shape.has_user_part && device->recording->unwound_on_device;
    const struct walk *walk =
        host_unwinder_walk(builder->unwinder, device->recording, space, entry, resumed);
    struct ending ending = {walk->end, walk->blamed_object, .joint = NO_ID};
    if (!resumed && walk->depth < builder->frames.count - shape.user_start)
        return shape.has_user_part ? (struct ending){STACK_UNVERIFIED, NO_ID, .joint = NO_ID}
                                   : ending;

    /* The walk's frames go from `start` on, but frame 0, the ip, is never replaced. */
    size_t start = resumed ? builder->frames.count : shape.user_start;
    builder->frames.count = MAX(start, MIN(builder->frames.count, 1));
    for (size_t i = builder->frames.count - start; i < walk->depth; i++)
        vec_push(&builder->frames, frame_of_walk(device, space, walk, i));

    if (builder->joiner && walk->depth) {
        uint32_t joint =
            joiner_add_walk(builder->joiner, device_thread(device, task),
                            frames_from(builder, start), walk->sps, walk->end == STACK_WHOLE);
        ending.joint = walk->end == STACK_WHOLE ? NO_ID : joint;
    }
    return ending;
}

/* How far to trust a sample that has a chain and nothing to unwind. If its event asked for stack
 * copies (`unwound`), the recorder has unwound the copy and dropped it; else the kernel followed
 * frame pointers. */
static enum stack_end end_of_chain(const struct recording_info *recording, const struct attr *attr,
                                   const struct entry *entry, struct chain_shape shape)
{
    bool unwound = attr->sample_type & SAMPLE_STACK_USER;

    if (!(attr->sample_type & SAMPLE_CALLCHAIN))
        return STACK_NONE;
    if (recording->unwound_on_device && entry->sample.user_stack.size == sizeof(uint64_t)) {
        /* In place of the copy, our recorder has put why nobody can go on. */
        uint64_t reason = load_u64(entry->sample.user_stack.data);
        reason = recording->big_endian != machine_is_big_endian() ? swap_u64(reason) : reason;
        return stack_end_is_final(reason) ? (enum stack_end)reason : STACK_UNVERIFIED;
    }
    if (shape.guessed)
        return STACK_JOINED;
    if (!unwound && shape.length == (attr->max_stack ? attr->max_stack : KERNEL_CHAIN_LIMIT))
        return STACK_TOO_DEEP;
    if (recording->of_bytecode)
        return STACK_WHOLE;
    if (!shape.has_user_part) /* That is right only for a kernel thread. */
        return entry->mode == MODE_KERNEL && shape.length ? STACK_WHOLE : STACK_UNVERIFIED;
    if (!unwound)
        return STACK_FRAME_POINTERS;
    return recording->unwound_on_device ? STACK_WHOLE : STACK_UNVERIFIED;
}

/* In a packed recording the chain is the whole stack. A marker makes the next address an exact one.
 */
static struct ending add_packed(struct stack_builder *builder, const struct entry *entry,
                                const struct task *task)
{
    struct packed_tag tag = packed_tag_decode(entry->sample.transaction);
    const struct address_space *space = NULL;
    bool is_return = false;

    builder->frames.count = 0;
    for (size_t i = 0; i < entry->sample.chain.count; i++) {
        uint64_t address = words_at(entry->sample.chain, i);
        bool is_marker = address >= CONTEXT_FIRST_MARKER;
        if (is_marker)
            space = space_of_mode(task, mode_of_marker(address));
        else
            vec_push(&builder->frames, device_frame(builder->device, space, address, is_return));
        is_return = !is_marker;
    }
    const struct mapping *blamed =
        tag.blamed ? address_space_find(&task->process->space, tag.blamed) : NULL;
    return (struct ending){tag.end, blamed ? blamed->object : NO_ID, .joint = NO_ID};
}

uint32_t frame_in_sample(struct device *device, const struct entry *entry, const struct task *task,
                         uint64_t address)
{
    const struct address_space *space = &task->process->space;
    bool may_be_kernel = entry->mode == MODE_KERNEL || (address & BIT(63));

    if (may_be_kernel && !address_space_find(space, address))
        space = NULL;
    return device_frame(device, space, address, false);
}

struct stack stack_build(struct stack_builder *builder, const struct entry *entry,
                         struct task *task, struct ending *ending)
{
    struct device *device = builder->device;
    const struct attr *attr = &device->recording->events.items[entry->event].attr;

    if (device->recording->is_packed && entry->sample.chain.count) {
        *ending = add_packed(builder, entry, task);
        if (builder->frames.count)
            return frames_from(builder, 0);
    }
    struct chain_shape shape = add_chain(builder, attr, entry, task);
    if (sample_can_unwind(attr, &entry->sample)) {
        *ending = add_walk(builder, entry, task, shape);
    } else {
        *ending = (struct ending){end_of_chain(device->recording, attr, entry, shape), NO_ID,
                                  .joint = NO_ID};
        if (builder->joiner && ending->end == STACK_WHOLE)
            joiner_add_finished(builder->joiner, device_thread(device, task),
                                frames_from(builder, shape.user_start));
    }
    if (builder->frames.count == 0)
        vec_push(&builder->frames, device_frame(device, &task->process->space, 0, false));
    return frames_from(builder, 0);
}
