#include "common/machine/arm.h"

#include "common/machine/arm_literals.h"
#include "common/machine/arm_or_thumb.h"

enum { SIGFRAME = 32, RT_SIGFRAME = 160 };

static const struct trampoline trampolines[] = {
    {SIGFRAME, 4, 8, {0x77, 0x70, 0xa0, 0xe3, 0x00, 0x00, 0x00, 0xef}},
    {RT_SIGFRAME, 4, 8, {0xad, 0x70, 0xa0, 0xe3, 0x00, 0x00, 0x00, 0xef}},
    {SIGFRAME, 4, 6, {0x4f, 0xf0, 0x77, 0x07, 0x00, 0xdf}},
    {SIGFRAME, 2, 4, {0x77, 0x27, 0x00, 0xdf}},
    {RT_SIGFRAME, 4, 6, {0x4f, 0xf0, 0xad, 0x07, 0x00, 0xdf}},
    {RT_SIGFRAME, 2, 4, {0xad, 0x27, 0x00, 0xdf}},
    {0},
};

/* Linux, Documentation/arch/arm/kernel_user_helpers.rst */
static const struct kernel_helper helpers[] = {
    {"__kuser_cmpxchg64", 0xffff0f60, 4, {0x30, 0x2c}},
    {"__kuser_memory_barrier", 0xffff0fa0, 0, {0}},
    {"__kuser_cmpxchg", 0xffff0fc0, 0, {0}},
    {"__kuser_get_tls", 0xffff0fe0, 0, {0}},
    {0},
};

/* `bls` is no `bl`, as `s` is no condition. */
static const struct mnemonic branches[] = {
    {"b", BRANCH_JUMP, MAY_HAVE_SUFFIX},       {"bl", BRANCH_CALL, MAY_HAVE_SUFFIX},
    {"blx", BRANCH_CALL, MAY_HAVE_SUFFIX},     {"bx", BRANCH_INDIRECT, MAY_HAVE_SUFFIX},
    {"cbz", BRANCH_JUMP, ALWAYS_CONDITIONAL},  {"cbnz", BRANCH_JUMP, ALWAYS_CONDITIONAL},
    {"tbb", BRANCH_INDIRECT, MAY_HAVE_SUFFIX}, {"tbh", BRANCH_INDIRECT, MAY_HAVE_SUFFIX},
    {"udf", BRANCH_TRAP, MAY_HAVE_SUFFIX},     {"trap", BRANCH_TRAP, NEVER_CONDITIONAL},
    {NULL, BRANCH_NONE, NEVER_CONDITIONAL},
};

static uint32_t decode_stub(const struct code *code, uint64_t got, uint64_t *slot)
{
    uint32_t at = code_halfword(code, 0) == 0x4778 ? 4 : 0; /* bx pc, for callers in Thumb state */
    uint32_t sum = (uint32_t)code->address + at + 8, start = at;

    (void)got;
    if (code_word(code, at) == 0xe59fc004) { /* ldr ip, [pc, #4]: lld's long form */
        *slot = (uint32_t)(sum + 4 + code_word(code, at + 12));
        return at + 16;
    }
    /* add ip, pc, #N; any number of add ip, ip, #N; ldr pc, [ip, #N]! */
    for (; code_word(code, at) >> 12 == (at == start ? 0xe28fc : 0xe28cc); at += 4)
        sum += arm_immediate(code_word(code, at));
    *slot = (uint32_t)(sum + field(code_word(code, at), 0, 12));
    return at > start && code_word(code, at) >> 12 == 0xe5bcf ? at + 4 : 0;
}

/* Outside the code a Thumb instruction reads as 0, which is invalid in either size. */
static void decode(const struct code *code, uint32_t position, uint8_t *if_then,
                   struct decoded *out)
{
    if (!(position & 1)) {
        if (position % 4 == 0 && code_holds(code, position, 4))
            decode_arm(code, position, out);
        else
            out->operation = DO_INVALID;
    } else if (thumb_is_wide(code_halfword(code, position))) {
        decode_thumb_wide(code, position, out);
    } else {
        decode_thumb(code, position, out);
    }

    if (UNLIKELY(out->operation == DO_IF_THEN)) {
        *if_then = (uint8_t)out->value;
    } else if (UNLIKELY(*if_then)) {
        out->condition = *if_then >> 4;
        *if_then = (uint8_t)(*if_then & 7 ? (*if_then & 0xe0) | (*if_then << 1 & 0x1f) : 0);
    }
}

/* Read backwards, Thumb is ambiguous: of a run of halfwords that could each begin a 32-bit
 * instruction, every other one does. */
static NEVER_INLINE bool is_second_halfword(const struct code *code, uint32_t position)
{
    enum { RUN_MAX = 64, NEGATIVE_LITERAL = 0xfc00 };
    uint32_t run = 0;

    while (run < RUN_MAX && thumb_is_wide(code_halfword(code, position - 2 * (run + 1))))
        run++;
    return run % 2 && code_halfword(code, position - 2) < NEGATIVE_LITERAL;
}

static uint32_t previous(const struct code *code, uint32_t position)
{
    return position - (position & 1 && !is_second_halfword(code, position - 2) ? 2 : 4);
}

static uint32_t padding_size(const struct code *code, uint32_t at)
{
    enum { LINKER_TRAP = 0xd4d4 };
    uint32_t half = code_halfword(code, at), word = code_word(code, at);

    if (word == 0x8000f3af || (at % 4 == 0 && (arm_is_nop(code, at) || !word)))
        return 4;
    if (at % 4 == 0 && word >> 28 == 0xe && word >> 25 != 0xe8 >> 1)
        return 0; /* The low half of an ARM instruction can be anything. */
    return arm_is_nop(code, at | 1) || half == 0 || half == LINKER_TRAP ? 2 : 0;
}

/* push {..., lr} and str lr, [sp, #-4]! */
static uint32_t seek_link_save(const struct code *code, uint32_t position, uint32_t end)
{
    static const bool upper_bytes[256] = {[0xb5] = true, [0xe9] = true, [0xf8] = true};
    const uint8_t *bytes = code->bytes.data;
    size_t last = MIN(end, code->bytes.size);

    /* With its Thumb bit, a position is that of the halfword's upper byte. */
    for (size_t limit = position & 1 ? last : 0; position < limit; position += 2) {
        if (LIKELY(!upper_bytes[bytes[position]]))
            continue;
        uint32_t half = code_halfword(code, position);
        if ((half >> 8 == 0xb5 || half == 0xe92d || half == 0xf84d || half == 0xe96d) &&
            !is_second_halfword(code, position))
            return position;
    }
    for (; position < last; position += 4)
        if ((code_word(code, position) & 0xf32f0000) == 0xe12d0000)
            return position;
    return end;
}

static bool is_exception_entry(const struct code *code, uint32_t position)
{
    /* ldr lr, [sp, #64]; add sp, #72; in Thumb also bx lr */
    static const uint32_t endings[2][2] = {{0xe59de040, 0xe28dd048}, {0xe040f8dd, 0x4770b012}};
    const uint32_t *ending = endings[position & 1];

    return code_word(code, position) == ending[0] && code_word(code, position + 4) == ending[1];
}

/* armv8l is a 64-bit kernel that was told to pass for a 32-bit one. */
static const struct recorder_build recorders[] = {
    {"armv8l", "arm64"},   {"armv8l", "armhf"},    {"armv7l", "armhf"},
    {"armv8l", "armel"},   {"armv7l", "armel"},    {"armv6l", "armel"},
    {"armv5tel", "armel"}, {"armv5tejl", "armel"}, {0},
};

const struct machine machine_arm = {
    .elf_machine = ELF_ARM,
    .wide_elf_machine = ELF_AARCH64,
    .name = "ARM",
    .stems = WORD_LIST("arm", "thumb"),
    .tool_prefix = "arm-linux-gnueabihf-",
    .tool_package = "binutils-arm-linux-gnueabihf",
    .recorders = recorders,
    .decode_stub = decode_stub,
    .stub_alignment = 4,
    .stub_size_max = 20,
    .branches = branches,
    .pc_loads = WORD_LIST("pop", "ldm", "ldmia", "ldmib", "ldmda", "ldmdb", "ldmfd"),
    .pc_moves = WORD_LIST("ldr", "mov", "movs", "add", "sub", "subs"),
    .registers = BIT(ARM_PC + 1) - 1,
    .idle_registers = BIT(3) - 1, /* Thumb-1 returns through r3, and assembly through any other. */
    .word_size = 4,
    .sp = ARM_SP,
    .pc = ARM_PC,
    .fp = ARM_FP,
    .link = ARM_LR,
    .thumb_bit = 1,
    .has_exidx = true,
    .preserved_count = 8,
    .preserved = {4, 5, 6, 7, 8, 9, 10, 11},
    .trampolines = trampolines,
    .plain_signal_mark = 0x5ac3c35a,
    .helpers = helpers,
    .helpers_size = 0xa0,
    .decode = decode,
    .previous = previous,
    .padding_size = padding_size,
    .seek_link_save = seek_link_save,
    .changed_by_calls = 0xf | 1 << ARM_IP | 1 << ARM_LR,
    .prologue_gap_max = 32,
    .saves_by_push = true,
    .system_call_register = 7,
    .exit_number = 1,
    .exit_group_number = 248,
    .mapping_symbol = 'a',
    .thumb_fp = ARM_THUMB_FP,
    .instruction_set = arm_or_thumb,
    .is_literal_pool = arm_is_literal_pool,
    .bytes_before_literal = arm_bytes_before_literal,
    .is_exception_entry = is_exception_entry,
};
