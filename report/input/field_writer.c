#include "report/input/field_writer.h"

#include <inttypes.h>
#include <stdio.h>

#include "common/text.h"

enum { NUMBER_TEXT_SIZE = 24 };

void field_put(const struct field_writer *out, enum field_kind kind, const char *name,
               struct span value)
{
    out->visit(out->context, &(struct field){kind, name, value.data ? value : text_of("")});
}

void field_unsigned(const struct field_writer *out, const char *name, uint64_t value)
{
    char text[NUMBER_TEXT_SIZE];
    (void)snprintf(text, sizeof text, "%" PRIu64, value);
    field_put(out, FIELD_NUMBER, name, text_of(text));
}

void field_signed(const struct field_writer *out, const char *name, int64_t value)
{
    char text[NUMBER_TEXT_SIZE];
    (void)snprintf(text, sizeof text, "%" PRId64, value);
    field_put(out, FIELD_NUMBER, name, text_of(text));
}

void field_boolean(const struct field_writer *out, const char *name, bool value)
{
    field_put(out, FIELD_BOOLEAN, name, text_of(value ? "true" : "false"));
}

void field_unknown(const struct field_writer *out, const char *name)
{
    field_put(out, FIELD_NUMBER, name, text_of("null"));
}

void field_hex(const struct field_writer *out, const char *name, uint64_t value)
{
    char text[NUMBER_TEXT_SIZE];
    (void)snprintf(text, sizeof text, "0x%" PRIx64, value);
    field_text(out, name, text);
}

void field_hex_bytes(const struct field_writer *out, const char *name, struct span bytes,
                     const char *separator)
{
    struct buffer text = {0};

    buffer_put_hex(&text, bytes, separator);
    field_put(out, FIELD_TEXT, name, buffer_span(&text));
    buffer_deinit(&text);
}

void field_text(const struct field_writer *out, const char *name, const char *text)
{
    field_put(out, FIELD_TEXT, name, text_of(text));
}

void field_padded_text(const struct field_writer *out, const char *name, struct span text)
{
    field_put(out, FIELD_TEXT, name, text_before_nul(text));
}

void field_begin_array(const struct field_writer *out, const char *name)
{
    field_put(out, FIELD_ARRAY, name, text_of(""));
}

void field_begin_struct(const struct field_writer *out, const char *name)
{
    field_put(out, FIELD_STRUCT, name, text_of(""));
}

void field_end(const struct field_writer *out)
{
    field_put(out, FIELD_END, NULL, text_of(""));
}
