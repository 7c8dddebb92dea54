#include <inttypes.h>

#include "report/input/tracing/c_types.h"
#include "report/input/tracing/event_header.h"
#include "report/input/tracing/layout.h"
#include "report/input/tracing/notation.h"

const char *tracepoint_name(const struct tracepoint *tracepoint)
{
    return tracepoint->name;
}

const struct field_layout *tracepoint_field(const struct tracepoint *tracepoint, const char *name)
{
    for (size_t i = 0; i < tracepoint->field_count; i++)
        if (strcmp(tracepoint->fields[i].name, name) == 0)
            return &tracepoint->fields[i];
    return NULL;
}

uint64_t tracepoint_number(const struct tracepoint *tracepoint, const struct field_layout *field,
                           struct span raw)
{
    struct cursor bytes =
        cursor_over(field_bytes(tracepoint, field, raw), tracepoint->kernel->swap);
    return field->shape == SHAPE_INTEGER ? field_take_item(field, &bytes) : 0;
}

struct span tracepoint_text(const struct tracepoint *tracepoint, const struct field_layout *field,
                            struct span raw)
{
    struct span bytes = field_bytes(tracepoint, field, raw);
    return field->shape == SHAPE_STRING && bytes.data ? text_before_nul(bytes) : (struct span){0};
}

static void emit_item(struct emitter *emitter, const struct field_layout *field,
                      struct cursor *bytes, const char *name)
{
    uint64_t value = field_take_item(field, bytes);

    if (field->shape == SHAPE_POINTER) {
        buffer_format(&emitter->text, "0x%" PRIx64, value);
        emit(emitter, FIELD_TEXT, name);
    } else {
        notation_integer(&emitter->text, value, field->is_signed);
        emit(emitter, FIELD_NUMBER, name);
    }
}

static void emit_field(struct emitter *emitter, const struct tracepoint *tracepoint,
                       const struct field_layout *field, struct span raw)
{
    struct span bytes = field_bytes(tracepoint, field, raw);
    struct cursor items = cursor_over(bytes, tracepoint->kernel->swap);

    if (!bytes.data) {
        buffer_format(&emitter->text, "null");
        emit(emitter, FIELD_NUMBER, field->name);
    } else if (field->shape == SHAPE_STRING) {
        buffer_put(&emitter->text, bytes.data, text_before_nul(bytes).size);
        emit(emitter, FIELD_TEXT, field->name);
    } else if (field->shape == SHAPE_BYTES) {
        notation_hex_bytes(&emitter->text, bytes, " ");
        emit(emitter, FIELD_TEXT, field->name);
    } else if (field->is_array) {
        emit(emitter, FIELD_ARRAY, field->name);
        while (cursor_left(&items) >= field->item_size)
            emit_item(emitter, field, &items, NULL);
        emit(emitter, FIELD_END, NULL);
    } else {
        emit_item(emitter, field, &items, field->name);
    }
}

void tracepoint_decode(const struct tracepoint *tracepoint, struct span raw, field_visitor *visit,
                       void *context)
{
    struct emitter emitter = {.visit = visit, .context = context};

    if (event_header_is_used_by(tracepoint))
        event_header_decode(&emitter, tracepoint, raw);
    else
        for (size_t i = tracepoint->common_count; i < tracepoint->field_count; i++)
            emit_field(&emitter, tracepoint, &tracepoint->fields[i], raw);
    buffer_deinit(&emitter.text);
}
