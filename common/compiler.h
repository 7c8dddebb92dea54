/* Every compiler extension that common/ and report/ use, so that the rest is plain C11. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define WORD_LIST(...) ((const char *const[]){__VA_ARGS__, NULL})
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
/* clang-format off */
#define ALIGN_UP(value, unit) (((value) + (unit) - 1) / (unit) * (unit))
/* clang-format on */
#define BIT(n) (UINT64_C(1) << (n))

#if defined(__MINGW32__) && !defined(__clang__)
#define PRINTF_LIKE(format_at, first_at) __attribute__((format(gnu_printf, format_at, first_at)))
#else
#define PRINTF_LIKE(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
#endif
#define NEVER_NULL __attribute__((returns_nonnull))
#define ALWAYS_INLINE inline __attribute__((always_inline))
#define NEVER_INLINE __attribute__((noinline))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define UNROLLED _Pragma("GCC unroll 32") /* Before a loop over a constant table. */
#define PREFETCH __builtin_prefetch
#define swap_u16 __builtin_bswap16
#define swap_u32 __builtin_bswap32
#define swap_u64 __builtin_bswap64
#define count_bits(value) ((unsigned)__builtin_popcountll(value))
/* The wide form is a library call on a 32-bit CPU. */
#define lowest_bit(nonzero)                                                                        \
    ((unsigned)(sizeof(nonzero) > 4 ? __builtin_ctzll(nonzero)                                     \
                                    : __builtin_ctz((uint32_t)(nonzero))))
