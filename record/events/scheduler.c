#include "record/events/scheduler.h"

#include <errno.h>

#include "common/memory.h"
#include "record/caveats.h"
#include "record/events/tracepoints.h"
#include "record/targets/processes.h"

/* NULL if it opens for that thread (-1 for all), else the cause and the remedy, to be freed. */
static char *find_obstacle(struct attr attr, int32_t tid)
{
    struct cpu_set online = machine_online_cpus();

    attr.flags |= ATTR_DISABLED;
    int error = kernel_try_event(&attr, tid, cpu_set_next(&online, -1));
    return error ? kernel_explain(error, &attr, tid) : NULL;
}

static void add_bystanders(event_list *events, uint64_t tracked)
{
    struct attr attr = {.type = TYPE_SOFTWARE,
                        .config = SOFTWARE_DUMMY,
                        .period = 1,
                        .flags = tracked | ATTR_CONTEXT_SWITCH};
    char *obstacle = find_obstacle(attr, -1);

    if (obstacle)
        caveat("what other programs ran in a thread's place is missing: %s", obstacle);
    else
        vec_push(events, (struct event){.name = xstrdup("dummy"),
                                        .kind = EVENT_BYSTANDERS,
                                        .attr = attr,
                                        .is_everywhere = true,
                                        .omits_stacks = true});
    free(obstacle);
}

/* The one that the user asked for too, if so. NULL, with an `obstacle`, if it cannot be had. */
static struct event *add_tracepoint(event_list *events, const char *name, int32_t tid,
                                    char **obstacle)
{
    size_t count = events->count;

    tracepoints_find("sched", name, events);
    if (events->count == count) {
        *obstacle = xstrdup(tracefs_root() ? "this kernel lacks the scheduler's tracepoints"
                                           : tracefs_remedy(errno));
        return NULL;
    }
    struct event *added = vec_last(events), *first = events->items;
    added->attr.period = 1;
    added->attr.sample_type = SAMPLE_RAW;
    *obstacle = find_obstacle(added->attr, tid);
    while (first->kind != EVENT_TRACEPOINT || first->attr.config != added->attr.config)
        first++;
    if (*obstacle || first != added)
        event_deinit(&events->items[--events->count]);
    return *obstacle ? NULL : first;
}

static void add_wake_ups(event_list *events)
{
    char *obstacle = NULL;
    struct event *event = NULL;

    if (pid_namespace_is_nested())
        obstacle =
            xstrdup("tracepoints number threads as the host does; record outside the container");
    else
        event = add_tracepoint(events, "sched_waking", -1, &obstacle);
    if (event) {
        event->is_everywhere = !event->follows;
        event->woken_at = tracepoint_field_offset(event, "pid");
    } else {
        caveat("who woke each thread, and how long it then waited for a CPU, are missing: %s",
               obstacle);
    }
    free(obstacle);
}

/* Without it, /proc still names the programs that live long enough to matter. */
static void add_execs(event_list *events)
{
    size_t count = events->count;
    char *obstacle;
    struct event *event = add_tracepoint(events, "sched_process_exec", 0, &obstacle);

    if (event && events->count > count)
        event->omits_stacks = true;
    free(obstacle);
}

void scheduler_add_events(event_list *events, const struct kernel_support *support,
                          uint64_t tracked, bool watches_all)
{
    if (!support->has[CAN_REPORT_SWITCHES]) {
        caveat("wakers and waits for a CPU are missing: --sched needs switch records (Linux 4.3)");
        return;
    }
    struct event preempted = events->items[0];
    preempted.name = xstrdup("preempted");
    preempted.kind = EVENT_PREEMPTED;
    vec_push(events, preempted);

    add_wake_ups(events);
    add_execs(events);
    if (!watches_all)
        add_bystanders(events, tracked);
}
