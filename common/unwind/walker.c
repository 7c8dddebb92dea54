/* A walk repeats one step: follow the last frame's rule to a candidate caller, find the candidate's
 * site, judge it, and push it. Between steps these hold:
 * - Every frame but the first has passed judge(). Nothing is pushed on trial, or taken back.
 * - The sp rises from frame to frame, except out of a frame that was interrupted before it made a
 *   frame of its own, and across a signal. With the depth limit, that ends every walk.
 * - No register is restored. frames_register() looks back for one when a rule needs it.
 * Finding a site may move the array of sites, so frames hold indexes, never pointers. */
#include "common/unwind/walker.h"

#include "common/memory.h"
#include "common/unwind/frames.h"

struct walker {
    struct frames frames;
    struct mapping mapping; /* The last one found, or empty. It is of `mapping_version`. */
    uint64_t mapping_version;
};

/* The frame that a rule leads to, before it is believed. */
struct candidate {
    uint64_t pc, sp;
    bool exact;
    uint32_t site;
};

struct walker *walker_create(const struct rule_source *source)
{
    struct walker *walker = xcalloc(1, sizeof *walker);
    walker->frames.sites.source = *source;
    return walker;
}

void walker_destroy(struct walker *walker)
{
    if (walker)
        sites_deinit(&walker->frames.sites);
    free(walker);
}

/* Makes the mapping of `pc` the current one. A signed return address has a code in the bits above
 * the address, and a recording does not say how many address bits the kernel was built for: so each
 * possible width is tried, and `pc` loses the code. */
static bool find_mapping(struct walker *walker, uint64_t *pc)
{
    const struct walk_request *request = &walker->frames.request;
    const struct machine *machine = request->machine;
    const struct mapping helpers = {machine->helpers_start, machine->helpers_end,
                                    .object = KERNEL_HELPERS};
    const struct mapping *mapping = *pc >= helpers.start && *pc < helpers.end
                                        ? &helpers
                                        : address_space_find(request->space, *pc);

    for (const uint8_t *bits = machine->address_bits; !mapping && *bits; bits++) {
        mapping = address_space_find(request->space, *pc & (BIT(*bits) - 1));
        if (mapping)
            *pc &= BIT(*bits) - 1;
    }
    if (mapping)
        walker->mapping = *mapping;
    return mapping != NULL;
}

static bool find_site(struct walker *walker, struct candidate *frame)
{
    const struct mapping *mapping = &walker->mapping;
    struct sites *sites = &walker->frames.sites;

    if ((frame->pc < mapping->start || frame->pc >= mapping->end) &&
        !find_mapping(walker, &frame->pc))
        return false;
    uint32_t offset = (uint32_t)mapping_file_offset(mapping, frame->pc);
    frame->site = sites_find(sites, mapping->object, offset, frame->exact);
    if (frame->site == NO_ID)
        frame->site =
            sites_add(sites, walker->frames.request.machine, mapping->object, offset, frame->exact);
    return true;
}

static inline void push_frame(struct frames *frames, const struct candidate *frame)
{
    struct walk *walk = &frames->walk;
    size_t depth = walk->depth++;

    walk->pcs[depth] = machine_code_address(frames->request.machine, frame->pc);
    walk->sps[depth] = frame->sp;
    walk->exact[depth] = frame->exact;
    frames->site_ids[depth] = frame->site;
}

static enum stack_end follow_signal_rule(struct frames *frames, size_t frame,
                                         struct candidate *caller)
{
    const struct machine *machine = frames->request.machine;
    enum stack_end end = frames_signal_register(frames, frame, machine->pc, &caller->pc);

    frames->walk.exact[frame] =
        true; /* The kernel made this return address: no call precedes it. */
    return end ? end : frames_signal_register(frames, frame, machine->sp, &caller->sp);
}

static inline uint64_t displaced(uint64_t address, int32_t offset)
{
    return address + (uint64_t)(int64_t)offset;
}

static inline enum stack_end follow_call_rule(struct frames *frames, size_t frame,
                                              const struct rule *rule, struct candidate *caller)
{
    uint64_t sp = frames->walk.sps[frame], base = sp;
    enum stack_end end = STACK_GOES_ON;

    if (rule->base != frames->request.machine->sp)
        end = frames_register(frames, frame, rule->base, &base);
    frames->bases[frame] = base;
    caller->sp = displaced(base, rule->offset);
    if (UNLIKELY(rule->indirect) && !end) {
        end = frames_read(frames, caller->sp, &caller->sp);
        caller->sp = displaced(caller->sp, rule->addend);
    }
    if (end)
        return end;

    /* A function that has called has saved its return address, so its caller's sp is higher. */
    if (UNLIKELY(caller->sp <= sp) && (caller->sp < sp || !frames->walk.exact[frame]))
        return STACK_BAD_FRAME;
    if (rule->return_register != NO_REGISTER)
        return frames_register(frames, frame, rule->return_register, &caller->pc);
    uint64_t origin = rule->from_base >> RETURN_ADDRESS_INDEX ? base : caller->sp;
    return frames_read(frames, displaced(origin, rule->return_slot), &caller->pc);
}

/* Whether the call before a return address could have led to the function that yielded it. If the
 * result is stored for good, a guessed rule counts only where the call is known to lead there. */
static inline bool call_fits(struct frames *frames, const struct site *callee, struct site *site)
{
    bool needs_proof = callee->rule.trust == TRUST_GUESS && frames->sites.source.only_certain;

    if (UNLIKELY(site->call == SITE_DIRECT_CALL))
        sites_measure_callee(&frames->sites, frames->request.machine, site);
    return site_may_call(site, callee) && (site->call == SITE_KNOWN_CALLEE || !needs_proof);
}

/* A return address must follow a call, and unless it came from a table, a call that fits. Only the
 * two ends of a signal frame need none. */
static inline enum stack_end judge(struct frames *frames, size_t frame,
                                   const struct candidate *caller)
{
    const struct site *callee = frames_site(frames, frame);
    struct site *site = &frames->sites.all.items[caller->site];

    if (LIKELY(site->call > SITE_NO_CALL))
        return callee->rule.trust == TRUST_TABLE || call_fits(frames, callee, site)
                   ? STACK_GOES_ON
                   : STACK_BAD_FRAME;
    if (caller->exact || site->rule.interrupted)
        return STACK_GOES_ON;

    /* If the caller's file is missing, nothing can be checked, and a firm rule is believed. */
    return site->call != SITE_NO_CALL && callee->rule.trust > TRUST_GUESS ? STACK_GOES_ON
                                                                          : STACK_BAD_FRAME;
}

static bool is_return_address(struct walker *walker, uint64_t word)
{
    struct frames *frames = &walker->frames;
    struct candidate candidate = {.pc = word};

    if (!find_site(walker, &candidate))
        return false;
    struct site *site = &frames->sites.all.items[candidate.site];
    if (site->call == SITE_DIRECT_CALL)
        sites_measure_callee(&frames->sites, frames->request.machine, site);
    return site->call == SITE_ANY_CALLEE;
}

/* Linux perf stores no image of the vDSO. Its frames are small and it calls nothing outside itself,
 * so the nearest return address that follows a call through a pointer is its caller's. */
static struct rule guess_vdso_rule(struct walker *walker, size_t frame)
{
    enum { VDSO_WORDS_MAX = 32 };
    struct frames *frames = &walker->frames;
    const struct machine *machine = frames->request.machine;
    uint64_t sp = frames->walk.sps[frame], link = 0, fp = 0, word;
    bool link_is_good = machine->link != NO_REGISTER &&
                        !frames_register(frames, frame, machine->link, &link) &&
                        is_return_address(walker, link);
    struct rule rule = rule_for_call(TRUST_GUESS, machine->sp, 0);

    frames_register(frames, frame, machine->fp, &fp);
    for (int64_t slot = 0; slot < VDSO_WORDS_MAX * machine->word_size; slot += machine->word_size) {
        if (frames_read(frames, sp + (uint64_t)slot, &word))
            break;
        if (link_is_good ? word != link : !is_return_address(walker, word))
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

static enum stack_end cross_vdso(struct walker *walker, size_t frame, struct candidate *caller)
{
    struct rule rule = guess_vdso_rule(walker, frame);
    struct site *site = frames_site(&walker->frames, frame);

    /* frames_register() needs the slots during this walk. RULE_NONE makes the next guess anew. */
    site->rule = rule;
    site->rule.kind = RULE_NONE;
    return rule.kind == RULE_NONE ? STACK_NO_BINARY
                                  : follow_call_rule(&walker->frames, frame, &rule, caller);
}

/* Adds the caller of the last frame. */
static inline enum stack_end step(struct walker *walker)
{
    struct frames *frames = &walker->frames;
    size_t frame = frames->walk.depth - 1;
    const struct site *site = frames_site(frames, frame);
    struct candidate caller = {.exact = site->rule.interrupted};
    enum stack_end end;

    if (LIKELY(site->rule.kind == RULE_CALL))
        end = follow_call_rule(frames, frame, &site->rule, &caller);
    else if (site->rule.kind == RULE_SIGNAL)
        end = follow_signal_rule(frames, frame, &caller);
    else if (site->rule.kind == RULE_OUTERMOST)
        end = STACK_WHOLE;
    else if (site->call == SITE_VDSO && site->exact)
        end = cross_vdso(walker, frame, &caller);
    else
        end = site->call <= SITE_VDSO ? STACK_NO_BINARY : STACK_NO_RULE;
    if (end)
        return end;

    if (UNLIKELY(!find_site(walker, &caller))) {
        if (frames_site(frames, frame)->rule.trust == TRUST_GUESS)
            return STACK_BAD_FRAME;
        /* A return address of 0 marks a root: musl's start-up code clears the link register. */
        bool has_link = frames->request.machine->link != NO_REGISTER;
        return caller.pc == 0 && !caller.exact && has_link ? STACK_WHOLE : STACK_NO_MAPPING;
    }
    end = judge(frames, frame, &caller);
    if (UNLIKELY(end))
        return end;
    if (UNLIKELY(frames->walk.depth == WALK_DEPTH_MAX))
        return STACK_TOO_DEEP;
    push_frame(frames, &caller);
    return STACK_GOES_ON;
}

/* Remembers `pc` as the latest caller of a plain site, if its site is cached and judge() would pass
 * it as things stand. It adds no site, so pointers to sites stay valid. */
static bool link_caller(struct walker *walker, struct site *callee, uint64_t pc)
{
    const struct mapping *mapping = &walker->mapping;
    const struct sites *sites = &walker->frames.sites;

    if ((pc < mapping->start || pc >= mapping->end) && !find_mapping(walker, &pc))
        return false;
    uint32_t id =
        sites_find(sites, mapping->object, (uint32_t)mapping_file_offset(mapping, pc), false);
    if (id == NO_ID)
        return false;

    const struct site *site = &sites->all.items[id];
    if (callee->rule.trust == TRUST_TABLE ? site->call <= SITE_NO_CALL
                                          : !site_may_call(site, callee))
        return false;
    callee->caller = id;
    callee->caller_pc = pc;
    callee->caller_version = walker->frames.request.space->version;
    return true;
}

/* The fast path, for nearly all frames: it adds exactly the callers that step() would, and stops
 * wherever step() might do anything else. A return address that equals the site's latest, in the
 * same version of the maps, has been judged already. */
static void step_while_plain(struct walker *walker)
{
    struct frames *frames = &walker->frames;
    struct walk *walk = &frames->walk;
    struct site *const sites = frames->sites.all.items;
    const uint64_t version = frames->request.space->version;
    const uint8_t thumb_bit = frames->request.machine->thumb_bit;
    const bool is_64 = frames->request.machine->word_size == 8;
    size_t depth = walk->depth;
    uint64_t used = walk->sps[depth - 1] - walk->sps[0];

    if (frames->request.swap || used >= frames->stack.size)
        return;
    const uint8_t *at = frames->stack.data + used, *end = frames->stack.data + frames->stack.size;

    for (struct site *site = frames_site(frames, depth - 1);
         site->plain && depth < WALK_DEPTH_MAX && site->rule.offset <= end - at - 8; depth++) {
        at += site->rule.offset;
        const uint8_t *slot = at + site->rule.return_slot;
        uint64_t pc = is_64 ? load_u64(slot) : load_u32(slot);
        if (UNLIKELY(pc != site->caller_pc || version != site->caller_version) &&
            !link_caller(walker, site, pc))
            break;
        walk->pcs[depth] = site->caller_pc & ~(uint64_t)thumb_bit;
        walk->sps[depth] = walk->sps[depth - 1] + (uint32_t)site->rule.offset;
        walk->exact[depth] = false;
        frames->site_ids[depth] = site->caller;
        site = &sites[site->caller];
    }
    walk->depth = depth;
}

/* Before Linux 5.8, an arm64 kernel left a 32-bit process's pc out of its slot. */
static uint64_t first_pc(const struct walk_request *request)
{
    const struct registers *registers = &request->sample->user_registers;
    uint64_t pc = 0;

    registers_get(registers, request->machine->pc, &pc);
    if (pc == 0 && request->machine->wide_elf_machine)
        registers_get(registers, machine_of_elf(request->machine->wide_elf_machine)->pc, &pc);
    return pc == 0 && request->in_user_mode ? request->sample->ip : pc;
}

static enum stack_end start(struct walker *walker)
{
    struct frames *frames = &walker->frames;
    const struct walk_request *request = &frames->request;
    struct candidate first = {.exact = !request->resumed};

    if (!request->machine->registers ||
        !registers_get(&request->sample->user_registers, request->machine->sp, &first.sp))
        return STACK_UNKNOWN_MACHINE;
    first.pc = first_pc(request);
    if (request->machine->word_size == 4)
        first.sp = (uint32_t)first.sp;

    first.site = NO_ID;
    bool mapped = find_site(walker, &first);
    if (first.pc)
        push_frame(frames, &first);
    return mapped && first.pc ? STACK_GOES_ON : STACK_NO_MAPPING;
}

struct walk *walker_walk(struct walker *walker, const struct walk_request *request)
{
    struct frames *frames = &walker->frames;
    struct walk *walk = &frames->walk;

    sites_trim(&frames->sites);
    frames->request = *request;
    frames->stack = request->sample->user_stack;
    if (request->space->version != walker->mapping_version)
        walker->mapping.end = 0;
    walker->mapping_version = request->space->version;
    walk->depth = 0;

    enum stack_end end = start(walker);
    while (end == STACK_GOES_ON) {
        step_while_plain(walker);
        end = step(walker);
    }

    walk->end = end;
    walk->proven = walk->depth;
    walk->blamed_object = NO_ID;
    if (end != STACK_WHOLE && walk->depth > 0) {
        walk->proven--;
        if (frames->site_ids[walk->proven] != NO_ID)
            walk->blamed_object = frames_site(frames, walk->proven)->object;
    }
    return walk;
}

/* A register as the frame has it, or 0 if that is not known. */
static uint64_t resume_value(const struct frames *frames, size_t frame, unsigned number)
{
    const struct machine *machine = frames->request.machine;
    const struct machine *wide = machine_of_elf(machine->wide_elf_machine);
    uint64_t value = 0;

    /* An arm64 kernel shows these three of a 32-bit process under both numbers. */
    if (machine->wide_elf_machine && number >= wide->link)
        number = number == wide->link ? machine->link
                 : number == wide->sp ? machine->sp
                                      : machine->pc;
    if (number == machine->pc || number == machine->link)
        return frames->walk.pcs[frame] | (frames_site(frames, frame)->offset & machine->thumb_bit);
    return frames_register(frames, frame, number, &value) ? 0 : value;
}

void walker_prepare_resume(struct walker *walker)
{
    struct frames *frames = &walker->frames;
    struct walk *walk = &frames->walk;
    const struct registers *sampled = &frames->request.sample->user_registers;

    /* A resumed walk takes its pc for a return address, so it cannot start at an interrupted
     * frame. It starts before the signal frame, and crosses that again. */
    while (walk->proven > 0 && frames_site(frames, walk->proven)->exact)
        walk->proven--;
    walk->resume_registers = *sampled;
    walk->resume_stack = frames->stack;
    if (walk->proven == 0)
        return;

    size_t count = 0;
    for (uint64_t mask = sampled->mask; mask; mask &= mask - 1)
        walk->resume_values[count++] = resume_value(frames, walk->proven, lowest_bit(mask));
    walk->resume_registers.values = (struct words){(const uint8_t *)walk->resume_values, count};

    uint64_t used = walk->sps[walk->proven] - walk->sps[0];
    walk->resume_stack = span_part(frames->stack, used, frames->stack.size - used);
}
