#include "common/unwind/code/snippet.h"

#include "common/unwind/code/landmarks.h"

enum { SNIPPET_SIZE_MAX = 512 };

/* Of an instruction that writes the sp: by a constant, by a register, or to the frame pointer. */
static bool raises_sp(const struct code *code, const struct decoded *instruction)
{
    if (instruction->operation == DO_ADD_SCALED)
        return instruction->value > 0;
    return instruction_sp_change(code, instruction) > 0 ||
           (instruction->operation == DO_ADD && instruction->source == code->machine->fp);
}

/* A function that has made a frame may jump on within itself, and take the frame down later. */
static bool may_end_with(const struct code *code, const struct snippet *snippet,
                         const struct decoded *jump)
{
    bool keeps_sp = !(snippet->writes >> code->machine->sp & 1);

    if (jump->operation == DO_JUMP)
        return keeps_sp || jump->target < snippet->start || landmark_prologue(code, jump->target) ||
               landmark_stub(code, jump->target);
    return jump->operation == DO_JUMP_REGISTER && (keeps_sp || !snippet->calls_on);
}

bool snippet_find(const struct code *code, uint32_t target, struct snippet *snippet)
{
    const struct machine *machine = code->machine;
    struct decoded instruction;

    if (!machine->has_snippets || target == NO_POSITION)
        return false;
    *snippet = (struct snippet){.start = target, .end = target};
    for (; snippet->end - target < SNIPPET_SIZE_MAX; snippet->end += instruction.size) {
        instruction_decode(code, snippet->end, &(uint8_t){0}, &instruction);
        uint32_t writes = instruction_writes(&instruction);
        if (instruction.operation == DO_INVALID || instruction.condition != ALWAYS ||
            (writes | instruction.registers) >> machine->link & 1)
            break;
        if (instruction.operation > DO_STORE) {
            snippet->calls_on = !instruction_returns(code, &instruction);
            return may_end_with(code, snippet, &instruction);
        }
        if (writes >> machine->sp & 1) {
            bool pops = raises_sp(code, &instruction);
            if (pops && snippet->makes_frame)
                break; /* Only a real function does both. */
            snippet->makes_frame |= !pops;
        }
        bool saves = instruction.operation == DO_STORE && instruction.source == machine->sp;
        snippet->changes_frame |=
            ((writes | (saves ? instruction.registers : 0)) & ~machine->changed_by_calls) != 0;
        snippet->writes |= writes;
    }
    return false;
}

bool snippet_before(const struct code *code, uint32_t position, struct snippet *snippet)
{
    uint32_t target;

    return code->machine->has_snippets && landmark_call_before(code, position, &target) &&
           snippet_find(code, target, snippet);
}

void snippet_execute(const struct snippet *snippet, const struct code *code, struct values *values)
{
    struct decoded instruction;

    for (uint32_t at = snippet->start; at < snippet->end; at += instruction.size) {
        instruction_decode(code, at, &(uint8_t){0}, &instruction);
        values_execute(values, code->machine, &instruction);
    }
}

bool calls_function(const struct code *code, const struct decoded *instruction)
{
    struct snippet snippet;

    return instruction->operation == DO_CALL &&
           (!snippet_find(code, instruction->target, &snippet) || snippet.calls_on);
}

uint32_t call_spoils(const struct code *code, uint32_t position)
{
    const struct machine *machine = code->machine;
    struct snippet snippet;

    if (!snippet_before(code, position, &snippet) || snippet.calls_on)
        return machine->changed_by_calls;
    return (snippet.writes & machine->changed_by_calls) | 1U << machine->link;
}
