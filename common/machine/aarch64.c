#include "common/machine/aarch64.h"

#include "common/machine/decoding.h"

/* Register 31 is the sp in a few instructions, and reads as zero in the rest. */
enum { ZERO_REGISTER = 31, IP0 = 16, IP1 = 17 };

static void clobber_unless_zero(struct decoded *out, unsigned number)
{
    if (number != ZERO_REGISTER)
        as_clobber(out, number);
}

static void decode_immediate(uint32_t word, struct decoded *out)
{
    unsigned rd = field(word, 0, 5), rn = field(word, 5, 5);

    if ((word & 0xbf800000) == 0x91000000) { /* add, sub */
        uint32_t value = field(word, 10, 12) << (flag(word, 22) ? 12 : 0);
        as_arithmetic(out, DO_ADD, rd, rn, negate_unless(!flag(word, 30), value));
    } else if (rd == ZERO_REGISTER) {
        if ((word & 0xff800000) == 0x92000000) /* and, which can align the sp */
            as_clobber(out, A64_SP);
    } else if ((word & 0x7fc00000) == 0x52800000) { /* movz */
        as_arithmetic(out, DO_CONSTANT, rd, 0, field(word, 5, 16) << (flag(word, 21) ? 16 : 0));
    } else if ((word & 0x7fe00000) == 0x72a00000) { /* movk, lsl #16 */
        as_arithmetic(out, DO_SET_HIGH_HALF, rd, 0, field(word, 5, 16));
    } else {
        as_clobber(out, rd);
    }
}

/* Code that is hardened against speculation masks a copy of the sp with all ones, around each call:
 * GCC's with `and x14, x14, x15`, and Clang's with x16. */
static bool masks_speculation(uint32_t word)
{
    unsigned rd = field(word, 0, 5);
    return word == 0x8a0f01ce || (rd < IP0 && word == (0x8a100000 | rd << 5 | rd));
}

static void decode_register_operation(uint32_t word, struct decoded *out)
{
    unsigned rd = field(word, 0, 5), rm = field(word, 16, 5);

    if ((word & 0xbfe00000) == 0x8b200000 && rm != ZERO_REGISTER) /* add, sub: extended register */
        as_add_register(out, rd, field(word, 5, 5), rm,
                        negate_unless(!flag(word, 30), 1U << field(word, 10, 3)));
    else if ((word & 0xffe0ffe0) == 0xaa0003e0 && rd != ZERO_REGISTER && rm != ZERO_REGISTER)
        as_arithmetic(out, DO_ADD, rd, rm, 0);                              /* mov */
    else if ((word & 0x1fe00000) != 0x1a400000 && !masks_speculation(word)) /* ccmp has no rd. */
        clobber_unless_zero(out, rd);
}

/* A PLT entry or a veneer starts with `adrp x16`. A switch ends with an addition. */
static void decode_jump_register(const struct code *code, uint32_t position, unsigned rn,
                                 struct decoded *out)
{
    enum { STUB_SIZE_MAX = 16 };

    as_jump_register(out, rn);
    if (rn != A64_LR && (code_word(code, position - 4) & 0xff00001f) == (0x8b000000 | rn))
        as_switch(out, TABLE_ELSEWHERE, position + 4);
    for (uint32_t back = 8; (rn == IP0 || rn == IP1) && back <= STUB_SIZE_MAX; back += 4)
        if ((code_word(code, position - back) & 0x9f00001f) == (0x90000000 | IP0))
            out->operation = DO_JUMP_STUB;
}

static void decode_control(const struct code *code, uint32_t word, uint32_t position,
                           struct decoded *out)
{
    if ((word & 0x7c000000) == 0x14000000) { /* b, bl */
        as_jump(out, flag(word, 31) ? DO_CALL : DO_JUMP,
                position + 4 * sign_extend(field(word, 0, 26), 26));
    } else if ((word & 0x7c000000) == 0x34000000 || word >> 24 == 0x54) { /* cbz, tbz, b.cond */
        unsigned width = flag(word, 25) ? 14 : 19;
        as_jump(out, DO_JUMP, position + 4 * sign_extend(field(word, 5, width), width));
        out->condition = IF_REGISTER;
    } else if ((word & 0xfeff0000) == 0xd63f0000) { /* blr, blraa */
        out->operation = DO_CALL;
    } else if ((word & 0xfffffbff) == 0xd65f0bff) { /* retaa, retab */
        as_jump_register(out, A64_LR);
    } else if ((word & 0xfebf0000) == 0xd61f0000) { /* br, ret */
        decode_jump_register(code, position, field(word, 5, 5), out);
    } else if ((word & 0xffe0001f) == 0xd4000001) {
        out->operation = DO_SYSTEM_CALL;
    } else if (word >> 24 != 0xd5) { /* brk, hlt */
        out->operation = DO_INVALID;
    } else if (flag(word, 21)) { /* mrs */
        clobber_unless_zero(out, field(word, 0, 5));
    }
}

static void decode_pair(uint32_t word, struct decoded *out)
{
    unsigned rt = field(word, 0, 5), rt2 = field(word, 10, 5), size_code = word >> 30;
    bool is_vector = flag(word, 26), is_load = flag(word, 22);
    struct addressing address = {
        .base = field(word, 5, 5),
        .offset = sign_extend(field(word, 15, 7), 7)
                  << (2 + (is_vector ? size_code : size_code / 2)),
        .offset_first = field(word, 23, 2) != 1,
        .writes_back = flag(word, 23),
    };

    if (!is_vector && size_code == 2 && rt != ZERO_REGISTER && rt2 != ZERO_REGISTER) {
        as_pair_transfer(out, is_load, rt, rt2, address);
        return;
    }
    as_transfer(out, is_load, 0, address);
    if (is_load && !is_vector) {
        clobber_unless_zero(out, rt);
        clobber_unless_zero(out, rt2);
    }
}

static void decode_single(uint32_t word, struct decoded *out)
{
    unsigned rt = field(word, 0, 5), size_code = word >> 30, opcode = field(word, 22, 2);
    bool is_general = !flag(word, 26) && rt != ZERO_REGISTER && !(size_code == 3 && opcode == 2);
    bool is_load = opcode != 0, is_whole = is_general && size_code == 3;
    struct addressing address = {field(word, 5, 5), field(word, 10, 12) << size_code,
                                 .offset_first = true};

    if (!flag(word, 24) && flag(word, 21)) { /* With an index, or atomic. */
        out->clobbers = (uint32_t)(is_general && (is_load || field(word, 10, 2) == 0)) << rt;
        return;
    }
    if (!flag(word, 24)) {
        address.offset = sign_extend(field(word, 12, 9), 9);
        address.offset_first = field(word, 10, 2) != 1;
        address.writes_back = flag(word, 10);
    }
    as_transfer(out, is_load, (uint32_t)is_whole << rt, address);
    out->clobbers = (uint32_t)(is_load && is_general && !is_whole) << rt;
}

static void decode_transfer(uint32_t word, uint32_t position, struct decoded *out)
{
    enum { EXCLUSIVE, LITERAL, PAIR, SINGLE };
    unsigned form = field(word, 28, 2);

    if (form == PAIR)
        decode_pair(word, out);
    else if (form == SINGLE)
        decode_single(word, out);
    else if (!flag(word, 26) && (form == LITERAL ? !flag(word, 24) : flag(word, 22)))
        clobber_unless_zero(out, field(word, 0, 5));
    if (form == LITERAL && !flag(word, 24) && word >> 30 != 3)
        as_literal(out, position + 4 * sign_extend(field(word, 5, 19), 19),
                   4U << (flag(word, 26) ? word >> 30 : field(word, 30, 1)));
}

/* NOLINTNEXTLINE(readability-non-const-parameter) */
static void decode(const struct code *code, uint32_t position, uint8_t *if_then,
                   struct decoded *out)
{
    uint32_t word = position % 4 ? 0 : code_word(code, position);

    (void)if_then;
    if (field(word, 26, 3) == 4)
        decode_immediate(word, out);
    else if (field(word, 26, 3) == 5)
        decode_control(code, word, position, out);
    else if (field(word, 25, 3) == 5)
        decode_register_operation(word, out);
    else if (flag(word, 27) && !flag(word, 25))
        decode_transfer(word, position, out);
    else if ((word & 0xffa0f800) == 0x04205000) /* addvl, addpl */
        as_clobber(out, field(word, 0, 5));
    else if (word >> 16 == 0) /* udf */
        out->operation = DO_INVALID;
}

static uint32_t previous(const struct code *code, uint32_t position)
{
    (void)code;
    return position - 4;
}

static uint32_t padding_size(const struct code *code, uint32_t at)
{
    uint32_t word = code_word(code, at);
    return word == 0xd503201f || word == 0 || word == 0xd4d4d4d4 ? 4 : 0; /* nop, or lld's trap */
}

/* Any store at the sp. */
static uint32_t seek_link_save(const struct code *code, uint32_t position, uint32_t end)
{
    while (position < end && (code_word(code, position) & 0xae4003e0) != 0xa80003e0)
        position += 4;
    return position;
}

/* bti c, perhaps; adrp x16, PAGE; ldr x17, [x16, #N] */
static uint32_t decode_stub(const struct code *code, uint64_t got, uint64_t *slot)
{
    uint32_t at = code_word(code, 0) == 0xd503245f ? 4 : 0;
    uint32_t page = code_word(code, at), load = code_word(code, at + 4);
    int64_t pages = (int32_t)sign_extend(field(page, 5, 19) << 2 | field(page, 29, 2), 21);

    (void)got;
    *slot = (((code->address + at) >> 12) + (uint64_t)pages) << 12 | field(load, 10, 9) << 3;
    return (page & 0x9f00001f) == 0x90000010 && (load & 0xfff803ff) == 0xf9400211 ? at + 8 : 0;
}

static const struct trampoline trampolines[] = {
    {312, 4, 8, {0x68, 0x11, 0x80, 0xd2, 0x01, 0x00, 0x00, 0xd4}}, {0}};

static const struct mnemonic branches[] = {
    {"b", BRANCH_JUMP, NEVER_CONDITIONAL},        {"b.", BRANCH_JUMP, ALWAYS_CONDITIONAL},
    {"bc.", BRANCH_JUMP, ALWAYS_CONDITIONAL},     {"cbz", BRANCH_JUMP, ALWAYS_CONDITIONAL},
    {"cbnz", BRANCH_JUMP, ALWAYS_CONDITIONAL},    {"tbz", BRANCH_JUMP, ALWAYS_CONDITIONAL},
    {"tbnz", BRANCH_JUMP, ALWAYS_CONDITIONAL},    {"bl", BRANCH_CALL, NEVER_CONDITIONAL},
    {"blr*", BRANCH_CALL, NEVER_CONDITIONAL},     {"br", BRANCH_INDIRECT, NEVER_CONDITIONAL},
    {"bra*", BRANCH_INDIRECT, NEVER_CONDITIONAL}, {"ret*", BRANCH_RETURN, NEVER_CONDITIONAL},
    {"eret*", BRANCH_RETURN, NEVER_CONDITIONAL},  {"brk", BRANCH_TRAP, NEVER_CONDITIONAL},
    {"udf", BRANCH_TRAP, NEVER_CONDITIONAL},      {NULL, BRANCH_NONE, NEVER_CONDITIONAL},
};

const struct machine machine_aarch64 = {
    .elf_machine = ELF_AARCH64,
    .name = "AArch64",
    .stems = WORD_LIST("aarch64", "arm64"),
    .tool_prefix = "aarch64-linux-gnu-",
    .tool_package = "binutils-aarch64-linux-gnu",
    .recorders = (const struct recorder_build[]){{"aarch64", "arm64"}, {0}},
    /* From version 15 it has "all", and it only warns of what it does not know. */
    .llvm_features =
        "+v8.5a,+crypto,+fullfp16,+fp16fml,+sha3,+sm4,+sve,+sve2,+mte,+bf16,+i8mm,+all",
    .decode_stub = decode_stub,
    .stub_alignment = 4,
    .stub_size_max = 24,
    .branches = branches,
    .registers = BIT(A64_PC + 1) - 1,
    /* Codecs and Clang's -Oz keep links in x0 to x15, which are also a 32-bit process's registers,
     * swapcontext() in x22 and LuaJIT in x27. OpenSSL keeps a base in x16, Go in x20, musl in x21.
     */
    .idle_registers = BIT(17) | BIT(18) | (BIT(27) - BIT(23)) | BIT(28),
    .word_size = 8,
    .sp = A64_SP,
    .pc = A64_PC,
    .fp = A64_FP,
    .link = A64_LR,
    .preserved_count = 11,
    .preserved = {19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29},
    .trampolines = trampolines,
    .vdso_trampoline = trampolines,
    .has_frame_records = true,
    .address_bits = {48, 47, 42, 39, 36},
    .decode = decode,
    .previous = previous,
    .padding_size = padding_size,
    .seek_link_save = seek_link_save,
    .changed_by_calls = 0x7ffff | 1 << A64_LR,
    .prologue_gap_max = 256,
    .has_snippets = true,
    .system_call_register = 8,
    .exit_number = 93,
    .exit_group_number = 94,
    .mapping_symbol = 'x',
};
