#include "common/unwind/frames.h"

enum stack_end frames_signal_register(const struct frames *frames, size_t frame, unsigned number,
                                      uint64_t *value)
{
    const struct machine *machine = frames->request.machine;
    int index = machine_sigcontext_index(machine, number);

    if (index < 0)
        return STACK_BAD_FRAME;
    int offset = frames_site(frames, frame)->rule.offset + index * machine->word_size;
    return frames_read(frames, frames->walk.sps[frame] + (uint64_t)offset, value);
}

enum stack_end frames_register(const struct frames *frames, size_t frame, unsigned number,
                               uint64_t *value)
{
    const struct machine *machine = frames->request.machine;
    const uint64_t *sps = frames->walk.sps;

    if (number == machine->sp) {
        *value = sps[frame];
        return STACK_GOES_ON;
    }

    int index = machine_preserved_index(machine, number);
    while (frame--) {
        const struct rule *rule = &frames_site(frames, frame)->rule;
        if (rule->kind == RULE_SIGNAL)
            return frames_signal_register(frames, frame, number, value);
        if (index < 0 || rule->lost >> index & 1)
            return STACK_BAD_FRAME;
        if (!(rule->saved >> index & 1))
            continue;

        uint64_t origin = rule->from_base >> index & 1 ? frames->bases[frame] : sps[frame + 1];
        uint64_t slot = origin + (uint64_t)(int64_t)rule->slots[index];
        /* Tables go on naming a slot that the epilogue has already popped. */
        if (slot >= sps[frame])
            return frames_read(frames, slot, value);
    }

    if (!registers_get(&frames->request.sample->user_registers, number, value))
        return STACK_BAD_FRAME;
    if (machine->word_size == 4)
        *value = (uint32_t)*value;
    return STACK_GOES_ON;
}
