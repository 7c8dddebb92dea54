#include "common/unwind/code/to_return.h"

#include "common/unwind/code/landmarks.h"
#include "common/unwind/code/snippet.h"

static const struct rule none = {.kind = RULE_NONE};

/* Where a register's final value comes from, given the final sp, which is the CFA. */
static struct place place_of(struct value value, struct value cfa)
{
    if (value.kind == VALUE_SUM && value.offset == 0)
        return (struct place){PLACE_REGISTER, value.base};
    if (!value_is_from(value, VALUE_LOADED, cfa.base))
        return (struct place){PLACE_LOST, 0};
    if (cfa.kind == VALUE_LOADED)
        return (struct place){PLACE_FROM_BASE, value.offset};
    if (value.offset >= cfa.offset)
        return (struct place){PLACE_LOST, 0}; /* An argument, not a saved register. */
    return (struct place){PLACE_FROM_CFA, (int64_t)value.offset - cfa.offset};
}

static bool is_record_field(const struct machine *machine, struct value value, int32_t offset)
{
    return value_is_from(value, VALUE_LOADED, machine->fp) && value.offset == offset;
}

static struct rule rule_at_exit(const struct values *values, const struct machine *machine,
                                struct value return_address)
{
    struct value cfa = values->registers[machine->sp];

    /* V8 reads its frame record through the fp, and moves the sp by other means. */
    if ((cfa.kind == VALUE_UNKNOWN || cfa.base == machine->sp) &&
        is_record_field(machine, values->registers[machine->fp], 0) &&
        is_record_field(machine, return_address, machine->word_size))
        return rule_of_frame_record(machine);

    /* The old APCS frames of ARM store the sp. */
    if (cfa.kind < VALUE_SUM || values_on_other_stack(values, machine) ||
        (cfa.base == machine->sp && cfa.offset < 0) ||
        (cfa.kind == VALUE_LOADED &&
         (!machine->saves_by_push || (cfa.base != machine->fp && cfa.base != machine->sp))))
        return none;

    struct rule rule = rule_for_call(TRUST_CODE, cfa.base, cfa.offset);
    rule.indirect = cfa.kind == VALUE_LOADED;
    for (size_t i = 0; i < machine->preserved_count; i++)
        rule_place_register(&rule, machine, i,
                            place_of(values->registers[machine->preserved[i]], cfa));
    rule_place_return(&rule, place_of(return_address, cfa));
    return rule;
}

/* Whether a jump's register alone was popped just before, or before an `add sp`. */
static bool follows_pop(const struct code *code, uint32_t position, unsigned number)
{
    struct decoded before;

    for (int i = 0; i < 2 && code->machine->saves_by_push; i++) {
        position = code->machine->previous(code, position);
        instruction_decode(code, position, &(uint8_t){0}, &before);
        if (instruction_sp_change(code, &before) <= 0)
            break;
        if (before.operation == DO_LOAD)
            return before.registers == 1U << number;
    }
    return false;
}

/* Thumb-1 cannot pop into lr, so it may return with `pop {r3}; bx r3`. Coroutines do that too. */
static bool is_popped_return(const struct flow *flow, struct value target)
{
    const struct machine *machine = flow->code->machine;
    const struct value *registers = flow->path.values.registers;

    if (value_is_original(target, flow->instruction.source))
        return follows_pop(flow->code, flow->path.position, flow->instruction.source);
    return registers[machine->link].kind != VALUE_LOADED &&
           place_of(target, registers[machine->sp]).kind == PLACE_FROM_CFA;
}

static struct rule rule_of_jump(const struct flow *flow)
{
    const struct machine *machine = flow->code->machine;
    const struct decoded *jump = &flow->instruction;
    const struct values *values = &flow->path.values;
    struct value target =
        values->registers[jump->operation == DO_LOAD ? machine->pc : jump->source];

    if (instruction_returns(flow->code, jump) ||
        (jump->operation == DO_JUMP_REGISTER && is_popped_return(flow, target)))
        return rule_at_exit(values, machine, target);

    /* A tail call, if the frame is gone. Unless we saw it go, this may be a computed goto. */
    struct rule rule = rule_at_exit(values, machine, values->registers[machine->link]);
    if (jump->operation != DO_JUMP_STUB && rule.offset == 0 && rule.base == machine->sp)
        rule.trust = TRUST_GUESS;
    return rule;
}

enum system_call { SYSTEM_CALL_RETURNS, SYSTEM_CALL_ENDS_THREAD, SYSTEM_CALL_ENDS_PROCESS };

static enum system_call system_call_of(const struct flow *flow)
{
    const struct machine *machine = flow->code->machine;
    struct value number = flow->path.values.registers[machine->system_call_register];

    if (flow->instruction.operation != DO_SYSTEM_CALL || number.kind != VALUE_CONSTANT)
        return SYSTEM_CALL_RETURNS;
    if (number.offset == machine->exit_number)
        return SYSTEM_CALL_ENDS_THREAD;
    return number.offset == machine->exit_group_number ? SYSTEM_CALL_ENDS_PROCESS
                                                       : SYSTEM_CALL_RETURNS;
}

/* In every libc the child of clone() makes one call, between that system call and its last. */
static bool follows_system_call(const struct code *code, uint32_t position)
{
    enum { DISTANCE_MAX = 64 };
    struct decoded instruction;

    for (uint32_t back = 2; back <= DISTANCE_MAX; back += 2) {
        instruction_decode(code, position - back, &(uint8_t){0}, &instruction);
        if (instruction.operation == DO_SYSTEM_CALL)
            return true;
    }
    return false;
}

static inline void keep_better(struct rule *best, struct rule other)
{
    if (other.kind != RULE_NONE && (best->kind == RULE_NONE || other.trust > best->trust))
        *best = other;
}

/* A computed jump stays in the function if it is a switch, or if the frame still stands. */
static bool jumps_within(const struct flow *flow)
{
    const struct machine *machine = flow->code->machine;
    struct value sp = flow->path.values.registers[machine->sp];

    if (flow->instruction.operation == DO_SWITCH)
        return true;
    return flow->instruction.operation != DO_JUMP_STUB &&
           !instruction_returns(flow->code, &flow->instruction) &&
           ((value_is_from(sp, VALUE_SUM, machine->sp) && sp.offset < 0) ||
            (flow->path.last_call == NO_POSITION &&
             values_find_saved(&flow->path.values, machine, machine->link)));
}

static struct rule consider_jump(struct flow *flow)
{
    if (jumps_within(flow)) {
        flow_guess_next(flow);
        return none;
    }

    struct rule rule = rule_of_jump(flow);
    /* Where the straight way to a return shows no frame, ways past calls can only mislead. */
    if (rule.kind == RULE_NONE && instruction_returns(flow->code, &flow->instruction) &&
        flow->path.last_call == NO_POSITION && !flow->path.doubtful)
        flow_stop(flow);
    /* The guess may have led into the next function, which then shows no frame. */
    if (flow->path.doubtful && rule.return_register != NO_REGISTER)
        rule.trust = TRUST_GUESS;
    return rule;
}

/* The rule, by its id, that is known for where the path has got to. A call's rule may be known only
 * from its return address, and so only for its end. */
static uint32_t find_known(const struct known_code *known, const struct flow *flow)
{
    const struct path *path = &flow->path;

    if (path->doubtful || path->if_then || path->assumed != ALWAYS)
        return NO_ID;
    return known_code_find(known, path->position + flow->instruction.size - 2);
}

/* Makes `best` the rule that follows from one that is known for where the path has got to, if that
 * is better. Mostly the path has changed nothing that matters to it, and they are the same. */
static void consider_known(struct rule *best, const struct rule *known, struct flow *flow)
{
    const struct machine *machine = flow->code->machine;
    struct values *values = &flow->path.values;

    flow_abandon_path(flow);
    if (!values->store_count &&
        !(values->changed & (rule_relies_on(known, machine) | 1U << machine->sp))) {
        *best = *known;
        best->trust = TRUST_CODE;
    } else {
        struct value return_address = values_unwind(values, machine, known);
        keep_better(best, rule_at_exit(values, machine, return_address));
    }
}

static struct rule follow_to_return(const struct question *question, bool tries_far_jumps)
{
    const struct code *code = question->code;
    struct flow *flow = &question->scratch->flow;
    struct trail *trail = &question->scratch->trail;
    struct rule best = none;
    uint32_t met = NO_ID;

    if (!question->exact && code_is_literal_pool(code, question->position))
        return best;
    flow_restart(flow, code, question->position);
    trail->stretches.count = 0;
    if (!question->exact)
        values_forget(&flow->path.values, call_spoils(code, question->position));

    for (bool starts_block = true; flow_next(flow);) {
        bool is_on_trail = trail_extend(trail, flow);

        met = starts_block || flow->instruction.operation == DO_CALL
                  ? find_known(question->known, flow)
                  : NO_ID;
        starts_block = flow->instruction.operation >= DO_CALL;
        if (UNLIKELY(tries_far_jumps) && flow->instruction.operation == DO_CALL)
            flow_try_far_jump(flow);
        if (met != NO_ID) {
            consider_known(&best, &question->known->rules.items[met], flow);
        } else if (flow_execute_plain(flow)) {
            if (is_on_trail)
                trail_catch_up(trail, flow);
        } else if (system_call_of(flow) != SYSTEM_CALL_RETURNS) {
            if (system_call_of(flow) == SYSTEM_CALL_ENDS_THREAD && !question->exact &&
                !flow->path.branched && follows_system_call(code, question->position))
                best = (struct rule){.kind = RULE_OUTERMOST, .trust = TRUST_CODE};
            flow_abandon_path(flow);
        } else if (flow_execute(flow)) {
            keep_better(&best, consider_jump(flow));
        }
        if (!flow->on_path && rule_is_firm(&best))
            break;
        starts_block |= !flow->on_path;
    }
    if (rule_is_simple(&best))
        trail_teach(trail, flow, known_code_add_rule(question->known, &best, met), question->known);
    return best;
}

struct rule rule_by_return(const struct question *question)
{
    return follow_to_return(question, false);
}

struct rule rule_by_far_jumps(const struct question *question)
{
    return question->position & 1 ? follow_to_return(question, true) : none;
}

/* The link was parked in a register, around a call to a snippet that we may not have followed. */
static bool takes_link_back(const struct flow *flow)
{
    const struct machine *machine = flow->code->machine;

    return flow->instruction.operation == DO_ADD &&
           flow->instruction.destination == machine->link && !flow->instruction.value &&
           landmark_call_before(flow->code, flow->path.position, &(uint32_t){0});
}

/* For a switch, GCC's small Thumb-1 code calls a helper, which returns to one of the cases. Each
 * helper starts with `push {r1}` or `push {r0, r1}`, and `mov r1, lr`. */
static bool calls_switch_helper(const struct flow *flow)
{
    uint32_t target = flow->instruction.target;

    return flow->instruction.operation == DO_CALL && target != NO_POSITION && target & 1 &&
           (code_halfword(flow->code, target) | 1) == 0xb403 &&
           code_halfword(flow->code, target + 2) == 0x4671;
}

/* setcontext() and longjmp() load the sp too, but not from their own frame as APCS epilogues do. */
static bool has_left_stack(const struct flow *flow)
{
    const struct machine *machine = flow->code->machine;
    struct value sp = flow->path.values.registers[machine->sp];

    return sp.kind == VALUE_LOADED && sp.base != machine->sp && sp.base != machine->fp;
}

/* A path that meets a prologue or a return with the link register spent has run through a call that
 * does not return, into the next function. */
bool never_returns(const struct code *code, uint32_t position, bool exact)
{
    const struct machine *machine = code->machine;
    bool calls = !exact, may_return = false;
    struct flow flow;

    if (!exact && code_is_literal_pool(code, position))
        return true;
    flow_init(&flow, code, position);
    if (!exact)
        values_forget(&flow.path.values, call_spoils(code, position));
    while (!may_return && flow_next(&flow)) {
        const struct decoded *instruction = &flow.instruction;
        bool has_link = flow.path.values.registers[machine->link].kind >= VALUE_SUM;

        calls |= instruction->operation == DO_CALL;
        if (instruction_saves_link(code, instruction)) {
            may_return = has_link;
            flow_abandon_path(&flow);
        } else if (takes_link_back(&flow) || calls_switch_helper(&flow)) {
            may_return = true;
        } else if (flow_execute(&flow)) {
            may_return = !has_left_stack(&flow) && (has_link || instruction->operation == DO_LOAD ||
                                                    instruction->operation == DO_SWITCH);
        }
    }
    may_return |= flow.incomplete;
    flow_deinit(&flow);
    return calls && !may_return;
}
