#include "report/names/suggestions.h"

#include <ctype.h>

#include "report/names/pieces.h"
#include "report/names/short_names.h"

enum { MOST_SUGGESTIONS = 3, LONGEST_SUGGESTED = 128, LETTERS_PER_MISTAKE = 3 };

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

/* Names that hold the pattern with equally few mistakes are ordered by how much else they hold.
 * SIZE_MAX for one that is not near. */
static size_t distance_to(const struct name_pattern *pattern, const char *name)
{
    const char *typed = pattern->short_form + strspn(pattern->short_form, "*");
    size_t size = MIN(strlen(typed), LONGEST_SUGGESTED), whole = LONGEST_SUGGESTED;
    char *short_form = name_pattern_form(name);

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

struct suggestion {
    size_t distance;
    const char *name;
};

static int nearer_first(const void *left, const void *right)
{
    const struct suggestion *a = left, *b = right;
    return a->distance != b->distance ? ORDER(a->distance, b->distance) : strcmp(a->name, b->name);
}

void suggestions_put(struct buffer *line, const struct name_pattern *pattern,
                     const char *const *names, size_t count)
{
    VEC(struct suggestion) near = {0};
    struct blob_set shown = {0};
    struct buffer name = {0};

    for (size_t i = 0; i < count; i++) {
        size_t distance = distance_to(pattern, names[i]);
        if (distance != SIZE_MAX)
            vec_push(&near, (struct suggestion){distance, names[i]});
    }
    vec_sort(&near, nearer_first);
    for (size_t i = 0; i < near.count && shown.blobs.count < MOST_SUGGESTIONS; i++) {
        size_t known = shown.blobs.count;
        name.size = 0;
        short_name_put(&name, near.items[i].name);
        if (blob_set_intern_text(&shown, buffer_text(&name)) == known)
            buffer_format(line, "%s%s", known ? ", " : " (nearest: ", buffer_text(&name));
    }
    if (near.count)
        buffer_put_u8(line, ')');
    vec_deinit(&near);
    blob_set_deinit(&shown);
    buffer_deinit(&name);
}
