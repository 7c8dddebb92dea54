/* Bytes being put together, in this machine's order: the cursor's opposite. Zeroed storage is an
 * empty buffer, and setting `size` to 0 reuses one. */
#pragma once

#include "common/cursor.h"

struct buffer {
    uint8_t *data;
    size_t size, capacity;
};

/* Adds `size` bytes for the caller to fill. They move at the next addition. */
NEVER_NULL uint8_t *buffer_extend(struct buffer *buffer, size_t size);
void buffer_put(struct buffer *buffer, const void *bytes, size_t size);
void buffer_put_u8(struct buffer *buffer, uint8_t value);
void buffer_put_u16(struct buffer *buffer, uint16_t value);
void buffer_put_u32(struct buffer *buffer, uint32_t value);
void buffer_put_u64(struct buffer *buffer, uint64_t value);
/* In `size` bytes, whatever this machine's order is. */
void buffer_put_little_endian(struct buffer *buffer, uint64_t value, size_t size);
void buffer_put_uleb(struct buffer *buffer, uint64_t value);
/* With its NUL. */
void buffer_put_string(struct buffer *buffer, const char *text);
/* Without a NUL. */
void buffer_format(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);
/* The same, behind ", " unless it is the first. */
void buffer_put_listed(struct buffer *buffer, const char *text);
/* Two digits for each byte, with `separator` between them. */
void buffer_put_hex(struct buffer *buffer, struct span bytes, const char *separator);
void buffer_put_zeros(struct buffer *buffer, size_t size);
/* The contents with a NUL behind them, which `size` does not count. */
NEVER_NULL char *buffer_text(struct buffer *buffer);
void buffer_deinit(struct buffer *buffer);

static inline struct span buffer_span(const struct buffer *buffer)
{
    return (struct span){buffer->data, buffer->size};
}
