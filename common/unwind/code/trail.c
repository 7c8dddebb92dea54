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

/* A path that has crossed a call may have left the function, if that call never returns. So of
 * those paths only the one that gave the rule counts. */
void trail_teach(const struct trail *trail, const struct flow *flow, uint32_t rule,
                 struct known_code *known)
{
    uint32_t relied_on = rule_relies_on(&known->rules.items[rule], flow->code->machine);
    uint32_t on_path = flow->path.stretch;
    uint32_t start = 0, end = 0; /* Stretches in a row are taught as one. */

    if (relied_on & ~flow->kept)
        return; /* The trail does not follow those. */
    for (size_t id = trail->stretches.count; id--;) {
        const struct stretch *stretch = &trail->stretches.items[id];
        if ((id == on_path || stretch->last_call == NO_POSITION) &&
            !(stretch->changed & relied_on)) {
            if (stretch->end != start) {
                known_code_cover(known, start, end, rule);
                end = stretch->end;
            }
            start = stretch->start;
        }
        if (id == on_path)
            on_path = stretch->before;
    }
    known_code_cover(known, start, end, rule);
}

void trail_deinit(struct trail *trail)
{
    vec_deinit(&trail->stretches);
}
