#include "report/input/tracing/event_header_value.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "report/input/tracing/notation.h"
#include "report/input/tracing/unicode.h"

enum value_format {
    FORMAT_UNSIGNED = 1,
    FORMAT_SIGNED,
    FORMAT_HEX,
    FORMAT_ERRNO,
    FORMAT_PID,
    FORMAT_TIME,
    FORMAT_BOOLEAN,
    FORMAT_FLOAT,
    FORMAT_HEX_BYTES,
    FORMAT_LATIN1,
    FORMAT_UTF,
    FORMAT_UTF_MARKED,
    FORMAT_XML,
    FORMAT_JSON,
    FORMAT_UUID,
    FORMAT_PORT,
    FORMAT_IP_ADDRESS,
    FORMAT_OLD_IP_ADDRESS,
};

struct field_value {
    struct span bytes;
    size_t unit; /* The size of a character. */
    bool swap;
};

static uint64_t unsigned_of(const struct field_value *value)
{
    struct cursor bytes = cursor_over(value->bytes, value->swap);
    return cursor_uint(&bytes, value->bytes.size);
}

static int64_t signed_of(const struct field_value *value)
{
    struct cursor bytes = cursor_over(value->bytes, value->swap);
    return (int64_t)cursor_integer(&bytes, value->bytes.size, true);
}

static enum field_kind write_unsigned(struct buffer *out, const struct field_value *value)
{
    buffer_format(out, "%" PRIu64, unsigned_of(value));
    return FIELD_NUMBER;
}

static enum field_kind write_signed(struct buffer *out, const struct field_value *value)
{
    buffer_format(out, "%" PRId64, signed_of(value));
    return FIELD_NUMBER;
}

static enum field_kind write_hex(struct buffer *out, const struct field_value *value)
{
    buffer_format(out, "0x%" PRIX64, unsigned_of(value));
    return FIELD_TEXT;
}

static enum field_kind write_errno(struct buffer *out, const struct field_value *value)
{
    notation_errno(out, (int32_t)signed_of(value));
    return FIELD_TEXT;
}

static enum field_kind write_time(struct buffer *out, const struct field_value *value)
{
    time_t seconds = (time_t)signed_of(value);
    const struct tm *date = seconds == signed_of(value) ? gmtime(&seconds) : NULL;

    if (date)
        buffer_format(out, "%04lld-%02d-%02dT%02d:%02d:%02d", date->tm_year + 1900LL,
                      date->tm_mon + 1, date->tm_mday, date->tm_hour, date->tm_min, date->tm_sec);
    else
        buffer_format(out, "TIME(%" PRId64 ")", signed_of(value));
    return FIELD_TEXT;
}

static enum field_kind write_boolean(struct buffer *out, const struct field_value *value)
{
    if (unsigned_of(value) > 1)
        return value->bytes.size == 4 ? write_signed(out, value) : write_unsigned(out, value);
    buffer_format(out, "%s", unsigned_of(value) ? "true" : "false");
    return FIELD_BOOLEAN;
}

static enum field_kind write_float(struct buffer *out, const struct field_value *value)
{
    union {
        uint32_t bits;
        float number;
    } narrow = {(uint32_t)unsigned_of(value)};
    union {
        uint64_t bits;
        double number;
    } wide = {unsigned_of(value)};
    bool is_narrow = value->bytes.size == sizeof narrow;
    double number = is_narrow ? narrow.number : wide.number;

    /* JSON has no numbers for these. MinGW's isfinite() does not pass -Wconversion. */
    if (!(fabs(number) <= DBL_MAX)) {
        buffer_format(out, "%s%s", signed_of(value) < 0 ? "-" : "",
                      fabs(number) > 0 ? "inf" : "nan");
        return FIELD_TEXT;
    }
    /* The fewest digits that read back as the same number. */
    char text[32];
    for (int digits = is_narrow ? FLT_DIG : DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, number);
        if ((is_narrow ? strtof(text, NULL) : strtod(text, NULL)) == number)
            break;
    }
    buffer_format(out, "%s", text);
    return FIELD_NUMBER;
}

static enum field_kind write_hex_bytes(struct buffer *out, const struct field_value *value)
{
    buffer_put_hex(out, value->bytes, " ");
    return FIELD_TEXT;
}

static enum field_kind write_utf(struct buffer *out, const struct field_value *value)
{
    struct cursor units = cursor_over(value->bytes, value->swap);

    if (value->unit == 1)
        buffer_put(out, value->bytes.data, value->bytes.size);
    else
        unicode_put_units(out, units, value->unit);
    return FIELD_TEXT;
}

static enum field_kind write_latin1(struct buffer *out, const struct field_value *value)
{
    unicode_put_units(out, cursor_over(value->bytes, value->swap), value->unit);
    return FIELD_TEXT;
}

/* A byte order mark overrules the encoding. */
static enum field_kind write_marked_utf(struct buffer *out, const struct field_value *value)
{
    static const struct {
        const char *bytes;
        size_t size, unit;
        bool big_endian;
    } marks[] = {
        {"\xff\xfe\0\0", 4, 4, false}, {"\0\0\xfe\xff", 4, 4, true},  {"\xff\xfe", 2, 2, false},
        {"\xfe\xff", 2, 2, true},      {"\xef\xbb\xbf", 3, 1, false},
    };
    struct span bytes = value->bytes;

    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        size_t size = marks[i].size;
        if (bytes.size >= size && memcmp(bytes.data, marks[i].bytes, size) == 0)
            return write_utf(out,
                             &(struct field_value){span_from(bytes, size), marks[i].unit,
                                                   marks[i].big_endian != machine_is_big_endian()});
    }
    return write_utf(out, value);
}

static enum field_kind write_uuid(struct buffer *out, const struct field_value *value)
{
    notation_uuid(out, value->bytes.data);
    return FIELD_TEXT;
}

static enum field_kind write_port(struct buffer *out, const struct field_value *value)
{
    return write_unsigned(out,
                          &(struct field_value){value->bytes, .swap = !machine_is_big_endian()});
}

static enum field_kind write_ip_address(struct buffer *out, const struct field_value *value)
{
    if (value->bytes.size == IPV4_SIZE)
        notation_ipv4(out, value->bytes.data);
    else
        notation_ipv6(out, value->bytes.data);
    return FIELD_TEXT;
}

enum { ANY_LENGTH = 0 };

static const struct format_rule {
    enum field_kind (*write)(struct buffer *out, const struct field_value *value);
    unsigned sizes; /* Each size that a value may have is a bit of its own. */
} formats[] = {
    [FORMAT_UNSIGNED] = {write_unsigned, 1 | 2 | 4 | 8},
    [FORMAT_SIGNED] = {write_signed, 1 | 2 | 4 | 8},
    [FORMAT_HEX] = {write_hex, 1 | 2 | 4 | 8},
    [FORMAT_ERRNO] = {write_errno, 4},
    [FORMAT_PID] = {write_signed, 4},
    [FORMAT_TIME] = {write_time, 4 | 8},
    [FORMAT_BOOLEAN] = {write_boolean, 1 | 2 | 4},
    [FORMAT_FLOAT] = {write_float, 4 | 8},
    [FORMAT_HEX_BYTES] = {write_hex_bytes, ANY_LENGTH},
    [FORMAT_LATIN1] = {write_latin1, ANY_LENGTH},
    [FORMAT_UTF] = {write_utf, ANY_LENGTH},
    [FORMAT_UTF_MARKED] = {write_marked_utf, ANY_LENGTH},
    [FORMAT_XML] = {write_marked_utf, ANY_LENGTH},
    [FORMAT_JSON] = {write_marked_utf, ANY_LENGTH},
    [FORMAT_UUID] = {write_uuid, UUID_SIZE},
    [FORMAT_PORT] = {write_port, 2},
    [FORMAT_IP_ADDRESS] = {write_ip_address, IPV4_SIZE | IPV6_SIZE},
    [FORMAT_OLD_IP_ADDRESS] = {write_ip_address, IPV4_SIZE | IPV6_SIZE},
};

enum extent { EXTENT_ONE_UNIT, EXTENT_TERMINATED, EXTENT_COUNTED };

static const struct encoding_rule {
    enum extent extent;
    uint8_t unit;
    enum value_format usual; /* For a format that is absent, unknown or does not fit. */
} encodings[] = {
    [ENCODING_VALUE8] = {EXTENT_ONE_UNIT, 1, FORMAT_UNSIGNED},
    [ENCODING_VALUE16] = {EXTENT_ONE_UNIT, 2, FORMAT_UNSIGNED},
    [ENCODING_VALUE32] = {EXTENT_ONE_UNIT, 4, FORMAT_UNSIGNED},
    [ENCODING_VALUE64] = {EXTENT_ONE_UNIT, 8, FORMAT_UNSIGNED},
    [ENCODING_VALUE128] = {EXTENT_ONE_UNIT, 16, FORMAT_HEX_BYTES},
    [ENCODING_TERMINATED8] = {EXTENT_TERMINATED, 1, FORMAT_UTF},
    [ENCODING_TERMINATED16] = {EXTENT_TERMINATED, 2, FORMAT_UTF},
    [ENCODING_TERMINATED32] = {EXTENT_TERMINATED, 4, FORMAT_UTF},
    [ENCODING_COUNTED8] = {EXTENT_COUNTED, 1, FORMAT_UTF},
    [ENCODING_COUNTED16] = {EXTENT_COUNTED, 2, FORMAT_UTF},
    [ENCODING_COUNTED32] = {EXTENT_COUNTED, 4, FORMAT_UTF},
    [ENCODING_COUNTED_BINARY] = {EXTENT_COUNTED, 1, FORMAT_HEX_BYTES},
};

static struct span take_bytes(const struct encoding_rule *encoding, struct cursor *payload)
{
    if (encoding->extent == EXTENT_ONE_UNIT)
        return cursor_take(payload, encoding->unit);
    if (encoding->extent == EXTENT_COUNTED)
        return cursor_take_array(payload, cursor_u16(payload), encoding->unit);

    struct span text = {payload->at, 0};
    while (cursor_uint(payload, encoding->unit))
        text.size += encoding->unit;
    return text;
}

static bool format_fits(const struct format_rule *format, const struct field_value *value)
{
    size_t size = value->bytes.size;

    if (format->sizes == ANY_LENGTH)
        return value->unit <= sizeof(uint32_t) || format->write == write_hex_bytes;
    return count_bits(size) == 1 && (format->sizes & size);
}

bool event_header_value_write(const struct field_writer *out, const char *name,
                              uint8_t encoding_number, uint8_t format_number,
                              struct cursor *payload, struct buffer *scratch)
{
    if (encoding_number >= COUNT_OF(encodings) || !encodings[encoding_number].unit)
        return false;
    const struct encoding_rule *encoding = &encodings[encoding_number];
    struct field_value value = {take_bytes(encoding, payload), encoding->unit, payload->swap};
    if (payload->overrun)
        return false;

    const struct format_rule *usual = &formats[encoding->usual];
    const struct format_rule *format =
        format_number > 0 && format_number < COUNT_OF(formats) ? &formats[format_number] : usual;

    /* Counted bytes may also hold a value of fixed size, or none. Other strings are only text. */
    bool is_sized = format->sizes != ANY_LENGTH;
    bool is_nullable = is_sized && encoding->extent == EXTENT_COUNTED && encoding->unit == 1;
    if (is_nullable && value.bytes.size == 0) {
        field_unknown(out, name);
        return true;
    }
    if (is_sized && !is_nullable && encoding->extent != EXTENT_ONE_UNIT)
        format = usual;
    else if (!format_fits(format, &value))
        format = is_nullable ? &formats[FORMAT_HEX_BYTES] : usual;
    scratch->size = 0;
    enum field_kind kind = format->write(scratch, &value);
    field_put(out, kind, name, buffer_span(scratch));
    return true;
}
