/* The C types that tracepoint formats name, in declarations and in casts. */
#pragma once

#include "common/cursor.h"

struct c_type {
    uint8_t size; /* 0 for a type that we do not know. */
    bool is_signed, is_pointer;
    bool is_character; /* Plain `char`, whose arrays are strings. */
};

/* `text` is such as "const unsigned long" or "struct page *". */
struct c_type c_type_parse(const char *text, size_t length, uint8_t long_size);

/* Converts to an integer of `size` bytes, 1 to 8, and back to 64 bits. */
static inline uint64_t integer_fit(uint64_t value, size_t size, bool is_signed)
{
    uint64_t sign = BIT(8 * size - 1);
    value &= sign | (sign - 1);
    return is_signed ? (value ^ sign) - sign : value;
}

static inline struct span text_before_nul(struct span bytes)
{
    const uint8_t *nul = bytes.data ? memchr(bytes.data, 0, bytes.size) : NULL;
    return nul ? (struct span){bytes.data, (size_t)(nul - bytes.data)} : bytes;
}

static inline bool word_is(const char *text, size_t length, const char *word)
{
    return strncmp(text, word, length) == 0 && word[length] == 0;
}
