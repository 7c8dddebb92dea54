/* Spends argv[1] milliseconds of CPU time in main > entry > HOT. Builds that differ only in HOT
 * have the very same code. As a library, with LIBRARY, it has no main and needs no other. */
#ifndef HOT
#define HOT alpha
#endif

unsigned entry(unsigned x);

__attribute__((noinline)) static unsigned HOT(unsigned x)
{
    for (int i = 0; i < 200000; i++) {
        x = x * 1664525U + 1013904223U;
        __asm__ volatile("" : "+r"(x));
    }
    return x;
}

__attribute__((noinline)) unsigned entry(unsigned x)
{
    return HOT(x) + 1;
}

#ifndef LIBRARY
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

int main(int argc, char **argv)
{
    volatile unsigned sink = 0;

    if (argc > 2 && (puts(argv[2]) < 0 || fflush(stdout)))
        return 1;
    for (long end = strtol(argv[1], NULL, 10) * (CLOCKS_PER_SEC / 1000); clock() < end;)
        sink = entry(sink);
    return 0;
}
#endif
