/* A stretch of a recording's clock, with both of its ends. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct time_window {
    uint64_t first, last;
};

static inline bool time_window_holds(struct time_window window, uint64_t time)
{
    return time >= window.first && time <= window.last;
}
