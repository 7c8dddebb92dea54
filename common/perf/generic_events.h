/* The events that the kernel defines for every machine, under the names that Linux perf uses. */
#pragma once

#include <stdbool.h>

#include "common/perf/format.h"

struct generic_event {
    char name[32];
    const char *alias; /* NULL if it has none. */
    uint64_t config;
    enum attr_type type;
    bool is_carrier; /* It counts nothing, and only carries other records or data. */
};

/* Numbers them from 0: hardware, software, then cache events. False past the last. */
bool generic_event_at(size_t number, struct generic_event *event);
