#include "common/unwind/go_rule.h"

#include "common/text.h"
#include "common/unwind/code/to_return.h"

static bool is_one_of(const struct go_function *function, const char *const *names)
{
    struct span name = text_of(function->name);
    return text_take_prefix(&name, "runtime.") && text_fits_any(name, text_equals, names);
}

/* Before Go 1.17 the runtime knew these by name. A callback from C switches to its goroutine's
 * stack, but makes a frame there that leads on to the call into C. */
static unsigned flags_of(const struct go_function *function)
{
    if (is_one_of(function, WORD_LIST("goexit", "mstart", "rt0_go", "sigtramp")))
        return GO_TOP_FRAME;
    if (is_one_of(function, WORD_LIST("mcall", "morestack", "systemstack", "asmcgocall",
                                      "nanotime1", "walltime1")))
        return GO_WRITES_SP;
    return is_one_of(function, WORD_LIST("cgocallback")) ? 0 : function->flags;
}

bool go_is_returned_into(const struct go_function *function)
{
    return is_one_of(function, WORD_LIST("goexit", "systemstack_switch"));
}

/* The scheduler, the collector and C run on the thread's own stack, and a sample copies only that.
 * So the function that switched to it is a root, unless its code shows the way back. */
static struct rule rule_across_stacks(const struct question *question)
{
    struct rule rule =
        question->code->machine->decode ? rule_by_return(question) : (struct rule){0};

    rule.may_be_root = true;
    return rule_is_firm(&rule) ? rule : (struct rule){.kind = RULE_OUTERMOST, .trust = TRUST_TABLE};
}

struct rule go_rule(const struct go_table *table, const struct go_function *function,
                    const struct question *question)
{
    const struct machine *machine = question->code->machine;
    uint64_t address = MIN(question->code->address + question->position, function->end - 1);
    int32_t size = go_table_frame_size(table, function, address);
    unsigned flags = flags_of(function);

    if (flags & GO_TOP_FRAME)
        return (struct rule){.kind = RULE_OUTERMOST, .trust = TRUST_TABLE};
    if (flags & GO_WRITES_SP)
        return rule_across_stacks(question);
    bool is_injected = is_one_of(function, WORD_LIST("asyncPreempt", "sigpanic", "sigpanic0"));
    if (flags & GO_ASSEMBLY && !is_injected && !go_is_returned_into(function) && machine->decode) {
        /* The assembler does not count every way of moving the sp. */
        struct rule rule = rule_by_return(question);
        if (rule_is_firm(&rule))
            return rule;
    }
    if (size < 0 || size > INT32_MAX / 2)
        return (struct rule){.kind = RULE_NONE};

    /* No register survives a call. A link register is saved at the very bottom of the frame. */
    struct rule rule = rule_at_entry(machine, TRUST_TABLE);
    bool has_link = machine->link != NO_REGISTER;
    rule.offset += size;
    if (size)
        rule.lost = UINT16_MAX;
    if (has_link && size) {
        rule.return_register = NO_REGISTER;
        rule.return_slot = -size;
    }

    /* A signal handler makes it seem that these were called, and pushes the link register first. */
    rule.interrupted = is_injected;
    if (rule.interrupted && has_link) {
        int32_t pushed = machine->word_size == 8 ? 16 : 4;
        rule.offset += pushed;
        rule.return_slot -= pushed;
        rule.addend = -pushed;
    }
    return rule;
}
