#include "report/input/perf/layout.h"

#include <stdlib.h>

#include "common/text.h"

enum { NAME_SIZE = 32 };

static const char *next_word(const char *word)
{
    word += strcspn(word, " ");
    return word + (*word == ' ');
}

/* The number that ends a type, as in "u32" and "text16"; 0 if there is none. */
static size_t size_of_type(const char *type)
{
    return strtoul(type + strcspn(type, "0123456789 "), NULL, 10);
}

static uint64_t take_number(struct cursor *c, const char *type)
{
    return cursor_uint(c, size_of_type(type) / 8);
}

static struct span take_bytes(struct cursor *c, const char *type)
{
    if (*type == 's')
        return cursor_take(c, cursor_u32(c));
    if (strncmp(type, "bits", 4) == 0)
        return cursor_take_array(c, (cursor_u64(c) + 63) / 64, 8);
    if (size_of_type(type))
        return cursor_take(c, MIN(size_of_type(type), cursor_left(c)));

    return text_of(cursor_string(c));
}

static void write_scalar(struct layout_reader *reader, const char *name, const char *type)
{
    struct cursor *c = &reader->bytes;

    if (*type == 'u')
        field_unsigned(reader->out, name, take_number(c, type));
    else if (*type == 'i')
        field_signed(reader->out, name, (int32_t)cursor_u32(c));
    else if (*type == 'x')
        field_hex(reader->out, name, take_number(c, type));
    else if (*type == 'b')
        field_hex_bytes(reader->out, name, take_bytes(c, type), "");
    else
        field_padded_text(reader->out, name, take_bytes(c, type));
}

/* Returns the word behind the list whose first inner word this is. */
static const char *skip_list(const char *word)
{
    for (unsigned depth = 1; depth && *word; word = next_word(word)) {
        depth += word[strcspn(word, "[ ")] == '[';
        depth -= *word == ']';
    }
    return word;
}

/* NOLINTBEGIN(misc-no-recursion): as deep as the brackets in our own tables. */

/* Returns the word behind those that it used. */
static const char *write_word(struct layout_reader *reader, const char *name, const char *word)
{
    const char *separator = word + strcspn(word, ":["), *type = separator + 1;

    if (*separator == ':') {
        write_scalar(reader, name, type);
        return next_word(word);
    }
    uint64_t count = *type == '*'   ? UINT64_MAX
                     : *type == 'c' ? reader->cpu_count
                                    : take_number(&reader->bytes, type);
    field_begin_array(reader->out, name);
    for (; count && cursor_left(&reader->bytes); count--)
        layout_write_value(reader, NULL, next_word(word));
    field_end(reader->out);
    return skip_list(next_word(word));
}

void layout_write_fields(struct layout_reader *reader, const char *layout)
{
    for (const char *word = layout; *word && *word != ']' && cursor_left(&reader->bytes);) {
        if (*word == '-') {
            cursor_skip(&reader->bytes, size_of_type(word));
            word = next_word(word);
            continue;
        }
        char name[NAME_SIZE] = {0};
        memcpy(name, word, MIN(strcspn(word, ":["), sizeof name - 1));
        word = write_word(reader, name, word);
    }
}

void layout_write_value(struct layout_reader *reader, const char *name, const char *layout)
{
    if (*layout == ':' || *layout == '[') {
        write_word(reader, name, layout);
        return;
    }
    field_begin_struct(reader->out, name);
    layout_write_fields(reader, layout);
    field_end(reader->out);
}

/* NOLINTEND(misc-no-recursion) */
