/* The C types that tracepoint formats name, in declarations and in casts. */
#pragma once

#include "common/text.h"

struct c_type {
    uint8_t size; /* 0 for a type that we do not know. */
    bool is_signed, is_pointer;
    bool is_character; /* Plain `char`, whose arrays are strings. */
};

/* `text` is such as "const unsigned long" or "struct page *". */
struct c_type c_type_parse(struct span text, uint8_t long_size);

/* Converts to an integer of `size` bytes, 1 to 8, and back to 64 bits. */
static inline uint64_t integer_fit(uint64_t value, size_t size, bool is_signed)
{
    uint64_t sign = BIT(8 * size - 1);
    value &= sign | (sign - 1);
    return is_signed ? (value ^ sign) - sign : value;
}
