/* The layout is that of PKWARE's APPNOTE.TXT, section 4.3, without Zip64. */
#include "common/zip.h"

enum {
    LOCAL_SIGNATURE = 0x04034b50,
    DIRECTORY_SIGNATURE = 0x02014b50,
    END_SIGNATURE = 0x06054b50,
    END_SIZE = 22,
    COMMENT_MAX = 0xffff,
};

static struct cursor cursor_at(struct span archive, uint64_t offset)
{
    struct cursor bytes = cursor_over(archive, machine_is_big_endian());
    cursor_skip(&bytes, offset);
    return bytes;
}

bool zip_recognize(struct span bytes)
{
    struct cursor head = cursor_at(bytes, 0);
    return cursor_u32(&head) == LOCAL_SIGNATURE;
}

struct cursor zip_directory(struct span archive)
{
    for (size_t back = END_SIZE; back <= MIN(archive.size, END_SIZE + COMMENT_MAX); back++) {
        struct cursor end = cursor_at(archive, archive.size - back);
        if (cursor_u32(&end) != END_SIGNATURE)
            continue;
        cursor_skip(&end, 8); /* Disk numbers and counts. */
        uint32_t size = cursor_u32(&end);
        struct span directory = span_part(archive, cursor_u32(&end), size);
        if (directory.data)
            return cursor_at(directory, 0);
    }
    return cursor_at((struct span){0}, 1);
}

bool zip_next(struct cursor *directory, struct zip_member *member)
{
    if (!cursor_left(directory))
        return false;
    directory->overrun |= cursor_u32(directory) != DIRECTORY_SIGNATURE;
    cursor_skip(directory, 6); /* Versions and flags. */
    member->method = cursor_u16(directory);
    cursor_skip(directory, 8); /* The time and the CRC. */
    member->packed_size = cursor_u32(directory);
    member->size = cursor_u32(directory);
    uint16_t name_size = cursor_u16(directory), extra_size = cursor_u16(directory);
    uint16_t comment_size = cursor_u16(directory);
    cursor_skip(directory, 8); /* The disk and attributes. */
    member->header_offset = cursor_u32(directory);
    member->name = cursor_take(directory, name_size);
    cursor_skip(directory, (uint64_t)extra_size + comment_size);
    return !directory->overrun;
}

struct span zip_packed_bytes(struct span archive, const struct zip_member *member)
{
    struct cursor local = cursor_at(archive, member->header_offset);

    if (cursor_u32(&local) != LOCAL_SIGNATURE)
        return (struct span){0};
    cursor_skip(&local, 22); /* What the directory repeats. */
    uint16_t name_size = cursor_u16(&local), extra_size = cursor_u16(&local);
    cursor_skip(&local, (uint64_t)name_size + extra_size);
    return cursor_take(&local, member->packed_size);
}

bool zip_find_mapped(struct span archive, uint64_t offset, struct zip_member *member)
{
    struct cursor directory = zip_directory(archive);
    bool found = false;

    /* Only the nearest member's own header is read: each would be a page from flash. */
    for (struct zip_member next; zip_next(&directory, &next);)
        if (next.header_offset < offset && (!found || next.header_offset > member->header_offset)) {
            *member = next;
            found = true;
        }
    if (!found || member->method != ZIP_STORED)
        return false;
    struct span bytes = zip_packed_bytes(archive, member);
    return bytes.data && offset - (uint64_t)(bytes.data - archive.data) < bytes.size;
}
