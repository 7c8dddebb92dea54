#include "record/targets/target.h"

#include <string.h>

#include "common/diag.h"
#include "record/caveats.h"
#include "record/system/files.h"
#include "record/targets/processes.h"

static int compare_threads(const void *left, const void *right)
{
    const struct target_thread *a = left, *b = right;

    if (a->pid != b->pid)
        return ORDER(a->pid, b->pid);
    return a->tid != b->tid ? ORDER(a->tid, b->tid) : ORDER(b->with_children, a->with_children);
}

/* A thread that is named twice would be counted twice. */
static void drop_repeats(struct target *target)
{
    size_t kept = 0;

    vec_sort(&target->threads, compare_threads);
    vec_for_each (struct target_thread, thread, &target->threads)
        if (kept == 0 || target->threads.items[kept - 1].tid != thread->tid)
            target->threads.items[kept++] = *thread;
    target->threads.count = kept;
}

static void add_running(struct target *target, const struct options *options)
{
    vec_for_each (const int32_t, id, &options->pids) {
        int32_t pid = process_of_thread(*id);
        id_list tids = process_threads(pid);
        vec_for_each (int32_t, tid, &tids)
            vec_push(&target->threads, (struct target_thread){pid, *tid, true});
        vec_deinit(&tids);
    }
    vec_for_each (const int32_t, tid, &options->tids)
        vec_push(&target->threads, (struct target_thread){process_of_thread(*tid), *tid, false});
    drop_repeats(target);
}

static bool check_running(const struct options *options)
{
    const char *advice = "/proc is not this PID namespace's; run: mount -t proc proc /proc";

    if ((options->pids.count || options->tids.count) && !proc_is_ours())
        return fail("cannot find running processes: %s", advice);
    if (options->all_tasks && !options->count_only && !proc_is_ours())
        caveat("processes that were already running have no names: %s", advice);
    vec_for_each (const int32_t, pid, &options->pids)
        if (!process_of_thread(*pid))
            return fail("there is no process %d; ps lists those that run", *pid);
    vec_for_each (const int32_t, tid, &options->tids)
        if (!process_of_thread(*tid))
            return fail("there is no thread %d; /proc/PID/task lists a process's threads", *tid);
    return true;
}

static bool choose_cpus(struct target *target, const struct cpu_set *chosen)
{
    struct cpu_set online = machine_online_cpus();

    target->cpus = target->all_cpus = machine_present_cpus();
    target->has_chosen_cpus = cpu_set_count(chosen) > 0;
    if (!target->has_chosen_cpus)
        return true;

    cpu_set_for_each (cpu, chosen)
        if (!cpu_set_has(&target->cpus, cpu))
            return fail("-C: there is no CPU %d; see /sys/devices/system/cpu/online", cpu);
    target->cpus = *chosen;
    struct cpu_set usable = cpu_set_common(chosen, &online);
    if (cpu_set_count(&usable) == 0)
        return fail("-C: those CPUs are offline; see /sys/devices/system/cpu/online");
    cpu_set_for_each (cpu, chosen)
        if (!cpu_set_has(&online, cpu))
            warn("CPU %d is offline, and is left out until it comes online", cpu);
    return true;
}

bool target_init(struct target *target, const struct options *options, int32_t command_pid)
{
    *target = (struct target){.is_system = options->all_tasks};
    target->is_command = !target->is_system && !options->pids.count && !options->tids.count;

    if (target->is_system)
        vec_push(&target->threads, (struct target_thread){-1, -1, false});
    if (target->is_command)
        vec_push(&target->threads, (struct target_thread){command_pid, command_pid, true});
    add_running(target, options);
    return check_running(options) && choose_cpus(target, &options->cpus);
}

void target_deinit(struct target *target)
{
    vec_deinit(&target->threads);
}

static struct target without_threads(const struct target *target)
{
    struct target copy = *target;

    memset(&copy.threads, 0, sizeof copy.threads);
    return copy;
}

struct target target_relist(const struct target *target, const struct options *options)
{
    struct target now = without_threads(target);

    add_running(&now, options);
    return now;
}

struct target target_on_cpus(const struct target *target, const struct cpu_set *cpus)
{
    struct target part = without_threads(target);

    vec_push(&part.threads, target->threads.items[0]);
    part.cpus = cpu_set_common(&target->cpus, cpus);
    part.all_cpus = *cpus;
    return part;
}

bool target_refresh(struct target *target, const struct options *options)
{
    size_t known = target->threads.count;

    add_running(target, options);
    return target->threads.count > known;
}

bool target_has_ended(const struct options *options)
{
    vec_for_each (const int32_t, pid, &options->pids)
        if (process_is_alive(*pid))
            return false;
    vec_for_each (const int32_t, tid, &options->tids)
        if (thread_is_alive(*tid))
            return false;
    return options->pids.count || options->tids.count;
}
