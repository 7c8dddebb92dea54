/* Taking apart the text that tools print. Each `take` moves the span past what it took. */
#pragma once

#include "common/cursor.h"

static inline struct span text_of(const char *string)
{
    return (struct span){(const uint8_t *)string, strlen(string)};
}

static inline struct span text_take(struct span *text, size_t size)
{
    struct span taken = {text->data, MIN(size, text->size)};
    if (taken.size)
        *text = (struct span){text->data + taken.size, text->size - taken.size};
    return taken;
}

static inline bool text_starts_with(struct span text, const char *prefix)
{
    size_t size = strlen(prefix);
    return size <= text.size && (!size || memcmp(text.data, prefix, size) == 0);
}

/* The same without measuring the string, which may be long. */
static inline bool starts_with(const char *string, const char *prefix)
{
    return strncmp(string, prefix, strlen(prefix)) == 0;
}

static inline bool text_ends_with(struct span text, const char *suffix)
{
    size_t size = strlen(suffix);
    return size <= text.size && (!size || memcmp(text.data + text.size - size, suffix, size) == 0);
}

static inline bool text_equals(struct span text, const char *string)
{
    return text.size == strlen(string) && text_starts_with(text, string);
}

static inline bool text_take_prefix(struct span *text, const char *prefix)
{
    bool found = text_starts_with(*text, prefix);
    if (found)
        text_take(text, strlen(prefix));
    return found;
}

/* The position of the first or last `c`, or the size if there is none. */
size_t text_find(struct span text, char c);
size_t text_find_last(struct span text, char c);

static inline struct span text_before_nul(struct span text)
{
    return (struct span){text.data, text_find(text, '\0')};
}

/* Up to the delimiter, which is dropped, or else all. */
struct span text_take_until(struct span *text, char delimiter);
/* False at the end. The line has no LF or CR LF. */
bool text_take_line(struct span *text, struct span *line);
/* Returns how many spaces and tabs there were. */
size_t text_take_blanks(struct span *text);
/* Up to the next space or tab. */
struct span text_take_word(struct span *text);
/* With or without 0x. Returns the number of digits: 0, with nothing taken, if none or too many. */
size_t text_take_hex(struct span *text, uint64_t *value);

/* Whether `test`, such as text_equals(), holds for one of `words`, which ends with NULL. */
bool text_fits_any(struct span text, bool (*test)(struct span text, const char *word),
                   const char *const *words);
/* Whether all of `text` fits a shell pattern. */
bool wildcards_match(const char *pattern, const char *text);
