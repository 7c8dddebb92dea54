#include "common/unwind/stack_search.h"

static bool is_return_address(struct frames *frames, uint64_t word)
{
    struct candidate candidate = {.pc = word};

    if (!frames_find_site(frames, &candidate))
        return false;
    struct site *site = &frames->sites.all.items[candidate.site];
    if (site->call == SITE_DIRECT_CALL)
        sites_measure_callee(&frames->sites, frames->request.machine, site);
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
    int index = machine_preserved_index(machine, machine->fp);
    uint64_t fp, *sp = &frames->walk.sps[frame];

    if (!machine->has_frame_records || !(rule->saved >> index & 1) ||
        rule->slots[index] + machine->word_size != rule->return_slot ||
        frames_register(frames, frame, machine->fp, &fp))
        return;
    uint64_t derived = fp - (uint64_t)((int64_t)rule->offset + rule->slots[index]);
    if (derived >= *sp && derived - frames->walk.sps[0] < frames->stack.size)
        *sp = derived;
}

/* Whether the frame, with that sp, has a return address that fits it. It is then in `caller`. */
static bool finds_caller(struct frames *frames, size_t frame, uint64_t sp, struct candidate *caller)
{
    const struct rule *rule = &frames_site(frames, frame)->rule;

    if (frames_read(frames, sp + (uint64_t)((int64_t)rule->offset + rule->return_slot),
                    &caller->pc) ||
        !frames_find_site(frames, caller))
        return false;
    struct site *site = &frames->sites.all.items[caller->site];
    if (site->call == SITE_DIRECT_CALL)
        sites_measure_callee(&frames->sites, frames->request.machine, site);
    return site_may_call(site, frames_site(frames, frame));
}

/* libgcc pops a frame from its copy of the registers in steps, and changes the pc last. So the sp
 * may lie anywhere in the frame, or just above. If the link register has been popped, it names the
 * slot; until then the slot is still at or above the sp. */
static void lower_to_frame(struct frames *frames, size_t frame, int32_t size)
{
    enum { POPPED_MAX = 1024 };
    const struct machine *machine = frames->request.machine;
    const struct rule *entry = &frames_site(frames, frame - 1)->rule;
    uint64_t link = 0, *sp = &frames->walk.sps[frame], best = 0;

    int32_t most = entry->indirect ? MIN(size, POPPED_MAX) : entry->offset;

    if (entry->indirect)
        frames_read(frames,
                    frames->bases[frame - 1] + (uint32_t)entry->return_slot - machine->word_size,
                    &link);
    for (int32_t popped = 0; popped <= most; popped += machine->word_size) {
        struct candidate caller = {.sp = *sp - (uint32_t)popped};
        if (caller.sp >= frames->walk.sps[frame - 1] &&
            finds_caller(frames, frame, caller.sp, &caller) && (!best || caller.pc == link))
            best = caller.sp;
    }
    *sp = best ? best : *sp;
}

void stack_search_settle_sp(struct frames *frames, enum rule_precision precision)
{
    size_t frame = frames->walk.depth - 1;
    const struct rule *rule = &frames_site(frames, frame)->rule;

    if (!rule_is_plain(rule, frames->request.machine))
        return;
    if (precision == SP_AT_LEAST)
        raise_to_record(frames, frame, rule);
    else
        lower_to_frame(frames, frame, rule->offset);
}
