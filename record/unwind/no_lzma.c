/* libunwind links liblzma to read symbol names from .gnu_debugdata, which we never ask it for.
 * These definitions keep the 60 KB of that library out of a static record. Each reports failure. */
#include <stdint.h>

enum { LZMA_PROGRAMMING_ERROR = 11 };

static int refuse(void)
{
    return LZMA_PROGRAMMING_ERROR;
}

static uint64_t no_size(void)
{
    return 0;
}

int lzma_stream_footer_decode(void) __attribute__((alias("refuse")));
int lzma_index_buffer_decode(void) __attribute__((alias("refuse")));
int lzma_stream_buffer_decode(void) __attribute__((alias("refuse")));
uint64_t lzma_index_size(void) __attribute__((alias("no_size")));
uint64_t lzma_index_uncompressed_size(void) __attribute__((alias("no_size")));

void lzma_index_end(void)
{
}
