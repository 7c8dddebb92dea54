#include "common/machine/instruction.h"

/* A table's cases are in the same function. */
enum { CASE_DISTANCE_MAX = 1 << 18 };

void instruction_decode(const struct code *code, uint32_t position, uint8_t *if_then,
                        struct decoded *instruction)
{
    /* Field by field, as the memset() of an initializer would cost as much as the decoding. */
    instruction->operation = DO_OTHER;
    instruction->size = 4;
    instruction->condition = ALWAYS;
    instruction->table_form = TABLE_ELSEWHERE;
    instruction->target = NO_POSITION;
    instruction->destination = instruction->source = instruction->operand = 0;
    instruction->literal_size = 0;
    instruction->clobbers = instruction->registers = 0;
    instruction->value = instruction->writeback = 0;
    instruction->reversed = false;

    if (code->machine->decode)
        code->machine->decode(code, position, if_then, instruction);
    else
        instruction->operation = DO_INVALID;
}

bool instruction_returns(const struct code *code, const struct decoded *instruction)
{
    if (instruction_loads_pc(code, instruction))
        return instruction->source == code->machine->sp ||
               instruction->registers != BIT(code->machine->pc);
    return instruction->operation == DO_JUMP_REGISTER && instruction->source == code->machine->link;
}

int32_t instruction_sp_change(const struct code *code, const struct decoded *instruction)
{
    if (instruction->source != code->machine->sp)
        return 0;
    if (instruction->operation == DO_ADD)
        return instruction->destination == code->machine->sp ? instruction->value : 0;
    return instruction->writeback;
}

static uint32_t entry_size(const struct decoded *jump)
{
    return jump->table_form == TABLE_BYTES ? 1 : jump->table_form == TABLE_HALFWORDS ? 2 : 4;
}

uint32_t switch_table_case(const struct code *code, uint32_t position, const struct decoded *jump,
                           uint32_t index)
{
    uint32_t at = jump->target + index * entry_size(jump), thumb = position & 1;
    uint32_t entry = code_data(code, at, entry_size(jump));
    struct decoded branch;

    switch (jump->table_form) {
    case TABLE_BYTES:
    case TABLE_HALFWORDS:
        return (jump->target + 2 * entry) | 1;
    case TABLE_OFFSETS:
        return jump->target + entry;
    case TABLE_ADDRESSES:
        return code_position(code, entry);
    case TABLE_JUMPS:
        instruction_decode(code, at | thumb, &(uint8_t){0}, &branch);
        if (branch.operation == DO_JUMP && branch.size == 4 && branch.condition == ALWAYS)
            return branch.target;
        return NO_POSITION;
    default:
        return NO_POSITION;
    }
}

/* Any bytes pass for entries of tbb and tbh. Where no range check was seen, they may be those of
 * the constants that Clang puts behind a table, or of the padding before these. */
static uint32_t cases_at_most(const struct code *code, uint32_t position,
                              const struct decoded *jump)
{
    if (jump->value != SWITCH_CASES_MAX || entry_size(jump) == 4)
        return (uint32_t)jump->value;

    uint32_t size = code->machine->bytes_before_literal(code, position, jump->target,
                                                        SWITCH_CASES_MAX * entry_size(jump));
    if (size > 2 && code->machine->padding_size(code, jump->target + size - 2) == 2)
        size -= 2;
    return size / entry_size(jump);
}

/* A table ends before the first of its cases, or where an entry makes no sense. */
struct switch_table switch_table_measure(const struct code *code, uint32_t position,
                                         const struct decoded *jump)
{
    struct switch_table table = {.end = jump->target};
    uint32_t first_case = (uint32_t)code->bytes.size, mode_mask = position & 1 ? 1 : 3;
    uint32_t count_max = cases_at_most(code, position, jump);

    for (; table.count < count_max && table.end < first_case; table.count++) {
        uint32_t target = switch_table_case(code, position, jump, table.count);
        bool is_in_table = target >= jump->target && target < table.end + entry_size(jump);
        if (is_in_table || (target ^ position) & mode_mask || !code_holds(code, target, 1) ||
            target - position + CASE_DISTANCE_MAX > 2 * CASE_DISTANCE_MAX)
            break;
        if (target > position)
            first_case = MIN(first_case, target & ~1U);
        table.end += entry_size(jump);
    }
    return table;
}
