#include "common/unwind/code/trail.h"

/* Without pushes, a register can be saved for only a part of a function. Once it is back, the path
 * may join others that never filled its slot. */
static bool may_restore_register(const struct flow *flow)
{
    const struct machine *machine = flow->code->machine;
    const struct decoded *instruction = &flow->instruction;

    return !machine->saves_by_push && instruction->operation == DO_LOAD &&
           instruction->source == machine->sp && instruction->registers & flow->kept;
}

bool trail_extend(struct trail *trail, struct flow *flow)
{
    const struct machine *machine = flow->code->machine;
    struct path *path = &flow->path;
    uint32_t end = path->position + flow->instruction.size;
    uint32_t changed = path->values.changed & flow->kept;

    /* Within a conditional epilogue, the frame depends on the flags. */
    if (changed >> machine->sp & 1 || path->off_trail || path->doubtful || path->assumed != ALWAYS)
        return false;
    path->off_trail = may_restore_register(flow);
    if (path->stretch + 1 == trail->stretches.count && path->stretch != NO_ID) {
        struct stretch *last = vec_last(&trail->stretches);
        if (last->end == path->position && last->changed == changed &&
            last->last_call == path->last_call) {
            last->end = end;
            return true;
        }
    }
    vec_push(&trail->stretches,
             (struct stretch){path->position, end, changed, path->last_call, path->stretch});
    path->stretch = (uint32_t)trail->stretches.count - 1;
    return true;
}

enum { CROSSINGS_MAX = 8 };

/* The calls that a path has come back from, and NO_POSITION for its start. */
struct crossings {
    uint32_t calls[CROSSINGS_MAX];
    size_t count;
};

static bool has_crossed(const struct crossings *crossings, uint32_t call)
{
    for (size_t i = 0; i < crossings->count; i++)
        if (crossings->calls[i] == call)
            return true;
    return false;
}

/* A path that has crossed a call may have left the function, if that call never returns. So it
 * counts only if the path that gave the rule has crossed that call too. */
void trail_teach(const struct trail *trail, const struct flow *flow, uint32_t rule,
                 struct known_code *known)
{
    const struct stretch *stretches = trail->stretches.items;
    uint32_t relied_on = rule_relies_on(&known->rules.items[rule], flow->code->machine);
    struct crossings crossed;

    if (relied_on & ~flow->kept)
        return; /* The trail does not follow those. */
    crossed.calls[0] = NO_POSITION;
    crossed.count = 1;
    for (uint32_t id = flow->path.stretch; id != NO_ID && crossed.count < CROSSINGS_MAX;
         id = stretches[id].before)
        if (!has_crossed(&crossed, stretches[id].last_call))
            crossed.calls[crossed.count++] = stretches[id].last_call;

    uint32_t start = 0, end = 0; /* Stretches in a row are taught as one. */
    vec_for_each (const struct stretch, stretch, &trail->stretches) {
        if (stretch->changed & relied_on || !has_crossed(&crossed, stretch->last_call))
            continue;
        if (stretch->start != end) {
            known_code_cover(known, start, end, rule);
            start = stretch->start;
        }
        end = stretch->end;
    }
    known_code_cover(known, start, end, rule);
}

void trail_deinit(struct trail *trail)
{
    vec_deinit(&trail->stretches);
}
