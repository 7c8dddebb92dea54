#include "report/symbols/tools/spelling.h"

#include "common/text.h"
#include "report/names/stable_name.h"

/* Takes an escape such as `$LT$`, or `$u20$` for any ASCII character, and gives its character. */
static bool take_rust_escape(struct span *name, uint8_t *character)
{
    static const struct {
        const char *escape;
        uint8_t character;
    } escapes[] = {{"$SP$", '@'}, {"$BP$", '*'}, {"$RF$", '&'}, {"$LT$", '<'},
                   {"$GT$", '>'}, {"$LP$", '('}, {"$RP$", ')'}, {"$C$", ','}};
    struct span rest = *name;
    uint64_t code;

    for (size_t i = 0; i < COUNT_OF(escapes); i++) {
        *character = escapes[i].character;
        if (text_take_prefix(name, escapes[i].escape))
            return true;
    }
    if (!text_take_prefix(&rest, "$u") || !text_take_hex(&rest, &code) ||
        !text_take_prefix(&rest, "$") || code < ' ' || code > '~')
        return false;
    *character = (uint8_t)code;
    *name = rest;
    return true;
}

static void put_rust_name(struct span name, struct buffer *out)
{
    while (name.size) {
        uint8_t character;
        /* A part may not begin with an escape, so it gets an underscore first. */
        if (text_starts_with(name, "_$") && (!out->size || out->data[out->size - 1] == ':'))
            text_take(&name, 1);
        if (text_take_prefix(&name, ".."))
            buffer_put(out, "::", 2);
        else if (take_rust_escape(&name, &character))
            buffer_put_u8(out, character);
        else
            buffer_put(out, text_take(&name, 1).data, 1);
    }
}

/* LLVM's `isra.0.cold` is GNU's ` [clone .isra.0] [clone .cold]`. */
static void put_clones(struct span clones, struct buffer *out)
{
    for (bool first = true; clones.size; first = false) {
        struct span part = text_take_until(&clones, '.');
        bool is_number = part.size && part.data[0] >= '0' && part.data[0] <= '9';
        buffer_format(out, "%s", first ? " [clone ." : is_number ? "." : "] [clone .");
        buffer_put(out, part.data, part.size);
    }
    buffer_put_u8(out, ']');
}

struct span spelling_of(struct span name, struct buffer *storage)
{
    size_t space = text_ends_with(name, ")") ? text_find_last(name, ' ') : name.size;
    struct span clones = span_from(name, space);
    bool has_clones = text_take_prefix(&clones, " (.");
    struct span stem = {name.data, has_clones ? space : name.size};

    storage->size = 0;
    if (drop_rust_hash(&stem)) {
        put_rust_name(stem, storage);
    } else if (has_clones) {
        buffer_put(storage, stem.data, stem.size);
        put_clones((struct span){clones.data, clones.size - 1}, storage);
    } else {
        return name;
    }
    return buffer_span(storage);
}
