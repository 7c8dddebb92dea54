#include "common/unwind/rule.h"

static bool is_within(int64_t value, int64_t limit)
{
    return value >= -limit && value <= limit;
}

struct rule rule_for_call(enum rule_trust trust, unsigned base, int64_t offset)
{
    if (base >= REGISTER_COUNT || !is_within(offset, INT32_MAX))
        return (struct rule){.kind = RULE_NONE};
    return (struct rule){
        .kind = RULE_CALL,
        .trust = (uint8_t)trust,
        .base = (uint8_t)base,
        .offset = (int32_t)offset,
        .return_register = NO_REGISTER,
    };
}

struct rule rule_at_entry(const struct machine *machine, enum rule_trust trust)
{
    struct rule rule =
        rule_for_call(trust, machine->sp, machine->link == NO_REGISTER ? machine->word_size : 0);

    rule.return_register = machine->link;
    rule.return_slot = -rule.offset;
    return rule;
}

struct rule rule_of_frame_record(const struct machine *machine)
{
    struct rule rule = rule_for_call(TRUST_CODE, machine->fp, 2 * (int64_t)machine->word_size);

    rule.precision = SP_AT_LEAST;
    for (size_t i = 0; i < machine->preserved_count; i++)
        rule_place_register(
            &rule, machine, i,
            (struct place){machine->preserved[i] == machine->fp ? PLACE_FROM_CFA : PLACE_LOST,
                           -rule.offset});
    rule.return_slot = -machine->word_size;
    return rule;
}

void rule_place_register(struct rule *rule, const struct machine *machine, size_t index,
                         struct place place)
{
    if (place.kind == PLACE_REGISTER && place.at == machine->preserved[index])
        return;

    uint16_t bit = (uint16_t)(1U << index);
    if (place.kind == PLACE_LOST || place.kind == PLACE_REGISTER ||
        !is_within(place.at, (int64_t)INT16_MAX * SLOT_UNIT) || place.at % SLOT_UNIT) {
        rule->lost |= bit;
        return;
    }
    rule->saved |= bit;
    rule->slots[index] = (int16_t)((int32_t)place.at / SLOT_UNIT);
    if (place.kind == PLACE_FROM_BASE)
        rule->from_base |= bit;
}

uint32_t rule_relies_on(const struct rule *rule, const struct machine *machine)
{
    uint32_t mask = 1U << rule->base;
    uint32_t untouched =
        ~(uint32_t)(rule->saved | rule->lost) & ((1U << machine->preserved_count) - 1);

    if (rule->return_register != NO_REGISTER)
        mask |= 1U << rule->return_register;
    for (; untouched; untouched &= untouched - 1)
        mask |= 1U << machine->preserved[lowest_bit(untouched)];
    return mask;
}

void rule_place_return(struct rule *rule, struct place place)
{
    if (place.kind == PLACE_REGISTER && (uint64_t)place.at < REGISTER_COUNT) {
        rule->return_register = (uint8_t)place.at;
    } else if (place.kind >= PLACE_FROM_CFA && is_within(place.at, INT32_MAX)) {
        rule->return_slot = (int32_t)place.at;
        if (place.kind == PLACE_FROM_BASE)
            rule->from_base |= 1U << RETURN_ADDRESS_INDEX;
    } else {
        rule->kind = RULE_NONE;
    }
}
