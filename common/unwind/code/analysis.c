#include "common/unwind/code/analysis.h"

#include "common/unwind/code/from_start.h"
#include "common/unwind/code/to_return.h"

enum { ENTRY_CODE_MAX = 160, X86_ENTRY_CODE_MAX = 64 };

static const struct rule outermost = {.kind = RULE_OUTERMOST, .trust = TRUST_CODE};

static bool is_firm(const struct rule *rule)
{
    return rule->kind != RULE_NONE && rule->trust > TRUST_GUESS;
}

static bool agree(const struct rule *a, const struct rule *b)
{
    return a->kind == b->kind && a->base == b->base && a->offset == b->offset &&
           a->indirect == b->indirect && a->return_register == b->return_register &&
           a->return_slot == b->return_slot;
}

/* The code that the kernel starts, in a program or in the loader, keeps no return address. */
static bool is_entry_code(const struct code *code, uint32_t position, bool exact)
{
    if (code->entry == NO_POSITION || position - code->entry >= ENTRY_CODE_MAX)
        return false;
    struct rule rule = rule_from_start(code, code->entry, position, exact);
    return rule.kind == RULE_OUTERMOST ||
           (rule.kind == RULE_CALL && rule.return_register != NO_REGISTER);
}

/* x86-64 always has tables, but for the loader's entry and the PLT of some linkers. */
static struct rule x86_rule(const struct code *code, uint32_t position, bool exact)
{
    enum { JUMP_THROUGH_GOT = 0x25ff };
    uint32_t opcode = code_data(code, position, 2);

    if (code->entry != NO_POSITION && position - code->entry < X86_ENTRY_CODE_MAX)
        return outermost;
    if (!exact || opcode != JUMP_THROUGH_GOT)
        return (struct rule){.kind = RULE_NONE};

    struct rule rule = rule_for_call(TRUST_CODE, X86_SP, 8);
    rule_place_return(&rule, (struct place){PLACE_FROM_CFA, -8});
    return rule;
}

struct rule analysis_rule(const struct code *code, uint32_t position, bool exact,
                          struct rule from_table)
{
    bool has_table = from_table.kind != RULE_NONE;

    if (code->machine->elf_machine == ELF_X86_64)
        return has_table ? from_table : x86_rule(code, position, exact);

    /* Tables hold at calls. Elsewhere .ARM.exidx ignores prologues and epilogues, and so does the
     * DWARF that Clang writes. */
    if (has_table && (!exact || from_table.kind != RULE_CALL || from_table.interrupted))
        return from_table;

    struct rule by_return = rule_by_return(code, position, exact);
    if (has_table && agree(&by_return, &from_table))
        by_return.trust = TRUST_TABLE;
    if (is_firm(&by_return))
        return by_return;
    if (!has_table && is_entry_code(code, position, exact))
        return outermost;

    struct rule by_prologue = rule_from_prologue(code, position, exact);
    if (has_table && (!is_firm(&by_prologue) || agree(&by_prologue, &from_table)) &&
        (by_return.kind == RULE_NONE || by_prologue.kind != RULE_NONE))
        return from_table;
    if (by_prologue.kind != RULE_NONE)
        return by_prologue;
    if (by_return.kind != RULE_NONE || !exact)
        return by_return;
    return rule_before_any_call(code, position);
}
