#include "report/input/perf/event_name.h"

#include <inttypes.h>

#include "common/perf/generic_events.h"

static bool find_generic(const struct attr *attr, struct generic_event *event)
{
    uint32_t config = (uint32_t)attr->config; /* Hybrid CPUs have their PMU in the upper half. */

    for (size_t i = 0; generic_event_at(i, event); i++)
        if (event->type == attr->type && event->config == config)
            return true;
    return false;
}

static void put_base_name(const struct attr *attr, struct buffer *name)
{
    struct generic_event generic;

    if (find_generic(attr, &generic))
        buffer_format(name, "%s", generic.name);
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
