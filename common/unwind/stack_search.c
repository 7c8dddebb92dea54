#include "common/unwind/stack_search.h"

#include "common/unwind/callee.h"

static bool is_return_address(struct frames *frames, uint64_t word)
{
    struct candidate candidate = {.pc = word};

    if (!frames_find_site(frames, &candidate))
        return false;
    struct site *site = &frames->sites.all.items[candidate.site];
    if (site->call == SITE_DIRECT_CALL)
        callee_measure(&frames->sites, frames->request.machine, site);
    return site->call == SITE_ANY_CALLEE;
}

/* Linux perf stores no image of the vDSO. Its frames are small and it calls nothing outside itself,
 * so the nearest return address that follows a call through a pointer is its caller's. */
struct rule stack_search_vdso_rule(struct frames *frames, size_t frame)
{
    enum { VDSO_WORDS_MAX = 32 };
    const struct machine *machine = frames->request.machine;
    uint64_t sp = frames->walk.sps[frame], link = 0, fp = 0, word;
    bool link_is_good = machine->link != NO_REGISTER &&
                        !frames_register(frames, frame, machine->link, &link) &&
                        is_return_address(frames, link);
    struct rule rule = rule_for_call(TRUST_GUESS, machine->sp, 0);

    frames_register(frames, frame, machine->fp, &fp);
    for (int64_t slot = 0; slot < VDSO_WORDS_MAX * machine->word_size; slot += machine->word_size) {
        if (frames_read(frames, sp + (uint64_t)slot, &word))
            break;
        if (link_is_good ? word != link : !is_return_address(frames, word))
            continue;
        rule.offset = (int32_t)slot + machine->word_size;
        rule_place_return(&rule, (struct place){PLACE_FROM_CFA, -machine->word_size});
        if (fp - sp < (uint64_t)slot) /* It has made a frame record. */
            rule_place_register(&rule, machine,
                                (size_t)machine_preserved_index(machine, machine->fp),
                                (struct place){PLACE_FROM_CFA, -2 * machine->word_size});
        return rule;
    }
    rule_place_return(&rule,
                      (struct place){link_is_good ? PLACE_REGISTER : PLACE_LOST, machine->link});
    return rule;
}

/* Where the ABI has the frame pointer point at the frame's record, the rule's slot for that record
 * tells how far below it the sp is. */
static void raise_to_record(struct frames *frames, size_t frame, const struct rule *rule)
{
    const struct machine *machine = frames->request.machine;
    size_t index = (size_t)machine_preserved_index(machine, machine->fp);
    uint64_t fp, *sp = &frames->walk.sps[frame];

    if (!machine->has_frame_records || !(rule->saved >> index & 1) ||
        rule_slot(rule, index) + machine->word_size != rule->return_slot ||
        frames_register(frames, frame, machine->fp, &fp))
        return;
    uint64_t derived = fp - (uint64_t)((int64_t)rule->offset + rule_slot(rule, index));
    if (derived >= *sp && derived - frames->walk.sps[0] < frames->stack.size)
        *sp = derived;
}

/* Whether a frame at that site and sp has a return address that fits it. It is then in `caller`. */
static bool finds_caller(struct frames *frames, uint32_t id, uint64_t sp, struct candidate *caller)
{
    const struct rule *rule = &frames->sites.all.items[id].rule;

    if (frames_read(frames, sp + (uint64_t)((int64_t)rule->offset + rule->return_slot),
                    &caller->pc) ||
        !frames_find_site(frames, caller))
        return false;
    struct site *site = &frames->sites.all.items[caller->site];
    if (site->call == SITE_DIRECT_CALL)
        callee_measure(&frames->sites, frames->request.machine, site);
    return site_may_call(site, &frames->sites.all.items[id]);
}

/* The unwinder's frame has two contexts, each with a CFA and the return address behind it. One
 * moves outwards. The other stays, so it still has this frame's own. */
enum stack_end stack_search_thrower(struct frames *frames, size_t frame, struct candidate *caller)
{
    uint64_t step = frames->request.machine->word_size, in_slot = caller->pc, word;

    for (uint64_t at = frames->walk.sps[frame]; at + step < caller->sp; at += step) {
        struct candidate noted = {.sp = caller->sp};
        enum stack_end end = frames_read(frames, at, &word);
        if (end)
            return end;
        if (word != caller->sp || frames_read(frames, at + step, &noted.pc) ||
            !frames_find_site(frames, &noted) ||
            frames->sites.all.items[noted.site].call == SITE_NO_CALL)
            continue;
        /* For this walk only. The low half of an address has no signature. */
        frames_site(frames, frame)->rule.lost =
            (uint32_t)noted.pc == (uint32_t)in_slot ? 0 : UINT16_MAX;
        *caller = noted;
        return STACK_GOES_ON;
    }
    frames_site(frames, frame)->rule.lost = 0;
    return STACK_GOES_ON; /* Some other function, which only looks like one of those. */
}

/* Its frame begins with the context that getcontext() is filling, and ends with a call to it. */
enum stack_end stack_search_swapcontext(struct frames *frames, size_t frame,
                                        struct candidate *caller)
{
    const struct machine *machine = frames->request.machine;
    const struct site *site = frames_site(frames, frame);
    uint64_t context, pushed;

    caller->sp = frames->walk.sps[frame];
    caller->pc = (uint32_t)(frames->walk.pcs[frame] + site->caller -
                            machine_code_address(machine, site->offset));
    return !frames_register(frames, frame, machine->preserved[0], &context) &&
                   !frames_read(frames, caller->sp, &pushed) && pushed == context &&
                   frames_find_site(frames, caller) &&
                   finds_caller(frames, caller->site, caller->sp, &(struct candidate){0})
               ? STACK_GOES_ON
               : STACK_NO_RULE;
}

/* The highest sp, from the frame's own down to `lowest`, that gives it a caller that fits. If
 * `wanted` is not 0, that caller must be there. */
static bool lower_sp(struct frames *frames, size_t frame, uint64_t lowest, uint64_t wanted)
{
    uint64_t *sp = &frames->walk.sps[frame], step = frames->request.machine->word_size;

    for (uint64_t popped = 0; lowest <= *sp && popped <= *sp - lowest; popped += step) {
        struct candidate caller = {0};
        if (finds_caller(frames, frames->walk.site_ids[frame], *sp - popped, &caller) &&
            (!wanted || caller.pc == wanted)) {
            *sp -= popped;
            return true;
        }
    }
    return false;
}

/* libgcc pops a frame from its copy of the registers in steps, and changes the pc last. So the sp
 * may lie anywhere in the frame, or just above. A link register that differs from the pc has been
 * popped, and names the slot. Until then the slot is still at or above the sp. */
static void find_half_popped_frame(struct frames *frames, size_t frame, struct rule rule)
{
    enum { POPPED_MAX = 1024 };
    const struct machine *machine = frames->request.machine;
    uint64_t sp = frames->walk.sps[frame], link = 0;
    uint64_t pc_slot =
        frames->bases[frame - 1] + (uint32_t)frames_site(frames, frame - 1)->rule.return_slot;
    uint64_t lowest =
        MAX(pc_slot + machine->word_size, sp - (uint32_t)MIN(rule.offset, POPPED_MAX));

    frames_read(frames, pc_slot - machine->word_size, &link);
    if (machine_code_address(machine, link) == frames->walk.pcs[frame] ||
        !lower_sp(frames, frame, lowest, link))
        lower_sp(frames, frame,
                 MAX(lowest, sp - (uint32_t)MIN(rule.offset + rule.return_slot, POPPED_MAX)), 0);
}

void stack_search_settle_sp(struct frames *frames, enum rule_precision precision)
{
    size_t frame = frames->walk.depth - 1;
    const struct rule *rule = &frames_site(frames, frame)->rule;

    if (!rule_is_plain(rule, frames->request.machine))
        return;
    if (precision == SP_AT_LEAST)
        raise_to_record(frames, frame, rule);
    else if (frames_site(frames, frame - 1)->rule.indirect)
        find_half_popped_frame(frames, frame, *rule);
    else
        lower_sp(frames, frame, frames->walk.sps[frame - 1], 0);
}
