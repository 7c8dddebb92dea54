#include "report/output/json.h"

#include <math.h>

#include "common/text.h"
#include "common/utf8.h"

static void write_escaped(struct output *out, const char *text, size_t left, size_t *size)
{
    uint32_t character;

    *size = utf8_decode(text, left, &character);
    if (*size == 0) {
        output_format(out, "\\\\x%02x", (uint8_t)*text);
        *size = 1;
    } else if (character == '"' || character == '\\') {
        output_char(out, '\\');
        output_char(out, *text);
    } else if (character == '<' || !utf8_is_printable(character)) {
        output_format(out, "\\u%04x", (unsigned)character);
    } else {
        output_bytes(out, text, *size);
    }
}

/* In a script element only "</" and "<!" mean anything, so C++ names stay readable. */
static bool is_plain(const char *at, size_t left)
{
    if (*at == '<')
        return left == 1 || (at[1] != '/' && at[1] != '!');
    return *at >= ' ' && *at <= '~' && *at != '"' && *at != '\\';
}

static void write_string(struct output *out, const char *text, size_t size)
{
    output_char(out, '"');
    for (size_t step; size; text += step, size -= step) {
        for (step = 0; step < size && is_plain(text + step, size - step);)
            step++;
        if (step)
            output_bytes(out, text, step);
        else
            write_escaped(out, text, size, &step);
    }
    output_char(out, '"');
}

static inline void begin_value(struct json *json, const char *key)
{
    if (json->after_value)
        output_char(json->out, ',');
    if (key) {
        write_string(json->out, key, strlen(key));
        output_char(json->out, ':');
    }
}

static void end_value(struct json *json)
{
    json->after_value = json->depth > 0;
    if (json->depth == 0)
        output_char(json->out, '\n');
}

static void begin_group(struct json *json, const char *key, char bracket)
{
    begin_value(json, key);
    output_char(json->out, bracket);
    json->depth++;
    json->after_value = false;
}

static void end_group(struct json *json, char bracket)
{
    output_char(json->out, bracket);
    json->depth--;
    end_value(json);
}

void json_begin_object(struct json *json, const char *key)
{
    begin_group(json, key, '{');
}

void json_end_object(struct json *json)
{
    end_group(json, '}');
}

void json_begin_array(struct json *json, const char *key)
{
    begin_group(json, key, '[');
}

void json_end_array(struct json *json)
{
    end_group(json, ']');
}

void json_literal(struct json *json, const char *key, struct span value)
{
    begin_value(json, key);
    output_bytes(json->out, value.data, value.size);
    end_value(json);
}

void json_string_bytes(struct json *json, const char *key, struct span value)
{
    begin_value(json, key);
    write_string(json->out, (const char *)value.data, value.size);
    end_value(json);
}

void json_string(struct json *json, const char *key, const char *value)
{
    if (value)
        json_string_bytes(json, key, text_of(value));
    else
        json_null(json, key);
}

void json_unsigned(struct json *json, const char *key, uint64_t value)
{
    begin_value(json, key);
    output_decimal(json->out, value, 0);
    end_value(json);
}

void json_signed(struct json *json, const char *key, int64_t value)
{
    begin_value(json, key);
    if (value < 0)
        output_char(json->out, '-');
    output_decimal(json->out, value < 0 ? 0 - (uint64_t)value : (uint64_t)value, 0);
    end_value(json);
}

void json_hex(struct json *json, const char *key, uint64_t value)
{
    begin_value(json, key);
    output_text(json->out, "\"0x");
    output_hex(json->out, value, 0);
    output_char(json->out, '"');
    end_value(json);
}

void json_number(struct json *json, const char *key, double value)
{
    char digits[32];

    snprintf(digits, sizeof digits, "%.15g", value);
    json_literal(json, key, text_of(isfinite(value) ? digits : "null"));
}

void json_millionths(struct json *json, const char *key, uint64_t value)
{
    enum { MILLION = 1000000 };

    begin_value(json, key);
    output_decimal(json->out, value / MILLION, 0);
    if (value %= MILLION)
        output_char(json->out, '.');
    for (; value; value = value * 10 % MILLION)
        output_char(json->out, (char)('0' + value * 10 / MILLION));
    end_value(json);
}

void json_bool(struct json *json, const char *key, bool value)
{
    json_literal(json, key, text_of(value ? "true" : "false"));
}

void json_null(struct json *json, const char *key)
{
    json_literal(json, key, text_of("null"));
}
