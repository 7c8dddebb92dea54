#include "common/perf/generic_events.h"

#include <stdio.h>

static const struct generic_event listed[] = {
    {"cycles", "cpu-cycles", 0, TYPE_HARDWARE, false},
    {"instructions", NULL, 1, TYPE_HARDWARE, false},
    {"cache-references", NULL, 2, TYPE_HARDWARE, false},
    {"cache-misses", NULL, 3, TYPE_HARDWARE, false},
    {"branches", "branch-instructions", 4, TYPE_HARDWARE, false},
    {"branch-misses", NULL, 5, TYPE_HARDWARE, false},
    {"bus-cycles", NULL, 6, TYPE_HARDWARE, false},
    {"stalled-cycles-frontend", "idle-cycles-frontend", 7, TYPE_HARDWARE, false},
    {"stalled-cycles-backend", "idle-cycles-backend", 8, TYPE_HARDWARE, false},
    {"ref-cycles", NULL, 9, TYPE_HARDWARE, false},

    {"cpu-clock", NULL, 0, TYPE_SOFTWARE, false},
    {"task-clock", NULL, 1, TYPE_SOFTWARE, false},
    {"page-faults", "faults", 2, TYPE_SOFTWARE, false},
    {"context-switches", "cs", 3, TYPE_SOFTWARE, false},
    {"cpu-migrations", "migrations", 4, TYPE_SOFTWARE, false},
    {"minor-faults", NULL, 5, TYPE_SOFTWARE, false},
    {"major-faults", NULL, 6, TYPE_SOFTWARE, false},
    {"alignment-faults", NULL, 7, TYPE_SOFTWARE, false},
    {"emulation-faults", NULL, 8, TYPE_SOFTWARE, false},
    {"dummy", NULL, 9, TYPE_SOFTWARE, true},
    {"bpf-output", NULL, 10, TYPE_SOFTWARE, true},
    {"cgroup-switches", NULL, 11, TYPE_SOFTWARE, false},
};

static const char *const caches[] = {"L1-dcache", "L1-icache", "LLC", "dTLB",
                                     "iTLB",      "branch",    "node"};
/* For each operation, its accesses and then its misses. */
static const char *const cache_results[] = {"loads",        "load-misses", "stores",
                                            "store-misses", "prefetches",  "prefetch-misses"};

bool generic_event_at(size_t number, struct generic_event *event)
{
    if (number < COUNT_OF(listed)) {
        *event = listed[number];
        return true;
    }
    size_t cache = (number - COUNT_OF(listed)) / COUNT_OF(cache_results);
    size_t result = (number - COUNT_OF(listed)) % COUNT_OF(cache_results);
    if (cache >= COUNT_OF(caches))
        return false;

    /* A byte each: the cache, the operation, and whether it missed. */
    *event = (struct generic_event){.type = TYPE_CACHE,
                                    .config = cache | result / 2 << 8 | result % 2 << 16};
    (void)snprintf(event->name, sizeof event->name, "%s-%s", caches[cache], cache_results[result]);
    return true;
}
