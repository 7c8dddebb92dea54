#include "common/unwind/code/landmarks.h"

#include "common/machine/instruction.h"

static inline bool is_trampoline(const struct code *code, uint32_t start,
                                 const struct trampoline *known)
{
    return start < code->bytes.size && UNLIKELY(code->bytes.data[start] == known->bytes[0]) &&
           code_holds(code, start, known->size) &&
           memcmp(code->bytes.data + start, known->bytes, known->size) == 0;
}

struct rule landmark_signal_rule(const struct trampoline *trampoline)
{
    return (struct rule){.kind = RULE_SIGNAL,
                         .trust = TRUST_TABLE,
                         .interrupted = true,
                         .offset = trampoline->registers_at};
}

const struct trampoline *landmark_trampoline(const struct code *code, uint32_t position)
{
    const struct trampoline *behind = NULL;

    position &= ~(uint32_t)code->machine->thumb_bit;
    /* Being behind one counts last: musl's second trampoline starts where its first ends. */
    for (const struct trampoline *known = code->machine->trampolines; known && known->size;
         known++) {
        if (is_trampoline(code, position, known) ||
            is_trampoline(code, position - known->load_size, known))
            return known;
        if (!behind && is_trampoline(code, position - known->size, known))
            behind = known;
    }
    return behind;
}

/* _Unwind_RaiseException and its kin store r0 to r15, and then unwind that copy in place. So what
 * looks like their return address moves outwards, and only fits the sp that is stored with it. */
struct rule landmark_exception_entry(const struct code *code, uint32_t position)
{
    enum { REGISTERS_AT = 8 };
    const struct machine *machine = code->machine;

    if (!machine->is_exception_entry || !machine->is_exception_entry(code, position))
        return (struct rule){.kind = RULE_NONE};

    struct rule rule = rule_for_call(TRUST_TABLE, machine->sp, REGISTERS_AT + 4 * machine->sp);
    rule.indirect = true;
    rule.precision = SP_AT_MOST;
    for (size_t i = 0; i < machine->preserved_count; i++)
        rule_place_register(
            &rule, machine, i,
            (struct place){PLACE_FROM_BASE, REGISTERS_AT + 4 * machine->preserved[i]});
    rule_place_return(&rule, (struct place){PLACE_FROM_BASE, REGISTERS_AT + 4 * machine->pc});
    return rule;
}

bool landmark_call_before(const struct code *code, uint32_t position, uint32_t *target)
{
    *target = NO_POSITION;
    if (code->machine->follows_call)
        return code->machine->follows_call(code, position);

    for (uint32_t size = position & 1 ? 2 : 4; size <= 8; size *= 2) {
        struct decoded instruction;
        instruction_decode(code, position - size, &(uint8_t){0}, &instruction);
        if (instruction.operation == DO_CALL && instruction.size == size) {
            *target = instruction.target;
            return true;
        }
    }
    return false;
}

bool landmark_prologue(const struct code *code, uint32_t position)
{
    enum { INSTRUCTIONS_MAX = 3 };
    struct decoded instruction;

    for (int i = 0; i < INSTRUCTIONS_MAX; i++, position += instruction.size) {
        instruction_decode(code, position, &(uint8_t){0}, &instruction);
        if (instruction_saves_link(code, &instruction))
            return true;
        if (instruction.operation == DO_CALL || instruction_jumps(code, &instruction))
            break;
    }
    return false;
}

bool landmark_stub(const struct code *code, uint32_t position)
{
    struct code stub = *code;

    stub.bytes = span_from(stub.bytes, position);
    return code->machine->decode_stub && code->machine->decode_stub(&stub, 0, &(uint64_t){0});
}

bool landmark_function_start(const struct code *code, uint32_t position)
{
    const struct machine *machine = code->machine;
    struct decoded first, last;

    instruction_decode(code, position, &(uint8_t){0}, &first);
    if (first.operation == DO_INVALID)
        return false;
    uint32_t before = machine->previous(code, position);
    instruction_decode(code, before, &(uint8_t){0}, &last);
    return landmark_prologue(code, position) || machine->padding_size(code, before & ~1U) ||
           (instruction_jumps(code, &last) && last.condition == ALWAYS) ||
           code_is_literal_pool(code, position - 4);
}

/* Keeps a mask of the registers that may point into the function's own stack. The decoder does not
 * tell what most operations read, so any may while a copy of the sp is about. */
static uint32_t follow_own_stack(const struct machine *machine, const struct decoded *instruction,
                                 uint32_t own)
{
    uint32_t written = instruction_writes(instruction) & ~(1U << machine->sp);
    bool has_copy = own & ~(1U << machine->sp | 1U << machine->fp);
    bool is_from_own = own >> instruction->source & 1;

    switch (instruction->operation) {
    case DO_STORE:
        return is_from_own ? own : own & ~(instruction->registers & ~(1U << machine->sp));
    case DO_ADD:
    case DO_ADD_SCALED:
        return is_from_own ? own | written : own & ~written;
    case DO_LOAD:
        return is_from_own && has_copy ? own | written : own & ~written;
    default:
        return has_copy ? own | written : own & ~written;
    }
}

uint32_t landmark_stack_switch(const struct code *code, uint32_t start)
{
    enum { SIZE_LIMIT = 256 };
    const struct machine *machine = code->machine;
    struct decoded instruction;
    uint32_t own = 1U << machine->sp;
    bool switches = false;

    for (uint32_t size = 0; size < SIZE_LIMIT;) {
        instruction_decode(code, start + size, &(uint8_t){0}, &instruction);
        size += instruction.size;
        if (instruction.operation == DO_CALL || instruction.operation == DO_INVALID)
            break;
        if (instruction_jumps(code, &instruction))
            return switches ? size : 0;
        /* The old APCS epilogues of ARM load the sp too, and alloca() sets it. */
        if (instruction.operation == DO_LOAD)
            switches |= instruction.registers & BIT(machine->sp) &&
                        instruction.source != machine->sp && instruction.source != machine->fp;
        else if (instruction.operation == DO_ADD && instruction.destination == machine->sp)
            switches |= (machine->changed_by_calls & ~own) >> instruction.source & 1;
        own = follow_own_stack(machine, &instruction, own);
    }
    return 0;
}
