#include "common/build_id.h"

#include <stdio.h>

enum { NOTE_GNU_BUILD_ID = 3 };

struct build_id build_id_from(struct span bytes)
{
    struct build_id id = {.size = (uint8_t)MIN(bytes.size, BUILD_ID_MAX)};
    if (id.size)
        memcpy(id.bytes, bytes.data, id.size);
    return id;
}

struct build_id build_id_in_notes(struct span notes, bool swap)
{
    struct cursor c = cursor_over(notes, swap);

    while (cursor_left(&c)) {
        uint64_t name_size = cursor_u32(&c), size = cursor_u32(&c), type = cursor_u32(&c);
        struct span name = cursor_take(&c, ALIGN_UP(name_size, 4));
        struct span contents = cursor_take(&c, size);
        if (!c.overrun && type == NOTE_GNU_BUILD_ID && name_size == 4 &&
            memcmp(name.data, "GNU", 4) == 0)
            return build_id_from(contents);
        cursor_skip(&c, ALIGN_UP(size, 4) - size);
    }
    return (struct build_id){0};
}

bool build_id_equal(const struct build_id *a, const struct build_id *b)
{
    return memcmp(a->bytes, b->bytes, BUILD_ID_MAX) == 0;
}

char *build_id_text(const struct build_id *id, char text[BUILD_ID_TEXT_SIZE])
{
    text[0] = '\0';
    for (size_t i = 0; i < id->size; i++)
        snprintf(text + 2 * i, 3, "%02x", id->bytes[i]);
    return text;
}
