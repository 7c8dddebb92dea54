/* The layout is that of docs/file_format.md in OpenHarmony's arkcompiler_runtime_core. */
#include "report/input/ark/abc.h"

#include <zlib.h>

#include "report/input/ark/rows.h"
#include "report/input/tracing/unicode.h"

enum { MAGIC_SIZE = 8, CHECKSUMMED_FROM = 12, FIRST_DYNAMIC_MAJOR = 9, NAME_SIZE_MAX = 1024 };

enum { CLASS_INTERFACES = 1, CLASS_LANGUAGE = 2 };
enum { FIELD_INTEGER = 1 };
enum { METHOD_LANGUAGE = 2, METHOD_PROFILE_SIZE = 10 };

bool abc_init(struct abc *abc, struct span bytes)
{
    struct cursor header = little_endian_cursor(bytes);
    struct span magic = cursor_take(&header, MAGIC_SIZE);
    if (!magic.data || memcmp(magic.data, "PANDA\0\0", MAGIC_SIZE) != 0)
        return false;

    abc->checksum = cursor_u32(&header);
    uint8_t major = cursor_u8(&header);
    cursor_skip(&header, 3);
    abc->bytes = span_part(bytes, 0, cursor_u32(&header));
    abc->foreign_offset = cursor_u32(&header);
    abc->foreign_size = cursor_u32(&header);
    if (major < FIRST_DYNAMIC_MAJOR)
        cursor_u32(&header); /* Only static files have the "quickened" flag. */
    uint64_t class_count = cursor_u32(&header);
    abc->class_index = span_part(abc->bytes, cursor_u32(&header), 4 * class_count);
    return !header.overrun && abc->class_index.data && abc->bytes.size > CHECKSUMMED_FROM;
}

bool abc_is_intact(const struct abc *abc)
{
    return abc->checksum ==
           adler32_z(1, abc->bytes.data + CHECKSUMMED_FROM, abc->bytes.size - CHECKSUMMED_FROM);
}

/* Each of these steps over the value behind a tag. Most are a u32. */

static void skip_class_tag(struct cursor *bytes, uint8_t tag)
{
    if (tag == CLASS_INTERFACES)
        cursor_take_array(bytes, cursor_uleb(bytes), 2);
    else
        cursor_skip(bytes, tag == CLASS_LANGUAGE ? 1 : 4);
}

static void skip_field_tag(struct cursor *bytes, uint8_t tag)
{
    if (tag == FIELD_INTEGER)
        cursor_sleb(bytes);
    else
        cursor_u32(bytes);
}

static void skip_method_tag(struct cursor *bytes, uint8_t tag)
{
    if (tag == METHOD_PROFILE_SIZE)
        cursor_u16(bytes);
    else
        cursor_skip(bytes, tag == METHOD_LANGUAGE ? 1 : 4);
}

static void skip_tags(struct cursor *bytes, void (*skip_value)(struct cursor *bytes, uint8_t tag))
{
    for (uint8_t tag; (tag = cursor_u8(bytes)) != 0;)
        skip_value(bytes, tag);
}

/* Fields and methods have one shape. Returns the offset of the name. */
static uint32_t read_member(struct cursor *bytes,
                            void (*skip_value)(struct cursor *bytes, uint8_t tag))
{
    cursor_u32(bytes); /* Its class and its type. */
    uint32_t name = cursor_u32(bytes);
    cursor_uleb(bytes); /* Access flags. */
    skip_tags(bytes, skip_value);
    return name;
}

/* Returns the size of the class, or 0 if it is malformed. */
static size_t visit_class(const struct abc *abc, uint32_t offset, abc_method_visitor *visit,
                          void *context)
{
    struct cursor bytes = little_endian_cursor(abc->bytes);

    cursor_skip(&bytes, offset);
    cursor_uleb(&bytes); /* The name's length in UTF-16. */
    cursor_string(&bytes);
    cursor_u32(&bytes);  /* The superclass. */
    cursor_uleb(&bytes); /* Access flags. */
    uint64_t field_count = cursor_uleb(&bytes), method_count = cursor_uleb(&bytes);
    skip_tags(&bytes, skip_class_tag);

    for (uint64_t i = 0; i < field_count && !bytes.overrun; i++)
        read_member(&bytes, skip_field_tag);
    for (uint64_t i = 0; i < method_count && !bytes.overrun; i++) {
        struct abc_method method = {(uint32_t)(bytes.at - abc->bytes.data), .class_name = offset};
        method.name = read_member(&bytes, skip_method_tag);
        if (!bytes.overrun)
            visit(context, &method);
    }
    return bytes.overrun ? 0 : (size_t)(bytes.at - abc->bytes.data) - offset;
}

bool abc_visit_methods(const struct abc *abc, abc_method_visitor *visit, void *context,
                       uint32_t *bad_offset)
{
    /* Classes do not overlap. Holding them to that keeps the time in proportion to the file. */
    size_t room = abc->bytes.size;

    for (struct cursor index = little_endian_cursor(abc->class_index); cursor_left(&index);) {
        uint32_t offset = cursor_u32(&index);
        if (offset - abc->foreign_offset < abc->foreign_size)
            continue; /* Defined in another file. */
        size_t size = visit_class(abc, offset, visit, context);
        if (size == 0 || size > room) {
            *bad_offset = offset;
            return false;
        }
        room -= size;
    }
    return true;
}

static void put_string(const struct abc *abc, uint32_t offset, struct buffer *out)
{
    struct cursor bytes = little_endian_cursor(abc->bytes);
    char text[NAME_SIZE_MAX + 1] = "";

    cursor_skip(&bytes, offset);
    bytes.end = bytes.at + MIN(cursor_left(&bytes), NAME_SIZE_MAX);
    cursor_uleb(&bytes);
    memcpy(text, bytes.at, cursor_left(&bytes));
    unicode_put_modified_utf8(out, text);
}

void abc_method_name(const struct abc *abc, const struct abc_method *method, struct buffer *out)
{
    size_t start = out->size;

    put_string(abc, method->class_name, out);
    if (out->size > start && out->data[out->size - 1] == ';')
        out->size--;
    buffer_put(out, "::", 2);
    put_string(abc, method->name, out);
}
