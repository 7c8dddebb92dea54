#include "common/text.h"

size_t text_find(struct span text, char c)
{
    const uint8_t *found = text.size ? memchr(text.data, c, text.size) : NULL;
    return found ? (size_t)(found - text.data) : text.size;
}

size_t text_find_last(struct span text, char c)
{
    for (size_t i = text.size; i > 0; i--)
        if (text.data[i - 1] == (uint8_t)c)
            return i - 1;
    return text.size;
}

struct span text_take_until(struct span *text, char delimiter)
{
    struct span taken = text_take(text, text_find(*text, delimiter));
    text_take(text, 1);
    return taken;
}

bool text_take_line(struct span *text, struct span *line)
{
    if (!text->size)
        return false;
    *line = text_take_until(text, '\n');
    if (text_ends_with(*line, "\r"))
        line->size--;
    return true;
}

static bool is_blank(uint8_t c)
{
    return c == ' ' || c == '\t';
}

size_t text_take_blanks(struct span *text)
{
    size_t count = 0;
    while (count < text->size && is_blank(text->data[count]))
        count++;
    return text_take(text, count).size;
}

struct span text_take_word(struct span *text)
{
    struct span before_space = {text->data, text_find(*text, ' ')};
    return text_take(text, text_find(before_space, '\t'));
}

size_t text_take_hex(struct span *text, uint64_t *value)
{
    /* A table, since no CPU can predict whether the next digit is a letter. */
    static const uint8_t digit_plus_one[256] = {
        ['0'] = 1, 2,  3,  4,  5,  6,          7,  8,  9,  10, ['a'] = 11,
        12,        13, 14, 15, 16, ['A'] = 11, 12, 13, 14, 15, 16};
    struct span rest = *text;
    text_take_prefix(&rest, "0x");

    uint64_t sum = 0;
    size_t count = 0;
    for (; count < rest.size; count++) {
        unsigned digit = digit_plus_one[rest.data[count]];
        if (!digit)
            break;
        sum = sum << 4 | (digit - 1);
    }
    if (count == 0 || count > 16)
        return 0;

    text_take(&rest, count);
    *text = rest;
    *value = sum;
    return count;
}

bool text_fits_any(struct span text, bool (*test)(struct span text, const char *word),
                   const char *const *words)
{
    while (*words && !test(text, *words))
        words++;
    return *words != NULL;
}

/* Behind the element at the start of a shell pattern, if that matches `c`. */
static const char *match_character(const char *pattern, char c)
{
    bool negated = *pattern == '[' && (pattern[1] == '!' || pattern[1] == '^'), found = false;
    const char *at = pattern + 1 + negated;
    const char *end = *pattern == '[' && *at ? strchr(at + 1, ']') : NULL;

    if (*pattern == '\\' && pattern[1])
        return pattern[1] == c ? pattern + 2 : NULL;
    if (!end)
        return *pattern == c || *pattern == '?' ? pattern + 1 : NULL;
    for (; at < end; at++) {
        char first = *at;
        if (at[1] == '-' && at + 2 < end)
            at += 2;
        found |= c >= first && c <= *at;
    }
    return found != negated ? end + 1 : NULL;
}

/* Windows has no fnmatch(). Only the last star ever needs to take more. */
bool wildcards_match(const char *pattern, const char *text)
{
    const char *after_star = NULL, *retry = NULL;

    while (*text) {
        const char *next = NULL;
        if (*pattern == '*') {
            after_star = ++pattern;
            retry = text;
        } else if (*pattern && (next = match_character(pattern, *text))) {
            pattern = next;
            text++;
        } else if (after_star) {
            pattern = after_star;
            text = ++retry;
        } else {
            return false;
        }
    }
    return !pattern[strspn(pattern, "*")];
}
