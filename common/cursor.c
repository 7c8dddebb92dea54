#include "common/cursor.h"

uint64_t cursor_uint(struct cursor *c, size_t size)
{
    switch (size) {
    case 1:
        return cursor_u8(c);
    case 2:
        return cursor_u16(c);
    case 4:
        return cursor_u32(c);
    case 8:
        return cursor_u64(c);
    default:
        cursor_skip(c, UINT64_MAX);
        return 0;
    }
}

uint64_t cursor_integer(struct cursor *c, size_t size, bool is_signed)
{
    uint64_t sign = is_signed && size >= 1 && size <= 8 ? BIT(8 * size - 1) : 0;
    return (cursor_uint(c, size) ^ sign) - sign;
}

static uint64_t read_leb(struct cursor *c, bool is_signed)
{
    uint64_t value = 0;
    unsigned shift = 0;
    uint8_t byte;

    do {
        byte = cursor_u8(c);
        if (shift < 64) {
            value |= (uint64_t)(byte & 0x7f) << shift;
            shift += 7;
        }
    } while (byte & 0x80);
    if (is_signed && shift < 64 && (byte & 0x40))
        value |= UINT64_MAX << shift;
    return c->overrun ? 0 : value;
}

uint64_t cursor_uleb(struct cursor *c)
{
    return read_leb(c, false);
}

int64_t cursor_sleb(struct cursor *c)
{
    return (int64_t)read_leb(c, true);
}

const char *cursor_string(struct cursor *c)
{
    const uint8_t *start = c->at, *nul = memchr(start, 0, cursor_left(c));
    return cursor_skip(c, nul ? (uint64_t)(nul - start) + 1 : UINT64_MAX) ? (const char *)start
                                                                          : "";
}
