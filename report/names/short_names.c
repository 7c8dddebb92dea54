#include "report/names/short_names.h"

#include "common/memory.h"
#include "report/names/pieces.h"

/* Names that look alike after so many differences are shown in full. Brackets up to the other size
 * come back whole. */
enum { MOST_MARKS = 6, SHORT_BRACKETS = 24 };

/* One distinct name. */
struct shortened {
    const char *full;
    const char *after_return_type;
    const char *marks[MOST_MARKS]; /* Where it differs from names that looked like it, in order. */
    size_t mark_count;
    uint32_t look; /* Its present short form, in `looks`. */
};

struct shortener {
    struct blob_set looks;
    piece_list pieces;
    struct buffer text;
};

static void put_range(struct buffer *out, const char *start, const char *end)
{
    buffer_put(out, start, (size_t)(end - start));
}

/* Where `f(int) const::{lambda(int)` starts, given the `#` behind it. */
static const char *start_of_lambda(const char *number, const char *first)
{
    const char *at = number;

    for (int depth = 1; at > first; at--) {
        depth += (strchr(")>}", at[-1]) != NULL) - (strchr("(<{", at[-1]) != NULL);
        if (depth < 0 || (depth == 0 && at[-1] == ' ' && strncmp(at, "const::", 7) != 0))
            break;
    }
    return at;
}

/* A lambda's number alone says little, so it comes with the function around it. */
static void put_lambda(struct buffer *out, const char **written, const char *number,
                       const char *end)
{
    const char *start = start_of_lambda(number, *written), *part;
    char *full = xstrndup(start, (size_t)(end - start));
    struct buffer text = {0};

    short_name_put(&text, full);
    for (part = buffer_text(&text); name_skip_scope(part);)
        part = name_skip_scope(part);
    buffer_format(out, "%s%s", start > *written ? NAME_ELLIPSIS : "", part);
    *written = end;
    buffer_deinit(&text);
    free(full);
}

/* What to show of a difference at `mark`: the signs there and the name that follows, which keeps
 * its scopes only if `qualified`. */
static void put_difference(struct buffer *out, const char **written, const char *mark,
                           const char *last, bool qualified)
{
    const char *start = mark, *word = mark, *end;

    while (word < last && !name_is_word_character(*word))
        word++;
    if (word == mark) {
        while (start > *written && (name_is_word_character(start[-1]) || start[-1] == '#'))
            start--;
        word = start;
    }
    const char *last_part = word;
    for (end = word; end < last && (name_is_word_character(*end) || strchr("#:", *end)); end++)
        if (*end == ':' && !qualified)
            last_part = end + 1;

    if (*start == '#' && end < last && *end == '}') {
        put_lambda(out, written, start, end + 1);
        return;
    }
    if (start > *written)
        buffer_format(out, NAME_ELLIPSIS);
    put_range(out, start, word);
    put_range(out, last_part, end);
    *written = end;
}

/* A mark that is repeated did not show enough: twice gives the scopes, and more the whole piece. */
static size_t repeats_of(const struct shortened *name, size_t first)
{
    size_t next = first;

    while (next < name->mark_count && name->marks[next] == name->marks[first])
        next++;
    return next - first;
}

static void put_brackets(struct buffer *out, const struct piece *piece,
                         const struct shortened *name)
{
    const char *written = piece->start + 1, *last = piece->end - 1;

    put_range(out, piece->start, written);
    for (size_t i = 0; i < name->mark_count; i += repeats_of(name, i))
        if (name->marks[i] >= written && name->marks[i] <= last)
            put_difference(out, &written, name->marks[i], last, repeats_of(name, i) > 1);
    if (written < last)
        buffer_format(out, NAME_ELLIPSIS);
    put_range(out, last, piece->end);
}

static void put_pieces(struct buffer *out, const piece_list *pieces, const struct shortened *name)
{
    vec_for_each (const struct piece, piece, pieces) {
        size_t repeats = 0;
        for (size_t i = 0; i < name->mark_count; i++)
            if (name->marks[i] >= piece->scope_start && name->marks[i] < piece->scope_end)
                repeats = MAX(repeats, repeats_of(name, i));

        bool is_long = piece->kind == PIECE_BRACKETS && piece->end - piece->start > SHORT_BRACKETS;
        if (is_long && (repeats == 1 || repeats == 2))
            put_brackets(out, piece, name);
        else if (repeats || piece->kind == PIECE_KEPT)
            put_range(out, piece->start, piece->end);
    }
}

void short_name_put(struct buffer *out, const char *name)
{
    piece_list pieces = {0};

    pieces_of_name(&pieces, name);
    put_pieces(out, &pieces, &(struct shortened){0});
    vec_deinit(&pieces);
}

static void update_look(struct shortener *shortener, struct shortened *name)
{
    pieces_of_name(&shortener->pieces, name->full);
    name->after_return_type =
        shortener->pieces.count ? shortener->pieces.items[0].start : name->full;
    shortener->text.size = 0;
    put_pieces(&shortener->text, &shortener->pieces, name);
    name->look = blob_set_intern_text(&shortener->looks, buffer_text(&shortener->text));
}

static int compare_looks(const void *left, const void *right)
{
    const struct shortened *a = *(struct shortened *const *)left;
    const struct shortened *b = *(struct shortened *const *)right;
    return a->look != b->look ? ORDER(a->look, b->look)
                              : strcmp(a->after_return_type, b->after_return_type);
}

/* How much of a name is the same in another. Negative if the two do not look alike. */
static ptrdiff_t shared_size(const struct shortened *a, const struct shortened *b)
{
    ptrdiff_t size = 0;

    if (a->look != b->look)
        return -1;
    while (a->after_return_type[size] && a->after_return_type[size] == b->after_return_type[size])
        size++;
    return size;
}

static void add_mark(struct shortened *name, const char *mark)
{
    size_t place = name->mark_count++;

    for (; place && name->marks[place - 1] > mark; place--)
        name->marks[place] = name->marks[place - 1];
    name->marks[place] = mark;
}

/* Among sorted names, the most similar one is a neighbour. Each name that looks like a neighbour
 * shows where it differs from that one. False if there were none. */
static bool tell_apart(struct shortener *shortener, struct shortened **sorted, size_t count)
{
    ptrdiff_t with_previous = -1;
    bool changed = false;

    qsort((void *)sorted, count, sizeof(struct shortened *), compare_looks);
    for (size_t i = 0; i < count; i++) {
        struct shortened *name = sorted[i];
        ptrdiff_t with_next = i + 1 < count ? shared_size(name, sorted[i + 1]) : -1;
        ptrdiff_t shared = MAX(with_previous, with_next);
        with_previous = with_next;
        if (shared < 0)
            continue;

        changed = true;
        if (name->mark_count == MOST_MARKS) {
            name->look = blob_set_intern_text(&shortener->looks, name->full);
        } else {
            add_mark(name, name->after_return_type + shared);
            update_look(shortener, name);
        }
    }
    return changed;
}

void short_names_replace(const char **names, size_t count, struct arena *storage)
{
    struct shortener shortener = {0};
    struct blob_set distinct = {0};

    for (size_t i = 0; i < count; i++)
        blob_set_intern_text(&distinct, names[i]);
    size_t total = distinct.blobs.count;
    struct shortened *all = xcalloc(total, sizeof *all);
    struct shortened **sorted = xcalloc(total, sizeof(struct shortened *));
    for (uint32_t id = 0; id < total; id++) {
        sorted[id] = &all[id];
        all[id].full = blob_set_text(&distinct, id);
        update_look(&shortener, &all[id]);
    }
    /* This ends, since full names differ. */
    while (tell_apart(&shortener, sorted, total))
        ;

    for (size_t i = 0; total && i < count; i++) {
        uint32_t id = blob_set_intern_text(&distinct, names[i]);
        const char *look = blob_set_text(&shortener.looks, all[id].look);
        names[i] = arena_copy(storage, look, strlen(look));
    }
    free(all);
    free((void *)sorted);
    blob_set_deinit(&distinct);
    blob_set_deinit(&shortener.looks);
    vec_deinit(&shortener.pieces);
    buffer_deinit(&shortener.text);
}
