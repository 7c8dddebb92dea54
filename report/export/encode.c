#include "report/export/encode.h"

#define ZLIB_CONST
#include <zlib.h>

#include "common/diag.h"
#include "common/utf8.h"

enum { BLOCK_SIZE = 1 << 14, GZIP_WINDOW_FLAG = 16, USUAL_MEMORY_LEVEL = 8 };

char *encode_printable(struct buffer *text, const char *name)
{
    size_t size = strlen(name);
    text->size = 0;
    char *room = (char *)buffer_extend(text, UTF8_ESCAPE_GROWTH * size);
    text->size = utf8_escape(name, size, room);
    return buffer_text(text);
}

void encode_deflate(struct output *out, struct span bytes, enum deflate_wrapper wrapper)
{
    /* LNT knows a zlib stream only by the header that the default level gives it. */
    z_stream stream = {.next_in = bytes.data};
    if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED,
                     MAX_WBITS + (wrapper == WRAPPER_GZIP ? GZIP_WINDOW_FLAG : 0),
                     USUAL_MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
        die("out of memory");

    size_t left = bytes.size;
    for (int status = Z_OK; status == Z_OK;) {
        uint8_t block[BLOCK_SIZE];
        if (!stream.avail_in) {
            stream.avail_in = (uInt)MIN(left, BLOCK_SIZE);
            left -= stream.avail_in;
        }
        stream.next_out = block;
        stream.avail_out = sizeof block;
        status = deflate(&stream, left ? Z_NO_FLUSH : Z_FINISH);
        output_bytes(out, block, sizeof block - stream.avail_out);
    }
    deflateEnd(&stream);
}

void encode_base64(struct output *out, struct span bytes)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (size_t at = 0; at < bytes.size; at += 3) {
        size_t size = MIN(3, bytes.size - at);
        uint32_t bits = 0;
        char group[4] = {'=', '=', '=', '='};
        for (size_t i = 0; i < size; i++)
            bits |= (uint32_t)bytes.data[at + i] << (16 - 8 * i);
        for (size_t i = 0; i <= size; i++)
            group[i] = digits[bits >> (18 - 6 * i) & 63];
        output_bytes(out, group, sizeof group);
    }
}
