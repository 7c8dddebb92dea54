#include "common/unwind/code/from_start.h"

#include "common/unwind/code/flow.h"
#include "common/unwind/code/snippet.h"
#include "common/unwind/code/to_return.h"

enum { PROLOGUES_TRIED = 4 };

static const struct rule none = {.kind = RULE_NONE};

/* Steps taken past the position. They may show that the start, or the way there, was false. */
enum { STEPS_BEYOND = 200 };

/* What following a function from a supposed start has shown. All values are in terms of the
 * registers at that start, where the sp is the CFA and the link register is the return address. */
struct findings {
    bool reached;      /* Some path led to the position, and `at_position` is the first that did. */
    bool contradicted; /* It returns with the sp not restored, so this is no function's start. */
    bool sp_varies;    /* It calls alloca(), so the sp depends on the path, and the fp does not. */
    bool has_computed_goto;
    uint32_t call_that_ends; /* A call behind which the code is not this function's any more. */
    struct path at_position;

    /* The frame at its first call stands in for the parts of a function too large to follow. */
    bool too_large, has_body;
    struct values in_body;
};

/* Where the caller's value of a register is now: in a slot, still in the register, or nowhere. */
static struct place place_of(const struct values *values, const struct machine *machine,
                             unsigned number)
{
    const struct store *saved = values_find_saved(values, machine, number);

    if (saved)
        return (struct place){PLACE_FROM_CFA, saved->address.offset};
    if (value_is_original(values->registers[number], number))
        return (struct place){PLACE_REGISTER, number};
    return (struct place){PLACE_LOST, 0};
}

/* The sp, or the frame pointer where that is the better guide. NO_REGISTER if neither is known. */
static unsigned choose_base(const struct values *values, const struct machine *machine, bool thumb,
                            bool sp_varies)
{
    unsigned fp = thumb ? machine->thumb_fp : machine->fp;
    bool knows_sp = value_is_from(values->registers[machine->sp], VALUE_SUM, machine->sp);

    /* Clang can be told to use r11 in Thumb code too. */
    if (thumb && !knows_sp && !value_is_from(values->registers[fp], VALUE_SUM, machine->sp))
        fp = machine->fp;
    if ((sp_varies || !knows_sp) && value_is_from(values->registers[fp], VALUE_SUM, machine->sp))
        return fp;
    return knows_sp ? machine->sp : NO_REGISTER;
}

/* A function that has lost its return address can have no caller to go back to: it is a root. */
static struct rule rule_of_values(const struct values *values, const struct machine *machine,
                                  bool thumb, bool sp_varies)
{
    struct place return_place = place_of(values, machine, machine->link);
    unsigned base = choose_base(values, machine, thumb, sp_varies);

    if (return_place.kind == PLACE_LOST)
        return (struct rule){.kind = RULE_OUTERMOST, .trust = TRUST_CODE};
    if (base == NO_REGISTER || (return_place.kind == PLACE_FROM_CFA && return_place.at >= 0))
        return none;

    struct rule rule = rule_for_call(TRUST_CODE, base, -(int64_t)values->registers[base].offset);
    for (size_t i = 0; i < machine->preserved_count; i++)
        rule_place_register(&rule, machine, i, place_of(values, machine, machine->preserved[i]));
    rule_place_return(&rule, return_place);
    return rule;
}

static bool has_frame(const struct values *values, const struct machine *machine)
{
    return !value_is_original(values->registers[machine->sp], machine->sp);
}

/* A function leaves only with its frame taken down. So a computed jump with the frame still up
 * stays inside. A return with the frame still up is not this function's: either the path has run
 * through a call that never returns into the next function or, if it crossed no call, the start is
 * false. */
static void note_jump(struct flow *flow, struct findings *findings)
{
    const struct machine *machine = flow->code->machine;

    if (!has_frame(&flow->path.values, machine) ||
        values_on_other_stack(&flow->path.values, machine))
        return;
    if (!instruction_returns(flow->code, &flow->instruction)) {
        findings->has_computed_goto = true;
        flow_guess_next(flow);
    } else if (flow->path.last_call != NO_POSITION) {
        findings->call_that_ends = flow->path.last_call;
    } else {
        findings->contradicted |= !flow->path.doubtful;
    }
}

/* No branch leads to the cases of a computed goto. Several may end in a branch to one shared jump,
 * so until the position is found, the code behind each unconditional branch is tried as a case. */
static void note_branch(struct flow *flow, const struct findings *findings)
{
    if (findings->has_computed_goto && !findings->reached &&
        flow->instruction.operation == DO_JUMP && flow->instruction.condition == ALWAYS &&
        has_frame(&flow->path.values, flow->code->machine))
        flow_guess_next(flow);
}

static void note_instruction(const struct flow *flow, uint32_t position, bool exact,
                             struct findings *findings)
{
    const struct machine *machine = flow->code->machine;
    const struct decoded *instruction = &flow->instruction;
    const struct path *path = &flow->path;
    bool is_call = instruction->operation == DO_CALL;

    if (!findings->reached && (exact ? path->position == position
                                     : is_call && path->position + instruction->size == position)) {
        findings->reached = true;
        findings->at_position = *path;
        struct snippet snippet;
        if (!exact && snippet_find(flow->code, instruction->target, &snippet))
            snippet_execute(&snippet, flow->code, &findings->at_position.values);
    }
    if (is_call && !findings->has_body) {
        findings->has_body = true;
        findings->in_body = path->values;
    }
    if (!value_is_from(path->values.registers[machine->sp], VALUE_SUM, machine->sp) ||
        (path->last_call != NO_POSITION && instruction_sp_change(flow->code, instruction) < 0))
        findings->sp_varies = true;
}

/* A function saves its return address once, before any call. A path that meets such a save with a
 * frame up and the link register spent has run off the end, into the next prologue. */
static bool is_in_other_function(const struct flow *flow)
{
    unsigned link = flow->code->machine->link;

    return flow->path.branched && instruction_saves_link(flow->code, &flow->instruction) &&
           has_frame(&flow->path.values, flow->code->machine) &&
           (flow->path.doubtful || !value_is_original(flow->path.values.registers[link], link));
}

/* Runs every path from `start`, until the position is reached and nothing nearby speaks against it.
 */
static void follow(const struct code *code, uint32_t start, uint32_t position, bool exact,
                   struct findings *findings)
{
    const struct machine *machine = code->machine;
    unsigned steps_beyond = 0;
    struct flow flow;

    *findings = (struct findings){.call_that_ends = NO_POSITION};
    flow_init(&flow, code, start);
    while (steps_beyond < STEPS_BEYOND && flow_next(&flow)) {
        if (is_in_other_function(&flow)) {
            findings->call_that_ends = flow.path.last_call;
            flow_abandon_path(&flow);
        } else if (findings->reached && flow.path.branched &&
                   !has_frame(&flow.path.values, machine)) {
            flow_abandon_path(&flow); /* It may have tail-called, and says nothing of our frame. */
        } else {
            note_instruction(&flow, position, exact, findings);
            note_branch(&flow, findings);
            if (flow_execute(&flow))
                note_jump(&flow, findings);
        }

        /* Only without a frame pointer can we stop early: with one, an alloca() anywhere in the
         * function decides which register is the base. */
        if (findings->reached &&
            choose_base(&findings->at_position.values, machine, position & 1, true) == machine->sp)
            steps_beyond++;
        /* The way to the position led through a call that never returns, so it does not count. */
        if (findings->reached && exact && findings->call_that_ends != NO_POSITION &&
            findings->call_that_ends == findings->at_position.last_call)
            findings->reached = false;
    }
    findings->too_large = flow.incomplete;
    flow_deinit(&flow);
}

struct rule rule_from_start(const struct code *code, uint32_t start, uint32_t position, bool exact)
{
    struct findings findings;

    follow(code, start, position, exact, &findings);
    if (!findings.reached)
        return none;
    return rule_of_values(&findings.at_position.values, code->machine, position & 1,
                          findings.sp_varies);
}

/* The instruction that ends at `position`. Returns where it starts. */
static uint32_t decode_previous(const struct code *code, uint32_t position,
                                struct decoded *instruction)
{
    position = code->machine->previous(code, position);
    instruction_decode(code, position, &(uint8_t){0}, instruction);
    return position;
}

/* Constants at the end of the previous function can decode as a push or a `sub sp`. */
static bool is_literal(const struct code *code, uint32_t position)
{
    return code_is_literal_pool(code, position & ~2U);
}

/* Room for variable arguments, and on AArch64 the whole frame, is made before lr is saved. So the
 * start is the earliest instruction that lowers the sp, or loads the amount for that, in the
 * straight run of code before the save. An APCS prologue first copies the sp, to push it too. */
uint32_t prologue_start(const struct code *code, uint32_t position)
{
    uint32_t start = position;
    unsigned size_register = NO_REGISTER;
    struct decoded instruction;

    instruction_decode(code, position, &(uint8_t){0}, &instruction);
    uint32_t pushed_scratch =
        code->machine->saves_by_push ? instruction.registers & code->machine->changed_by_calls : 0;
    while (start - position < code->machine->prologue_gap_max) {
        position = decode_previous(code, position, &instruction);
        int32_t sp_change = instruction_sp_change(code, &instruction);
        if (instruction.operation == DO_INVALID || calls_function(code, &instruction) ||
            instruction_jumps(code, &instruction) || sp_change > 0 ||
            instruction_saves_link(code, &instruction) ||
            (sp_change < 0 && is_literal(code, position)))
            break;
        if (instruction.operation == DO_ADD_SCALED && instruction.destination == code->machine->sp)
            size_register = instruction.operand;
        bool copies_sp = instruction.operation == DO_ADD && !instruction.value &&
                         instruction.source == code->machine->sp &&
                         pushed_scratch >> instruction.destination & 1;
        if (sp_change < 0 || copies_sp ||
            (instruction.operation == DO_CONSTANT && instruction.destination == size_register))
            start = position;
    }
    return start;
}

/* The first save of the link register from `at` on, or at least `end`. */
static uint32_t next_link_save(const struct code *code, uint32_t at, uint32_t end)
{
    struct decoded instruction;

    for (; (at = code->machine->seek_link_save(code, at, end)) < end; at += at & 1 ? 2 : 4) {
        instruction_decode(code, at, &(uint8_t){0}, &instruction);
        if (instruction_saves_link(code, &instruction))
            break;
    }
    return at;
}

unsigned count_link_saves(const struct code *code, uint32_t start, uint32_t end)
{
    unsigned count = 0;

    for (uint32_t at = start; count < 2 && (at = next_link_save(code, at, end)) < end;
         at += start & 1 ? 2 : 4)
        count++;
    return count;
}

/* Each save of the link register before the position, nearest first, is tried as its function's
 * prologue. One is believed only if a path leads from it to the position, and none contradicts it.
 */
struct rule rule_from_prologue(const struct code *code, uint32_t position, bool exact)
{
    uint32_t step = position & 1 ? 2 : 4, tried = 0;
    struct rule guess = none;
    struct findings findings;

    for (uint32_t back = exact ? 0 : step;
         back <= MIN(position, FUNCTION_SIZE_MAX) && tried < PROLOGUES_TRIED; back += step) {
        uint32_t at = position - back;
        if (next_link_save(code, at, at + 1) != at)
            continue;
        follow(code, prologue_start(code, at), position, exact, &findings);
        tried++;
        if (findings.contradicted)
            continue;

        if (findings.reached) {
            struct rule rule = rule_of_values(&findings.at_position.values, code->machine,
                                              position & 1, findings.sp_varies);
            if (rule.kind == RULE_CALL)
                return rule;
        } else if (findings.has_body) {
            /* A real prologue that does not lead here. If we only ran out of steps, its frame is a
             * fair guess. Else try just one more, as shrink-wrapping can give a function two. */
            if (findings.too_large)
                guess = rule_of_values(&findings.in_body, code->machine, position & 1,
                                       findings.sp_varies);
            if (tried > 1 || guess.kind == RULE_CALL)
                break;
        }
    }
    guess.trust = TRUST_GUESS;
    return guess.kind == RULE_CALL ? guess : none;
}

/* Whether a call that no prologue precedes leads on to the position, and never to a return. */
static bool is_in_root(const struct code *code, uint32_t after_call, uint32_t position)
{
    return !code_is_literal_pool(code, after_call) && never_returns(code, after_call, false) &&
           rule_from_prologue(code, after_call, false).kind == RULE_NONE &&
           rule_from_start(code, after_call, position, true).kind != RULE_NONE;
}

/* With no prologue to go by, the function is taken to start at the earliest lowering of the sp
 * since the last call or end of code. That is refuted if it goes on to call without saving its
 * link. */
struct rule rule_before_any_call(const struct code *code, uint32_t position)
{
    enum { LEAF_SIZE_MAX = 512 };
    uint32_t start = position;
    struct decoded instruction;
    struct findings findings;

    for (uint32_t at = position; position - at < LEAF_SIZE_MAX;) {
        at = decode_previous(code, at, &instruction);
        bool jumps_within = instruction.operation == DO_JUMP && instruction.target > at &&
                            instruction.target - at < LEAF_SIZE_MAX;
        bool ends_code = instruction_jumps(code, &instruction) && instruction.condition == ALWAYS;
        if (instruction.operation == DO_CALL && is_in_root(code, at + instruction.size, position))
            return (struct rule){.kind = RULE_OUTERMOST, .trust = TRUST_CODE};
        if (instruction.operation == DO_INVALID || instruction.operation == DO_CALL ||
            (ends_code && !jumps_within))
            break;
        if (instruction_sp_change(code, &instruction) < 0 && !is_literal(code, at))
            start = at;
    }

    follow(code, start, position, true, &findings);
    if (!findings.reached ||
        (findings.has_body &&
         place_of(&findings.in_body, code->machine, code->machine->link).kind != PLACE_FROM_CFA))
        return none;
    struct rule rule = rule_of_values(&findings.at_position.values, code->machine, position & 1,
                                      findings.sp_varies);
    rule.trust = TRUST_GUESS;
    return rule.kind == RULE_CALL ? rule : none;
}
