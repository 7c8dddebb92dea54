/* Between the decoders of Thumb's 16-bit and 32-bit instructions. */
#pragma once

#include "common/unwind/code/decoders.h"

void decode_thumb_wide(const struct code *code, uint32_t position, struct instruction *out);

static inline bool thumb_is_wide(uint32_t first_halfword)
{
    return first_halfword >= 0xe800;
}

/* The pc, rounded down as literals and the way into ARM code need it. */
static inline uint32_t thumb_literal_base(uint32_t position)
{
    return (position + 4) & ~3U;
}
