#include "common/unwind/code/analysis.h"

#include "common/unwind/code/from_start.h"
#include "common/unwind/code/landmarks.h"
#include "common/unwind/code/to_return.h"

enum { ENTRY_CODE_MAX = 160, X86_ENTRY_CODE_MAX = 64 };

static const struct rule outermost = {.kind = RULE_OUTERMOST, .trust = TRUST_CODE};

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

/* Where following the code to a return has given no more than `guess`, and no table helps. */
static struct rule rule_without_table(const struct question *question, struct rule guess)
{
    if (is_entry_code(question->code, question->position, question->exact))
        return outermost;

    struct rule rule = rule_from_prologue(question->code, question->position, question->exact);
    if (rule.kind == RULE_NONE && question->exact)
        rule = rule_before_any_call(question->code, question->position);
    return rule.kind != RULE_NONE ? rule : guess;
}

/* At a call, tables come first. */
static struct rule rule_for_return_address(const struct question *question)
{
    struct rule rule = landmark_exception_entry(question->code, question->position);

    if (rule.kind == RULE_NONE)
        rule = question->table_rule(question->context);
    if (rule.kind != RULE_NONE)
        return rule;
    rule = rule_by_return(question);
    return rule_is_firm(&rule) ? rule : rule_without_table(question, rule);
}

/* Anywhere else the code does: .ARM.exidx ignores prologues and epilogues, and so does the DWARF
 * that Clang writes. */
static struct rule rule_for_exact_pc(const struct question *question)
{
    struct rule by_return = rule_by_return(question);
    if (rule_is_firm(&by_return))
        return by_return;

    struct rule by_table = question->table_rule(question->context);
    if (by_table.kind == RULE_NONE)
        return rule_without_table(question, by_return);
    if (by_table.kind != RULE_CALL || by_table.interrupted || agree(&by_return, &by_table))
        return by_table;

    struct rule by_prologue = rule_from_prologue(question->code, question->position, true);
    if (rule_is_firm(&by_prologue) && !agree(&by_prologue, &by_table))
        return by_prologue;
    /* A tail call whose frame is gone, unless the prologue says that there still is one. */
    return by_return.kind != RULE_NONE && by_prologue.kind == RULE_NONE ? by_return : by_table;
}

struct rule analysis_rule(const struct question *question)
{
    if (question->code->machine->elf_machine != ELF_X86_64)
        return question->exact ? rule_for_exact_pc(question) : rule_for_return_address(question);

    struct rule rule = question->table_rule(question->context);
    return rule.kind != RULE_NONE ? rule
                                  : x86_rule(question->code, question->position, question->exact);
}
