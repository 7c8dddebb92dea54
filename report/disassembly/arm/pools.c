#include "report/disassembly/arm/pools.h"

#include "common/machine/arm.h"
#include "common/machine/arm_literals.h"
#include "common/memory.h"

/* What is known of each halfword. */
enum {
    MARK_SAMPLED = 1 << 0,
    MARK_TARGET = 1 << 1, /* A branch leads here. */
    MARK_DATA = 1 << 2,
    MARK_EARLIER_DATA = 1 << 3, /* A later instruction loads it, so the first sweep ran over it. */
    MARK_POINTED_AT = 1 << 4,
    MARK_THUMB = 1 << 5,
};

enum {
    LONGEST_CONSTANT = 32, /* Bytes that one vld1 can load. */
    LONGEST_GAP = 8,       /* Between two literals of one pool. */
    COMPARE_REACH = 16,    /* Bytes from a switch's range check to its jump. */
};

/* Positions are those of `code`, without the Thumb bit. It starts at a multiple of four, as the
 * base of a literal is rounded to one, and so up to two bytes before the piece. */
struct pool_sweep {
    struct code code;
    uint32_t start, size;
    uint8_t *marks;
    bool thumb;
    table_jump_list *jumps;

    uint32_t at;
    struct decoded previous, compare; /* Padding does not count as `previous`. */
    uint32_t previous_at, compare_at;
    bool after_data;
};

static bool has_mark(const struct pool_sweep *sweep, uint32_t position, unsigned marks)
{
    return position < sweep->size && sweep->marks[position / 2] & marks;
}

static bool is_data(const struct pool_sweep *sweep, uint32_t position)
{
    return has_mark(sweep, position, MARK_DATA) && !has_mark(sweep, position, MARK_SAMPLED);
}

static bool is_known_code(const struct pool_sweep *sweep, uint32_t position)
{
    return has_mark(sweep, position, MARK_SAMPLED | MARK_TARGET);
}

static void mark(struct pool_sweep *sweep, uint32_t position, uint32_t size, unsigned marks)
{
    for (uint32_t at = position & ~1U; at < sweep->size && at < position + size; at += 2)
        sweep->marks[at / 2] |= (uint8_t)marks;
}

static void add_case(struct pool_sweep *sweep, uint32_t jump, uint32_t target)
{
    mark(sweep, target, 1, MARK_TARGET);
    vec_push(sweep->jumps,
             (struct table_jump){sweep->code.address + jump, sweep->code.address + target});
}

/* From the range check before the jump, or else no limit. */
static uint32_t most_cases(const struct pool_sweep *sweep, const struct decoded *jump)
{
    bool checked = sweep->compare.operation == DO_COMPARE &&
                   sweep->compare.source == jump->operand &&
                   sweep->at - sweep->compare_at <= COMPARE_REACH;
    return checked ? (uint32_t)sweep->compare.value + 1 : UINT32_MAX;
}

/* A table ends, at the latest, where code is known to begin: its own cases are such code. */
static void read_offset_table(struct pool_sweep *sweep, const struct decoded *jump)
{
    uint32_t table = jump->target, width = jump->table_form == TABLE_BYTES ? 1 : 2;
    uint32_t at = table;

    for (uint32_t left = most_cases(sweep, jump); left && at < sweep->size; left--, at += width) {
        uint32_t target = table + 2 * code_data(&sweep->code, at, width);
        if (is_known_code(sweep, at) || target <= at)
            break;
        if (target < sweep->size)
            add_case(sweep, sweep->at, target);
    }
    mark(sweep, table, at - table, MARK_DATA);
}

/* Its entries are distances from the table or, in a fixed program, addresses. */
static bool read_word_table(struct pool_sweep *sweep, uint32_t jump, uint32_t table)
{
    uint32_t at = table;
    for (; at < sweep->size && !is_known_code(sweep, at); at += 4) {
        uint32_t entry = code_data(&sweep->code, at, 4), target = table + (entry & ~1U);
        if (target >= sweep->size)
            target = code_position(&sweep->code, entry & ~1U);
        if (target >= sweep->size || (entry & 1) != sweep->thumb || target - table <= at - table)
            break;
        add_case(sweep, jump, target);
    }
    mark(sweep, table, at - table, MARK_DATA);
    return at > table;
}

static struct decoded decode_at(const struct pool_sweep *sweep, uint32_t position)
{
    struct decoded instruction;
    instruction_decode(&sweep->code, position | sweep->thumb, &(uint8_t){0}, &instruction);
    return instruction;
}

/* Returns whether there are branches, one for each case. They are code. */
static bool read_branch_table(struct pool_sweep *sweep, uint32_t jump, uint32_t table,
                              uint32_t most)
{
    uint32_t at = table;
    for (; most && at < sweep->size; most--, at += 4) {
        struct decoded entry = decode_at(sweep, at);
        if (entry.operation != DO_JUMP || entry.condition != ALWAYS || entry.size != 4)
            break;
        add_case(sweep, jump, at);
    }
    /* The last case needs no branch: its code can follow at once. */
    if (most == 1 && at < sweep->size)
        add_case(sweep, jump, at);
    return at > table;
}

/* The distance to the next place that is known to be something, or to the end. */
static uint32_t unknown_run(const struct pool_sweep *sweep, uint32_t limit)
{
    uint32_t size = 2;
    while (size <= limit && sweep->at + size < sweep->size &&
           !has_mark(sweep, sweep->at + size,
                     MARK_SAMPLED | MARK_TARGET | MARK_DATA | MARK_POINTED_AT))
        size += 2;
    return size;
}

static bool can_fall_through(const struct pool_sweep *sweep)
{
    const struct decoded *previous = &sweep->previous;
    bool may_stop = instruction_jumps(&sweep->code, previous) || previous->operation == DO_CALL ||
                    previous->operation == DO_INVALID;
    return !sweep->after_data && (previous->condition != ALWAYS || !may_stop);
}

/* At a place that no branch leads to, and that the code before it may not run into. */
static void judge_unreached(struct pool_sweep *sweep)
{
    if (has_mark(sweep, sweep->at, MARK_POINTED_AT)) {
        bool after_jump = !sweep->after_data && sweep->previous.operation != DO_JUMP &&
                          instruction_jumps(&sweep->code, &sweep->previous);
        if (after_jump && (read_word_table(sweep, sweep->previous_at, sweep->at) ||
                           read_branch_table(sweep, sweep->previous_at, sweep->at, UINT32_MAX)))
            return;
        /* Division routines jump into an unrolled loop in this way. */
        if (after_jump && sweep->previous.operation == DO_SWITCH)
            return;
        uint32_t size = unknown_run(sweep, LONGEST_CONSTANT);
        mark(sweep, sweep->at, size <= LONGEST_CONSTANT ? size : 8, MARK_DATA);
    } else if (sweep->after_data && !arm_is_nop(&sweep->code, sweep->at | sweep->thumb)) {
        uint32_t size = unknown_run(sweep, LONGEST_GAP);
        if (size <= LONGEST_GAP && is_data(sweep, sweep->at + size) && size % 4 == 0)
            mark(sweep, sweep->at, size, MARK_DATA);
    }
}

static void follow(struct pool_sweep *sweep, const struct decoded *instruction)
{
    uint32_t target = instruction->target;

    if (instruction->literal_size)
        mark(sweep, target, instruction->literal_size,
             target > sweep->at ? MARK_DATA : MARK_EARLIER_DATA);
    if (instruction->operation == DO_COMPARE) {
        sweep->compare = *instruction;
        sweep->compare_at = sweep->at;
    } else if (instruction->operation == DO_ADD && instruction->source == ARM_PC) { /* adr */
        target = (sweep->thumb ? thumb_literal_base(sweep->at) : sweep->at + 8) +
                 (uint32_t)instruction->value;
        if (target % 4 == 0 && target > sweep->at &&
            (sweep->thumb || instruction->destination != ARM_LR))
            mark(sweep, target, 1, MARK_POINTED_AT);
    } else if (instruction->operation == DO_JUMP) {
        mark(sweep, target, 1, MARK_TARGET);
    } else if (instruction->operation == DO_SWITCH) {
        /* Other tables are found through the adr that points at them. */
        bool is_behind_pc = !sweep->thumb && target == sweep->at + 8;
        if (instruction->table_form == TABLE_BYTES || instruction->table_form == TABLE_HALFWORDS)
            read_offset_table(sweep, instruction);
        else if (is_behind_pc && instruction->table_form == TABLE_ADDRESSES)
            read_word_table(sweep, sweep->at, target);
        else if (is_behind_pc)
            read_branch_table(sweep, sweep->at, target, most_cases(sweep, instruction));
    }
}

/* Data can look like the first half of a wide instruction. */
static bool has_room(const struct pool_sweep *sweep, uint32_t size)
{
    if (size > sweep->size - sweep->at)
        return false;
    return size == 2 || is_known_code(sweep, sweep->at) ||
           !has_mark(sweep, sweep->at + 2, MARK_DATA | MARK_SAMPLED);
}

/* Compilers put data behind the code that uses it, so one pass in order meets it prepared. */
static void sweep_once(struct pool_sweep *sweep)
{
    while (sweep->at < sweep->size) {
        /* After `bx pc`, the only jump to a place without the Thumb bit. */
        bool leaves_thumb = sweep->previous.operation == DO_JUMP && !(sweep->previous.target & 1);
        if (leaves_thumb && sweep->at == sweep->previous.target)
            sweep->thumb = false;
        if (!is_data(sweep, sweep->at) && !is_known_code(sweep, sweep->at) &&
            !can_fall_through(sweep))
            judge_unreached(sweep);

        struct decoded instruction = decode_at(sweep, sweep->at);
        if (is_data(sweep, sweep->at) || !has_room(sweep, instruction.size)) {
            mark(sweep, sweep->at, 1, MARK_DATA);
            sweep->after_data = true;
            sweep->at += 2;
            continue;
        }

        mark(sweep, sweep->at, instruction.size, sweep->thumb ? MARK_THUMB : 0);
        follow(sweep, &instruction);
        if (!arm_is_nop(&sweep->code, sweep->at | sweep->thumb) &&
            !(sweep->thumb && leaves_thumb)) {
            sweep->previous = instruction;
            sweep->previous_at = sweep->at;
            sweep->after_data = false;
        }
        sweep->at += instruction.size;
    }
}

static void collect_regions(const struct pool_sweep *sweep, region_list *regions)
{
    for (uint32_t at = sweep->start; at < sweep->size; at += 2) {
        enum content content = is_data(sweep, at)                ? CONTENT_DATA
                               : has_mark(sweep, at, MARK_THUMB) ? CONTENT_THUMB
                                                                 : CONTENT_ARM;
        if (at == sweep->start || content != vec_last(regions)->content)
            vec_push(regions, (struct region){sweep->code.address + at, content});
    }
}

void arm_find_pools(struct code_piece *piece, const struct pool_hints *hints,
                    table_jump_list *jumps)
{
    uint32_t lead = piece->address & 2, size = lead + (uint32_t)piece->bytes.size;
    uint8_t *bytes = xcalloc(size + 1, 1);
    struct pool_sweep start = {
        .code = {&machine_arm, {bytes, size}, piece->address - lead, .swap = hints->swap},
        .start = lead,
        .at = lead,
        .size = size,
        .marks = xcalloc(size / 2 + 1, 1),
        .thumb = hints->thumb,
        .jumps = jumps};
    if (piece->bytes.size)
        memcpy(bytes + lead, piece->bytes.data, piece->bytes.size);
    for (size_t i = 0; i < hints->sampled_count; i++)
        mark(&start, code_position(&start.code, hints->sampled[i]), 1, MARK_SAMPLED);

    size_t jump_count = jumps->count;
    struct pool_sweep sweep = start;
    sweep_once(&sweep);

    /* Go again if the first pass took data for code, and forget what it concluded from that. */
    bool again = false;
    for (uint32_t at = 0; at < sweep.size; at += 2)
        again |= has_mark(&sweep, at, MARK_EARLIER_DATA) && !has_mark(&sweep, at, MARK_DATA);
    if (again) {
        for (uint32_t at = 0; at < sweep.size; at += 2)
            sweep.marks[at / 2] =
                (uint8_t)((sweep.marks[at / 2] & MARK_SAMPLED) |
                          (has_mark(&sweep, at, MARK_EARLIER_DATA) ? MARK_DATA : 0));
        jumps->count = jump_count;
        sweep = start;
        sweep_once(&sweep);
    }
    collect_regions(&sweep, &piece->regions);
    free(sweep.marks);
    free(bytes);
}
