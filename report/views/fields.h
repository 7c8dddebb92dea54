/* Field visitors that print: for tracepoints, and for the records and features of a recording. */
#pragma once

#include "report/input/tracepoint.h"
#include "report/output/json.h"

/* On one line, each as ` NAME=VALUE`, with arrays and structs in braces. */
struct text_fields {
    struct output *out;
    bool unspaced; /* The next field gets no space before it. */
};

void text_fields_write(void *text_fields, const struct field *field);

/* As members of the object that is open. */
struct json_fields {
    struct json *json;
    uint64_t arrays; /* A bit for each open container, innermost lowest. Fields nest less deeply. */
};

void json_fields_write(void *json_fields, const struct field *field);
