/* Reading bytes that we did not write. A read past the end yields zero and sets `overrun`, so a
 * parser reads straight through and checks once. Nothing needs to be aligned. */
#pragma once

#include <stdbool.h>
#include <string.h>

#include "common/compiler.h"

/* Bytes that someone else owns. */
struct span {
    const uint8_t *data;
    size_t size;
};

struct cursor {
    const uint8_t *at, *end;
    bool swap; /* The bytes are in the other order than this machine's. */
    bool overrun;
};

/* Empty, with no data, unless the whole part lies inside. */
static inline struct span span_part(struct span whole, uint64_t offset, uint64_t size)
{
    if (!whole.data || offset > whole.size || size > whole.size - offset)
        return (struct span){0};
    return (struct span){whole.data + offset, (size_t)size};
}

static inline struct span span_from(struct span whole, uint64_t offset)
{
    return span_part(whole, offset, (uint64_t)whole.size - offset);
}

static inline uint64_t load_u64(const void *at)
{
    uint64_t value;
    memcpy(&value, at, sizeof value);
    return value;
}

static inline uint32_t load_u32(const void *at)
{
    uint32_t value;
    memcpy(&value, at, sizeof value);
    return value;
}

static inline uint16_t load_u16(const void *at)
{
    uint16_t value;
    memcpy(&value, at, sizeof value);
    return value;
}

static inline bool machine_is_big_endian(void)
{
    return load_u16("\0\1") == 1;
}

static inline struct cursor cursor_over(struct span bytes, bool swap)
{
    const uint8_t *at = bytes.data ? bytes.data : (const uint8_t *)"";
    return (struct cursor){.at = at, .end = at + bytes.size, .swap = swap};
}

static inline size_t cursor_left(const struct cursor *c)
{
    return (size_t)(c->end - c->at);
}

/* Steps over `size` bytes, if there are so many. */
static inline bool cursor_skip(struct cursor *c, uint64_t size)
{
    if (UNLIKELY(size > cursor_left(c))) {
        c->at = c->end;
        c->overrun = true;
        return false;
    }
    c->at += size;
    return true;
}

static inline struct span cursor_take(struct cursor *c, uint64_t size)
{
    const uint8_t *start = c->at;
    return cursor_skip(c, size) ? (struct span){start, (size_t)size} : (struct span){0};
}

/* The same for `count` items, where the product could overflow. */
static inline struct span cursor_take_array(struct cursor *c, uint64_t count, size_t item_size)
{
    return cursor_take(c, count > cursor_left(c) ? UINT64_MAX : count * item_size);
}

static inline uint8_t cursor_u8(struct cursor *c)
{
    return cursor_skip(c, 1) ? c->at[-1] : 0;
}

static inline uint16_t cursor_u16(struct cursor *c)
{
    uint16_t value = cursor_skip(c, 2) ? load_u16(c->at - 2) : 0;
    return c->swap ? swap_u16(value) : value;
}

static inline uint32_t cursor_u32(struct cursor *c)
{
    uint32_t value = cursor_skip(c, 4) ? load_u32(c->at - 4) : 0;
    return c->swap ? swap_u32(value) : value;
}

static inline uint64_t cursor_u64(struct cursor *c)
{
    uint64_t value = cursor_skip(c, 8) ? load_u64(c->at - 8) : 0;
    return c->swap ? swap_u64(value) : value;
}

/* An integer of 1, 2, 4 or 8 bytes. */
uint64_t cursor_uint(struct cursor *c, size_t size);
/* The same, with its sign extended if it has one. */
uint64_t cursor_integer(struct cursor *c, size_t size, bool is_signed);
uint64_t cursor_uleb(struct cursor *c);
int64_t cursor_sleb(struct cursor *c);
/* Points into the input; "" on overrun. */
const char *cursor_string(struct cursor *c);
