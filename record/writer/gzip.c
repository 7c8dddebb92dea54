#include "record/writer/gzip.h"

#include <stdlib.h>
#define ZLIB_CONST
#include <zlib.h>

#include "common/diag.h"
#include "common/memory.h"

/* Members are short, so a hash table of half the default size loses nothing. */
enum { WINDOW_BITS = 15, WITH_GZIP_WRAPPER = 16, MEMORY_LEVEL = 7 };

struct gzip {
    z_stream stream;
    struct buffer member;
};

struct gzip *gzip_create(int level)
{
    struct gzip *gzip = xcalloc(1, sizeof *gzip);

    if (deflateInit2(&gzip->stream, level, Z_DEFLATED, WINDOW_BITS + WITH_GZIP_WRAPPER,
                     MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
        die("out of memory for gzip; leave out -z");
    return gzip;
}

void gzip_destroy(struct gzip *gzip)
{
    if (!gzip)
        return;
    deflateEnd(&gzip->stream);
    buffer_deinit(&gzip->member);
    free(gzip);
}

size_t gzip_bound(size_t plain_size)
{
    return deflateBound(NULL, plain_size) + 18;
}

struct span gzip_compress(struct gzip *gzip, struct span plain)
{
    z_stream *stream = &gzip->stream;
    size_t room = gzip_bound(plain.size);

    gzip->member.size = 0;
    deflateReset(stream);
    stream->next_in = plain.data;
    stream->avail_in = (uInt)plain.size;
    stream->next_out = buffer_extend(&gzip->member, room);
    stream->avail_out = (uInt)room;
    deflate(stream, Z_FINISH);
    gzip->member.size -= stream->avail_out;
    return buffer_span(&gzip->member);
}

/* RFC 1952 around one final stored block of RFC 1951. */
struct span gzip_store(struct gzip *gzip, struct span plain)
{
    static const uint8_t head[] = {0x1f, 0x8b, Z_DEFLATED, 0, 0, 0, 0, 0, 0, 3, 1};
    struct buffer *out = &gzip->member;

    out->size = 0;
    buffer_put(out, head, sizeof head);
    buffer_put_little_endian(out, plain.size, 2);
    buffer_put_little_endian(out, ~plain.size, 2);
    buffer_put(out, plain.data, plain.size);
    buffer_put_little_endian(out, crc32(0, plain.data, (uInt)plain.size), 4);
    buffer_put_little_endian(out, plain.size, 4);
    return buffer_span(out);
}
