#include "record/events/cpu_watch.h"

#include <unistd.h>

#include "record/caveats.h"
#include "record/events/kernel.h"
#include "record/system/clock.h"

#define LOOK_INTERVAL (100 * MILLISECOND)

/* A group of two events, which the kernel breaks up when their CPU goes offline (see
 * __perf_event_exit_context). They are never enabled, so reading them does not wake that CPU. */
struct sentinel {
    int cpu;
    int leader, member; /* -1 while the CPU is offline. */
};

static bool sentinel_open(struct sentinel *sentinel)
{
    struct attr attr = {.type = TYPE_SOFTWARE,
                        .read_format = READ_GROUP,
                        .flags = ATTR_DISABLED | ATTR_EXCLUDE_KERNEL};

    sentinel->leader = kernel_open_event(&attr, -1, sentinel->cpu, -1);
    sentinel->member =
        sentinel->leader < 0 ? -1 : kernel_open_event(&attr, -1, sentinel->cpu, sentinel->leader);
    return sentinel->member >= 0;
}

static void sentinel_close(const struct sentinel *sentinel)
{
    if (sentinel->member >= 0)
        close(sentinel->member);
    if (sentinel->leader >= 0)
        close(sentinel->leader);
}

static bool sentinel_is_whole(const struct sentinel *sentinel)
{
    uint64_t count_and_values[3];

    return sentinel->member >= 0 && read(sentinel->leader, count_and_values,
                                         sizeof count_and_values) == sizeof count_and_values;
}

void cpu_watch_init(struct cpu_watch *watch, const struct cpu_set *cpus)
{
    *watch = (struct cpu_watch){.next_look = clock_now() + LOOK_INTERVAL};
    cpu_set_for_each (cpu, cpus) {
        vec_push(&watch->sentinels, (struct sentinel){.cpu = cpu});
        sentinel_open(vec_last(&watch->sentinels));
    }
}

void cpu_watch_deinit(struct cpu_watch *watch)
{
    vec_for_each (const struct sentinel, sentinel, &watch->sentinels)
        sentinel_close(sentinel);
    vec_deinit(&watch->sentinels);
}

bool cpu_watch_look(struct cpu_watch *watch, uint64_t now, struct cpu_set *returned)
{
    if (now < watch->next_look)
        return false;
    watch->next_look = now + LOOK_INTERVAL;

    *returned = (struct cpu_set){0};
    vec_for_each (struct sentinel, sentinel, &watch->sentinels) {
        if (sentinel_is_whole(sentinel))
            continue;
        sentinel_close(sentinel);
        if (sentinel_open(sentinel))
            cpu_set_add(returned, sentinel->cpu);
    }
    return cpu_set_count(returned) > 0;
}

void cpu_watch_tell(const struct cpu_set *returned)
{
    cpu_set_for_each (cpu, returned)
        caveat("CPU %d came online during the run; each time, about its first 0.1 s is missing",
               cpu);
}
