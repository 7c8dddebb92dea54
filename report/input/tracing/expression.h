/* The "print fmt" of a tracepoint is the argument list of a printf() in the kernel's C, after the
 * preprocessor. This parses the part of C that needs nothing but the event. */
#pragma once

#include "report/input/tracing/c_types.h"
#include "report/input/tracing/layout.h"

enum c_operation {
    OP_NUMBER,
    OP_STRING,
    OP_FIELD,
    OP_INDEX,
    OP_CAST,
    OP_CHOICE, /* a ? b : c */
    OP_PAIR,   /* { value, "name" } */

    OP_NEGATE,
    OP_NOT,
    OP_COMPLEMENT,

    OP_MULTIPLY,
    OP_DIVIDE,
    OP_REMAINDER,
    OP_ADD,
    OP_SUBTRACT,
    OP_SHIFT_LEFT,
    OP_SHIFT_RIGHT,
    OP_LESS,
    OP_LESS_OR_EQUAL,
    OP_GREATER,
    OP_GREATER_OR_EQUAL,
    OP_EQUAL,
    OP_UNEQUAL,
    OP_BIT_AND,
    OP_BIT_XOR,
    OP_BIT_OR,
    OP_AND,
    OP_OR,

    /* The helpers of include/trace/stages/stage3_trace_output.h. */
    OP_LENGTH,
    OP_FIRST, /* The value of its first operand. */
    OP_PRINT_FLAGS,
    OP_PRINT_SYMBOLIC,
    OP_PRINT_HEX,
    OP_PRINT_HEX_STRING,
    OP_PRINT_ARRAY,
    OP_PRINT_BITMASK,
};

struct expression {
    enum c_operation operation;
    struct c_type type; /* Of a number or a cast. */
    unsigned height;    /* It is limited, so evaluation may recurse. */
    union {
        uint64_t number;
        const char *string;
        const struct field_layout *field;
        const struct expression *operands; /* The first. There are as many as it needs. */
    };
    const struct expression *next; /* Among the operands or arguments. */
};

/* The first of the arguments, in `storage`. NULL, with no message, if any is not understood. */
const struct expression *
expression_parse_list(const char *text, const struct tracepoint *tracepoint, struct arena *storage);

/* `*text` is at a quote, and moves behind the closing one. NULL if there is none. */
const char *string_literal_parse(const char **text, struct arena *storage);
