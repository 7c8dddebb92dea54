/* Fields as text: a line for each, indented by its depth. A list of values shares its name's line,
 * and each struct in a list has one line. */
#pragma once

#include "report/views/fields.h"

/* Set `line.out` in zeroed storage. */
struct outline {
    struct text_fields line;
    unsigned depth;
    unsigned line_depth;   /* That of the fields on the open line, or 0. */
    struct buffer heading; /* Waits for a first member. */
};

/* A field_visitor. */
void outline_write(void *context, const struct field *field);
void outline_deinit(struct outline *outline);
