#include "common/unwind/code/analysis.h"

#include "common/unwind/code/from_start.h"
#include "common/unwind/code/landmarks.h"
#include "common/unwind/code/snippet.h"
#include "common/unwind/code/to_return.h"

enum { ENTRY_CODE_MAX = 160, UNDECODED_ENTRY_CODE_MAX = 64 };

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

/* Without a decoder only tables help, and those lack the loader's entry and some linkers' PLT. */
static struct rule rule_without_decoder(const struct question *question)
{
    const struct code *code = question->code;
    struct rule rule = question->table_rule(question->context);

    if (rule.kind != RULE_NONE)
        return rule;
    if (code->entry != NO_POSITION && question->position - code->entry < UNDECODED_ENTRY_CODE_MAX)
        return outermost;
    if (question->exact && landmark_stub(code, question->position))
        return rule_at_entry(code->machine, TRUST_CODE);
    return rule;
}

/* Where following the code to a return has given no more than `guess`, and no table helps. */
static struct rule rule_without_table(const struct question *question, struct rule guess)
{
    if (is_entry_code(question->code, question->position, question->exact))
        return outermost;

    struct rule rule = rule_from_prologue(question->code, question->position, question->exact);
    if (!rule_is_firm(&rule)) {
        struct rule by_far_jumps = rule_by_far_jumps(question);
        if (rule_is_firm(&by_far_jumps))
            return by_far_jumps;
    }
    if (rule.kind == RULE_NONE && question->exact)
        rule = rule_before_any_call(question->code, question->position);
    if (rule.kind == RULE_NONE)
        rule = guess;
    /* Nothing has saved a return address, and nothing will need one. */
    if (rule.kind == RULE_NONE &&
        never_returns(question->code, question->position, question->exact))
        return outermost;
    return rule;
}

/* A table may leave the return address in the register that the call overwrote. That of glibc's
 * lazy binding on AArch64 has it above the CFA, which is then not the caller's sp. */
static bool holds_at_call(const struct rule *rule, const struct machine *machine)
{
    if (rule->kind != RULE_CALL)
        return rule->kind != RULE_NONE;
    if (rule->return_register != NO_REGISTER)
        return rule->return_register != machine->link;
    return rule->return_slot < 0 || rule->from_base || rule->interrupted;
}

/* At a call, tables come first. */
static struct rule rule_for_return_address(const struct question *question)
{
    struct rule rule = landmark_exception_entry(question->code, question->position);

    if (rule.kind == RULE_NONE)
        rule = question->table_rule(question->context);
    if (holds_at_call(&rule, question->code->machine))
        return rule;
    rule = rule_by_return(question);
    return rule_is_firm(&rule) ? rule : rule_without_table(question, rule);
}

/* Such a call may lie in an epilogue, which Clang's tables ignore. The frame before it is
 * another, so the rule is not taught for the call itself. */
static struct rule rule_behind_snippet(const struct question *question,
                                       const struct snippet *snippet)
{
    struct rule rule = snippet->calls_on ? (struct rule){0} : rule_by_return(question);

    return rule_is_firm(&rule) ? rule : rule_for_return_address(question);
}

/* Anywhere else the code does: .ARM.exidx ignores prologues and epilogues, and so does the DWARF
 * that Clang writes. */
static struct rule rule_for_exact_pc(const struct question *question)
{
    struct rule by_return = rule_by_return(question);
    if (rule_is_firm(&by_return))
        return by_return;
    /* The caller's rule will count on the frame that a snippet has yet to make. */
    struct snippet rest;
    if (snippet_find(question->code, question->position, &rest) && rest.makes_frame &&
        !rest.calls_on)
        return (struct rule){.kind = RULE_NONE};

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
    if (!question->code->machine->decode)
        return rule_without_decoder(question);
    if (question->exact)
        return rule_for_exact_pc(question);

    struct snippet snippet;
    if (snippet_before(question->code, question->position, &snippet) && snippet.changes_frame)
        return rule_behind_snippet(question, &snippet);

    struct known_code *known = question->known;
    struct rule rule = rule_for_return_address(question);
    if (rule_is_simple(&rule) && known_code_find(known, question->position - 2) == NO_ID)
        known_code_cover(
            known, question->position - 2, question->position,
            known_code_add_rule(known, &rule, known_code_find(known, question->position)));
    return rule;
}
