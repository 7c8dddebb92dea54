/* Puts a sample's stack together from its ip, its stored chain and the host's own unwinding. */
#pragma once

#include "report/replay/device.h"
#include "report/replay/joiner.h"
#include "report/unwind/host_unwinder.h"

/* It borrows what it points to. */
struct stack_builder {
    struct device *device;
    struct host_unwinder *unwinder;
    struct joiner *joiner; /* May be NULL. */
    frame_list frames;
};

/* The frames last until the next call, and have no label yet. A chain that the kernel walked ends
 * with STACK_FRAME_POINTERS for now: only names can clear it of that. */
struct stack stack_build(struct stack_builder *builder, const struct entry *entry,
                         struct task *task, struct ending *ending);

/* The frame of another address in a sample, such as a branch's. It may be the kernel's. */
uint32_t frame_in_sample(struct device *device, const struct entry *entry, const struct task *task,
                         uint64_t address);

/* The maps in which an address of this mode is looked up, as device_frame() takes them. */
static inline const struct address_space *space_of_mode(const struct task *task, enum cpu_mode mode)
{
    static const struct address_space of_guest;

    if (mode == MODE_KERNEL)
        return NULL;
    return mode == MODE_USER || mode == MODE_UNKNOWN ? &task->process->space : &of_guest;
}

static inline bool sample_can_unwind(const struct attr *attr, const struct sample *sample)
{
    return sample->user_registers.abi != REGISTERS_NONE && (attr->sample_type & SAMPLE_STACK_USER);
}
