#include "common/machine/x86.h"

#include "common/machine/code.h"

enum {
    AX,
    BX,
    CX,
    DX,
    SI,
    DI,
    BP,
    SP,
    IP,
    R8 = 16,
    R9,
    R10,
    R11,
    R12,
    R13,
    R14,
    R15,
    REGISTERS = 17
};

static const uint8_t dwarf_order[REGISTERS] = {
    AX, DX, CX, BX, SI, DI, BP, SP, R8, R9, R10, R11, R12, R13, R14, R15, IP,
};

static const uint8_t sigcontext_order[REGISTERS] = {
    R8, R9, R10, R11, R12, R13, R14, R15, DI, SI, BP, BX, DX, AX, CX, SP, IP,
};

static const struct trampoline trampolines[] = {
    {40, 7, 9, {0x48, 0xc7, 0xc0, 0x0f, 0x00, 0x00, 0x00, 0x0f, 0x05}},
    {40, 5, 7, {0xb8, 0x0f, 0x00, 0x00, 0x00, 0x0f, 0x05}},
    {0},
};

static const struct mnemonic branches[] = {
    {"jmp*", BRANCH_JUMP, NEVER_CONDITIONAL},   {"j*", BRANCH_JUMP, ALWAYS_CONDITIONAL},
    {"loop*", BRANCH_JUMP, ALWAYS_CONDITIONAL}, {"call*", BRANCH_CALL, NEVER_CONDITIONAL},
    {"ret*", BRANCH_RETURN, NEVER_CONDITIONAL}, {"iret*", BRANCH_RETURN, NEVER_CONDITIONAL},
    {"ud2", BRANCH_TRAP, NEVER_CONDITIONAL},    {"hlt", BRANCH_TRAP, NEVER_CONDITIONAL},
    {NULL, BRANCH_NONE, NEVER_CONDITIONAL},
};

static const char *const prefixes[] = {"bnd", "notrack", "rep",    "repz",  "repne", "cs",
                                       "ds",  "data16",  "addr32", "rex.W", NULL};

/* The length of the `call r/m64` that starts at these bytes, or 0 if they are none. */
static uint32_t indirect_call_size(const uint8_t *at, uint32_t available)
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

static bool follows_call(const struct code *code, uint32_t position)
{
    for (uint32_t size = 2; size <= 7 && code_holds(code, position - size, size); size++) {
        const uint8_t *at = code->bytes.data + position - size;
        if ((size == 5 && at[0] == 0xe8) || indirect_call_size(at, size) == size)
            return true;
    }
    return false;
}

/* endbr and bnd, perhaps; jmp *SLOT. That counts from the pc, or on i386 from 0 or from %ebx. */
static uint32_t decode_stub(const struct code *code, uint64_t got, uint64_t *slot)
{
    enum { JUMP = 0x25ff, JUMP_BY_EBX = 0xa3ff };
    uint32_t at = (code_data(code, 0, 4) & 0xfeffffff) == 0xfa1e0ff3 ? 4 : 0;

    at += code_data(code, at, 1) == 0xf2;
    uint32_t opcode = code_data(code, at, 2), displacement = code_data(code, at + 2, 4);
    if (code->machine->word_size == 8) {
        *slot = code->address + at + 6 + (uint64_t)(int32_t)displacement;
        return opcode == JUMP ? at + 6 : 0;
    }
    *slot = (uint32_t)(displacement + (opcode == JUMP_BY_EBX ? got : 0));
    return opcode == JUMP || opcode == JUMP_BY_EBX ? at + 6 : 0;
}

#define EITHER_WIDTH                                                                               \
    .tool_prefix = "", .tool_package = "binutils", .decode_stub = decode_stub,                     \
    .stub_alignment = 8, .stub_size_max = 16, .branches = branches, .prefixes = prefixes

const struct machine machine_i386 = {ELF_386, ELF_X86_64, "x86",
                                     WORD_LIST("i386", "i486", "i586", "i686"), EITHER_WIDTH};

const struct machine machine_x86_64 = {
    .elf_machine = ELF_X86_64,
    .name = "x86-64",
    .stems = WORD_LIST("x86", "amd64"),
    EITHER_WIDTH,
    .registers = (BIT(IP + 1) - 1) | (BIT(R15 + 1) - BIT(R8)),
    .optional_registers = BIT(R8) - BIT(IP + 1), /* The flags and the segments. */
    .word_size = 8,
    .sp = SP,
    .pc = IP,
    .fp = BP,
    .link = NO_REGISTER,
    .preserved_count = 6,
    .preserved = {BX, BP, R12, R13, R14, R15},
    .renumbered_count = REGISTERS,
    .dwarf_order = dwarf_order,
    .sigcontext_order = sigcontext_order,
    .trampolines = trampolines,
    .follows_call = follows_call,
};
