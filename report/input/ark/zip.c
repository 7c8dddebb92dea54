/* The layout is that of PKWARE's APPNOTE.TXT, section 4.3, without Zip64. */
#include "report/input/ark/zip.h"

#define ZLIB_CONST
#include <zlib.h>

#include "report/input/ark/rows.h"

enum {
    LOCAL_SIGNATURE = 0x04034b50,
    DIRECTORY_SIGNATURE = 0x02014b50,
    END_SIGNATURE = 0x06054b50,
    END_SIZE = 22,
    COMMENT_MAX = 0xffff,
};

enum { METHOD_STORED = 0, METHOD_DEFLATED = 8, DEFLATE_RATIO_MAX = 1032 };

struct member {
    struct span name;
    uint16_t method;
    uint32_t packed_size, size, offset;
};

static struct cursor cursor_at(struct span archive, uint64_t offset)
{
    struct cursor bytes = little_endian_cursor(archive);
    cursor_skip(&bytes, offset);
    return bytes;
}

bool zip_recognize(struct span bytes)
{
    struct cursor head = cursor_at(bytes, 0);
    return cursor_u32(&head) == LOCAL_SIGNATURE;
}

/* Without data if there is none. */
static struct span find_directory(struct span archive)
{
    for (size_t back = END_SIZE; back <= MIN(archive.size, END_SIZE + COMMENT_MAX); back++) {
        struct cursor end = cursor_at(archive, archive.size - back);
        if (cursor_u32(&end) != END_SIGNATURE)
            continue;
        cursor_skip(&end, 8); /* Disk numbers and counts. */
        uint32_t size = cursor_u32(&end);
        struct span directory = span_part(archive, cursor_u32(&end), size);
        if (directory.data)
            return directory;
    }
    return (struct span){0};
}

static bool read_member(struct cursor *directory, struct member *member)
{
    uint32_t signature = cursor_u32(directory);
    cursor_skip(directory, 6); /* Versions and flags. */
    member->method = cursor_u16(directory);
    cursor_skip(directory, 8); /* The time and the CRC. */
    member->packed_size = cursor_u32(directory);
    member->size = cursor_u32(directory);
    uint16_t name_size = cursor_u16(directory), extra_size = cursor_u16(directory);
    uint16_t comment_size = cursor_u16(directory);
    cursor_skip(directory, 8); /* The disk and attributes. */
    member->offset = cursor_u32(directory);
    member->name = cursor_take(directory, name_size);
    cursor_skip(directory, (uint64_t)extra_size + comment_size);
    return signature == DIRECTORY_SIGNATURE && !directory->overrun;
}

static struct span packed_bytes(struct span archive, const struct member *member)
{
    struct cursor local = cursor_at(archive, member->offset);

    if (cursor_u32(&local) != LOCAL_SIGNATURE)
        return (struct span){0};
    cursor_skip(&local, 22); /* What the directory repeats. */
    uint16_t name_size = cursor_u16(&local), extra_size = cursor_u16(&local);
    cursor_skip(&local, (uint64_t)name_size + extra_size);
    return cursor_take(&local, member->packed_size);
}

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

static enum zip_outcome unpack(struct span archive, const struct member *member,
                               struct buffer *inflated, struct span *contents)
{
    *contents = packed_bytes(archive, member);
    if (contents->data && member->method == METHOD_STORED)
        return ZIP_FOUND;
    if (!contents->data || member->method != METHOD_DEFLATED)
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
    struct span directory = find_directory(archive);
    struct member member;

    for (struct cursor members = little_endian_cursor(directory); cursor_left(&members);) {
        if (!read_member(&members, &member))
            return ZIP_UNREADABLE;
        if (member.name.size == strlen(name) && memcmp(member.name.data, name, strlen(name)) == 0)
            return unpack(archive, &member, inflated, contents);
    }
    return directory.data ? ZIP_ABSENT : ZIP_UNREADABLE;
}
