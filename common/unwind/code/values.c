#include "common/unwind/code/values.h"

static const struct value unknown = {.kind = VALUE_UNKNOWN};

void values_init(struct values *values, const struct machine *machine)
{
    enum { S = VALUE_SUM };
    /* A copy of this costs a third of what a loop does. */
    static const struct value originals[REGISTER_COUNT] = {
        {0, S, 0},  {0, S, 1},  {0, S, 2},  {0, S, 3},  {0, S, 4},  {0, S, 5},  {0, S, 6},
        {0, S, 7},  {0, S, 8},  {0, S, 9},  {0, S, 10}, {0, S, 11}, {0, S, 12}, {0, S, 13},
        {0, S, 14}, {0, S, 15}, {0, S, 16}, {0, S, 17}, {0, S, 18}, {0, S, 19}, {0, S, 20},
        {0, S, 21}, {0, S, 22}, {0, S, 23}, {0, S, 24}, {0, S, 25}, {0, S, 26}, {0, S, 27},
        {0, S, 28}, {0, S, 29}, {0, S, 30}, {0, S, 31}, {0, S, 32}};

    memcpy(values->registers, originals, machine->pc * sizeof *originals);
    values->registers[machine->pc] = unknown;
    values->changed = values->store_count = 0;
}

static struct value sum(struct value value, uint32_t addend)
{
    if (value.kind == VALUE_LOADED && addend != 0)
        return unknown;
    value.offset = (int32_t)((uint32_t)value.offset + addend);
    return value;
}

static struct value scaled_sum(struct value value, struct value operand, int32_t scale)
{
    if (operand.kind == VALUE_CONSTANT)
        return sum(value, (uint32_t)operand.offset * (uint32_t)scale);
    if (value.kind == VALUE_CONSTANT && scale == 1)
        return sum(operand, (uint32_t)value.offset);
    return unknown;
}

static struct value with_high_half(struct value value, int32_t high_half)
{
    if (value.kind != VALUE_CONSTANT)
        return unknown;
    value.offset = (int32_t)((uint32_t)high_half << 16 | ((uint32_t)value.offset & 0xffff));
    return value;
}

static struct store *find_store(struct values *values, struct value address)
{
    for (struct store *store = values->stores; store < values->stores + values->store_count;
         store++)
        if (store->address.offset == address.offset && store->address.base == address.base)
            return store;
    return NULL;
}

static inline struct value load(struct values *values, const struct machine *machine,
                                struct value address)
{
    if (address.kind != VALUE_SUM)
        return unknown;

    const struct store *store = find_store(values, address);
    if (store)
        return store->value;
    if (address.base == machine->sp && address.offset < 0)
        return unknown; /* Nothing lives below the sp. */
    address.kind = VALUE_LOADED;
    return address;
}

static void store(struct values *values, struct value address, struct value value, bool is_save)
{
    if (address.kind != VALUE_SUM)
        return;

    struct store *earlier = find_store(values, address);
    if (earlier)
        earlier->value = value;
    else if (is_save && values->store_count < STORES_MAX)
        values->stores[values->store_count++] = (struct store){address, value};
}

/* Only stores that may save the caller's registers are worth remembering. */
static bool is_save(const struct machine *machine, const struct decoded *instruction,
                    unsigned number, struct value value)
{
    if (instruction->source != machine->sp &&
        (machine->saves_by_push || instruction->source != machine->fp))
        return false;
    if (instruction->writeback < 0 || number == machine->link)
        return true;
    return (value.kind == VALUE_LOADED || value_is_original(value, number)) &&
           machine_preserved_index(machine, number) >= 0;
}

static inline void set(struct values *values, unsigned number, struct value value)
{
    values->changed |= 1U << number;
    values->registers[number] = value;
}

static NEVER_INLINE void transfer(struct values *values, const struct machine *machine,
                                  const struct decoded *instruction)
{
    struct value base = values->registers[instruction->source];
    uint32_t offset = (uint32_t)instruction->value, step = machine->word_size;

    if (instruction->reversed) {
        offset += step;
        step = 0 - step;
    }
    for (uint32_t left = instruction->registers; left; left &= left - 1, offset += step) {
        unsigned number = lowest_bit(left);
        struct value value = values->registers[number];
        if (instruction->operation == DO_LOAD) {
            set(values, number, load(values, machine, sum(base, offset)));
            continue;
        }
        bool saves = is_save(machine, instruction, number, value);
        store(values, sum(base, offset), value, saves);
        values->changed |= (uint32_t)saves << number;
    }
    if (instruction->writeback)
        set(values, instruction->source, sum(base, (uint32_t)instruction->writeback));
}

/* Most stores are not to the frame, and can neither save a register nor overwrite a saved one. */
static inline bool is_idle_store(const struct values *values, const struct machine *machine,
                                 const struct decoded *instruction)
{
    return !instruction->writeback && !values->store_count && instruction->source != machine->sp &&
           instruction->source != machine->fp;
}

void values_execute(struct values *values, const struct machine *machine,
                    const struct decoded *instruction)
{
    const struct value *registers = values->registers;

    switch (instruction->operation) {
    case DO_CONSTANT:
        set(values, instruction->destination,
            (struct value){.kind = VALUE_CONSTANT, .offset = instruction->value});
        break;
    case DO_SET_HIGH_HALF:
        set(values, instruction->destination,
            with_high_half(registers[instruction->destination], instruction->value));
        break;
    case DO_ADD:
        set(values, instruction->destination,
            sum(registers[instruction->source], (uint32_t)instruction->value));
        break;
    case DO_ADD_SCALED:
        set(values, instruction->destination,
            scaled_sum(registers[instruction->source], registers[instruction->operand],
                       instruction->value));
        break;
    case DO_LOAD:
        if (instruction->writeback || registers[instruction->source].kind == VALUE_SUM)
            transfer(values, machine, instruction);
        else
            values_forget(values, instruction->registers);
        break;
    case DO_STORE:
        if (!is_idle_store(values, machine, instruction))
            transfer(values, machine, instruction);
        break;
    case DO_CALL:
        values_forget(values, machine->changed_by_calls);
        break;
    case DO_SYSTEM_CALL:
        values->registers[0] = unknown;
        break;
    default:
        break;
    }
    values_forget(values, instruction->clobbers);
}

const struct store *values_find_saved(const struct values *values, const struct machine *machine,
                                      unsigned number)
{
    struct value sp = values->registers[machine->sp];

    for (const struct store *store = values->stores; store < values->stores + values->store_count;
         store++) {
        bool is_popped =
            value_is_from(sp, VALUE_SUM, machine->sp) && store->address.offset < sp.offset;
        if (value_is_original(store->value, number) && store->address.base == machine->sp &&
            !is_popped)
            return store;
    }
    return NULL;
}

struct value values_unwind(struct values *values, const struct machine *machine,
                           const struct rule *rule)
{
    struct value cfa = sum(values->registers[rule->base], (uint32_t)rule->offset);
    struct value return_address = rule->return_register == NO_REGISTER
                                      ? load(values, machine, sum(cfa, (uint32_t)rule->return_slot))
                                      : values->registers[rule->return_register];

    for (unsigned i = 0; i < machine->preserved_count; i++) {
        struct value *value = &values->registers[machine->preserved[i]];
        if (rule->saved >> i & 1)
            *value = load(values, machine, sum(cfa, (uint32_t)rule_slot(rule, i)));
        else if (rule->lost >> i & 1)
            *value = unknown;
    }
    values->registers[machine->sp] = cfa;
    return return_address;
}
