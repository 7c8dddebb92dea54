#include "report/input/tracing/expression.h"

#include <ctype.h>
#include <stdlib.h>

#include "common/text.h"

/* Beyond these a format counts as not understood. */
enum { HEIGHT_MAX = 128, TEXT_MAX = 1 << 16 };

static const char blanks[] = " \t\n";
static const char word_characters[] =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";

/* A longer symbol stands before its prefixes. */
static const struct binary_operator {
    const char *symbol;
    enum c_operation operation;
    unsigned precedence;
} binary_operators[] = {
    {"||", OP_OR, 1},
    {"&&", OP_AND, 2},
    {"|", OP_BIT_OR, 3},
    {"^", OP_BIT_XOR, 4},
    {"&", OP_BIT_AND, 5},
    {"==", OP_EQUAL, 6},
    {"!=", OP_UNEQUAL, 6},
    {"<<", OP_SHIFT_LEFT, 8},
    {">>", OP_SHIFT_RIGHT, 8},
    {"<=", OP_LESS_OR_EQUAL, 7},
    {">=", OP_GREATER_OR_EQUAL, 7},
    {"<", OP_LESS, 7},
    {">", OP_GREATER, 7},
    {"+", OP_ADD, 9},
    {"-", OP_SUBTRACT, 9},
    {"*", OP_MULTIPLY, 10},
    {"/", OP_DIVIDE, 10},
    {"%", OP_REMAINDER, 10},
};

static const struct {
    const char *symbol;
    enum c_operation operation;
} unary_operators[] = {{"-", OP_NEGATE}, {"!", OP_NOT}, {"~", OP_COMPLEMENT}, {"+", OP_FIRST}};

enum { FIELD_NAME = 0 };

static const struct helper {
    const char *name;
    enum c_operation operation;
    unsigned operands; /* The fewest that it needs, or else FIELD_NAME. */
} helpers[] = {
    {"__get_str", OP_FIRST, FIELD_NAME},
    {"__get_rel_str", OP_FIRST, FIELD_NAME},
    {"__get_dynamic_array", OP_FIRST, FIELD_NAME},
    {"__get_rel_dynamic_array", OP_FIRST, FIELD_NAME},
    {"__get_dynamic_array_len", OP_LENGTH, FIELD_NAME},
    {"__get_rel_dynamic_array_len", OP_LENGTH, FIELD_NAME},
    {"__get_bitmask", OP_PRINT_BITMASK, FIELD_NAME},
    {"__get_rel_bitmask", OP_PRINT_BITMASK, FIELD_NAME},
    {"__get_cpumask", OP_PRINT_BITMASK, FIELD_NAME},
    {"__get_rel_cpumask", OP_PRINT_BITMASK, FIELD_NAME},
    {"__builtin_expect", OP_FIRST, 2},
    {"__print_flags", OP_PRINT_FLAGS, 2},
    {"__print_flags_u64", OP_PRINT_FLAGS, 2},
    {"__print_symbolic", OP_PRINT_SYMBOLIC, 1},
    {"__print_symbolic_u64", OP_PRINT_SYMBOLIC, 1},
    {"__print_hex", OP_PRINT_HEX, 2},
    {"__print_hex_str", OP_PRINT_HEX_STRING, 2},
    {"__print_array", OP_PRINT_ARRAY, 3},
};

/* Each parse function returns NULL for what it does not understand. */
struct parser {
    const char *at;
    const struct tracepoint *tracepoint;
    struct arena *storage;
    unsigned depth;
};

const char *string_literal_parse(const char **text, struct arena *storage)
{
    static const char letters[] = "ntr", meanings[] = "\n\t\r";
    struct buffer bytes = {0};
    const char *at = *text;

    /* Neighbouring literals are one. */
    for (; *at == '"'; at += 1 + strspn(at + 1, blanks)) {
        for (at++; *at && *at != '"'; at++) {
            bool escaped = at[0] == '\\' && at[1];
            const char *letter = escaped ? strchr(letters, *++at) : NULL;
            buffer_put(&bytes, letter ? &meanings[letter - letters] : at, 1);
        }
        if (!*at) {
            buffer_deinit(&bytes);
            return NULL;
        }
    }
    *text = at;
    const char *unescaped = buffer_text(&bytes);
    const char *string = arena_copy(storage, unescaped, bytes.size);
    buffer_deinit(&bytes);
    return string;
}

static bool looks_at(struct parser *parser, const char *symbol)
{
    parser->at += strspn(parser->at, blanks);
    return starts_with(parser->at, symbol);
}

static bool accept(struct parser *parser, const char *symbol)
{
    if (!looks_at(parser, symbol))
        return false;
    parser->at += strlen(symbol);
    return true;
}

static bool accept_word(struct parser *parser, const char *word)
{
    return looks_at(parser, word) && strspn(parser->at, word_characters) == strlen(word) &&
           accept(parser, word);
}

static struct expression *make(struct parser *parser, struct expression node)
{
    return arena_copy(parser->storage, &node, sizeof node);
}

static struct expression *combine(struct parser *parser, enum c_operation operation,
                                  const struct expression *operands)
{
    unsigned height = 0;

    for (const struct expression *operand = operands; operand; operand = operand->next)
        height = MAX(height, operand->height + 1);
    if (!operands || height > HEIGHT_MAX)
        return NULL;
    return make(parser, (struct expression){operation, .height = height, .operands = operands});
}

static struct expression *prepend(struct expression *first, const struct expression *rest)
{
    if (!first || !rest)
        return NULL;
    first->next = rest;
    return first;
}

static struct expression *parse_choice(struct parser *parser);
static struct expression *parse_unary(struct parser *parser);

static struct expression *parse_list(struct parser *parser, unsigned fewest)
{
    struct expression *first = parse_choice(parser), *last = first;
    unsigned count = 1;

    for (; last && accept(parser, ","); count++) {
        struct expression *next = parse_choice(parser);
        last->next = next;
        last = next;
    }
    return last && count >= fewest ? first : NULL;
}

static struct expression *closed_by(struct parser *parser, struct expression *inner,
                                    const char *symbol)
{
    return inner && accept(parser, symbol) ? inner : NULL;
}

static struct expression *parse_number(struct parser *parser)
{
    char *suffix;
    bool decimal = *parser->at != '0';
    uint64_t number = strtoull(parser->at, &suffix, 0);
    struct c_type type = {.size = 4, .is_signed = true};

    for (unsigned longs = 0; *suffix && strchr("uUlL", *suffix); suffix++) {
        if (*suffix == 'u' || *suffix == 'U')
            type.is_signed = false;
        else
            type.size = longs++ ? 8 : parser->tracepoint->kernel->long_size;
    }
    if (number > (decimal && type.is_signed ? INT32_MAX : UINT32_MAX))
        type.size = 8;
    if (integer_fit(number, type.size, true) > INT64_MAX)
        type.is_signed = false;
    parser->at = suffix;
    return make(parser, (struct expression){OP_NUMBER, type, .number = number});
}

static struct expression *parse_character(struct parser *parser)
{
    const char *at = parser->at;
    if (!at[0] || at[1] != '\'')
        return NULL;
    parser->at += 2;
    return make(parser, (struct expression){
                            OP_NUMBER, {.size = 4, .is_signed = true}, .number = (uint8_t)at[0]});
}

static struct expression *parse_field_name(struct parser *parser)
{
    const struct tracepoint *tracepoint = parser->tracepoint;

    for (size_t i = 0; i < tracepoint->field_count; i++)
        if (accept_word(parser, tracepoint->fields[i].name))
            return make(parser, (struct expression){OP_FIELD, .field = &tracepoint->fields[i]});
    return NULL;
}

static struct expression *parse_helper(struct parser *parser)
{
    for (const struct helper *helper = helpers; helper < helpers + COUNT_OF(helpers); helper++) {
        if (!accept_word(parser, helper->name))
            continue;
        if (!accept(parser, "("))
            return NULL;
        struct expression *operands = helper->operands == FIELD_NAME
                                          ? parse_field_name(parser)
                                          : parse_list(parser, helper->operands);
        return combine(parser, helper->operation, closed_by(parser, operands, ")"));
    }
    return NULL;
}

/* Takes "TYPE)". A typedef that we do not know is told from a constant by its `_t`. */
static bool accept_type(struct parser *parser, struct c_type *type)
{
    const char *start = parser->at + strspn(parser->at, blanks), *end = start;

    if (!isalpha((uint8_t)*start) && *start != '_')
        return false;
    while (*end == ' ' || *end == '*' || *end == '_' || isalnum((uint8_t)*end))
        end++;
    if (*end != ')')
        return false;
    struct span name = {(const uint8_t *)start, (size_t)(end - start)};
    *type = c_type_parse(name, parser->tracepoint->kernel->long_size);
    if (!type->size && !text_ends_with(name, "_t"))
        return false;
    parser->at = end + 1;
    return true;
}

static struct expression *parse_size_of(struct parser *parser)
{
    struct c_type type, result = {.size = parser->tracepoint->kernel->long_size};
    if (!accept(parser, "(") || !accept_type(parser, &type) || !type.size)
        return NULL;
    return make(parser, (struct expression){OP_NUMBER, result, .number = type.size});
}

static struct expression *parse_parentheses(struct parser *parser)
{
    struct c_type type;
    if (!accept_type(parser, &type))
        return closed_by(parser, parse_choice(parser), ")");

    struct expression *cast = combine(parser, OP_CAST, parse_unary(parser));
    if (cast)
        cast->type = type;
    return cast;
}

static struct expression *parse_primary(struct parser *parser)
{
    if (looks_at(parser, "\"")) {
        const char *string = string_literal_parse(&parser->at, parser->storage);
        return string ? make(parser, (struct expression){OP_STRING, .string = string}) : NULL;
    }
    if (isdigit((uint8_t)*parser->at))
        return parse_number(parser);
    if (accept(parser, "'"))
        return parse_character(parser);
    if (accept(parser, "REC->") || accept(parser, "(REC)->"))
        return parse_field_name(parser);
    if (accept(parser, "("))
        return parse_parentheses(parser);
    if (accept(parser, "{"))
        return combine(parser, OP_PAIR, closed_by(parser, parse_list(parser, 2), "}"));
    if (accept_word(parser, "sizeof"))
        return parse_size_of(parser);
    return parse_helper(parser);
}

static struct expression *parse_postfix(struct parser *parser)
{
    struct expression *array = parse_primary(parser);
    if (!array || !accept(parser, "["))
        return array;
    return combine(parser, OP_INDEX, prepend(array, closed_by(parser, parse_choice(parser), "]")));
}

/* All recursion passes through here. */
static struct expression *descend(struct parser *parser,
                                  struct expression *(*parse)(struct parser *parser))
{
    struct expression *inner = parser->depth++ < HEIGHT_MAX ? parse(parser) : NULL;
    parser->depth--;
    return inner;
}

static struct expression *parse_unary(struct parser *parser)
{
    for (size_t i = 0; i < COUNT_OF(unary_operators); i++)
        if (accept(parser, unary_operators[i].symbol))
            return combine(parser, unary_operators[i].operation, descend(parser, parse_unary));
    return descend(parser, parse_postfix);
}

static const struct binary_operator *peek_operator(struct parser *parser)
{
    for (size_t i = 0; i < COUNT_OF(binary_operators); i++)
        if (looks_at(parser, binary_operators[i].symbol))
            return &binary_operators[i];
    return NULL;
}

static struct expression *parse_binary(struct parser *parser, unsigned above)
{
    struct expression *left = parse_unary(parser);

    while (left) {
        const struct binary_operator *next = peek_operator(parser);
        if (!next || next->precedence <= above)
            break;
        accept(parser, next->symbol);
        left =
            combine(parser, next->operation, prepend(left, parse_binary(parser, next->precedence)));
    }
    return left;
}

static struct expression *parse_choice(struct parser *parser)
{
    struct expression *condition = parse_binary(parser, 0);
    if (!condition || !accept(parser, "?"))
        return condition;

    struct expression *if_true = closed_by(parser, descend(parser, parse_choice), ":");
    struct expression *if_false = if_true ? descend(parser, parse_choice) : NULL;
    return combine(parser, OP_CHOICE, prepend(condition, prepend(if_true, if_false)));
}

const struct expression *
expression_parse_list(const char *text, const struct tracepoint *tracepoint, struct arena *storage)
{
    struct parser parser = {text, tracepoint, storage, 0};
    const struct expression *list = strlen(text) <= TEXT_MAX ? parse_list(&parser, 1) : NULL;
    return list && !parser.at[strspn(parser.at, blanks)] ? list : NULL;
}
