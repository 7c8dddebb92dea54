
#include "report/input/tracing/c_types.h"
#include "report/input/tracing/event_header.h"
#include "report/input/tracing/layout.h"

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
    return field->shape == SHAPE_INTEGER
               ? cursor_integer(&bytes, field->item_size, field->is_signed)
               : 0;
}

struct span tracepoint_text(const struct tracepoint *tracepoint, const struct field_layout *field,
                            struct span raw)
{
    struct span bytes = field_bytes(tracepoint, field, raw);
    return field->shape == SHAPE_STRING && bytes.data ? text_before_nul(bytes) : (struct span){0};
}

static void write_item(const struct field_writer *out, const struct field_layout *field,
                       struct cursor *bytes, const char *name)
{
    uint64_t value = cursor_integer(bytes, field->item_size, field->is_signed);

    if (field->shape == SHAPE_POINTER)
        field_hex(out, name, value);
    else if (field->is_signed)
        field_signed(out, name, (int64_t)value);
    else
        field_unsigned(out, name, value);
}

static void write_field(const struct field_writer *out, const struct tracepoint *tracepoint,
                        const struct field_layout *field, struct span raw)
{
    struct span bytes = field_bytes(tracepoint, field, raw);
    struct cursor items = cursor_over(bytes, tracepoint->kernel->swap);

    if (!bytes.data) {
        field_unknown(out, field->name);
    } else if (field->shape == SHAPE_STRING) {
        field_padded_text(out, field->name, bytes);
    } else if (field->shape == SHAPE_BYTES) {
        field_hex_bytes(out, field->name, bytes, " ");
    } else if (field->is_array) {
        field_begin_array(out, field->name);
        while (cursor_left(&items) >= field->item_size)
            write_item(out, field, &items, NULL);
        field_end(out);
    } else {
        write_item(out, field, &items, field->name);
    }
}

void tracepoint_decode(const struct tracepoint *tracepoint, struct span raw, field_visitor *visit,
                       void *context)
{
    struct field_writer out = {visit, context};

    if (event_header_is_used_by(tracepoint))
        event_header_decode(&out, tracepoint, raw);
    else
        for (size_t i = tracepoint->common_count; i < tracepoint->field_count; i++)
            write_field(&out, tracepoint, &tracepoint->fields[i], raw);
}
