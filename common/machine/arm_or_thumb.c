#include "common/machine/arm_or_thumb.h"

#include <stdlib.h>

/* Most ARM instructions are unconditional, so their top four bits are 0xe, which in Thumb code are
 * seldom found there. Words are weighed one by one, nearest first, until the evidence suffices. */
enum { ENOUGH = 24, WORDS_MAX = 48, OTHER_WEIGHT = -5 };

/* The first row that matches counts. A weight is about log2 of how much more often such a word
 * occurs in ARM code than in Thumb code. It is smaller where such words come in runs. */
static const struct {
    uint32_t mask, pattern;
    int8_t weight;
} evidence[] = {
    {0x0fffffd0, 0x012fff10, 16}, /* bx, blx */
    {0xfe402000, 0xe8002000, -8}, /* push and pop never list the sp. */
    {0xffff0000, 0xe92d0000, 5},  /* push */
    {0x0fff0000, 0x08bd0000, 4},  /* pop */
    {0xfffe0000, 0xeb000000, 1},  /* bl, or Thumb's add.w */
    {0xfefc0000, 0xea000000, 4},  /* b, bl: forwards */
    {0xfefc0000, 0xeafc0000, 9},  /* backwards */
    {0x0ffffc00, 0x0a000000, 7},  /* Conditional branches: forwards */
    {0x0ffffc00, 0x0afffc00, 12}, /* backwards */
    {0xfff00000, 0xe1a00000, 12}, /* mov */
    {0xff000000, 0xe1000000, 7},  /* Data processing. In Thumb these would be far branches. */
    {0xfe000000, 0xe2000000, 10},  {0xfe000000, 0xe4000000, 6}, /* ldr, str */
    {0xff800000, 0xe0800000, 5},                                /* add */
    {0xf0000000, 0xe0000000, 0},  /* Also Thumb's near branches, and floating point in both. */
    {0x0def0000, 0x01a00000, 4},  /* Conditional moves. */
    {0x0d90f000, 0x01100000, 1},  /* Conditional comparisons. */
    {0xfe000000, 0xf2000000, -1}, /* NEON, or Thumb's movw. */
    {0xfe000000, 0xf4000000, -1},  {0xffff0000, 0x47700000, -16}, /* Thumb's bx lr. */
    {0x0000ffff, 0x00004770, -16}, {0x0f000000, 0x0b000000, -8},  /* Conditional calls are rare. */
    {0xc8000000, 0x00000000, -1}, /* The commonest conditions: eq, ne, cs, cc. */
    {0x0c000000, 0x00000000, -3}, /* Other conditional data processing. */
};

static NEVER_INLINE int weigh(uint32_t word)
{
    UNROLLED
    for (size_t row = 0; row < COUNT_OF(evidence); row++)
        if ((word & evidence[row].mask) == evidence[row].pattern)
            return evidence[row].weight;
    return OTHER_WEIGHT;
}

/* Whether the word, read in either set, ends a run of instructions: data or another function, in
 * any set, may be next. */
static bool may_end_code(uint32_t word)
{
    uint32_t low = word & 0xffff, high = word >> 16;

    return word >> 24 == 0xea || (word & 0xfffffff0) == 0xe12fff10 ||
           (word & 0xffff8000) == 0xe8bd8000 || (word & 0xfc10f000) == 0xe410f000 ||
           (low & 0xff87) == 0x4700 || (high & 0xff87) == 0x4700 || low >> 8 == 0xbd ||
           high >> 8 == 0xbd;
}

uint32_t arm_or_thumb(const struct code *code, uint32_t position)
{
    bool forwards = true, backwards = true;
    int score = 0;

    if (position % 4)
        return position | 1;

    for (uint32_t i = 0; i < WORDS_MAX && abs(score) < ENOUGH; i++) {
        uint32_t ahead = code_word(code, position + 4 * i);
        uint32_t behind = code_word(code, position - 4 * i - 4);

        backwards = backwards && !may_end_code(behind);
        score += (forwards ? weigh(ahead) : 0) + (backwards ? weigh(behind) : 0);
        forwards = forwards && !may_end_code(ahead);
        /* Short of evidence, go by the neighbours. */
        if (!forwards && !backwards && abs(score) < ENOUGH / 3)
            forwards = backwards = true;
    }
    return position | (score <= 0);
}
