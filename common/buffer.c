#include "common/buffer.h"

#include <stdarg.h>
#include <stdio.h>

#include "common/containers/vec.h"

uint8_t *buffer_extend(struct buffer *buffer, size_t size)
{
    if (!buffer->data || size > buffer->capacity - buffer->size) {
        size_t total = size > SIZE_MAX - buffer->size ? SIZE_MAX : buffer->size + size;
        buffer->data = vec_grow(buffer->data, &buffer->capacity, total, 1);
    }
    buffer->size += size;
    return buffer->data + buffer->size - size;
}

void buffer_put(struct buffer *buffer, const void *bytes, size_t size)
{
    if (size)
        memcpy(buffer_extend(buffer, size), bytes, size);
}

void buffer_put_u8(struct buffer *buffer, uint8_t value)
{
    *buffer_extend(buffer, 1) = value;
}

void buffer_put_u16(struct buffer *buffer, uint16_t value)
{
    buffer_put(buffer, &value, sizeof value);
}

void buffer_put_u32(struct buffer *buffer, uint32_t value)
{
    buffer_put(buffer, &value, sizeof value);
}

void buffer_put_u64(struct buffer *buffer, uint64_t value)
{
    buffer_put(buffer, &value, sizeof value);
}

void buffer_put_little_endian(struct buffer *buffer, uint64_t value, size_t size)
{
    for (; size-- > 0; value >>= 8)
        buffer_put_u8(buffer, (uint8_t)value);
}

void buffer_put_uleb(struct buffer *buffer, uint64_t value)
{
    for (; value > 0x7f; value >>= 7)
        buffer_put_u8(buffer, (uint8_t)(value | 0x80));
    buffer_put_u8(buffer, (uint8_t)value);
}

void buffer_put_string(struct buffer *buffer, const char *text)
{
    buffer_put(buffer, text, strlen(text) + 1);
}

void buffer_format(struct buffer *buffer, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);

    size_t size = (size_t)MAX(length, 0) + 1;
    va_start(arguments, format);
    vsnprintf((char *)buffer_extend(buffer, size), size, format, arguments);
    va_end(arguments);
    buffer->size--;
}

void buffer_put_listed(struct buffer *buffer, const char *text)
{
    buffer_format(buffer, "%s%s", buffer->size ? ", " : "", text);
}

void buffer_put_hex(struct buffer *buffer, struct span bytes, const char *separator)
{
    static const uint8_t digits[] = "0123456789abcdef";

    for (size_t i = 0; i < bytes.size; i++) {
        buffer_put(buffer, separator, i ? strlen(separator) : 0);
        buffer_put_u8(buffer, digits[bytes.data[i] >> 4]);
        buffer_put_u8(buffer, digits[bytes.data[i] & 15]);
    }
}

void buffer_put_zeros(struct buffer *buffer, size_t size)
{
    memset(buffer_extend(buffer, size), 0, size);
}

char *buffer_text(struct buffer *buffer)
{
    buffer_put_u8(buffer, 0);
    buffer->size--;
    return (char *)buffer->data;
}

void buffer_deinit(struct buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct buffer){0};
}
