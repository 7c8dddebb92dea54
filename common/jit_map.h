/* perf-PID.map, in which a JIT compiler lists the code that it made: `START SIZE NAME`, in hex.
 * Where an address was used again, the later line counts. */
#pragma once

#include <inttypes.h>

#include "common/text.h"

/* A recording stores the lines that it hit as symbols of this binary. Their location is the address
 * at run time, and their `address` is their place among the lines. */
#define JIT_MAP_PATH "/tmp/perf-%" PRId32 ".map"

struct jit_line {
    uint64_t start, size;
    struct span name;
};

static inline bool jit_line_parse(struct span text, struct jit_line *line)
{
    text_take_blanks(&text);
    bool is_line = text_take_hex(&text, &line->start) && text_take_blanks(&text) &&
                   text_take_hex(&text, &line->size) && text_take_blanks(&text);
    line->name = text;
    return is_line && text.size;
}
