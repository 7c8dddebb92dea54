/* A walk repeats one step: follow the last frame's rule to a candidate caller, find the candidate's
 * site, judge it, and push it. Between steps these hold:
 * - Every frame but the first has passed judge(). Nothing is pushed on trial, or taken back.
 * - The sp rises from frame to frame, except where may_lack_frame() allows it to stay, out of
 *   getcontext(), and across a signal. With the depth limit, that ends every walk.
 * - No register is restored. frames_register() looks back for one when a rule needs it.
 * Finding a site may move the array of sites, so frames hold indexes, never pointers. */
#include "common/unwind/walker.h"

#include "common/memory.h"
#include "common/unwind/callee.h"
#include "common/unwind/cut_reason.h"
#include "common/unwind/stack_search.h"

struct walker {
    struct frames frames;
};

struct walker *walker_create(const struct rule_source *source)
{
    struct walker *walker = xcalloc(1, sizeof *walker);
    walker->frames.sites.source = *source;
    return walker;
}

void walker_destroy(struct walker *walker)
{
    if (!walker)
        return;
    sites_deinit(&walker->frames.sites);
    code_window_deinit(&walker->frames.window);
    free(walker);
}

static inline void push_familiar_frame(struct frames *frames, const struct candidate *frame)
{
    struct walk *walk = &frames->walk;
    size_t depth = walk->depth++;

    walk->pcs[depth] = machine_code_address(frames->request.machine, frame->pc);
    walk->sps[depth] = frame->sp;
    walk->exact[depth] = frame->exact;
    frames->walk.site_ids[depth] = frame->site;
}

static inline void push_frame(struct frames *frames, const struct candidate *frame)
{
    push_familiar_frame(frames, frame);
    frames->walk.familiar = frames->walk.depth;
}

static enum stack_end follow_signal_rule(struct frames *frames, size_t frame,
                                         struct candidate *caller)
{
    const struct machine *machine = frames->request.machine;
    enum stack_end end = frames_signal_register(frames, frame, machine->pc, &caller->pc);

    /* The kernel made this return address: no call precedes it. */
    frames->walk.exact[frame] = true;
    return end ? end : frames_signal_register(frames, frame, machine->sp, &caller->sp);
}

static inline uint64_t displaced(uint64_t address, int32_t offset)
{
    return address + (uint64_t)(int64_t)offset;
}

/* A function that has called has saved its return address, so its caller's sp is higher. Only
 * assembly that calls a leaf may keep it in a register instead. */
static bool may_lack_frame(const struct frames *frames, size_t frame, const struct rule *rule)
{
    return frames->walk.exact[frame] || (frame == 1 && rule->return_register != NO_REGISTER);
}

/* frames_register() for the base of a rule. A frame pointer is mostly in the callee's frame. */
static ALWAYS_INLINE enum stack_end read_base(struct frames *frames, size_t frame,
                                              const struct rule *rule, uint64_t *base)
{
    const struct site *site = frames_site(frames, frame),
                      *callee = frame ? frames_site(frames, frame - 1) : NULL;

    if (callee && callee->simple && site->simple && callee->rule.saved >> site->base_index & 1) {
        uint64_t slot =
            displaced(frames->walk.sps[frame], rule_slot(&callee->rule, site->base_index));
        if (slot >= frames->walk.sps[frame - 1])
            return frames_read(frames, slot, base);
    }
    return frames_register(frames, frame, rule->base, base);
}

static ALWAYS_INLINE enum stack_end follow_call_rule(struct frames *frames, size_t frame,
                                                     const struct rule *rule,
                                                     struct candidate *caller)
{
    uint64_t sp = frames->walk.sps[frame], base = sp;
    enum stack_end end = STACK_GOES_ON;

    if (rule->base != frames->request.machine->sp)
        end = read_base(frames, frame, rule, &base);
    frames->bases[frame] = base;
    caller->sp = displaced(base, rule->offset);
    if (UNLIKELY(rule->indirect) && !end) {
        end = frames_read(frames, caller->sp, &caller->sp);
        caller->sp = displaced(caller->sp, rule->addend);
    }
    if (end)
        return end;

    if (UNLIKELY(caller->sp <= sp) && (caller->sp < sp || !may_lack_frame(frames, frame, rule)))
        return STACK_BAD_FRAME;
    if (rule->return_register != NO_REGISTER)
        return frames_register(frames, frame, rule->return_register, &caller->pc);
    uint64_t origin = rule->from_base >> RETURN_ADDRESS_INDEX ? base : caller->sp;
    return frames_read(frames, displaced(origin, rule->return_slot), &caller->pc);
}

/* Whether the call before a return address could have led to the function that yielded it. A
 * guessed rule may yield the link of one of the function's own earlier calls. So if the result is
 * stored for good, a call that may be its own counts only if it is known to lead there. */
static inline bool call_fits(struct frames *frames, const struct site *callee, struct site *site)
{
    enum { NEARBY = 1 << 17 };
    const struct machine *machine = frames->request.machine;
    bool needs_proof = callee->rule.trust == TRUST_GUESS && frames->sites.source.only_certain &&
                       site->object == callee->object &&
                       site->offset - callee->offset + NEARBY < 2 * NEARBY &&
                       !callee_is_apart(&frames->sites, machine, site, callee);

    if (UNLIKELY(site->call == SITE_DIRECT_CALL)) {
        if (!needs_proof &&
            (site_may_call(site, callee) || callee_reach(&frames->sites, machine, site, callee)))
            return true;
        callee_measure(&frames->sites, machine, site);
    }
    return site_may_call(site, callee) && (site->call == SITE_KNOWN_CALLEE || !needs_proof);
}

/* A coroutine's entry was never called. Where its return address should be, it has what its creator
 * planted: the start of a function, perhaps its own. Or it has what the switch left in the link
 * register, which points into another coroutine. */
static bool is_planted(struct frames *frames, const struct site *callee, struct site *site)
{
    if (site->call == SITE_STACK_SWITCH)
        return !site_may_call(site, callee);
    if (!site->may_start_function || !rule_is_firm(&callee->rule) ||
        callee->rule.precision != SP_EXACT)
        return false;
    /* A function can start right behind a call that never returns. */
    return site->call == SITE_NO_CALL ||
           callee_starts_at(&frames->sites, frames->request.machine, site, callee);
}

/* A return address must follow a call, and unless it came from a table, a call that fits. Only the
 * two ends of a signal frame need none. */
static inline enum stack_end judge(struct frames *frames, size_t frame,
                                   const struct candidate *caller)
{
    const struct site *callee = frames_site(frames, frame);
    struct site *site = &frames->sites.all.items[caller->site];

    if (UNLIKELY(is_planted(frames, callee, site)))
        return STACK_WHOLE;
    /* The function called has a frame, which is missing: the frame pointer was that function's. */
    if (UNLIKELY(site_is_generated(callee)) && site->calls_prologue)
        return STACK_BAD_FRAME;
    if (LIKELY(site->call > SITE_NO_CALL))
        return callee->rule.trust == TRUST_TABLE || call_fits(frames, callee, site)
                   ? STACK_GOES_ON
                   : STACK_BAD_FRAME;
    if (caller->exact || site->rule.interrupted || site->call == SITE_STACK_SWITCH)
        return STACK_GOES_ON;

    /* A link register that points into JIT code is not one of the function's own. */
    if (site_is_generated(site))
        return STACK_GOES_ON;
    /* If the caller's code is missing, nothing can be checked, and a firm rule is believed. */
    return site->call != SITE_NO_CALL && callee->rule.trust > TRUST_GUESS ? STACK_GOES_ON
                                                                          : STACK_BAD_FRAME;
}

static NEVER_INLINE enum stack_end cross_vdso(struct walker *walker, size_t frame,
                                              struct candidate *caller)
{
    struct rule rule = stack_search_vdso_rule(&walker->frames, frame);
    struct site *site = frames_site(&walker->frames, frame);

    /* frames_register() needs the slots during this walk. RULE_NONE makes the next guess anew. */
    site->rule = rule;
    site->rule.kind = RULE_NONE;
    return rule.kind == RULE_NONE ? STACK_NO_BINARY
                                  : follow_call_rule(&walker->frames, frame, &rule, caller);
}

/* The last thing that an exception's unwinder puts in its copy of the pc is the handler's address.
 */
static bool is_landing_pad(const struct frames *frames, size_t frame,
                           const struct candidate *caller)
{
    const struct rule *rule = &frames_site(frames, frame)->rule;

    return rule->precision == SP_AT_MOST && rule->indirect &&
           frames->sites.all.items[caller->site].call == SITE_NO_CALL;
}

/* Adds the caller of the last frame, which is not the outermost. */
static NEVER_INLINE enum stack_end step(struct walker *walker)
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
    else if (site->call == SITE_VDSO && site->exact)
        end = cross_vdso(walker, frame, &caller);
    else if (site->link == LINK_IN_CONTEXT)
        end = stack_search_swapcontext(frames, frame, &caller);
    else
        end = site->call <= SITE_VDSO ? STACK_NO_BINARY : STACK_NO_RULE;
    if (UNLIKELY(frames_site(frames, frame)->link == LINK_IN_UNWINDER) && !end)
        end = stack_search_thrower(frames, frame, &caller);
    if (end)
        return end;

    if (UNLIKELY(!frames_find_site(frames, &caller))) {
        const struct rule *rule = &frames_site(frames, frame)->rule;
        if (rule->trust == TRUST_GUESS || rule->precision != SP_EXACT)
            return STACK_BAD_FRAME;
        /* Start-up code and coroutines mark their roots with a return address of 0. */
        return machine_is_null(frames->request.machine, caller.pc) && !caller.exact
                   ? STACK_WHOLE
                   : STACK_NO_MAPPING;
    }
    if (UNLIKELY(is_landing_pad(frames, frame, &caller))) {
        caller.exact = true;
        caller.pc = machine_code_address(frames->request.machine, caller.pc);
        frames_find_site(frames, &caller);
    }
    end = judge(frames, frame, &caller);
    if (UNLIKELY(end == STACK_BAD_FRAME) && frames_take_own_site(frames, frame))
        end = judge(frames, frame, &caller);
    if (UNLIKELY(end))
        return end;
    if (UNLIKELY(frames->walk.depth == WALK_DEPTH_MAX))
        return STACK_TOO_DEEP;
    push_frame(frames, &caller);
    if (UNLIKELY(frames_site(frames, frame)->rule.precision != SP_EXACT))
        stack_search_settle_sp(frames, frames_site(frames, frame)->rule.precision);
    return STACK_GOES_ON;
}

/* Never 0, and as good as the version: a billion mappings lie between two that are equal. It also
 * tells a plain site, which saves follow_links() a test. */
static uint32_t stamp_of(const struct address_space *space, bool is_plain)
{
    return (uint32_t)space->version << 2 | 2 | is_plain;
}

/* Links a site to the caller at `pc`, if that one is cached and judge() would pass it as things
 * stand. */
static bool link_caller(struct frames *frames, struct site *callee, uint64_t pc)
{
    const struct mapping *mapping = &frames->mapping;

    if ((pc < mapping->start || pc >= mapping->end) && !frames_find_mapping(frames, &pc))
        return false;
    uint32_t id = sites_find(&frames->sites, mapping->object,
                             (uint32_t)mapping_file_offset(mapping, pc), false);
    if (id == NO_ID)
        return false;

    const struct site *site = &frames->sites.all.items[id];
    if (site->call <= SITE_NO_CALL || site->may_start_function ||
        (callee->rule.trust != TRUST_TABLE && !site_may_call(site, callee)))
        return false;
    callee->caller = id;
    callee->caller_pc = pc;
    callee->caller_stamp = stamp_of(frames->request.space, callee->plain);
    return true;
}

/* Adds the caller of a frame with a simple rule, by its site's link, old or new. */
static bool step_by_link(struct frames *frames)
{
    size_t frame = frames->walk.depth - 1;
    struct site *site = frames_site(frames, frame);
    struct candidate caller;

    if (!site->simple || frame + 1 == WALK_DEPTH_MAX ||
        follow_call_rule(frames, frame, &site->rule, &caller))
        return false;
    if (caller.pc != site->caller_pc ||
        site->caller_stamp != stamp_of(frames->request.space, site->plain)) {
        if (!link_caller(frames, site, caller.pc))
            return false;
        frames->walk.familiar = frame + 2;
    }
    push_familiar_frame(frames,
                        &(struct candidate){site->caller_pc, caller.sp, false, site->caller});
    return true;
}

/* A return address that equals its site's latest, in the same version of the maps, has been judged
 * already. Nearly all frames are added here. */
static ALWAYS_INLINE void follow_links(struct frames *frames, const size_t word_size)
{
    struct walk *walk = &frames->walk;
    const struct site *const sites = frames->sites.all.items;
    const uint32_t stamp = stamp_of(frames->request.space, true);
    const uint32_t address_mask = ~(uint32_t)frames->request.machine->thumb_bit;
    size_t depth = walk->depth;
    const struct site *site = &sites[frames->walk.site_ids[depth - 1]];
    const uint64_t first_sp = walk->sps[0], used_so_far = walk->sps[depth - 1] - first_sp;

    if (used_so_far >= frames->stack.size)
        return;
    for (size_t used = (size_t)used_so_far; site->caller_stamp == stamp && depth < WALK_DEPTH_MAX;
         depth++) {
        used += (uint32_t)site->rule.offset;
        if (used + word_size > frames->stack.size)
            break;
        const uint8_t *slot = frames->stack.data + used + site->rule.return_slot;
        if (word_size == 8 ? load_u64(slot) != site->caller_pc
                           : load_u32(slot) != (uint32_t)site->caller_pc)
            break;
        walk->pcs[depth] = word_size == 8 ? site->caller_pc : load_u32(slot) & address_mask;
        walk->sps[depth] = word_size == 8 ? first_sp + used : (uint32_t)(first_sp + used);
        walk->exact[depth] = false;
        frames->walk.site_ids[depth] = site->caller;
        site = &sites[site->caller];
    }
    walk->depth = depth;
}

/* One for each size of word, and apart from the rest, so that its values fit in registers. */
static NEVER_INLINE void follow_narrow_links(struct frames *frames)
{
    follow_links(frames, 4);
}

static NEVER_INLINE void follow_wide_links(struct frames *frames)
{
    follow_links(frames, 8);
}

/* The fast path: it adds exactly the callers that step() would, and stops wherever step() might do
 * anything else. It adds no site. */
static void step_while_simple(struct frames *frames)
{
    const uint32_t stamp = stamp_of(frames->request.space, true);

    do {
        if (frames_site(frames, frames->walk.depth - 1)->caller_stamp != stamp ||
            frames->request.swap)
            continue;
        if (frames->request.machine->word_size == 8)
            follow_wide_links(frames);
        else
            follow_narrow_links(frames);
    } while (step_by_link(frames));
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
    bool mapped = frames_find_site(frames, &first);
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
    if (request->space->version != walker->frames.mapping_version)
        walker->frames.mapping.end = 0;
    walker->frames.mapping_version = request->space->version;
    walk->depth = walk->familiar = 0;

    enum stack_end end = start(walker);
    while (end == STACK_GOES_ON) {
        step_while_simple(frames);
        end = frames_site(frames, walk->depth - 1)->rule.kind == RULE_OUTERMOST ? STACK_WHOLE
                                                                                : step(walker);
    }

    walk->end = end;
    walk->sites = frames->sites.all.items;
    walk->blamed_object = NO_ID;
    if (end != STACK_WHOLE && walk->depth > 0 && frames->walk.site_ids[walk->depth - 1] != NO_ID) {
        const struct mapping *mapping =
            address_space_find(request->space, walk->pcs[walk->depth - 1]);
        walk->end = cut_reason(frames, end);
        if (mapping && walk->end != STACK_WHOLE)
            walk->blamed_object = mapping->object;
    }
    walk->proven = walk->depth - (walk->end != STACK_WHOLE && walk->depth > 0);
    return walk;
}

/* A register as the frame has it, or 0 if that is not known. */
static uint64_t resume_value(struct frames *frames, size_t frame, unsigned number)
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

    /* A guess is proven only by reaching a root. */
    for (size_t i = 0; i < walk->proven; i++)
        if (frames_site(frames, i)->rule.trust == TRUST_GUESS)
            walk->proven = i;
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
