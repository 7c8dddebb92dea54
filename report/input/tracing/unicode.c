#include "report/input/tracing/unicode.h"

enum {
    HIGH_SURROGATES = 0xd800,
    LOW_SURROGATES = 0xdc00,
    SURROGATES_END = 0xe000,
    REPLACEMENT = 0xfffd,
    FIRST_PAIRED = 0x10000,
    LAST_CHARACTER = 0x10ffff,
};

static void put_character(struct buffer *out, uint32_t character)
{
    static const uint8_t leads[] = {0, 0xc0, 0xe0, 0xf0};

    if (character > LAST_CHARACTER || (character >= HIGH_SURROGATES && character < SURROGATES_END))
        character = REPLACEMENT;
    int trailing = (character >= 0x80) + (character >= 0x800) + (character >= FIRST_PAIRED);
    buffer_put_u8(out, (uint8_t)(leads[trailing] | character >> 6 * trailing));
    while (trailing-- > 0)
        buffer_put_u8(out, (uint8_t)(0x80 | (character >> 6 * trailing & 0x3f)));
}

/* 0 unless the two are a surrogate pair. */
static uint32_t join_pair(uint32_t high, uint32_t low)
{
    if (high >> 10 != HIGH_SURROGATES >> 10 || low >> 10 != LOW_SURROGATES >> 10)
        return 0;
    return FIRST_PAIRED + ((high - HIGH_SURROGATES) << 10) + (low - LOW_SURROGATES);
}

void unicode_put_units(struct buffer *out, struct cursor units, size_t unit_size)
{
    while (cursor_left(&units) >= unit_size) {
        uint32_t unit = (uint32_t)cursor_uint(&units, unit_size);
        struct cursor ahead = units;
        uint32_t joined = unit_size == 2 ? join_pair(unit, cursor_u16(&ahead)) : 0;
        if (joined)
            units = ahead;
        put_character(out, joined ? joined : unit);
    }
}

/* 0 unless `at` starts with the three bytes of a character from U+D000 to U+DFFF. */
static uint32_t surrogate_at(const uint8_t *at)
{
    if (at[0] != 0xed || at[1] >> 6 != 2 || at[2] >> 6 != 2)
        return 0;
    return 0xd000 | (at[1] & 0x3fU) << 6 | (at[2] & 0x3fU);
}

void unicode_put_modified_utf8(struct buffer *out, const char *text)
{
    for (const uint8_t *at = (const uint8_t *)text; *at;) {
        uint32_t high = surrogate_at(at), joined = high ? join_pair(high, surrogate_at(at + 3)) : 0;
        if (joined)
            put_character(out, joined);
        else
            buffer_put_u8(out, *at);
        at += joined ? 6 : 1;
    }
}
