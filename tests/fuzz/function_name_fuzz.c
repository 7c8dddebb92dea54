/* Function names, one to a line: their short forms, and the first as a pattern for all. */
#include "common/text.h"
#include "report/names/short_names.h"
#include "report/names/suggestions.h"
#include "tests/fuzz/fuzz.h"

static void fuzz(struct span input)
{
    struct blob_set full = {0}, looks = {0};
    VEC(const char *) names = {0};
    struct arena storage = {0};
    struct name_pattern pattern;
    struct span line, rest = input;

    name_pattern_init(&pattern, text_take_until(&rest, '\n'));
    while (text_take_line(&input, &line))
        vec_push(&names, blob_set_keep(&full, arena_copy(&storage, line.data, line.size)));
    vec_for_each (const char *, name, &names)
        name_pattern_fit(&pattern, *name);
    struct buffer nearest = {0};
    suggestions_put(&nearest, &pattern, names.items, names.count);
    buffer_deinit(&nearest);
    short_names_replace(names.items, names.count, &storage);
    vec_for_each (const char *, name, &names)
        blob_set_intern_text(&looks, *name);
    require(looks.blobs.count == full.blobs.count);

    name_pattern_deinit(&pattern);
    blob_set_deinit(&full);
    blob_set_deinit(&looks);
    vec_deinit(&names);
    arena_deinit(&storage);
}
