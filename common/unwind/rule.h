/* A rule: how to get from a frame, at one pc, to its caller. Unwind tables, libunwind and code
 * analysis all give their answer in this form. The CFA is the caller's sp. */
#pragma once

#include "common/machine/machine.h"

enum rule_kind {
    RULE_NONE,
    RULE_CALL,
    RULE_SIGNAL,    /* The kernel saved all registers at sp + offset. */
    RULE_OUTERMOST, /* A thread starts here. */
};

/* The less a rule is trusted, the more is asked of the return address that it yields. */
enum rule_trust {
    TRUST_GUESS, /* From code that could be read another way. */
    TRUST_CODE,  /* From following the code to a return, or from its prologue. */
    TRUST_TABLE,
};

/* What a rule's CFA says of the caller's sp. */
enum rule_precision {
    SP_EXACT,
    SP_AT_LEAST, /* A frame record tells nothing of what the frame has above it. */
    SP_AT_MOST,  /* Some of the caller's frame, or all of this one, may be popped already. */
};

enum { RETURN_ADDRESS_INDEX = PRESERVED_MAX, SLOT_UNIT = 4 };

struct rule {
    uint8_t kind, trust, precision;
    uint8_t base;            /* CFA = base + offset, */
    bool indirect;           /* or else *(base + offset) + addend. */
    bool interrupted;        /* The caller made no call: a signal stopped it. */
    bool may_be_root;        /* Where it leads nowhere, this frame is the first on its stack. */
    uint8_t return_register; /* NO_REGISTER if the return address is in its slot. */

    /* Where a RULE_CALL is `interrupted`, the caller's link register is at CFA + addend. */

    /* Masks by the index of a preserved register, or RETURN_ADDRESS_INDEX. A register that is
     * neither saved nor lost is unchanged. A slot counts from the CFA unless it is `from_base`. */
    uint16_t saved, lost, from_base;
    int32_t offset, addend, return_slot;
    int16_t slots[PRESERVED_MAX]; /* In SLOT_UNITs, which keeps a rule cheap to copy. */
};

static inline int32_t rule_slot(const struct rule *rule, size_t index)
{
    return rule->slots[index] * SLOT_UNIT;
}

/* Where a value of the caller is. */
struct place {
    enum { PLACE_LOST, PLACE_REGISTER, PLACE_FROM_CFA, PLACE_FROM_BASE } kind;
    int64_t at; /* A register, or the offset of a slot. */
};

static inline bool rule_is_firm(const struct rule *rule)
{
    return rule->kind != RULE_NONE && rule->trust > TRUST_GUESS;
}

/* Whether it is firm, and has no more than a register plus a constant for its CFA and slots. */
static inline bool rule_is_simple(const struct rule *rule)
{
    return rule->kind == RULE_CALL && rule_is_firm(rule) && !rule->indirect && !rule->from_base &&
           !rule->interrupted && !rule->may_be_root && rule->precision == SP_EXACT;
}

/* Whether the CFA is the sp plus a constant and the return address is in a slot, as for most. */
static inline bool rule_is_plain(const struct rule *rule, const struct machine *machine)
{
    return rule->kind == RULE_CALL && rule->base == machine->sp && rule->offset > 0 &&
           rule->return_register == NO_REGISTER && rule->return_slot < 0 &&
           rule->return_slot >= -rule->offset && !rule->indirect && !rule->interrupted &&
           !rule->from_base && !rule->may_be_root;
}

/* A RULE_CALL in which every register is unchanged, or RULE_NONE if the numbers make no sense. */
struct rule rule_for_call(enum rule_trust trust, unsigned base, int64_t offset);
/* For the first instruction of a function, and all of one that makes no frame. */
struct rule rule_at_entry(const struct machine *machine, enum rule_trust trust);
/* By a frame pointer, which points to the caller's, with the return address above that. */
struct rule rule_of_frame_record(const struct machine *machine);
/* For the preserved register with that index. */
void rule_place_register(struct rule *rule, const struct machine *machine, size_t index,
                         struct place place);
/* Turns the rule into RULE_NONE if it cannot hold that place. */
void rule_place_return(struct rule *rule, struct place place);
/* A mask of the registers that it reads, or says still hold the caller's values. */
uint32_t rule_relies_on(const struct rule *rule, const struct machine *machine);
