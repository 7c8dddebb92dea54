/* What every unit test needs: cmocka, and random numbers that are the same in each run. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* common/diag.h has its own. cmocka's fail_msg() relies on this one, so tests use assertions. */
#undef fail

#define UNIT_TEST(name)                                                                            \
    static void name##_body(void);                                                                 \
    static void name(void **state)                                                                 \
    {                                                                                              \
        (void)state;                                                                               \
        name##_body();                                                                             \
    }                                                                                              \
    static void name##_body(void)

/* SplitMix64. */
static inline uint64_t random_word(void)
{
    static uint64_t state = 1;
    uint64_t mixed = state += UINT64_C(0x9e3779b97f4a7c15);

    mixed = (mixed ^ mixed >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    mixed = (mixed ^ mixed >> 27) * UINT64_C(0x94d049bb133111eb);
    return mixed ^ mixed >> 31;
}

static inline uint32_t random_below(uint32_t limit)
{
    return (uint32_t)(random_word() % limit);
}
