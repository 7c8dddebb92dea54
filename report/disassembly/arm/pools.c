#include "report/disassembly/arm/pools.h"

#include "common/memory.h"
#include "report/disassembly/arm/decode.h"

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

/* Positions are offsets in the piece. */
struct sweep {
    const struct code_piece *piece;
    uint32_t size;
    uint8_t *marks;
    bool swap, thumb;
    table_jump_list *jumps;

    uint32_t at;
    struct arm_instruction previous, compare; /* Padding does not count as `previous`. */
    uint32_t previous_at, compare_at;
    bool after_data;
};

static uint32_t position_of(const struct sweep *sweep, uint32_t address)
{
    return address - (uint32_t)sweep->piece->address;
}

static bool has_mark(const struct sweep *sweep, uint32_t position, unsigned marks)
{
    return position < sweep->size && sweep->marks[position / 2] & marks;
}

static bool is_data(const struct sweep *sweep, uint32_t position)
{
    return has_mark(sweep, position, MARK_DATA) && !has_mark(sweep, position, MARK_SAMPLED);
}

static bool is_known_code(const struct sweep *sweep, uint32_t position)
{
    return has_mark(sweep, position, MARK_SAMPLED | MARK_TARGET);
}

static void mark(struct sweep *sweep, uint32_t position, uint32_t size, unsigned marks)
{
    for (uint32_t at = position & ~1U; at < sweep->size && at < position + size; at += 2)
        sweep->marks[at / 2] |= (uint8_t)marks;
}

static uint32_t read_data(const struct sweep *sweep, uint32_t position, uint32_t size)
{
    struct cursor c = cursor_over(span_part(sweep->piece->bytes, position, size), sweep->swap);
    return (uint32_t)cursor_uint(&c, size);
}

static void add_case(struct sweep *sweep, uint32_t jump, uint32_t target)
{
    mark(sweep, target, 1, MARK_TARGET);
    vec_push(sweep->jumps,
             (struct table_jump){sweep->piece->address + jump, sweep->piece->address + target});
}

/* From the range check before the jump, or else no limit. */
static uint32_t most_cases(const struct sweep *sweep, const struct arm_instruction *jump)
{
    bool checked = sweep->compare.role == ARM_COMPARE && sweep->compare.index == jump->index &&
                   sweep->at - sweep->compare_at <= COMPARE_REACH;
    return checked ? sweep->compare.amount + 1 : UINT32_MAX;
}

/* A table ends, at the latest, where code is known to begin: its own cases are such code. */
static void read_offset_table(struct sweep *sweep, const struct arm_instruction *jump)
{
    uint32_t table = position_of(sweep, jump->target), width = jump->amount;
    uint32_t at = table;

    for (uint32_t left = most_cases(sweep, jump); left && at < sweep->size; left--, at += width) {
        uint32_t target = table + 2 * read_data(sweep, at, width);
        if (is_known_code(sweep, at) || target <= at)
            break;
        if (target < sweep->size)
            add_case(sweep, sweep->at, target);
    }
    mark(sweep, table, at - table, MARK_DATA);
}

/* Its entries are distances from the table or, in a fixed program, addresses. */
static bool read_word_table(struct sweep *sweep, uint32_t jump, uint32_t table)
{
    uint32_t at = table;
    for (; at < sweep->size && !is_known_code(sweep, at); at += 4) {
        uint32_t entry = read_data(sweep, at, 4), target = table + (entry & ~1U);
        if (target >= sweep->size)
            target = position_of(sweep, entry & ~1U);
        if (target >= sweep->size || (entry & 1) != sweep->thumb || target - table <= at - table)
            break;
        add_case(sweep, jump, target);
    }
    mark(sweep, table, at - table, MARK_DATA);
    return at > table;
}

static struct arm_instruction decode_at(const struct sweep *sweep, uint32_t position)
{
    return arm_decode(span_part(sweep->piece->bytes, position, sweep->size - position),
                      (uint32_t)sweep->piece->address + position, sweep->thumb);
}

/* Returns whether there are branches, one for each case. They are code. */
static bool read_branch_table(struct sweep *sweep, uint32_t jump, uint32_t table, uint32_t most)
{
    uint32_t at = table;
    for (; most && at < sweep->size; most--, at += 4) {
        struct arm_instruction entry = decode_at(sweep, at);
        if (entry.role != ARM_BRANCH || entry.conditional || entry.size != 4)
            break;
        add_case(sweep, jump, at);
    }
    /* The last case needs no branch: its code can follow at once. */
    if (most == 1 && at < sweep->size)
        add_case(sweep, jump, at);
    return at > table;
}

/* The distance to the next place that is known to be something, or to the end. */
static uint32_t unknown_run(const struct sweep *sweep, uint32_t limit)
{
    uint32_t size = 2;
    while (size <= limit && sweep->at + size < sweep->size &&
           !has_mark(sweep, sweep->at + size,
                     MARK_SAMPLED | MARK_TARGET | MARK_DATA | MARK_POINTED_AT))
        size += 2;
    return size;
}

static bool can_fall_through(const struct sweep *sweep)
{
    const struct arm_instruction *previous = &sweep->previous;
    return !sweep->after_data && (previous->conditional || previous->role < ARM_BRANCH);
}

/* At a place that no branch leads to, and that the code before it may not run into. */
static void judge_unreached(struct sweep *sweep)
{
    if (has_mark(sweep, sweep->at, MARK_POINTED_AT)) {
        enum arm_role before = sweep->after_data ? ARM_OTHER : sweep->previous.role;
        bool after_jump = before == ARM_JUMP_VIA_REGISTER || before == ARM_JUMP_COMPUTED;
        if (after_jump && (read_word_table(sweep, sweep->previous_at, sweep->at) ||
                           read_branch_table(sweep, sweep->previous_at, sweep->at, UINT32_MAX)))
            return;
        /* Division routines jump into an unrolled loop in this way. */
        if (before == ARM_JUMP_COMPUTED)
            return;
        uint32_t size = unknown_run(sweep, LONGEST_CONSTANT);
        mark(sweep, sweep->at, size <= LONGEST_CONSTANT ? size : 8, MARK_DATA);
    } else if (sweep->after_data && decode_at(sweep, sweep->at).role != ARM_NOP) {
        uint32_t size = unknown_run(sweep, LONGEST_GAP);
        if (size <= LONGEST_GAP && is_data(sweep, sweep->at + size) && size % 4 == 0)
            mark(sweep, sweep->at, size, MARK_DATA);
    }
}

static void follow(struct sweep *sweep, const struct arm_instruction *instruction)
{
    uint32_t target = position_of(sweep, instruction->target);

    switch (instruction->role) {
    case ARM_COMPARE:
        sweep->compare = *instruction;
        sweep->compare_at = sweep->at;
        break;
    case ARM_LOAD_LITERAL:
        mark(sweep, target, instruction->amount,
             target > sweep->at ? MARK_DATA : MARK_EARLIER_DATA);
        break;
    case ARM_TAKE_ADDRESS:
        if (instruction->target % 4 == 0 && target > sweep->at)
            mark(sweep, target, 1, MARK_POINTED_AT);
        break;
    case ARM_BRANCH:
        mark(sweep, target, 1, MARK_TARGET);
        break;
    case ARM_JUMP_VIA_OFFSETS:
        read_offset_table(sweep, instruction);
        break;
    case ARM_JUMP_VIA_WORDS:
        read_word_table(sweep, sweep->at, target);
        break;
    case ARM_JUMP_INTO_CODE:
        read_branch_table(sweep, sweep->at, target, most_cases(sweep, instruction));
        break;
    default:
        break;
    }
}

/* Data can look like the first half of a wide instruction. */
static bool has_room(const struct sweep *sweep, uint32_t size)
{
    if (size > sweep->size - sweep->at)
        return false;
    return size == 2 || is_known_code(sweep, sweep->at) ||
           !has_mark(sweep, sweep->at + 2, MARK_DATA | MARK_SAMPLED);
}

/* Compilers put data behind the code that uses it, so one pass in order meets it prepared. */
static void sweep_once(struct sweep *sweep)
{
    while (sweep->at < sweep->size) {
        if (sweep->previous.role == ARM_LEAVE_THUMB &&
            sweep->at == position_of(sweep, sweep->previous.target))
            sweep->thumb = false;
        if (!is_data(sweep, sweep->at) && !is_known_code(sweep, sweep->at) &&
            !can_fall_through(sweep))
            judge_unreached(sweep);

        struct arm_instruction instruction = decode_at(sweep, sweep->at);
        if (is_data(sweep, sweep->at) || !has_room(sweep, instruction.size)) {
            mark(sweep, sweep->at, 1, MARK_DATA);
            sweep->after_data = true;
            sweep->at += 2;
            continue;
        }

        mark(sweep, sweep->at, instruction.size, sweep->thumb ? MARK_THUMB : 0);
        follow(sweep, &instruction);
        bool fills_gap = sweep->thumb && sweep->previous.role == ARM_LEAVE_THUMB;
        if (instruction.role != ARM_NOP && !fills_gap) {
            sweep->previous = instruction;
            sweep->previous_at = sweep->at;
            sweep->after_data = false;
        }
        sweep->at += instruction.size;
    }
}

static void collect_regions(const struct sweep *sweep, region_list *regions)
{
    for (uint32_t at = 0; at < sweep->size; at += 2) {
        enum content content = is_data(sweep, at)                ? CONTENT_DATA
                               : has_mark(sweep, at, MARK_THUMB) ? CONTENT_THUMB
                                                                 : CONTENT_ARM;
        if (!at || content != vec_last(regions)->content)
            vec_push(regions, (struct region){sweep->piece->address + at, content});
    }
}

void arm_find_pools(struct code_piece *piece, const struct pool_hints *hints,
                    table_jump_list *jumps)
{
    struct sweep start = {.piece = piece,
                          .size = (uint32_t)piece->bytes.size,
                          .marks = xcalloc(piece->bytes.size / 2 + 1, 1),
                          .swap = hints->swap,
                          .thumb = hints->thumb,
                          .jumps = jumps};
    for (size_t i = 0; i < hints->sampled_count; i++)
        mark(&start, position_of(&start, (uint32_t)hints->sampled[i]), 1, MARK_SAMPLED);

    size_t jump_count = jumps->count;
    struct sweep sweep = start;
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
}
