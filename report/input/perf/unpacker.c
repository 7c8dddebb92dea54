#include "report/input/perf/unpacker.h"

#ifdef HAVE_ZSTD

#include <zstd.h>

#include "common/diag.h"

bool unpacker_is_available(void)
{
    return true;
}

size_t unpacker_read(struct unpacker *unpacker, void *bytes, size_t size)
{
    ZSTD_inBuffer in = {unpacker->input.data, unpacker->input.size, 0};
    ZSTD_outBuffer out = {bytes, size, 0};

    if (!unpacker->zstd)
        unpacker->zstd = ZSTD_createDStream();
    if (!unpacker->zstd)
        die("out of memory");
    do {
        size_t result = ZSTD_decompressStream(unpacker->zstd, &out, &in);
        if (ZSTD_isError(result))
            unpacker->problem = ZSTD_getErrorName(result);
    } while (out.pos == 0 && in.pos < in.size && !unpacker->problem);
    unpacker->input = span_part(unpacker->input, in.pos, in.size - in.pos);
    return out.pos;
}

void unpacker_deinit(struct unpacker *unpacker)
{
    ZSTD_freeDStream(unpacker->zstd);
}

#else

bool unpacker_is_available(void)
{
    return false;
}

size_t unpacker_read(struct unpacker *unpacker, void *bytes, size_t size)
{
    (void)unpacker;
    (void)bytes;
    (void)size;
    return 0;
}

void unpacker_deinit(struct unpacker *unpacker)
{
    (void)unpacker;
}

#endif
