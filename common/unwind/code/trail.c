#include "common/unwind/code/trail.h"

/* Without pushes, a register can be saved for only a part of a function. Once it is back, the path
 * may join others that never filled its slot. */
static bool may_restore_register(const struct machine *machine, const struct decoded *instruction)
{
    return !machine->saves_by_push && instruction->operation == DO_LOAD &&
           instruction->source == machine->sp &&
           instruction->registers & (~machine->changed_by_calls | 1U << machine->link);
}

void trail_extend(struct trail *trail, struct flow *flow)
{
    const struct machine *machine = flow->code->machine;
    struct path *path = &flow->path;
    uint32_t end = path->position + flow->instruction.size;
    uint32_t changed = path->values.changed & (~machine->changed_by_calls | 1U << machine->link);

    /* Within a conditional epilogue, the frame depends on the flags. */
    if (changed >> machine->sp & 1 || path->off_trail || path->doubtful || path->assumed != ALWAYS)
        return;
    path->off_trail = may_restore_register(machine, &flow->instruction);
    if (path->stretch + 1 == trail->stretches.count && path->stretch != NO_ID) {
        struct stretch *last = vec_last(&trail->stretches);
        if (last->end == path->position && last->changed == changed &&
            last->last_call == path->last_call) {
            last->end = end;
            return;
        }
    }
    vec_push(&trail->stretches,
             (struct stretch){path->position, end, changed, path->last_call, path->stretch});
    path->stretch = (uint32_t)trail->stretches.count - 1;
}

/* Those that it reads, and those that it says still hold the caller's values. */
static uint32_t registers_relied_on(const struct rule *rule, const struct machine *machine)
{
    uint32_t mask = 1U << rule->base;

    if (rule->return_register != NO_REGISTER)
        mask |= 1U << rule->return_register;
    for (unsigned i = 0; i < machine->preserved_count; i++)
        if (!((rule->saved | rule->lost) >> i & 1))
            mask |= 1U << machine->preserved[i];
    return mask;
}

/* A path that has crossed a call may have left the function, if that call never returns. So of
 * those paths only the one that gave the rule counts. */
void trail_teach(const struct trail *trail, const struct flow *flow, uint32_t rule,
                 struct known_code *known)
{
    const struct machine *machine = flow->code->machine;
    uint32_t relied_on = registers_relied_on(&known->rules.items[rule], machine);
    uint32_t on_path = flow->path.stretch;

    if (relied_on & machine->changed_by_calls & ~(1U << machine->link))
        return; /* The trail does not follow those. */
    for (size_t id = trail->stretches.count; id--;) {
        const struct stretch *stretch = &trail->stretches.items[id];
        if ((id == on_path || stretch->last_call == NO_POSITION) && !(stretch->changed & relied_on))
            known_code_cover(known, stretch->start, stretch->end, rule);
        if (id == on_path)
            on_path = stretch->before;
    }
}

void trail_deinit(struct trail *trail)
{
    vec_deinit(&trail->stretches);
}
