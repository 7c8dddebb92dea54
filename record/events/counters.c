#include "record/events/counters.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "common/diag.h"
#include "record/events/kernel.h"
#include "record/events/tracepoints.h"

static void allow_many_files(void)
{
    struct rlimit limit;

    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

static bool is_offline(int cpu)
{
    struct cpu_set online = machine_online_cpus();
    return cpu >= 0 && !cpu_set_has(&online, cpu);
}

static bool refuse(const struct event *event, int error, int32_t tid, enum counter_use use)
{
    char *cause = kernel_explain(error, &event->attr, tid);

    if (use != FOR_TRACKING)
        diag_print(DIAG_ERRORS, "cannot open event %s: %s", event->name, cause);
    else if (tid == -1)
        diag_print(DIAG_ERRORS, "cannot watch the whole system: %s", cause);
    else
        diag_print(DIAG_ERRORS, "cannot watch thread %d: %s", tid, cause);
    free(cause);
    return false;
}

static bool apply_filter(const struct event *event, int fd)
{
    if (!event->filter || ioctl(fd, PERF_EVENT_IOC_SET_FILTER, event->filter) == 0)
        return true;
    char *fields = tracepoint_list_fields(event);
    (void)fail(
        "the kernel refuses the filter '%s' for %s; compare its fields (%s) by ==, !=, <, >, & "
        "or ~, and join the tests by && or ||",
        event->filter, event->name, fields);
    free(fields);
    return false;
}

static bool open_at(struct event *group, size_t count, int32_t tid, int cpu, enum counter_use use)
{
    int leader = -1;

    for (struct event *event = group; event < group + count; event++) {
        int fd = kernel_open_event(&event->attr, tid, cpu, leader);
        int error = errno;
        if (fd < 0)
            return error == ESRCH || is_offline(cpu) || (event->optional && error != EMFILE) ||
                   refuse(event, error, tid, use);
        vec_push(&event->counters, (struct counter){.fd = fd, .cpu = cpu, .tid = tid});
        if (!apply_filter(event, fd))
            return false;
        if (event == group)
            leader = fd;
    }
    return true;
}

/* Threads that are added to a target later need nothing more. */
static bool open_everywhere(struct event *group, size_t count, const struct target *target,
                            enum counter_use use)
{
    if (group->counters.count && !target->is_system)
        return true;
    group->attr.flags |= ATTR_DISABLED;
    cpu_set_for_each (cpu, &target->all_cpus)
        if (!open_at(group, count, -1, cpu, use))
            return false;
    return true;
}

bool counters_open_group(struct event *group, size_t count, const struct target *target,
                         enum counter_use use, bool at_exec)
{
    struct cpu_set cpus = use == FOR_TRACKING ? target->all_cpus : target->cpus;
    bool on_any_cpu = use == FOR_COUNTING && !target->is_system && !target->has_chosen_cpus &&
                      cpu_set_count(&group->cpus) == 0;

    allow_many_files();
    if (group->kind == EVENT_PREEMPTED)
        return true;
    if (group->is_everywhere)
        return open_everywhere(group, count, target, use);
    /* Members run whenever their leader does. */
    group->attr.flags |= ATTR_DISABLED | (at_exec ? ATTR_ENABLE_ON_EXEC : 0);
    vec_for_each (const struct target_thread, thread, &target->threads) {
        for (struct event *event = group; event < group + count; event++)
            event->attr.flags =
                (event->attr.flags & ~ATTR_INHERIT) | (thread->with_children ? ATTR_INHERIT : 0);
        if (on_any_cpu) {
            if (!open_at(group, count, thread->tid, -1, use))
                return false;
            continue;
        }
        cpu_set_for_each (cpu, &cpus)
            if (event_runs_on(group, cpu) && !open_at(group, count, thread->tid, cpu, use))
                return false;
    }
    return true;
}

bool counters_open(event_list *events, const struct target *target, enum counter_use use,
                   bool at_exec)
{
    bool any_opened = false;

    for (size_t leader = 0, count; leader < events->count; leader += count) {
        count = event_list_group_size(events, leader);
        if (!counters_open_group(&events->items[leader], count, target, use, at_exec))
            return false;
        any_opened |= events->items[leader].counters.count > 0;
    }
    return any_opened ||
           fail("nothing is left to watch: the target has ended, or the events' CPUs are not its");
}

void counters_enable(const struct event *event, bool enabled)
{
    if (event->follows)
        return;
    vec_for_each (const struct counter, counter, &event->counters)
        ioctl(counter->fd, enabled ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

struct counter_value counter_read(const struct event *event, const struct counter *counter)
{
    uint64_t format = event->attr.read_format, words[5] = {0};
    const uint64_t *word = words;
    struct counter_value value = {0};

    /* A pinned event that lost its place on the PMU reads as the end of a file. */
    if (read(counter->fd, words, sizeof words) <= 0)
        return value;
    value.count = *word++;
    value.time_enabled = format & READ_TIME_ENABLED ? *word++ : 0;
    value.time_running = format & READ_TIME_RUNNING ? *word++ : 0;
    value.id = format & READ_ID ? *word++ : 0;
    value.lost = format & READ_LOST ? *word : 0;
    return value;
}

/* A counter for one CPU should stay enabled on the others, but not every kernel adds that time. */
uint64_t counters_time_watched(const struct event *event)
{
    uint64_t longest = 0, running = 0;

    vec_for_each (const struct counter, counter, &event->counters) {
        struct counter_value value = counter_read(event, counter);
        longest = MAX(longest, value.time_enabled);
        running += value.time_running;
    }
    return MAX(longest, running);
}

uint64_t counters_lost(const struct event *event)
{
    uint64_t lost = 0;

    vec_for_each (const struct counter, counter, &event->counters)
        lost += counter_read(event, counter).lost;
    return lost;
}
