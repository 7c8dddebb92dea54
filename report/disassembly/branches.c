#include "report/disassembly/branches.h"

#include "common/elf.h"
#include "common/text.h"

enum condition { NEVER_CONDITIONAL, ALWAYS_CONDITIONAL, MAY_HAVE_SUFFIX };

struct mnemonic {
    const char *stem;
    enum branch_kind kind;
    enum condition condition;
};

/* The first that fits counts: `bls` is no `bl`, as `s` is no condition. */
static const struct mnemonic arm_branches[] = {
    {"b", BRANCH_JUMP, MAY_HAVE_SUFFIX},       {"bl", BRANCH_CALL, MAY_HAVE_SUFFIX},
    {"blx", BRANCH_CALL, MAY_HAVE_SUFFIX},     {"bx", BRANCH_INDIRECT, MAY_HAVE_SUFFIX},
    {"cbz", BRANCH_JUMP, ALWAYS_CONDITIONAL},  {"cbnz", BRANCH_JUMP, ALWAYS_CONDITIONAL},
    {"tbb", BRANCH_INDIRECT, MAY_HAVE_SUFFIX}, {"tbh", BRANCH_INDIRECT, MAY_HAVE_SUFFIX},
    {"udf", BRANCH_TRAP, MAY_HAVE_SUFFIX},     {"trap", BRANCH_TRAP, NEVER_CONDITIONAL},
};

/* These branch if they write the pc. */
static const char *const arm_loads[] = {"pop", "ldm", "ldmia", "ldmib", "ldmda", "ldmdb", "ldmfd"};
static const char *const arm_moves[] = {"ldr", "mov", "movs", "add", "sub", "subs"};

static const struct mnemonic aarch64_branches[] = {
    {"b", BRANCH_JUMP, NEVER_CONDITIONAL},        {"b.", BRANCH_JUMP, ALWAYS_CONDITIONAL},
    {"bc.", BRANCH_JUMP, ALWAYS_CONDITIONAL},     {"cbz", BRANCH_JUMP, ALWAYS_CONDITIONAL},
    {"cbnz", BRANCH_JUMP, ALWAYS_CONDITIONAL},    {"tbz", BRANCH_JUMP, ALWAYS_CONDITIONAL},
    {"tbnz", BRANCH_JUMP, ALWAYS_CONDITIONAL},    {"bl", BRANCH_CALL, NEVER_CONDITIONAL},
    {"blr*", BRANCH_CALL, NEVER_CONDITIONAL},     {"br", BRANCH_INDIRECT, NEVER_CONDITIONAL},
    {"bra*", BRANCH_INDIRECT, NEVER_CONDITIONAL}, {"ret*", BRANCH_RETURN, NEVER_CONDITIONAL},
    {"eret*", BRANCH_RETURN, NEVER_CONDITIONAL},  {"brk", BRANCH_TRAP, NEVER_CONDITIONAL},
    {"udf", BRANCH_TRAP, NEVER_CONDITIONAL},
};

static const struct mnemonic x86_branches[] = {
    {"jmp*", BRANCH_JUMP, NEVER_CONDITIONAL},   {"j*", BRANCH_JUMP, ALWAYS_CONDITIONAL},
    {"loop*", BRANCH_JUMP, ALWAYS_CONDITIONAL}, {"call*", BRANCH_CALL, NEVER_CONDITIONAL},
    {"ret*", BRANCH_RETURN, NEVER_CONDITIONAL}, {"iret*", BRANCH_RETURN, NEVER_CONDITIONAL},
    {"ud2", BRANCH_TRAP, NEVER_CONDITIONAL},    {"hlt", BRANCH_TRAP, NEVER_CONDITIONAL},
};

static bool is_arm_condition(struct span suffix)
{
    static const char conditions[] = "eq ne cs hs cc lo mi pl vs vc hi ls ge lt gt le ";
    for (size_t i = 0; i < sizeof conditions - 1 && suffix.size == 2; i += 3)
        if (memcmp(conditions + i, suffix.data, 2) == 0)
            return true;
    return false;
}

/* A stem that ends in `*` stands for all that begin so, and one that ends in `.` too. */
static bool fits(const struct mnemonic *row, struct span word, struct branch *branch)
{
    size_t size = strlen(row->stem);
    bool is_open = row->stem[size - 1] == '*' || row->stem[size - 1] == '.';
    size -= row->stem[size - 1] == '*';
    if (word.size < size || memcmp(word.data, row->stem, size) != 0)
        return false;

    text_take(&word, size);
    bool has_suffix = row->condition == MAY_HAVE_SUFFIX && is_arm_condition(word);
    if (word.size && !is_open && !has_suffix)
        return false;
    *branch =
        (struct branch){row->kind, has_suffix || row->condition == ALWAYS_CONDITIONAL, false, 0};
    return true;
}

/* The target is the last operand: `r0, 5994 <name>`, or `0x5994`. */
static void read_target(struct span operands, struct branch *branch)
{
    static const char ends[] = {'<', '@', ';', '/'};
    for (size_t i = 0; i < COUNT_OF(ends); i++)
        operands.size = text_find(operands, ends[i]);
    bool in_memory = text_find(operands, '(') < operands.size;
    while (text_find(operands, ',') < operands.size)
        text_take_until(&operands, ',');

    text_take_blanks(&operands);
    struct span word = text_take_word(&operands);
    branch->has_target = !in_memory && text_take_hex(&word, &branch->target) && !word.size;
    if (!branch->has_target && branch->kind == BRANCH_JUMP)
        branch->kind = BRANCH_INDIRECT;
}

static struct branch look_up(const struct mnemonic *rows, size_t count, struct span word,
                             struct span operands)
{
    struct branch branch = {0};
    for (size_t i = 0; i < count && !fits(&rows[i], word, &branch); i++)
        continue;
    if (branch.kind == BRANCH_JUMP || branch.kind == BRANCH_CALL)
        read_target(operands, &branch);
    return branch;
}

static bool fits_any(const char *const *stems, size_t count, struct span word,
                     struct branch *branch)
{
    for (size_t i = 0; i < count; i++)
        if (fits(&(struct mnemonic){stems[i], BRANCH_INDIRECT, MAY_HAVE_SUFFIX}, word, branch))
            return true;
    return false;
}

static struct branch arm_branch(struct span word, struct span operands)
{
    word = text_take_until(&word, '.'); /* The width: .n or .w. */
    struct branch branch = look_up(arm_branches, COUNT_OF(arm_branches), word, operands);

    struct span registers = {operands.data, text_find(operands, '}')};
    bool returns = branch.kind == BRANCH_INDIRECT && text_starts_with(operands, "lr");
    if (registers.size < operands.size && text_ends_with(registers, "pc"))
        returns = fits_any(arm_loads, COUNT_OF(arm_loads), word, &branch);
    else if (text_take_prefix(&operands, "pc, "))
        returns = fits_any(arm_moves, COUNT_OF(arm_moves), word, &branch) &&
                  (text_starts_with(operands, "lr") || text_starts_with(operands, "[sp]"));
    if (returns)
        branch.kind = BRANCH_RETURN;
    return branch;
}

static bool is_x86_prefix(struct span word)
{
    static const char *const prefixes[] = {"bnd", "notrack", "rep",    "repz",   "repne",
                                           "cs",  "ds",      "data16", "addr32", "rex.W"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (text_equals(word, prefixes[i]))
            return true;
    return false;
}

struct branch branch_of(uint16_t machine, struct span text)
{
    bool is_x86 = machine == ELF_X86_64 || machine == ELF_386;
    struct span word;
    do {
        word = text_take_word(&text);
        text_take_blanks(&text);
    } while (is_x86 && is_x86_prefix(word));

    if (machine == ELF_ARM)
        return arm_branch(word, text);
    if (machine == ELF_AARCH64)
        return look_up(aarch64_branches, COUNT_OF(aarch64_branches), word, text);
    return look_up(x86_branches, is_x86 ? COUNT_OF(x86_branches) : 0, word, text);
}
