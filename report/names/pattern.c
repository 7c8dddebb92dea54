#include "report/names/pattern.h"

#include <ctype.h>

#include "common/memory.h"
#include "report/names/pieces.h"
#include "report/names/short_names.h"
#include "report/names/stable_name.h"

enum { LONGEST_SUGGESTED = 128, LETTERS_PER_MISTAKE = 3 };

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
static bool match_wildcards(const char *pattern, const char *text)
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

static char *short_form_of(const char *name)
{
    struct buffer stable = {0}, shortened = {0};

    stable_function_name(&stable, name);
    short_name_put(&shortened, buffer_text(&stable));
    buffer_deinit(&stable);
    return buffer_text(&shortened);
}

/* A star goes wherever a short form may have left something out. Inside brackets only an ellipsis
 * does that, so `f(int)` does not fit `f(int, int)`, unless they hold a lambda's short form. */
static char *details_of(const char *text)
{
    struct buffer details = {0};
    const char *brackets_end = text;

    for (const char *at = text; *at; at++) {
        const char *behind = at < brackets_end ? NULL : name_skip_brackets(at);
        bool is_scope = at == text || at[-1] == ':' || at[-1] == '.';
        if (at >= brackets_end &&
            (at == text || !name_is_word_character(*at) || !name_is_word_character(at[-1])))
            buffer_put_u8(&details, '*');
        if (behind && !is_scope && !memchr(at, '{', (size_t)(behind - at)))
            brackets_end = behind;

        if (strncmp(at, NAME_ELLIPSIS, 3) == 0 || strncmp(at, "...", 3) == 0) {
            buffer_put_u8(&details, '*');
            at += 2;
        } else {
            buffer_format(&details, "\\%c", *at);
        }
    }
    buffer_put_u8(&details, '*');
    return buffer_text(&details);
}

void name_pattern_init(struct name_pattern *pattern, struct span text)
{
    pattern->text = xstrndup((const char *)text.data, text.size);
    pattern->short_form = short_form_of(pattern->text);
    pattern->details = details_of(pattern->text);
}

void name_pattern_deinit(struct name_pattern *pattern)
{
    free(pattern->text);
    free(pattern->short_form);
    free(pattern->details);
}

enum name_fit name_pattern_fit(const struct name_pattern *pattern, const char *name)
{
    size_t size = strlen(pattern->text);
    if (strncmp(name, pattern->text, size) == 0 && (!name[size] || (size && name[size] == '(')))
        return FIT_EXACT;

    char *short_form = short_form_of(name);
    enum name_fit fit = match_wildcards(pattern->text, name) ? FIT_WILDCARD : FIT_NONE;
    for (const char *part = short_form; part && fit < FIT_SHORT; part = name_skip_scope(part)) {
        if (strcmp(part, pattern->short_form) == 0 && match_wildcards(pattern->details, name))
            fit = FIT_SHORT;
        else if (match_wildcards(pattern->text, part))
            fit = FIT_WILDCARD;
    }
    free(short_form);
    return fit;
}

/* Levenshtein's distance, ignoring case. With `anywhere`, to the nearest stretch of `name`. */
static size_t edit_distance(const char *typed, size_t size, const char *name, bool anywhere)
{
    size_t column[LONGEST_SUGGESTED + 1], best = size;

    for (size_t i = 0; i <= size; i++)
        column[i] = i;
    for (; *name; name++) {
        size_t diagonal = column[0];
        column[0] += !anywhere;
        for (size_t i = 1; i <= size; i++) {
            size_t replaced =
                diagonal + (tolower((uint8_t)typed[i - 1]) != tolower((uint8_t)*name));
            diagonal = column[i];
            column[i] = MIN(replaced, MIN(column[i], column[i - 1]) + 1);
        }
        best = MIN(best, column[size]);
    }
    return anywhere ? best : column[size];
}

/* Names that hold the pattern with equally few mistakes are ordered by how much else they hold. */
size_t name_pattern_distance(const struct name_pattern *pattern, const char *name)
{
    const char *typed = pattern->short_form + strspn(pattern->short_form, "*");
    size_t size = MIN(strlen(typed), LONGEST_SUGGESTED), whole = LONGEST_SUGGESTED;
    char *short_form = short_form_of(name);

    size -= size && typed[size - 1] == '*';
    size_t mistakes = edit_distance(typed, size, short_form, true);
    for (const char *part = short_form; part; part = name_skip_scope(part)) {
        size_t distance = edit_distance(typed, size, part, false);
        whole = MIN(whole, distance);
    }
    free(short_form);
    return mistakes <= (size + 1) / LETTERS_PER_MISTAKE ? mistakes * (LONGEST_SUGGESTED + 1) + whole
                                                        : SIZE_MAX;
}
