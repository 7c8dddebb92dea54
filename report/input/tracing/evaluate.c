#include "report/input/tracing/evaluate.h"

#include <inttypes.h>

#include "common/containers/sorted.h"
#include "common/containers/vec.h"

struct integer {
    uint64_t value;
    uint8_t size;
    bool is_signed;
};

/* With C's promotion of what is smaller than an int. */
static struct integer integer_of(uint64_t value, uint8_t size, bool is_signed)
{
    return (struct integer){integer_fit(value, size, is_signed), MAX(size, 4),
                            is_signed || size < 4};
}

/* C's usual arithmetic conversions. */
static struct integer in_common_type(struct integer a, struct integer other)
{
    uint8_t size = MAX(a.size, other.size);
    return integer_of(a.value, size,
                      (a.is_signed || a.size < size) && (other.is_signed || other.size < size));
}

static struct integer truth(bool value)
{
    return integer_of(value, 4, true);
}

static struct integer give_up(struct evaluation *evaluation)
{
    evaluation->failed = true;
    return truth(false);
}

/* Looks through what only passes a value on. A cast does so for strings and arrays. */
static const struct expression *resolve(struct evaluation *evaluation,
                                        const struct expression *node)
{
    while (node->operation == OP_FIRST || node->operation == OP_CAST ||
           node->operation == OP_CHOICE) {
        const struct expression *first = node->operands;
        if (node->operation != OP_CHOICE)
            node = first;
        else
            node = evaluate_number(evaluation, first) ? first->next : first->next->next;
    }
    return node;
}

/* NULL, as a failure, if it is no field. */
static const struct field_layout *resolve_field(struct evaluation *evaluation,
                                                const struct expression *node)
{
    node = resolve(evaluation, node);
    evaluation->failed |= node->operation != OP_FIELD;
    return node->operation == OP_FIELD ? node->field : NULL;
}

static struct span bytes_of(struct evaluation *evaluation, const struct field_layout *field)
{
    struct span bytes = {0};
    if (field)
        bytes = field_bytes(evaluation->tracepoint, field, evaluation->raw);
    evaluation->failed |= !bytes.data;
    return bytes;
}

struct span evaluate_bytes(struct evaluation *evaluation, const struct expression *expression)
{
    return bytes_of(evaluation, resolve_field(evaluation, expression));
}

static struct integer read_item(struct evaluation *evaluation, const struct field_layout *field,
                                uint64_t index)
{
    if (!field || !field->item_size)
        return give_up(evaluation);
    struct cursor items =
        cursor_over(bytes_of(evaluation, field), evaluation->tracepoint->kernel->swap);
    cursor_take_array(&items, index, field->item_size);
    uint64_t value = cursor_integer(&items, field->item_size, field->is_signed);
    return items.overrun ? give_up(evaluation)
                         : integer_of(value, field->item_size, field->is_signed);
}

static struct integer divide(struct evaluation *evaluation, bool remainder, struct integer a,
                             struct integer b)
{
    int64_t x = (int64_t)a.value, y = (int64_t)b.value;

    if (y == 0 || (a.is_signed && x == INT64_MIN && y == -1))
        return give_up(evaluation);
    if (a.is_signed)
        return integer_of((uint64_t)(remainder ? x % y : x / y), a.size, true);
    return integer_of(remainder ? a.value % b.value : a.value / b.value, a.size, false);
}

static struct integer shift(enum c_operation operation, struct integer a, uint64_t count)
{
    uint64_t sign = a.is_signed && a.value > INT64_MAX ? UINT64_MAX : 0;

    count %= 64;
    return integer_of(operation == OP_SHIFT_LEFT ? a.value << count
                                                 : ((a.value ^ sign) >> count) ^ sign,
                      a.size, a.is_signed);
}

static struct integer calculate(struct evaluation *evaluation, enum c_operation operation,
                                struct integer a, struct integer b)
{
    if (operation == OP_SHIFT_LEFT || operation == OP_SHIFT_RIGHT)
        return shift(operation, a, b.value);

    a = in_common_type(a, b);
    b = in_common_type(b, a);
    uint8_t size = a.size;
    bool is_signed = a.is_signed;
    uint64_t x = a.value, y = b.value;
    int order = is_signed ? ORDER((int64_t)x, (int64_t)y) : ORDER(x, y);

    switch (operation) {
    case OP_MULTIPLY:
        return integer_of(x * y, size, is_signed);
    case OP_ADD:
        return integer_of(x + y, size, is_signed);
    case OP_SUBTRACT:
        return integer_of(x - y, size, is_signed);
    case OP_BIT_AND:
        return integer_of(x & y, size, is_signed);
    case OP_BIT_XOR:
        return integer_of(x ^ y, size, is_signed);
    case OP_BIT_OR:
        return integer_of(x | y, size, is_signed);
    case OP_LESS:
        return truth(order < 0);
    case OP_LESS_OR_EQUAL:
        return truth(order <= 0);
    case OP_GREATER:
        return truth(order > 0);
    case OP_GREATER_OR_EQUAL:
        return truth(order >= 0);
    case OP_EQUAL:
        return truth(order == 0);
    case OP_UNEQUAL:
        return truth(order != 0);
    default:
        return divide(evaluation, operation == OP_REMAINDER, a, b);
    }
}

static struct integer evaluate(struct evaluation *evaluation, const struct expression *node);

/* For the operations that start from the value `a` of their first operand. */
static struct integer apply(struct evaluation *evaluation, const struct expression *node,
                            struct integer a)
{
    const struct expression *second = node->operands->next;
    struct evaluation type_only = *evaluation; /* For an operand whose failure does not count. */

    switch (node->operation) {
    case OP_FIRST:
        return a;
    case OP_CAST:
        return node->type.size ? integer_of(a.value, node->type.size, node->type.is_signed) : a;
    case OP_NEGATE:
        return integer_of(0 - a.value, a.size, a.is_signed);
    case OP_COMPLEMENT:
        return integer_of(~a.value, a.size, a.is_signed);
    case OP_NOT:
        return truth(!a.value);
    case OP_CHOICE:
        return in_common_type(evaluate(evaluation, a.value ? second : second->next),
                              evaluate(&type_only, a.value ? second->next : second));
    case OP_AND:
        return truth(a.value && evaluate_number(evaluation, second));
    case OP_OR:
        return truth(a.value || evaluate_number(evaluation, second));
    default:
        if (node->operation < OP_MULTIPLY || node->operation > OP_BIT_OR)
            return give_up(evaluation);
        return calculate(evaluation, node->operation, a, evaluate(evaluation, second));
    }
}

static struct integer evaluate(struct evaluation *evaluation, const struct expression *node)
{
    switch (node->operation) {
    case OP_NUMBER:
        return integer_of(node->number, node->type.size, node->type.is_signed);
    case OP_STRING:
        return give_up(evaluation);
    case OP_FIELD:
        return node->field->is_array ? give_up(evaluation) : read_item(evaluation, node->field, 0);
    case OP_INDEX:
        return read_item(evaluation, resolve_field(evaluation, node->operands),
                         evaluate_number(evaluation, node->operands->next));
    case OP_LENGTH:
        return integer_of(evaluate_bytes(evaluation, node->operands).size, 4, false);
    default:
        return apply(evaluation, node, evaluate(evaluation, node->operands));
    }
}

uint64_t evaluate_number(struct evaluation *evaluation, const struct expression *expression)
{
    return evaluate(evaluation, expression).value;
}

/* The name in `{ value, "name" }`. NULL for the `{ -1, NULL }` that may close a table. */
static const char *pair_name(struct evaluation *evaluation, const struct expression *pair)
{
    evaluation->failed |= pair->operation != OP_PAIR;
    if (evaluation->failed || pair->operands->next->operation != OP_STRING)
        return NULL;
    return pair->operands->next->string;
}

static void print_flags(struct evaluation *evaluation, const struct expression *operands,
                        struct buffer *out)
{
    struct integer flags = evaluate(evaluation, operands);
    uint64_t left = integer_fit(flags.value, flags.size, false);
    const char *separator = "";

    evaluation->failed |= operands->next->operation != OP_STRING;
    for (const struct expression *pair = operands->next->next; pair && left; pair = pair->next) {
        const char *name = pair_name(evaluation, pair);
        uint64_t mask = name ? evaluate_number(evaluation, pair->operands) : 0;
        mask = integer_fit(mask, flags.size, false);
        if (mask && (left & mask) == mask) {
            buffer_format(out, "%s%s", separator, name);
            separator = operands->next->string;
            left &= ~mask;
        }
    }
    if (left)
        buffer_format(out, "%s0x%" PRIx64, separator, left);
}

static void print_symbolic(struct evaluation *evaluation, const struct expression *operands,
                           struct buffer *out)
{
    struct integer value = evaluate(evaluation, operands);

    for (const struct expression *pair = operands->next; pair; pair = pair->next) {
        const char *name = pair_name(evaluation, pair);
        if (name &&
            calculate(evaluation, OP_EQUAL, value, evaluate(evaluation, pair->operands)).value) {
            buffer_format(out, "%s", name);
            return;
        }
    }
    buffer_format(out, "0x%" PRIx64, integer_fit(value.value, value.size, false));
}

static void print_hex(struct evaluation *evaluation, const struct expression *operands,
                      const char *separator, struct buffer *out)
{
    struct span bytes = evaluate_bytes(evaluation, operands);
    bytes = span_part(bytes, 0, evaluate_number(evaluation, operands->next));
    evaluation->failed |= !bytes.data;
    buffer_put_hex(out, bytes, separator);
}

static void print_array(struct evaluation *evaluation, const struct expression *operands,
                        struct buffer *out)
{
    struct cursor items =
        cursor_over(evaluate_bytes(evaluation, operands), evaluation->tracepoint->kernel->swap);
    uint64_t count = evaluate_number(evaluation, operands->next);
    size_t item_size = (size_t)evaluate_number(evaluation, operands->next->next);

    buffer_put_u8(out, '{');
    for (uint64_t i = 0; i < count && !items.overrun; i++)
        buffer_format(out, "%s0x%" PRIx64, i ? "," : "", cursor_uint(&items, item_size));
    buffer_put_u8(out, '}');
    evaluation->failed |= items.overrun;
}

/* An array of longs, shown from the top in groups of 32 bits. */
static void print_bitmask(struct evaluation *evaluation, struct span mask, struct buffer *out)
{
    const struct traced_kernel *kernel = evaluation->tracepoint->kernel;
    const char *separator = "";

    for (size_t index = mask.size / kernel->long_size; index-- > 0;) {
        struct cursor word = cursor_over(mask, kernel->swap);
        cursor_skip(&word, index * kernel->long_size);
        uint64_t bits = cursor_uint(&word, kernel->long_size);
        for (int low = 8 * kernel->long_size - 32; low >= 0; low -= 32, separator = ",")
            buffer_format(out, "%s%08" PRIx32, separator, (uint32_t)(bits >> low));
    }
}

static void print_kernel_string(const struct traced_kernel *kernel, uint64_t address,
                                struct buffer *out)
{
    size_t count = sorted_count_up_to(&kernel->strings, address, address);

    if (count && kernel->strings.items[count - 1].address == address)
        buffer_format(out, "%s", kernel->strings.items[count - 1].text);
    else
        buffer_format(out, "0x%" PRIx64, address);
}

void evaluate_text(struct evaluation *evaluation, const struct expression *expression,
                   struct buffer *out)
{
    const struct expression *node = resolve(evaluation, expression);

    if (node->operation == OP_STRING) {
        buffer_format(out, "%s", node->string);
    } else if (node->operation == OP_FIELD && node->field->is_array) {
        struct span text = text_before_nul(bytes_of(evaluation, node->field));
        buffer_put(out, text.data, text.size);
    } else if (node->operation == OP_PRINT_FLAGS) {
        print_flags(evaluation, node->operands, out);
    } else if (node->operation == OP_PRINT_SYMBOLIC) {
        print_symbolic(evaluation, node->operands, out);
    } else if (node->operation == OP_PRINT_HEX || node->operation == OP_PRINT_HEX_STRING) {
        print_hex(evaluation, node->operands, node->operation == OP_PRINT_HEX ? " " : "", out);
    } else if (node->operation == OP_PRINT_ARRAY) {
        print_array(evaluation, node->operands, out);
    } else if (node->operation == OP_PRINT_BITMASK) {
        print_bitmask(evaluation, evaluate_bytes(evaluation, node->operands), out);
    } else {
        print_kernel_string(evaluation->tracepoint->kernel, evaluate_number(evaluation, node), out);
    }
}
