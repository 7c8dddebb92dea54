#include "common/unwind/code/sweep.h"

#include "common/machine/instruction.h"
#include "common/unwind/code/from_start.h"
#include "common/unwind/code/position_set.h"
#include "common/unwind/code/snippet.h"

enum { LOOP_SIZE_MAX = 1024, JUMP_MAX = 1 << 17 };

/* Offsets here have no Thumb bit. */
struct sweeper {
    const struct code *code;
    uint32_t thumb, start, limit;
    uint32_t at;
    uint32_t reach;      /* The furthest target of a branch. */
    uint32_t after_call; /* The end of the last call, if no branch came since. */
    uint8_t if_then;
    bool made_frame;
    bool took_frame_down; /* Since the last branch or call. */
    uint32_t first_literal;
    struct hash_index literals;
    struct sweep result;
};

static uint32_t padding_size(const struct code *code, uint32_t at)
{
    const struct machine *machine = code->machine;
    return machine->padding_size && code_holds(code, at, 2) ? machine->padding_size(code, at) : 0;
}

uint32_t sweep_skip_padding(const struct code *code, uint32_t offset)
{
    enum { PADDING_MAX = 4096 };
    uint32_t at = offset;

    while (at - offset < PADDING_MAX && padding_size(code, at))
        at += padding_size(code, at);
    return at;
}

/* Steps over literals, and the padding before and among them. */
static bool skip_literals(struct sweeper *s)
{
    enum { ALIGNMENT_MAX = 16 };
    uint32_t before = s->at;

    for (uint32_t at = s->at;
         at + ALIGNMENT_MAX > s->first_literal && at - s->at < ALIGNMENT_MAX;) {
        uint32_t padding = padding_size(s->code, at);
        if (position_set_has(&s->literals, at))
            s->at = at += 4;
        else if (padding)
            at += padding;
        else if (s->at != before && position_set_has(&s->literals, at + 8))
            at += 8; /* A 64-bit constant, which Thumb loads through its address. */
        else
            break;
    }
    return s->at != before;
}

static void note_literals(struct sweeper *s, uint32_t start, uint32_t end)
{
    for (uint32_t at = start; at < end; at += 4)
        position_set_add(&s->literals, at);
    if (start >= s->at)
        s->first_literal = MIN(s->first_literal, start);
}

static void note_target(struct sweeper *s, uint32_t target, uint32_t distance_max)
{
    target &= ~1U;
    if (target >= s->start && target < s->limit &&
        (target < s->at || target - s->at < distance_max)) {
        s->reach = MAX(s->reach, target);
        return;
    }
    s->result.may_leave = true;
    if (target < s->start && (s->result.jumps_back == NO_POSITION || target > s->result.jumps_back))
        s->result.jumps_back = target;
}

static bool has_frame(const struct sweeper *s)
{
    return s->made_frame && !s->took_frame_down;
}

/* Whether the code at `target` soon branches back to what a jump there has passed over. */
static bool loops_back(const struct sweeper *s, uint32_t target)
{
    struct decoded instruction;

    for (uint32_t at = target; at - s->at < LOOP_SIZE_MAX; at += instruction.size) {
        instruction_decode(s->code, at, &(uint8_t){0}, &instruction);
        if (instruction.operation == DO_JUMP && instruction.target - s->at < target - s->at)
            return instruction.condition != ALWAYS || at != target;
        if (instruction.operation == DO_INVALID || instruction_saves_link(s->code, &instruction) ||
            (instruction_returns(s->code, &instruction) && instruction.condition == ALWAYS))
            break;
    }
    return false;
}

/* With no frame, a jump past all other branches is a tail call, unless it enters a loop. */
static void note_jump(struct sweeper *s, const struct decoded *jump)
{
    bool is_plain_branch = jump->condition != ALWAYS && !s->took_frame_down;
    bool is_inside = has_frame(s) || is_plain_branch ||
                     (jump->target & ~1U) < MAX(s->reach + 1, s->at) || loops_back(s, jump->target);

    note_target(s, jump->target, is_inside ? JUMP_MAX : 0);
}

static void note_computed_jump(struct sweeper *s, bool stays_inside)
{
    s->result.may_leave = true;
    if (stays_inside)
        s->reach = MAX(s->reach, s->at);
}

static void note_switch(struct sweeper *s, uint32_t position, const struct decoded *jump)
{
    struct switch_table table = switch_table_measure(s->code, position, jump);

    for (uint32_t i = 0; i < table.count; i++)
        note_target(s, switch_table_case(s->code, position, jump, i), JUMP_MAX);
    if (table.count && jump->target <= s->at + 2)
        s->at = MAX(s->at, ALIGN_UP(table.end, 2));
    else if (table.count && jump->table_form != TABLE_JUMPS)
        note_literals(s, jump->target, table.end);
    if (!table.count)
        note_computed_jump(s, true);
}

static void note_control(struct sweeper *s, uint32_t position, const struct decoded *jump)
{
    if (jump->operation == DO_JUMP)
        note_jump(s, jump);
    else if (jump->operation == DO_SWITCH)
        note_switch(s, position, jump);
    else if (!instruction_returns(s->code, jump))
        note_computed_jump(s, has_frame(s) && jump->operation != DO_JUMP_STUB);
    s->took_frame_down = false;
    s->after_call = 0;
}

/* After a call that does not return, the next function follows with nothing between. */
static bool is_next_prologue(struct sweeper *s, const struct decoded *instruction)
{
    if (!s->after_call || s->reach >= s->after_call ||
        !instruction_saves_link(s->code, instruction))
        return false;
    if (instruction->writeback >= 0 && prologue_start(s->code, s->at) == s->at)
        return false;
    s->at = s->after_call;
    return true;
}

/* False at the end of the function. */
static bool step(struct sweeper *s, const struct sweep_options *options)
{
    uint32_t position = s->at | s->thumb;
    struct decoded instruction;

    instruction_decode(s->code, position, &s->if_then, &instruction);
    if (is_next_prologue(s, &instruction))
        return false;
    s->at += instruction.size;

    if (instruction.literal_size)
        note_literals(s, instruction.target, instruction.target + instruction.literal_size);
    s->result.saves_link |= instruction_saves_link(s->code, &instruction);
    int32_t sp_change = instruction_sp_change(s->code, &instruction);
    s->made_frame |= sp_change < 0;
    s->result.pops_unmade_frame |= sp_change > 0 && !s->made_frame;
    s->took_frame_down |= sp_change > 0;

    if (instruction.operation == DO_CALL) {
        s->after_call = calls_function(s->code, &instruction) ? s->at : 0;
        s->took_frame_down = false;
        if (options->visit_call && instruction.target != NO_POSITION)
            options->visit_call(options->context, instruction.target);
    }
    bool jumps = instruction_jumps(s->code, &instruction);
    if (jumps)
        note_control(s, position, &instruction);

    bool stops = instruction.operation == DO_INVALID || (jumps && instruction.condition == ALWAYS);
    bool goes_further = s->reach >= s->at;
    return !(skip_literals(s) || stops) || goes_further;
}

struct sweep sweep_function(const struct code *code, uint32_t start,
                            const struct sweep_options *options)
{
    struct sweeper s = {
        .code = code,
        .thumb = start & code->machine->thumb_bit,
        .start = start & ~1U,
        .limit = (uint32_t)MIN(options->limit, code->bytes.size),
        .at = start & ~1U,
        .first_literal = NO_POSITION,
        .result.jumps_back = NO_POSITION,
    };

    while (s.at < s.limit && step(&s, options))
        if (s.result.may_leave && options->stop_if_it_may_leave)
            break;
    s.result.end = MIN(s.at, s.limit);
    hash_index_deinit(&s.literals);
    return s.result;
}
