/* Hands decoded fields to a visitor. A value is put together in `text`, then emitted. */
#pragma once

#include "report/input/tracepoint.h"

struct emitter {
    field_visitor *visit;
    void *context;
    struct buffer text;
};

static inline void emit(struct emitter *emitter, enum field_kind kind, const char *name)
{
    buffer_text(&emitter->text); /* So that even an empty value has data. */
    struct span value = buffer_span(&emitter->text);
    emitter->visit(emitter->context, &(struct field){kind, name, value});
    emitter->text.size = 0;
}
