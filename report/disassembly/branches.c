#include "report/disassembly/branches.h"

#include "common/machine/table.h"
#include "common/text.h"

static bool is_condition(struct span suffix)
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
    bool has_suffix = row->condition == MAY_HAVE_SUFFIX && is_condition(word);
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

static struct branch look_up(const struct mnemonic *row, struct span word, struct span operands)
{
    struct branch branch = {0};
    while (row && row->stem && !fits(row, word, &branch))
        row++;
    if (branch.kind == BRANCH_JUMP || branch.kind == BRANCH_CALL)
        read_target(operands, &branch);
    return branch;
}

static bool fits_any(const char *const *stems, struct span word, struct branch *branch)
{
    for (; *stems; stems++)
        if (fits(&(struct mnemonic){*stems, BRANCH_INDIRECT, MAY_HAVE_SUFFIX}, word, branch))
            return true;
    return false;
}

/* Where the pc is a register like any other. */
static struct branch look_up_with_pc(const struct machine *machine, struct span word,
                                     struct span operands)
{
    word = text_take_until(&word, '.'); /* The width: .n or .w. */
    struct branch branch = look_up(machine->branches, word, operands);

    struct span registers = {operands.data, text_find(operands, '}')};
    bool returns = branch.kind == BRANCH_INDIRECT && text_starts_with(operands, "lr");
    if (registers.size < operands.size && text_ends_with(registers, "pc"))
        returns = fits_any(machine->pc_loads, word, &branch);
    else if (text_take_prefix(&operands, "pc, "))
        returns = fits_any(machine->pc_moves, word, &branch) &&
                  (text_starts_with(operands, "lr") || text_starts_with(operands, "[sp]"));
    if (returns)
        branch.kind = BRANCH_RETURN;
    return branch;
}

struct branch branch_of(uint16_t elf_machine, struct span text)
{
    const struct machine *machine = machine_of_elf(elf_machine);
    struct span word;
    do {
        word = text_take_word(&text);
        text_take_blanks(&text);
    } while (machine->prefixes && text_fits_any(word, text_equals, machine->prefixes));

    return machine->pc_loads ? look_up_with_pc(machine, word, text)
                             : look_up(machine->branches, word, text);
}
