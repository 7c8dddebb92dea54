/* Times, which are nanoseconds everywhere in record. */
#pragma once

#include <time.h>

#include "common/perf/format.h"

#define SECOND NANOSECONDS_PER_SECOND
#define MILLISECOND (SECOND / 1000)
#define NEVER UINT64_MAX

/* The kernel's default for samples. No system call reads it. */
enum { CLOCK_PERF = -1 };

static inline uint64_t time_of(struct timespec time)
{
    return (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_nsec;
}

static inline uint64_t clock_read(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return time_of(now);
}

static inline uint64_t clock_now(void)
{
    return clock_read(CLOCK_MONOTONIC);
}
