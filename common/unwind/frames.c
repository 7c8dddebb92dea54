#include "common/unwind/frames.h"

#include "common/unwind/code/landmarks.h"

/* A signed return address has a code in the bits above the address, and a recording does not say
 * how many address bits the kernel was built for. So each possible width is tried. */
bool frames_find_mapping(struct frames *frames, uint64_t *pc)
{
    const struct walk_request *request = &frames->request;
    const struct machine *machine = request->machine;

    if (machine_helper_at(machine, *pc)) {
        uint64_t start = machine->helpers[0].start;
        frames->mapping =
            (struct mapping){start, start + machine->helpers_size, .object = KERNEL_HELPERS};
        return true;
    }
    const struct mapping *mapping = address_space_find(request->space, *pc);
    for (const uint8_t *bits = machine->address_bits; !mapping && *bits; bits++) {
        mapping = address_space_find(request->space, *pc & (BIT(*bits) - 1));
        if (mapping)
            *pc &= BIT(*bits) - 1;
    }
    if (mapping)
        frames->mapping = *mapping;
    return mapping != NULL;
}

bool frames_find_site(struct frames *frames, struct candidate *frame)
{
    const struct mapping *mapping = &frames->mapping;
    const struct walk_request *request = &frames->request;
    struct sites *sites = &frames->sites;

    if ((frame->pc < mapping->start || frame->pc >= mapping->end) &&
        !frames_find_mapping(frames, &frame->pc))
        return false;
    uint32_t offset = (uint32_t)mapping_file_offset(mapping, frame->pc);
    frame->site = frame->exact ? sites_find_shared(sites, request->machine, mapping->object, offset)
                               : sites_find(sites, mapping->object, offset, false);
    if (LIKELY(frame->site != NO_ID))
        return true;
    sites->kernel_is_wide = request->sample->user_registers.mask > request->machine->registers;
    if (sites_is_generated(sites, mapping->object))
        frame->site =
            generated_code_site(sites, &frames->window, request, mapping, frame->pc, frame->exact);
    else
        frame->site = sites_add(sites, request->machine, mapping->object, offset, frame->exact);
    return true;
}

bool frames_take_own_site(struct frames *frames, size_t frame)
{
    const struct site *site = frames_site(frames, frame);
    uint64_t pc = frames->walk.pcs[frame];
    const struct mapping *mapping =
        site->exact && site->plain ? address_space_find(frames->request.space, pc) : NULL;
    uint32_t offset = mapping ? (uint32_t)mapping_file_offset(mapping, pc) : site->offset;

    if (offset == site->offset)
        return false;
    uint32_t own = sites_find(&frames->sites, site->object, offset, true);
    frames->walk.site_ids[frame] = own != NO_ID ? own
                                                : sites_add(&frames->sites, frames->request.machine,
                                                            site->object, offset, true);
    return true;
}

enum stack_end frames_signal_register(struct frames *frames, size_t frame, unsigned number,
                                      uint64_t *value)
{
    const struct machine *machine = frames->request.machine;
    int index = machine_sigcontext_index(machine, number);

    if (index < 0)
        return STACK_BAD_FRAME;
    uint64_t sp = frames->walk.sps[frame], mark = 0;
    int offset = frames_site(frames, frame)->rule.offset;
    if (offset == SIGNAL_FRAME_BY_MARK) {
        frames_read(frames, sp, &mark);
        offset = machine->trampolines[mark != machine->plain_signal_mark].registers_at;
    }
    return frames_read(frames, sp + (uint64_t)(offset + index * machine->word_size), value);
}

enum stack_end frames_register(struct frames *frames, size_t frame, unsigned number,
                               uint64_t *value)
{
    const struct machine *machine = frames->request.machine;
    const uint64_t *sps = frames->walk.sps;

    if (number == machine->sp) {
        *value = sps[frame];
        return STACK_GOES_ON;
    }

    int index = frame ? machine_preserved_index(machine, number) : -1;
    /* A sampled snippet has kept the register in which its caller has parked the link. */
    if (machine->has_snippets && frame == 1 && index < 0 && number != machine->link &&
        frames->walk.exact[0] && frames_site(frames, 0)->rule.return_register == machine->link)
        frame = 0;
    while (frame--) {
        const struct rule *rule = &frames_site(frames, frame)->rule;
        if (rule->kind == RULE_SIGNAL)
            return frames_signal_register(frames, frame, number, value);
        if (rule->interrupted && number == machine->link)
            return frames_read(frames, sps[frame + 1] + (uint64_t)(int64_t)rule->addend, value);
        if (index < 0 || rule->lost >> index & 1)
            return STACK_BAD_FRAME;
        if (!(rule->saved >> index & 1))
            continue;

        uint64_t origin = rule->from_base >> index & 1 ? frames->bases[frame] : sps[frame + 1];
        uint64_t slot = origin + (uint64_t)(int64_t)rule_slot(rule, (size_t)index);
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
