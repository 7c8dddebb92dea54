/* Computes the arguments of a print format for one event. */
#pragma once

#include "report/input/tracing/expression.h"

struct evaluation {
    const struct tracepoint *tracepoint;
    struct span raw;
    bool failed; /* Set by an operand of the wrong kind, or one outside the event. */
};

/* Extended to 64 bits, by its sign if its type has one. */
uint64_t evaluate_number(struct evaluation *evaluation, const struct expression *expression);
/* What an array field holds. */
struct span evaluate_bytes(struct evaluation *evaluation, const struct expression *expression);
/* Appends what %s would show. */
void evaluate_text(struct evaluation *evaluation, const struct expression *expression,
                   struct buffer *out);
