#include "common/unwind/code/flow.h"

#include "common/unwind/code/landmarks.h"
#include "common/unwind/code/position_set.h"
#include "common/unwind/code/snippet.h"

/* Enough for the largest interpreter loops, and a bound on the cost of what is not code. */
enum { STEPS_MAX = 1 << 15, WAITING_MAX = 512, STEPS_IN_ORDER = 256 };

void flow_init(struct flow *flow, const struct code *code, uint32_t position)
{
    memset(flow, 0, offsetof(struct flow, path));
    flow_restart(flow, code, position);
}

void flow_restart(struct flow *flow, const struct code *code, uint32_t position)
{
    struct path *path = &flow->path;

    flow->code = code;
    flow->kept = ~code->machine->changed_by_calls | 1U << code->machine->link;
    flow->incomplete = flow->is_decoded = false;
    flow->on_path = true;
    flow->steps_left = STEPS_MAX;
    hash_index_clear(&flow->visited);
    flow->branches.count = flow->after_calls.count = flow->after_calls_taken = 0;

    path->position = position;
    path->last_call = NO_POSITION;
    path->cases_left = 0;
    path->stretch = NO_ID;
    path->if_then = 0;
    path->assumed = ALWAYS;
    path->branched = path->doubtful = path->off_trail = false;
    values_init(&path->values, code->machine);
}

void flow_deinit(struct flow *flow)
{
    hash_index_deinit(&flow->visited);
    vec_deinit(&flow->branches);
    vec_deinit(&flow->after_calls);
}

static void copy_path(const struct flow *flow, struct path *copy, const struct path *path)
{
    memcpy(copy, path,
           offsetof(struct path, values) + values_size(&path->values, flow->code->machine));
}

/* Queues a copy of the current path. NULL if there is no room. */
static struct path *queue_path(struct flow *flow, bool is_after_call)
{
    struct path *copy;

    if (flow->branches.count + flow->after_calls.count - flow->after_calls_taken >= WAITING_MAX) {
        flow->incomplete = true;
        return NULL;
    }
    if (is_after_call) {
        vec_reserve(&flow->after_calls, flow->after_calls.count + 1);
        copy = &flow->after_calls.items[flow->after_calls.count++];
    } else {
        vec_reserve(&flow->branches, flow->branches.count + 1);
        copy = &flow->branches.items[flow->branches.count++];
    }
    copy_path(flow, copy, &flow->path);
    return copy;
}

static uint32_t next_position(const struct flow *flow)
{
    return flow->path.position + flow->instruction.size;
}

/* Queues a path that goes on behind the current instruction. NULL if there is no need, or room. */
static struct path *fork_path(struct flow *flow, bool is_after_call)
{
    struct path *copy = position_set_has(&flow->visited, next_position(flow))
                            ? NULL
                            : queue_path(flow, is_after_call);
    if (copy) {
        copy->position = next_position(flow);
        copy->if_then = flow->next_if_then;
    }
    return copy;
}

/* `position` is where the result is to go on. */
static const struct path *take_branch(struct flow *flow, uint32_t *position)
{
    struct path *path = vec_last(&flow->branches);

    *position = path->position;
    if (path->cases_left) {
        struct decoded jump;
        instruction_decode(flow->code, path->position, &(uint8_t){0}, &jump);
        *position = switch_table_case(flow->code, path->position, &jump, --path->cases_left);
    }
    flow->branches.count -= path->cases_left == 0;
    return path;
}

static const struct path *take_after_call(struct flow *flow, uint32_t *position)
{
    size_t taken = flow->after_calls_taken, left = flow->after_calls.count - taken;

    if (left == 0)
        return NULL;
    if (taken >= left) {
        memcpy(flow->after_calls.items, flow->after_calls.items + taken,
               left * sizeof(struct path));
        flow->after_calls.count = left;
        flow->after_calls_taken = 0;
    }
    *position = flow->after_calls.items[flow->after_calls_taken].position;
    return &flow->after_calls.items[flow->after_calls_taken++];
}

/* An interpreter's switch has hundreds of cases, most of which lead only to calls and back. */
static bool puts_off_cases(const struct flow *flow)
{
    return vec_last(&flow->branches)->cases_left && STEPS_MAX - flow->steps_left > STEPS_IN_ORDER &&
           flow->after_calls.count > flow->after_calls_taken;
}

static bool may_enter(struct flow *flow, uint32_t position, bool is_after_call)
{
    return position_set_add(&flow->visited, position) &&
           !(is_after_call && code_is_literal_pool(flow->code, position));
}

static bool take_waiting_path(struct flow *flow)
{
    for (;;) {
        bool is_branch = flow->branches.count > 0 && !puts_off_cases(flow);
        uint32_t position;
        const struct path *path =
            is_branch ? take_branch(flow, &position) : take_after_call(flow, &position);
        if (!path)
            return false;
        if (may_enter(flow, position, !is_branch)) {
            copy_path(flow, &flow->path, path);
            flow->path.position = position;
            flow->path.cases_left = 0;
            return true;
        }
    }
}

bool flow_next(struct flow *flow)
{
    for (; flow->steps_left > 0; flow->on_path = false) {
        flow->steps_left--;
        if (!flow->on_path && !take_waiting_path(flow))
            return false;
        flow->on_path = true;
        if (!flow->is_decoded) {
            flow->next_if_then = flow->path.if_then;
            instruction_decode(flow->code, flow->path.position, &flow->next_if_then,
                               &flow->instruction);
        }
        flow->is_decoded = false;
        if (flow->instruction.operation != DO_INVALID)
            return true;
    }
    flow->incomplete = true;
    return false;
}

static void go_on(struct flow *flow)
{
    flow->path.position = next_position(flow);
    flow->path.if_then = flow->next_if_then;
}

static bool moves_frame(const struct flow *flow)
{
    const struct decoded *instruction = &flow->instruction;
    const struct machine *machine = flow->code->machine;
    unsigned sp = machine->sp;

    if (instruction->operation == DO_LOAD || instruction->operation == DO_STORE)
        return instruction->source == sp && instruction->writeback;
    /* Thumb cannot subtract from the frame pointer into the sp, so Clang goes through r4. */
    if (instruction->operation == DO_ADD && instruction->value < 0 &&
        (instruction->source == machine->thumb_fp || instruction->source == machine->fp))
        return true;
    return instruction->operation >= DO_ADD && instruction->operation <= DO_ADD_SCALED &&
           instruction->destination == sp;
}

/* Whether the path executes a conditional instruction. If it does not, it has stepped over it. */
static bool settle_condition(struct flow *flow)
{
    struct path *path = &flow->path;
    uint8_t condition = flow->instruction.condition;

    if (path->assumed == condition)
        return true;
    if (path->assumed != ALWAYS && path->assumed == (condition ^ 1)) {
        go_on(flow);
        return false;
    }

    path->branched = true;
    if (instruction_jumps(flow->code, &flow->instruction) ||
        flow->instruction.operation == DO_CALL) {
        fork_path(flow, false);
        return true;
    }
    if (!moves_frame(flow)) {
        values_forget(&path->values, instruction_writes(&flow->instruction));
        go_on(flow);
        return false;
    }

    /* A conditional epilogue, whose instructions run either all or not at all. */
    struct path *skipping = fork_path(flow, false);
    if (skipping)
        skipping->assumed = condition ^ 1;
    path->assumed = condition;
    return true;
}

/* False if the cases are not known. */
static bool fork_cases(struct flow *flow)
{
    struct switch_table table =
        switch_table_measure(flow->code, flow->path.position, &flow->instruction);
    struct path *cases = table.count ? queue_path(flow, false) : NULL;

    flow->steps_left -= MIN(flow->steps_left, table.count);
    if (cases)
        cases->cases_left = table.count;
    return table.count > 0;
}

/* True if that was all of the call: a snippet is sure to return, unless it calls on. */
static bool pass_through_snippet(struct flow *flow)
{
    struct snippet snippet;

    if (!snippet_find(flow->code, flow->instruction.target, &snippet))
        return false;
    snippet_execute(&snippet, flow->code, &flow->path.values);
    flow->steps_left -= MIN(flow->steps_left, (snippet.end - snippet.start) / 4);
    values_forget(&flow->path.values, 1U << flow->code->machine->link);
    return !snippet.calls_on;
}

bool flow_execute(struct flow *flow)
{
    const struct decoded *instruction = &flow->instruction;
    struct path *path = &flow->path;

    if (instruction->condition == ALWAYS) {
        if (instruction->operation != DO_IF_THEN)
            path->assumed = ALWAYS;
    } else if (!settle_condition(flow)) {
        return false;
    }

    if (instruction->operation == DO_CALL && pass_through_snippet(flow)) {
        path->branched = true;
        go_on(flow);
        return false;
    }
    values_execute(&path->values, flow->code->machine, instruction);
    if (instruction->operation != DO_CALL && !instruction_jumps(flow->code, instruction)) {
        go_on(flow);
        return false;
    }

    path->branched = true;
    path->assumed = ALWAYS;
    flow->on_path = false;
    switch (instruction->operation) {
    case DO_CALL:
        path->last_call = path->position;
        if (flow->branches.count || flow->after_calls.count > flow->after_calls_taken) {
            fork_path(flow, true);
        } else { /* It would be the next to be taken. */
            go_on(flow);
            flow->on_path = may_enter(flow, path->position, true);
        }
        return false;
    case DO_JUMP:
        path->position = instruction->target;
        path->if_then = 0;
        flow->on_path = may_enter(flow, path->position, false);
        return false;
    case DO_SWITCH:
        return !fork_cases(flow);
    default:
        return true;
    }
}

/* Whether all that it does is to change values. `kept` is a mask of the registers that a call must
 * keep, whose loading may be a return or a part of an epilogue. */
static inline bool is_plain(const struct code *code, const struct decoded *instruction,
                            uint32_t kept)
{
    if (instruction->condition != ALWAYS || instruction->operation > DO_STORE ||
        instruction->operation == DO_INVALID)
        return false;
    return instruction->operation != DO_LOAD || !(instruction->registers & kept) ||
           (instruction->source != code->machine->sp && !instruction_loads_pc(code, instruction));
}

bool flow_execute_plain(struct flow *flow)
{
    const struct code *code = flow->code;
    const struct machine *machine = code->machine;
    struct decoded *instruction = &flow->instruction;
    struct path *path = &flow->path;
    const uint32_t kept = flow->kept;
    const uint32_t unchanged = kept & ~path->values.changed;

    if (path->if_then || path->assumed != ALWAYS || !is_plain(code, instruction, kept))
        return false;
    for (;; flow->steps_left--) {
        values_execute(&path->values, machine, instruction);
        path->position += instruction->size;
        if (path->values.changed & unchanged || !flow->steps_left)
            return true;
        instruction_decode(code, path->position, &flow->next_if_then, instruction);
        if (!is_plain(code, instruction, kept))
            return flow->is_decoded = true;
    }
}

void flow_try_far_jump(struct flow *flow)
{
    enum { SHORT_JUMP_MAX = 1 << 10 };
    uint32_t from = flow->path.position, to = flow->instruction.target;
    uint32_t distance = MAX(from, to) - MIN(from, to);

    if (!(from & to & 1) || distance < SHORT_JUMP_MAX || distance > FUNCTION_SIZE_MAX ||
        landmark_prologue(flow->code, to))
        return;
    struct path *jump = queue_path(flow, true);
    if (jump) {
        jump->position = to;
        jump->last_call = from;
        jump->branched = true;
        values_forget(&jump->values, 1U << flow->code->machine->link);
    }
}

void flow_guess_next(struct flow *flow)
{
    struct path *guess = fork_path(flow, true);
    if (guess)
        guess->doubtful = true;
}
