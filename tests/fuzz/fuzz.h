/* What the fuzzers share. Each defines fuzz(), and aborts where a parser breaks a promise. */
#pragma once

#include <stdlib.h>

#include "common/diag.h"
#include "report/input/tracepoint.h"

static void fuzz(struct span input);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    diag_set_level(DIAG_SILENT);
    fuzz((struct span){data, size});
    return 0;
}

static inline void require(bool promise)
{
    if (!promise)
        abort();
}

/* Reads both ends of what a parser handed out, so that the sanitizer checks its bounds. */
static inline void touch(const void *bytes, size_t size)
{
    const volatile uint8_t *at = bytes;
    if (size)
        (void)(at[0] + at[size - 1]);
}

static inline void touch_span(struct span bytes)
{
    touch(bytes.data, bytes.size);
}

static inline void touch_text(const char *text)
{
    if (text)
        touch(text, strlen(text) + 1);
}

/* The arrays and structs that are open. None may be left at the end. */
struct nesting {
    size_t depth;
    bool is_array[64];
};

/* A field_visitor, for a `struct nesting`. It checks what makes the fields valid JSON. */
static inline void check_field(void *context, const struct field *field)
{
    struct nesting *nesting = context;

    if (field->kind == FIELD_END) {
        require(nesting->depth-- > 0);
        return;
    }
    require(!field->name == (nesting->depth && nesting->is_array[nesting->depth - 1]));
    touch_text(field->name);
    touch_span(field->value);
    if (field->kind == FIELD_ARRAY || field->kind == FIELD_STRUCT) {
        require(nesting->depth < COUNT_OF(nesting->is_array));
        nesting->is_array[nesting->depth++] = field->kind == FIELD_ARRAY;
    }
}

static inline void check_tracepoint(const struct tracepoint *tracepoint, struct span raw)
{
    struct nesting nesting = {0};
    struct buffer text = {0};

    touch_text(tracepoint_name(tracepoint));
    tracepoint_decode(tracepoint, raw, check_field, &nesting);
    require(nesting.depth == 0);
    require(tracepoint_print(tracepoint, raw, &text) || text.size == 0);
    buffer_deinit(&text);
}
