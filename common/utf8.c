#include "common/utf8.h"

#include <string.h>

size_t utf8_decode(const char *text, size_t size, uint32_t *character)
{
    static const uint32_t least_of_length[] = {0, 0, 0x80, 0x800, 0x10000};
    const uint8_t *bytes = (const uint8_t *)text;

    *character = bytes[0];
    if (bytes[0] < 0x80)
        return 1;
    size_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
    if (bytes[0] < 0xc0 || bytes[0] > 0xf4 || length > size)
        return 0;

    uint32_t value = bytes[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        value = value << 6 | (bytes[i] & 0x3fU);
    }
    bool surrogate = value >= 0xd800 && value <= 0xdfff;
    if (value < least_of_length[length] || value > 0x10ffff || surrogate)
        return 0;
    *character = value;
    return length;
}

bool utf8_is_printable(uint32_t character)
{
    /* U+FFFE and U+FFFF are not allowed in XML. */
    static const struct {
        uint32_t first, last;
    } hidden[] = {{0, 0x1f}, {0x7f, 0x9f}, {0x2028, 0x202e}, {0x2066, 0x2069}, {0xfffe, 0xffff}};

    for (size_t i = 0; i < sizeof hidden / sizeof hidden[0] && character >= hidden[i].first; i++)
        if (character <= hidden[i].last)
            return false;
    return true;
}

size_t utf8_escape(const char *text, size_t size, char *escaped)
{
    static const char digits[] = "0123456789abcdef";
    char *to = escaped;

    for (size_t at = 0; at < size;) {
        uint32_t character;
        size_t length = utf8_decode(text + at, size - at, &character);
        if (length && utf8_is_printable(character)) {
            memcpy(to, text + at, length);
            to += length;
            at += length;
        } else {
            uint8_t byte = (uint8_t)text[at++];
            *to++ = '\\';
            *to++ = 'x';
            *to++ = digits[byte >> 4];
            *to++ = digits[byte & 15];
        }
    }
    return (size_t)(to - escaped);
}
