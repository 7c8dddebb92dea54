#include "common/perf/generic_events.h"

#include <stdio.h>

static const struct generic_event listed[] = {
    {TYPE_HARDWARE, 0, "cycles", "cpu-cycles", false},
    {TYPE_HARDWARE, 1, "instructions", NULL, false},
    {TYPE_HARDWARE, 2, "cache-references", NULL, false},
    {TYPE_HARDWARE, 3, "cache-misses", NULL, false},
    {TYPE_HARDWARE, 4, "branches", "branch-instructions", false},
    {TYPE_HARDWARE, 5, "branch-misses", NULL, false},
    {TYPE_HARDWARE, 6, "bus-cycles", NULL, false},
    {TYPE_HARDWARE, 7, "stalled-cycles-frontend", "idle-cycles-frontend", false},
    {TYPE_HARDWARE, 8, "stalled-cycles-backend", "idle-cycles-backend", false},
    {TYPE_HARDWARE, 9, "ref-cycles", NULL, false},

    {TYPE_SOFTWARE, 0, "cpu-clock", NULL, false},
    {TYPE_SOFTWARE, 1, "task-clock", NULL, false},
    {TYPE_SOFTWARE, 2, "page-faults", "faults", false},
    {TYPE_SOFTWARE, 3, "context-switches", "cs", false},
    {TYPE_SOFTWARE, 4, "cpu-migrations", "migrations", false},
    {TYPE_SOFTWARE, 5, "minor-faults", NULL, false},
    {TYPE_SOFTWARE, 6, "major-faults", NULL, false},
    {TYPE_SOFTWARE, 7, "alignment-faults", NULL, false},
    {TYPE_SOFTWARE, 8, "emulation-faults", NULL, false},
    {TYPE_SOFTWARE, 9, "dummy", NULL, true},
    {TYPE_SOFTWARE, 10, "bpf-output", NULL, true},
    {TYPE_SOFTWARE, 11, "cgroup-switches", NULL, false},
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
