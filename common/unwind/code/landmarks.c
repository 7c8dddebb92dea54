#include "common/unwind/code/landmarks.h"

#include "common/unwind/code/instruction.h"

/* Of the registers in the kernel's signal frames: arch/ARCH/kernel/signal.c. */
enum { ARM_SIGFRAME = 32, ARM_RT_SIGFRAME = 160, A64_SIGFRAME = 312, X86_SIGFRAME = 40 };

/* Each loads the number of sigreturn or rt_sigreturn, then enters the kernel. */
static const struct trampoline {
    uint16_t elf_machine, registers_at;
    uint8_t load_size, size, bytes[9];
} trampolines[] = {
    {ELF_ARM, ARM_SIGFRAME, 4, 8, {0x77, 0x70, 0xa0, 0xe3, 0x00, 0x00, 0x00, 0xef}},
    {ELF_ARM, ARM_SIGFRAME, 4, 6, {0x4f, 0xf0, 0x77, 0x07, 0x00, 0xdf}},
    {ELF_ARM, ARM_SIGFRAME, 2, 4, {0x77, 0x27, 0x00, 0xdf}},
    {ELF_ARM, ARM_RT_SIGFRAME, 4, 8, {0xad, 0x70, 0xa0, 0xe3, 0x00, 0x00, 0x00, 0xef}},
    {ELF_ARM, ARM_RT_SIGFRAME, 4, 6, {0x4f, 0xf0, 0xad, 0x07, 0x00, 0xdf}},
    {ELF_ARM, ARM_RT_SIGFRAME, 2, 4, {0xad, 0x27, 0x00, 0xdf}},
    {ELF_AARCH64, A64_SIGFRAME, 4, 8, {0x68, 0x11, 0x80, 0xd2, 0x01, 0x00, 0x00, 0xd4}},
    {ELF_X86_64, X86_SIGFRAME, 7, 9, {0x48, 0xc7, 0xc0, 0x0f, 0x00, 0x00, 0x00, 0x0f, 0x05}},
    {ELF_X86_64, X86_SIGFRAME, 5, 7, {0xb8, 0x0f, 0x00, 0x00, 0x00, 0x0f, 0x05}},
};

static bool is_trampoline(const struct code *code, uint32_t start, const struct trampoline *known)
{
    return code_holds(code, start, known->size) && code->bytes.data[start] == known->bytes[0] &&
           memcmp(code->bytes.data + start, known->bytes, known->size) == 0;
}

static struct rule signal_rule(int32_t registers_at)
{
    return (struct rule){
        .kind = RULE_SIGNAL, .trust = TRUST_TABLE, .interrupted = true, .offset = registers_at};
}

struct rule landmark_signal_return(const struct code *code, uint32_t position)
{
    position &= ~(uint32_t)code->machine->thumb_bit;

    /* Being behind one counts last: musl's second trampoline starts where its first ends. */
    for (int is_behind = 0; is_behind <= 1; is_behind++) {
        for (size_t i = 0; i < COUNT_OF(trampolines); i++) {
            const struct trampoline *known = &trampolines[i];
            if (known->elf_machine == code->machine->elf_machine &&
                (is_behind ? is_trampoline(code, position - known->size, known)
                           : is_trampoline(code, position, known) ||
                                 is_trampoline(code, position - known->load_size, known)))
                return signal_rule(known->registers_at);
        }
    }
    return (struct rule){.kind = RULE_NONE};
}

struct rule landmark_vdso_signal_return(void)
{
    return signal_rule(A64_SIGFRAME);
}

/* _Unwind_RaiseException and its kin store r0 to r15, and then unwind that copy in place. So what
 * looks like their return address moves outwards, and only fits the sp that is stored with it. */
struct rule landmark_exception_entry(const struct code *code, uint32_t position)
{
    enum { REGISTERS_AT = 8 };
    /* ldr lr, [sp, #64]; add sp, #72; in Thumb also bx lr */
    static const uint32_t endings[2][2] = {{0xe59de040, 0xe28dd048}, {0xe040f8dd, 0x4770b012}};
    const struct machine *machine = code->machine;
    const uint32_t *ending = endings[position & 1];

    if (machine->elf_machine != ELF_ARM || code_word(code, position) != ending[0] ||
        code_word(code, position + 4) != ending[1])
        return (struct rule){.kind = RULE_NONE};

    struct rule rule = rule_for_call(TRUST_TABLE, ARM_SP, REGISTERS_AT + 4 * ARM_SP);
    rule.indirect = true;
    for (size_t i = 0; i < machine->preserved_count; i++)
        rule_place_register(
            &rule, machine, i,
            (struct place){PLACE_FROM_BASE, REGISTERS_AT + 4 * machine->preserved[i]});
    rule_place_return(&rule, (struct place){PLACE_FROM_BASE, REGISTERS_AT + 4 * ARM_PC});
    return rule;
}

/* The length of the x86 `call r/m64` that starts at these bytes, or 0 if they are none. */
static uint32_t x86_indirect_call_size(const uint8_t *at, uint32_t available)
{
    static const uint8_t displacement_sizes[4] = {0, 1, 4, 0};
    unsigned mode = at[1] >> 6, operand = at[1] & 7;

    if (at[0] != 0xff || (at[1] >> 3 & 7) != 2)
        return 0;
    bool has_index = mode != 3 && operand == 4;
    if (has_index && available > 2)
        operand = at[2] & 7;
    return 2U + has_index + (mode == 0 && operand == 5 ? 4U : displacement_sizes[mode]);
}

static bool x86_call_before(const struct code *code, uint32_t position)
{
    for (uint32_t size = 2; size <= 7 && code_holds(code, position - size, size); size++) {
        const uint8_t *at = code->bytes.data + position - size;
        if ((size == 5 && at[0] == 0xe8) || x86_indirect_call_size(at, size) == size)
            return true;
    }
    return false;
}

bool landmark_call_before(const struct code *code, uint32_t position, uint32_t *target)
{
    *target = NO_POSITION;
    if (code->machine->elf_machine == ELF_X86_64)
        return x86_call_before(code, position);

    for (uint32_t size = position & 1 ? 2 : 4; size <= 8; size *= 2) {
        struct instruction instruction;
        instruction_decode(code, position - size, &(uint8_t){0}, &instruction);
        if (instruction.operation == DO_CALL && instruction.size == size) {
            *target = instruction.target;
            return true;
        }
    }
    return false;
}
