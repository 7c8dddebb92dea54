#include "common/unwind/code/lost_link.h"

#include "common/machine/instruction.h"

static struct decoded decoded_at(const struct code *code, uint32_t position)
{
    struct decoded instruction;

    instruction_decode(code, position, &(uint8_t){0}, &instruction);
    return instruction;
}

static bool stores(const struct decoded *instruction, unsigned base, uint32_t registers)
{
    return instruction->operation == DO_STORE && instruction->source == base &&
           instruction->registers == registers;
}

/* Only these save the first two argument registers, in which a handler gets its exception, right
 * above their frame record. */
bool lost_link_in_unwinder(const struct code *code, uint32_t position, bool exact)
{
    enum { FUNCTION_SIZE_MAX = 512, ARGUMENTS_AT = 16 };
    unsigned calls = 0;

    for (uint32_t back = 4; back <= FUNCTION_SIZE_MAX; back += 4) {
        struct decoded instruction = decoded_at(code, position - back);
        if (stores(&instruction, code->machine->sp, 0x3) && instruction.value == ARGUMENTS_AT)
            return calls > !exact;
        if (instruction_saves_link(code, &instruction))
            break;
        calls += instruction.operation == DO_CALL;
    }
    return false;
}

bool lost_link_at_handover(const struct code *code, uint32_t position)
{
    for (uint32_t at = position - 4; at != position + 8; at += 4) {
        struct decoded instruction = decoded_at(code, at);
        if (instruction.operation == DO_ADD_SCALED && instruction.destination == code->machine->sp)
            return lost_link_in_unwinder(code, position, true);
    }
    return false;
}

/* str r5, [ip, #-4]!; ldm r0, {r0-r11}; mov sp, ip; pop {pc} */
bool lost_link_in_restore(const struct code *code, uint32_t position)
{
    uint32_t step = position & 1 ? 2 : 4;

    for (uint32_t at = position - 4 - step; at != position + 8; at += step) {
        struct decoded load = decoded_at(code, at), next = decoded_at(code, at + 4);
        if (load.operation == DO_LOAD && load.source == 0 && load.registers == 0xfff)
            return next.operation == DO_ADD && next.destination == code->machine->sp;
    }
    return false;
}

/* push {r1-r4}; bl __gnu_end_cleanup; pop {r1-r4}; bl _Unwind_Resume */
bool lost_link_in_end_cleanup(const struct code *code, uint32_t position)
{
    uint32_t step = position & 1 ? 2 : 4, size = 2 * step + 8;

    for (uint32_t back = 0; back <= size; back += step) {
        struct decoded push = decoded_at(code, position - back);
        if (stores(&push, code->machine->sp, 0x1e) &&
            decoded_at(code, position - back + push.size).operation == DO_CALL)
            return true;
    }
    return false;
}

uint32_t lost_link_getcontext(const struct code *code, uint32_t position, bool *has_called)
{
    enum { FUNCTION_SIZE_MAX = 160, STORE_AT = 12, LINK_IN_CONTEXT = 88 };

    for (uint32_t back = 0; back < FUNCTION_SIZE_MAX; back += position & 1 ? 2 : 4) {
        uint32_t start = position - back, at = start;
        struct decoded instruction = decoded_at(code, start + STORE_AT);
        if (!stores(&instruction, 0, 1U << code->machine->link) ||
            instruction.value != LINK_IN_CONTEXT)
            continue;
        for (*has_called = false; at < position; at += instruction.size) {
            instruction = decoded_at(code, at);
            if (instruction_returns(code, &instruction))
                break;
            *has_called |= instruction.operation == DO_CALL;
        }
        return at == position ? start : NO_POSITION;
    }
    return NO_POSITION;
}

/* push {r0, r1, r3, lr}; bl getcontext */
uint32_t lost_link_find_swapcontext(const struct code *code, uint32_t getcontext)
{
    const struct machine *machine = code->machine;
    uint32_t end = (uint32_t)code->bytes.size;

    for (uint32_t position = getcontext & 1;
         (position = machine->seek_link_save(code, position, end)) < end;
         position += getcontext & 1 ? 2 : 4) {
        struct decoded push = decoded_at(code, position);
        if (!stores(&push, machine->sp, 0xb | 1U << machine->link))
            continue;
        struct decoded call = decoded_at(code, position + push.size);
        if (call.operation == DO_CALL && call.target == getcontext)
            return position + push.size + call.size;
    }
    return NO_POSITION;
}
