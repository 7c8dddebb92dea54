#include "record/events/generic.h"

#include <string.h>

#include "common/memory.h"

/* An event's config is its place in its table. */
struct names {
    const char *name, *alias;
};

static const struct names hardware[] = {
    {"cycles", "cpu-cycles"},
    {"instructions", NULL},
    {"cache-references", NULL},
    {"cache-misses", NULL},
    {"branches", "branch-instructions"},
    {"branch-misses", NULL},
    {"bus-cycles", NULL},
    {"stalled-cycles-frontend", "idle-cycles-frontend"},
    {"stalled-cycles-backend", "idle-cycles-backend"},
    {"ref-cycles", NULL},
};

static const struct names software[] = {
    {"cpu-clock", NULL},
    {"task-clock", NULL},
    {"page-faults", "faults"},
    {"context-switches", "cs"},
    {"cpu-migrations", "migrations"},
    {"minor-faults", NULL},
    {"major-faults", NULL},
    {"alignment-faults", NULL},
    {"emulation-faults", NULL},
};

static const char *const caches[] = {"L1-dcache", "L1-icache", "LLC", "dTLB",
                                     "iTLB",      "branch",    "node"};
/* For each operation, its accesses and then its misses. */
static const char *const cache_results[] = {"loads",        "load-misses", "stores",
                                            "store-misses", "prefetches",  "prefetch-misses"};

enum { CACHE_EVENT_COUNT = COUNT_OF(caches) * COUNT_OF(cache_results) };

static void set_event(struct event *event, enum attr_type type, uint64_t config)
{
    event->kind = type == TYPE_SOFTWARE ? EVENT_PLAIN : EVENT_CORE;
    event->attr.type = type;
    event->attr.config = config;
}

/* Returns its name, for the caller to free. */
static char *set_cache_event(struct event *event, size_t index)
{
    size_t cache = index / COUNT_OF(cache_results), result = index % COUNT_OF(cache_results);

    set_event(event, TYPE_CACHE, cache | result / 2 << 8 | result % 2 << 16);
    return xformat("%s-%s", caches[cache], cache_results[result]);
}

static const struct {
    enum attr_type type;
    const struct names *names;
    size_t count;
} tables[] = {
    {TYPE_HARDWARE, hardware, COUNT_OF(hardware)},
    {TYPE_SOFTWARE, software, COUNT_OF(software)},
};

static bool find_in_tables(const char *name, struct event *event)
{
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        for (size_t config = 0; config < tables[i].count; config++) {
            const struct names *row = &tables[i].names[config];
            if (strcmp(name, row->name) == 0 || (row->alias && strcmp(name, row->alias) == 0)) {
                set_event(event, tables[i].type, config);
                return true;
            }
        }
    }
    return false;
}

static bool find_cache_event(const char *name, struct event *event)
{
    for (size_t i = 0; i < CACHE_EVENT_COUNT; i++) {
        struct event candidate = *event;
        char *candidate_name = set_cache_event(&candidate, i);
        bool found = strcasecmp(name, candidate_name) == 0;
        free(candidate_name);
        if (found) {
            *event = candidate;
            return true;
        }
    }
    return false;
}

/* "r" and the PMU's own number in hex. */
static bool find_raw_event(const char *name, struct event *event)
{
    if (name[0] != 'r')
        return false;
    const char *digits = name + (strncmp(name, "r0x", 3) == 0 ? 3 : 1);
    size_t length = strspn(digits, "0123456789abcdefABCDEF");
    if (length == 0 || length > 16 || digits[length])
        return false;
    set_event(event, TYPE_RAW, strtoull(digits, NULL, 16));
    return true;
}

bool generic_event_find(const char *name, struct event *event)
{
    return find_in_tables(name, event) || find_cache_event(name, event) ||
           find_raw_event(name, event);
}

void generic_events_list(event_list *events)
{
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        for (size_t config = 0; config < tables[i].count; config++) {
            vec_push(events, (struct event){.name = xstrdup(tables[i].names[config].name)});
            set_event(vec_last(events), tables[i].type, config);
        }
    }
    for (size_t i = 0; i < CACHE_EVENT_COUNT; i++) {
        struct event event = {0};
        event.name = set_cache_event(&event, i);
        vec_push(events, event);
    }
}
