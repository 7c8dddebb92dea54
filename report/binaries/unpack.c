#include "report/binaries/unpack.h"

#define ZLIB_CONST
#include <zlib.h>
#ifdef HAVE_LZMA
#include <lzma.h>
#endif
#ifdef HAVE_ZSTD
#include <zstd.h>
#endif

#include "common/text.h"

enum { SIZE_LIMIT = 256 << 20, STEP = 64 << 10, GZIP_WINDOW_BITS = 16 + MAX_WBITS };

/* Each unpacker goes on while its library has no complaint and `out` is within the limit, and
 * returns whether it came to a proper end. */

static bool unpack_gzip(struct span packed, struct buffer *out)
{
    z_stream stream = {.next_in = packed.data, .avail_in = (uInt)packed.size};
    int status = inflateInit2(&stream, GZIP_WINDOW_BITS);

    while (status == Z_OK && out->size <= SIZE_LIMIT) {
        stream.next_out = buffer_extend(out, stream.avail_out = STEP);
        status = inflate(&stream, Z_NO_FLUSH);
        out->size -= stream.avail_out;
    }
    inflateEnd(&stream);
    return status == Z_STREAM_END;
}

#ifdef HAVE_LZMA
static bool unpack_xz(struct span packed, struct buffer *out)
{
    lzma_stream stream = {.next_in = packed.data, .avail_in = packed.size};
    lzma_ret status = lzma_stream_decoder(&stream, SIZE_LIMIT, 0);

    while (status == LZMA_OK && out->size <= SIZE_LIMIT) {
        stream.next_out = buffer_extend(out, stream.avail_out = STEP);
        status = lzma_code(&stream, LZMA_FINISH);
        out->size -= stream.avail_out;
    }
    lzma_end(&stream);
    return status == LZMA_STREAM_END;
}
#else
#define unpack_xz NULL
#endif

#ifdef HAVE_ZSTD
static bool unpack_zstd(struct span packed, struct buffer *out)
{
    ZSTD_DStream *stream = ZSTD_createDStream();
    ZSTD_inBuffer in = {packed.data, packed.size, 0};
    size_t to_come = 1;

    /* It stops short of filling the room only at the end of the frame or of the input. */
    for (bool filled = stream; filled && to_come && out->size <= SIZE_LIMIT;) {
        ZSTD_outBuffer room = {buffer_extend(out, STEP), STEP, 0};
        to_come = ZSTD_decompressStream(stream, &room, &in);
        out->size -= STEP - room.pos;
        filled = !ZSTD_isError(to_come) && room.pos == STEP;
    }
    ZSTD_freeDStream(stream);
    return to_come == 0;
}
#else
#define unpack_zstd NULL
#endif

static const struct packer {
    const char *magic;
    bool (*unpack)(struct span packed, struct buffer *out); /* NULL without its library. */
    const char *lack;
} packers[] = {
    {"\x1f\x8b", unpack_gzip, NULL},
    {"\xfd"
     "7zXZ",
     unpack_xz, "is packed with xz, and this report was built without liblzma"},
    {"\x28\xb5\x2f\xfd", unpack_zstd,
     "is packed with zstd, and this report was built without libzstd"},
};

static const struct packer *packer_of(struct span packed)
{
    for (size_t i = 0; i < COUNT_OF(packers); i++)
        if (text_starts_with(packed, packers[i].magic))
            return &packers[i];
    return NULL;
}

bool unpack_recognize(struct span packed)
{
    return packer_of(packed) != NULL;
}

const char *unpack(struct span packed, struct buffer *out)
{
    const struct packer *packer = packer_of(packed);
    if (packer && !packer->unpack)
        return packer->lack;

    bool ended = packer && packed.size <= SIZE_LIMIT && packer->unpack(packed, out);
    if (MAX(packed.size, out->size) > SIZE_LIMIT)
        return "unpacks to more than 256 MiB";
    return ended ? NULL : "is damaged";
}
