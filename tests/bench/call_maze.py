"""Writes a C program whose stacks are about 18 deep, with very many distinct paths."""

import random

LAYERS, WIDTH = 16, 50

HEAD = """#include <stdlib.h>
#include <time.h>

static unsigned state = 1;
static volatile unsigned sink;

static inline __attribute__((always_inline)) unsigned next(void)
{
    state = state * 1664525u + 1013904223u;
    return state >> 16;
}
"""

MAIN = """
int main(int argc, char **argv)
{
    clock_t end = (clock_t)(atof(argv[argc - 1]) * CLOCKS_PER_SEC);
    while (clock() < end)
        for (int i = 0; i < 2000; i++)
            step_0_0();
    return 0;
}
"""


def function(layer, number, choose):
    """It works a little, then calls one of two or three functions of the next layer."""
    rounds = choose.randint(2, 6) if layer + 1 < LAYERS else choose.randint(300, 900)
    lines = [f"__attribute__((noinline)) void step_{layer}_{number}(void)", "{",
             f"    for (int i = 0; i < {rounds}; i++)", "        sink += next();"]
    if layer + 1 < LAYERS:
        callees = choose.sample(range(WIDTH), 12 if layer == 0 else choose.choice((2, 2, 2, 3)))
        lines.append(f"    switch (next() % {len(callees)}) {{")
        lines += [f"    case {case}: step_{layer + 1}_{callee}(); break;"
                  for case, callee in enumerate(callees)]
        lines.append("    }")
    return "\n".join([*lines, f"    sink += {layer * WIDTH + number};", "}", ""])


def source(seed=1):
    """The program runs for as many seconds of CPU time as its argument says."""
    choose = random.Random(seed)
    functions = [function(layer, number, choose)
                 for layer in reversed(range(LAYERS)) for number in range(WIDTH)]
    return "\n".join([HEAD, *functions, MAIN])
