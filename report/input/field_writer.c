#include "report/input/field_writer.h"

#include <inttypes.h>
#include <stdio.h>

#include "common/buffer.h"

enum { NUMBER_TEXT_SIZE = 24 };

static void put(const struct field_writer *out, enum field_kind kind, const char *name,
                struct span value)
{
    out->visit(out->context, &(struct field){.kind = kind, .name = name, .value = value});
}

static void put_text(const struct field_writer *out, enum field_kind kind, const char *name,
                     const char *text)
{
    put(out, kind, name, (struct span){(const uint8_t *)text, strlen(text)});
}

void field_unsigned(const struct field_writer *out, const char *name, uint64_t value)
{
    char text[NUMBER_TEXT_SIZE];
    (void)snprintf(text, sizeof text, "%" PRIu64, value);
    put_text(out, FIELD_NUMBER, name, text);
}

void field_signed(const struct field_writer *out, const char *name, int64_t value)
{
    char text[NUMBER_TEXT_SIZE];
    (void)snprintf(text, sizeof text, "%" PRId64, value);
    put_text(out, FIELD_NUMBER, name, text);
}

void field_boolean(const struct field_writer *out, const char *name, bool value)
{
    put_text(out, FIELD_BOOLEAN, name, value ? "true" : "false");
}

void field_unknown(const struct field_writer *out, const char *name)
{
    put_text(out, FIELD_NUMBER, name, "null");
}

void field_hex(const struct field_writer *out, const char *name, uint64_t value)
{
    char text[NUMBER_TEXT_SIZE];
    (void)snprintf(text, sizeof text, "0x%" PRIx64, value);
    field_text(out, name, text);
}

void field_hex_bytes(const struct field_writer *out, const char *name, struct span bytes)
{
    static const uint8_t digits[] = "0123456789abcdef";
    struct buffer text = {0};

    for (size_t i = 0; i < bytes.size; i++)
        buffer_put(&text, (uint8_t[]){digits[bytes.data[i] >> 4], digits[bytes.data[i] & 15]}, 2);
    field_text(out, name, buffer_text(&text));
    buffer_deinit(&text);
}

void field_text(const struct field_writer *out, const char *name, const char *text)
{
    put_text(out, FIELD_TEXT, name, text);
}

void field_padded_text(const struct field_writer *out, const char *name, struct span text)
{
    struct cursor c = cursor_over(text, false);
    const uint8_t *end = memchr(c.at, 0, text.size);
    put(out, FIELD_TEXT, name, (struct span){c.at, end ? (size_t)(end - c.at) : text.size});
}

void field_begin_array(const struct field_writer *out, const char *name)
{
    put_text(out, FIELD_ARRAY, name, "");
}

void field_begin_struct(const struct field_writer *out, const char *name)
{
    put_text(out, FIELD_STRUCT, name, "");
}

void field_end(const struct field_writer *out)
{
    put_text(out, FIELD_END, NULL, "");
}
