/* The part of output.h that writes names, which may hold any bytes, to a terminal. */
#include "report/output/output.h"

#include <ctype.h>

#include "common/text.h"
#include "common/utf8.h"
#include "report/names/pieces.h"

static const char ellipsis[] = "..";

/* One character, or one byte that is shown as \xNN. */
struct glyph {
    size_t size, width;
    bool escaped;
};

static bool is_wide(uint32_t character)
{
    static const struct {
        uint32_t first, last;
    } wide[] = {{0x1100, 0x115f}, {0x2e80, 0xa4cf},   {0xac00, 0xd7a3},  {0xf900, 0xfaff},
                {0xff00, 0xff60}, {0x1f300, 0x1faff}, {0x20000, 0x3ffff}};

    for (size_t i = 0; i < COUNT_OF(wide) && character >= wide[i].first; i++)
        if (character <= wide[i].last)
            return true;
    return false;
}

static inline struct glyph glyph_at(const uint8_t *at, size_t left)
{
    if (LIKELY(*at >= ' ' && *at <= '~'))
        return (struct glyph){1, 1, false};

    uint32_t character;
    size_t size = utf8_decode((const char *)at, left, &character);
    if (!size || !utf8_is_printable(character))
        return (struct glyph){1, UTF8_ESCAPE_GROWTH, true};
    return (struct glyph){size, is_wide(character) ? 2 : 1, false};
}

void output_name_bytes(struct output *out, struct span name)
{
    size_t written = 0;

    for (size_t at = 0; at < name.size;) {
        struct glyph glyph = glyph_at(name.data + at, name.size - at);
        if (glyph.escaped) {
            output_bytes(out, name.data + written, at - written);
            output_format(out, "\\x%02x", name.data[at]);
            written = at + 1;
        }
        at += glyph.size;
    }
    if (written < name.size)
        output_bytes(out, name.data + written, name.size - written);
}

void output_name(struct output *out, const char *name)
{
    output_name_bytes(out, text_of(name));
}

/* Takes glyphs off the front of `name` while they fit in `room` columns. Returns those used. */
static size_t take_columns(struct span *name, size_t room)
{
    size_t used = 0;

    while (name->size) {
        struct glyph glyph = glyph_at(name->data, name->size);
        if (glyph.width > room - used)
            break;
        used += glyph.width;
        *name = (struct span){name->data + glyph.size, name->size - glyph.size};
    }
    return used;
}

size_t output_name_width(const char *name)
{
    struct span rest = text_of(name);
    return take_columns(&rest, SIZE_MAX);
}

size_t output_name_within(struct output *out, const char *name, size_t width)
{
    struct span whole = text_of(name), rest = whole;
    size_t left = output_name_width(name), gap = sizeof ellipsis - 1;

    if (width == 0 || left <= width) {
        output_name_bytes(out, whole);
        return left;
    }
    size_t room = width > gap ? width - gap : 0;
    size_t head = take_columns(&rest, room - room / 3);
    output_name_bytes(out, (struct span){whole.data, whole.size - rest.size});
    output_bytes(out, ellipsis, MIN(gap, width));

    for (left -= head; left > room - head;)
        left -= take_columns(&rest, glyph_at(rest.data, rest.size).width);
    output_name_bytes(out, rest);
    return head + MIN(gap, width) + left;
}

static bool starts_word(const char *at)
{
    return isalpha((uint8_t)*at) ? !isalnum((uint8_t)at[-1]) && at[-1] != '_'
                                 : at[-1] == ':' && *at != ':';
}

size_t output_function_within(struct output *out, const char *name, size_t width)
{
    const char *last_part = name;
    struct span rest = text_of(name);
    size_t left = output_name_width(name), gap = sizeof ellipsis - 1;

    if (width == 0 || left <= width)
        return output_name_within(out, name, width);
    for (const char *inner; (inner = name_skip_scope(last_part));)
        last_part = inner;
    if (output_name_width(last_part) + gap > width)
        return output_name_within(out, last_part, width);

    while ((const char *)rest.data < last_part &&
           (left + gap > width || !starts_word((const char *)rest.data)))
        left -= take_columns(&rest, glyph_at(rest.data, rest.size).width);
    output_text(out, ellipsis);
    output_name_bytes(out, rest);
    return gap + left;
}
