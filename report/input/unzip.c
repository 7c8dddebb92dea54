#include "report/input/unzip.h"

#define ZLIB_CONST
#include <zlib.h>

#include "common/text.h"

enum { DEFLATE_RATIO_MAX = 1032 };

static bool inflate_all(struct span packed, uint32_t size, struct buffer *out)
{
    z_stream stream = {.next_in = packed.data, .avail_in = (uInt)packed.size, .avail_out = size};

    if (size / DEFLATE_RATIO_MAX > packed.size || inflateInit2(&stream, -MAX_WBITS) != Z_OK)
        return false;
    stream.next_out = buffer_extend(out, size);
    bool whole = inflate(&stream, Z_FINISH) == Z_STREAM_END && stream.avail_out == 0;
    inflateEnd(&stream);
    return whole;
}

enum zip_outcome zip_unpack(struct span archive, const struct zip_member *member,
                            struct buffer *inflated, struct span *contents)
{
    *contents = zip_packed_bytes(archive, member);
    if (contents->data && member->method == ZIP_STORED)
        return ZIP_FOUND;
    if (!contents->data || member->method != ZIP_DEFLATED)
        return ZIP_UNREADABLE;
    if (member->size > ZIP_INFLATED_MAX)
        return ZIP_TOO_LARGE;

    inflated->size = 0;
    if (!inflate_all(*contents, member->size, inflated))
        return ZIP_UNREADABLE;
    *contents = buffer_span(inflated);
    return ZIP_FOUND;
}

enum zip_outcome zip_extract(struct span archive, const char *name, struct buffer *inflated,
                             struct span *contents)
{
    struct cursor directory = zip_directory(archive);

    for (struct zip_member member; zip_next(&directory, &member);)
        if (text_equals(member.name, name))
            return zip_unpack(archive, &member, inflated, contents);
    return directory.overrun ? ZIP_UNREADABLE : ZIP_ABSENT;
}
