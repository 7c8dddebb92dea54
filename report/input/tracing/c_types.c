#include "report/input/tracing/c_types.h"

enum { LONG_SIZED = 0xff };

static const struct named_type {
    const char *name;
    uint8_t size;
    bool is_signed;
} named_types[] = {
    {"char", 1, true},
    {"short", 2, true},
    {"int", 4, true},
    {"long", LONG_SIZED, true},
    {"bool", 1, false},
    {"size_t", LONG_SIZED, false},
    {"ssize_t", LONG_SIZED, true},
    {"pid_t", 4, true},
    {"loff_t", 8, true},
    {"u8", 1, false},
    {"u16", 2, false},
    {"u32", 4, false},
    {"u64", 8, false},
    {"s8", 1, true},
    {"s16", 2, true},
    {"s32", 4, true},
    {"s64", 8, true},
    {"uint8_t", 1, false},
    {"uint16_t", 2, false},
    {"uint32_t", 4, false},
    {"uint64_t", 8, false},
    {"int8_t", 1, true},
    {"int16_t", 2, true},
    {"int32_t", 4, true},
    {"int64_t", 8, true},
};

static const struct named_type *find_type(struct span word)
{
    text_take_prefix(&word, "__"); /* As in __u32. */
    for (size_t i = 0; i < COUNT_OF(named_types); i++)
        if (text_equals(word, named_types[i].name))
            return &named_types[i];
    return NULL;
}

struct c_type c_type_parse(struct span text, uint8_t long_size)
{
    if (text_find(text, '*') < text.size)
        return (struct c_type){.size = long_size, .is_pointer = true};

    const struct named_type *base = NULL;
    bool says_signed = false, says_unsigned = false, long_long = false;
    while (text.size) {
        struct span word = text_take_until(&text, ' ');
        const struct named_type *named = find_type(word);
        says_signed |= text_equals(word, "signed");
        says_unsigned |= text_equals(word, "unsigned");
        long_long |= named && named == base;
        if (!base)
            base = named; /* The `int` of "short int" adds nothing. */
    }
    if (!base)
        return (struct c_type){.size = says_signed || says_unsigned ? 4 : 0,
                               .is_signed = says_signed};

    uint8_t size = base->size == LONG_SIZED ? long_size : base->size;
    return (struct c_type){
        .size = long_long ? 8 : size,
        .is_signed = base->is_signed && !says_unsigned,
        .is_character = strcmp(base->name, "char") == 0 && !says_signed && !says_unsigned,
    };
}
