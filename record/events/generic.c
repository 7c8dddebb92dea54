#include "record/events/generic.h"

#include <string.h>

#include "common/memory.h"
#include "common/perf/generic_events.h"

static void set_event(struct event *event, enum attr_type type, uint64_t config)
{
    event->kind = type == TYPE_SOFTWARE ? EVENT_PLAIN : EVENT_CORE;
    event->attr.type = type;
    event->attr.config = config;
}

static bool find_named_event(const char *name, struct event *event)
{
    struct generic_event generic;

    for (size_t i = 0; generic_event_at(i, &generic); i++) {
        if (strcasecmp(name, generic.name) == 0 ||
            (generic.alias && strcmp(name, generic.alias) == 0)) {
            set_event(event, generic.type, generic.config);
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
    return find_named_event(name, event) || find_raw_event(name, event);
}

void generic_events_list(event_list *events)
{
    struct generic_event generic;

    for (size_t i = 0; generic_event_at(i, &generic); i++) {
        if (generic.is_carrier)
            continue;
        vec_push(events, (struct event){.name = xstrdup(generic.name)});
        set_event(vec_last(events), generic.type, generic.config);
    }
}
