#include "report/input/perf/event_name.h"

#include <inttypes.h>

static const char *const hardware[] = {
    "cycles",
    "instructions",
    "cache-references",
    "cache-misses",
    "branches",
    "branch-misses",
    "bus-cycles",
    "stalled-cycles-frontend",
    "stalled-cycles-backend",
    "ref-cycles",
};
static const char *const software[] = {
    "cpu-clock",        "task-clock",   "page-faults",  "context-switches",
    "cpu-migrations",   "minor-faults", "major-faults", "alignment-faults",
    "emulation-faults", "dummy",        "bpf-output",   "cgroup-switches",
};
static const char *const caches[] = {"L1-dcache", "L1-icache", "LLC", "dTLB",
                                     "iTLB",      "branch",    "node"};
static const char *const cache_results[][2] = {
    {"loads", "load-misses"}, {"stores", "store-misses"}, {"prefetches", "prefetch-misses"}};

static void put_base_name(const struct attr *attr, struct buffer *name)
{
    uint32_t generic = (uint32_t)attr->config; /* Hybrid CPUs have their PMU in the upper half. */
    unsigned cache = generic & 0xff, operation = generic >> 8 & 0xff, result = generic >> 16;

    if (attr->type == TYPE_HARDWARE && generic < COUNT_OF(hardware))
        buffer_format(name, "%s", hardware[generic]);
    else if (attr->type == TYPE_SOFTWARE && attr->config < COUNT_OF(software))
        buffer_format(name, "%s", software[attr->config]);
    else if (attr->type == TYPE_CACHE && cache < COUNT_OF(caches) &&
             operation < COUNT_OF(cache_results) && result < 2)
        buffer_format(name, "%s-%s", caches[cache], cache_results[operation][result]);
    else if (attr->type == TYPE_RAW)
        buffer_format(name, "r%" PRIx64, attr->config);
    else if (attr->type == TYPE_TRACEPOINT)
        buffer_format(name, "tracepoint-%" PRIu64, attr->config);
    else if (attr->type == TYPE_BREAKPOINT)
        buffer_format(name, "mem:0x%" PRIx64, attr->config1);
    else
        buffer_format(name, "pmu%" PRIu32 "/config=0x%" PRIx64 "/", attr->type, attr->config);
}

void event_name_of_attr(const struct attr *attr, struct buffer *name)
{
    uint64_t excluded = attr->flags & (ATTR_EXCLUDE_USER | ATTR_EXCLUDE_KERNEL);
    const char *side = excluded == ATTR_EXCLUDE_USER     ? "k"
                       : excluded == ATTR_EXCLUDE_KERNEL ? "u"
                                                         : "";
    int precise = (int)((attr->flags & ATTR_PRECISE_MASK) >> ATTR_PRECISE_SHIFT);

    put_base_name(attr, name);
    if (*side || precise)
        buffer_format(name, ":%s%.*s", side, precise, "ppp");
}
