/* libunwind links liblzma to read symbol names from .gnu_debugdata, which we never ask it for.
 * These definitions keep the 60 KB of that library out of a static record. Each reports failure. */
#include <stdint.h>

enum { LZMA_PROGRAMMING_ERROR = 11 };

int lzma_stream_footer_decode(void)
{
    return LZMA_PROGRAMMING_ERROR;
}

int lzma_index_buffer_decode(void)
{
    return LZMA_PROGRAMMING_ERROR;
}

int lzma_stream_buffer_decode(void)
{
    return LZMA_PROGRAMMING_ERROR;
}

uint64_t lzma_index_size(void)
{
    return 0;
}

uint64_t lzma_index_uncompressed_size(void)
{
    return 0;
}

void lzma_index_end(void)
{
}
