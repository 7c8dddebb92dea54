#include "common/unwind/callee.h"

#include "common/unwind/code/from_start.h"
#include "common/unwind/code/landmarks.h"
#include "common/unwind/code/sweep.h"

bool callee_starts_at(struct sites *sites, const struct machine *machine, const struct site *site,
                      const struct site *callee)
{
    enum { FUNCTION_SIZE_MAX = 1 << 16 };
    uint32_t distance = callee->offset - site->offset;

    if (callee->object != site->object || distance >= FUNCTION_SIZE_MAX ||
        !sites_open_segment(sites, machine, site))
        return false;
    uint32_t start = site->offset - sites->segment_offset;
    struct sweep sweep =
        sweep_function(&sites->code, start, &(struct sweep_options){.limit = start + distance + 2});
    return sweep.end > (start & ~1U) + distance - !callee->exact;
}

/* No branch leads to the landing pads of exceptions, which lie behind a function's other code. */
static bool has_landing_pad_that_leaves(const struct code *code, uint32_t end, uint32_t thumb)
{
    enum { PADS_MAX = 4, PAD_SIZE_MAX = 256 };

    for (int i = 0; i < PADS_MAX; i++) {
        uint32_t start = sweep_skip_padding(code, end) | thumb;
        if (landmark_prologue(code, start))
            break;
        struct sweep pad =
            sweep_function(code, start, &(struct sweep_options){.limit = start + PAD_SIZE_MAX});
        if (pad.pops_unmade_frame && pad.may_leave)
            return true;
        end = pad.end;
    }
    return false;
}

/* A function saves its return address at most once. So if just the save that the rule needs lies
 * between the callee's start and the pc, no other function does. Few functions are so large that
 * it pays to look further than their beginning. */
bool callee_reach(struct sites *sites, const struct machine *machine, struct site *site,
                  const struct site *callee)
{
    enum { LOOK_MAX = 2048, DISTANCE_MAX = 1 << 16 };
    uint32_t distance = (callee->offset & ~1U) - (site->callee & ~1U);

    if (callee->object != site->object || distance > DISTANCE_MAX || !rule_is_firm(&callee->rule) ||
        !sites_open_segment(sites, machine, site))
        return false;
    uint32_t start = site->callee - sites->segment_offset;
    if (count_link_saves(&sites->code, start, start + MIN(distance, LOOK_MAX)) !=
        (callee->rule.return_register == NO_REGISTER))
        return false;
    site->callee_size = (distance < LOOK_MAX ? distance : DISTANCE_MAX) + 2;
    return true;
}

/* Two prologues between them, and close to the callee, so that data cannot well pass for both. */
bool callee_is_apart(struct sites *sites, const struct machine *machine, const struct site *site,
                     const struct site *callee)
{
    enum { LOOK_MAX = 1024 };

    if (!machine->decode || !sites_open_segment(sites, machine, callee))
        return false;
    uint32_t pc = (callee->offset - sites->segment_offset) & ~3U,
             call = site->offset - sites->segment_offset;
    uint32_t start = call < pc ? MAX(call & ~3U, pc - MIN(pc, LOOK_MAX)) : pc;
    return count_link_saves(&sites->code, start | (call & machine->thumb_bit),
                            call < pc ? pc : MIN(call, pc + LOOK_MAX)) == 2;
}

void callee_measure(struct sites *sites, const struct machine *machine, struct site *site)
{
    const struct sweep_options options = {.limit = NO_POSITION, .stop_if_it_may_leave = true};

    site->call = SITE_ANY_CALLEE;
    if (!sites_open_segment(sites, machine, site))
        return;

    uint32_t start = site->callee - sites->segment_offset;
    struct sweep sweep = sweep_function(&sites->code, start, &options);
    if (sweep.may_leave || sweep.end <= start) /* The call may be to another segment. */
        return;
    if (sweep.saves_link && has_landing_pad_that_leaves(&sites->code, sweep.end, start & 1))
        return;
    site->call = SITE_KNOWN_CALLEE;
    site->callee_size = sweep.end - (start & ~1U) + 2; /* A last call returns to the very end. */
}
