#include "record/events/event.h"

#include <unistd.h>

void event_close(struct event *event)
{
    vec_for_each (struct counter, counter, &event->counters)
        close(counter->fd);
    vec_deinit(&event->counters);
}

void event_close_on(struct event *event, const struct cpu_set *cpus)
{
    size_t kept = 0;

    vec_for_each (const struct counter, counter, &event->counters) {
        if (counter->tid == -1 && cpu_set_has(cpus, counter->cpu))
            close(counter->fd);
        else
            event->counters.items[kept++] = *counter;
    }
    event->counters.count = kept;
}

void event_deinit(struct event *event)
{
    event_close(event);
    free(event->name);
    free(event->tracepoint);
    free(event->filter);
}

void event_list_deinit(event_list *events)
{
    vec_for_each (struct event, event, events)
        event_deinit(event);
    vec_deinit(events);
}

bool event_runs_on(const struct event *event, int cpu)
{
    return cpu_set_count(&event->cpus) == 0 || cpu_set_has(&event->cpus, cpu);
}

bool event_is_cycles(const struct event *event)
{
    return event->attr.type == TYPE_HARDWARE && event->attr.config == 0;
}

bool event_is_clock(const struct event *event)
{
    return event->attr.type == TYPE_SOFTWARE && event->attr.config <= SOFTWARE_TASK_CLOCK;
}

struct event *event_list_find(const event_list *events, enum event_kind kind)
{
    vec_for_each (struct event, event, events)
        if (event->kind == kind)
            return event;
    return NULL;
}

size_t event_list_group_size(const event_list *events, size_t leader)
{
    size_t end = leader + 1;
    while (end < events->count && events->items[end].follows)
        end++;
    return end - leader;
}
