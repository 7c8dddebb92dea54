#include "report/names/pattern.h"

#include "common/memory.h"
#include "common/text.h"
#include "report/names/pieces.h"
#include "report/names/short_names.h"
#include "report/names/stable_name.h"

char *name_pattern_form(const char *name)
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
    pattern->short_form = name_pattern_form(pattern->text);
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

    char *short_form = name_pattern_form(name);
    enum name_fit fit = wildcards_match(pattern->text, name) ? FIT_WILDCARD : FIT_NONE;
    for (const char *part = short_form; part && fit < FIT_SHORT; part = name_skip_scope(part)) {
        if (strcmp(part, pattern->short_form) == 0 && wildcards_match(pattern->details, name))
            fit = FIT_SHORT;
        else if (wildcards_match(pattern->text, part))
            fit = FIT_WILDCARD;
    }
    free(short_form);
    return fit;
}
