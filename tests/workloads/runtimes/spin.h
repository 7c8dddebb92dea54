/* What the programs here share: spin() burns as many milliseconds as their first argument says. */
#pragma once

#include <stdlib.h>
#include <time.h>

#ifdef __clang__
#define APART __attribute__((noinline))
#else
#define APART __attribute__((noipa))
#endif

#define REPEAT for (clock_t end = clock() + duration; clock() < end;)

static volatile unsigned sink;
static clock_t duration;

static inline void set_duration(int argc, char **argv)
{
    duration = strtol(argv[argc > 1], NULL, 10) * (CLOCKS_PER_SEC / 1000);
}

APART __attribute__((unused)) static void spin(void)
{
    REPEAT
    {
        for (int i = 0; i < 50000; i++)
            sink = sink + 1;
    }
}
