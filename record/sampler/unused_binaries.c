#include "record/sampler/unused_binaries.h"

#include "common/containers/key_set.h"
#include "record/system/clock.h"
#include "record/system/maps.h"

#define SWEEP_INTERVAL SECOND
#define CHECK_INTERVAL (90 * MILLISECOND) /* Just under the longest round. */
/* A program that is run again and again keeps its unwind rules and what was stored of it. */
#define GRACE (2 * SECOND)

enum { CHECKS_AT_ONCE = 16, IDLE_MAX = 256 };

static bool user_is_gone(const struct binary *binary, const struct tasks *tasks)
{
    const struct task *task = tasks_find(tasks, binary->user);
    const struct mapping *mapping =
        task && !task->exit ? address_space_find(&task->process->space, binary->user_address)
                            : NULL;

    return !mapping || mapping->object != binary->id;
}

/* Whether we may be all that keeps a deleted file. The files are asked in turn, a few at once. One
 * that still has its user matters only to a sweep, which can see that it was unmapped. */
static bool may_waste_space(struct unused_binaries *unused, const struct binaries *binaries,
                            const struct tasks *tasks, uint64_t now)
{
    size_t count = binaries->all.count;
    size_t due = now < unused->next_check ? 0 : MIN(count, CHECKS_AT_ONCE);
    bool asks_all = count > CHECKS_AT_ONCE || now + 2 * CHECK_INTERVAL >= unused->next_sweep;
    bool any = false;

    if (due)
        unused->next_check = now + CHECK_INTERVAL;
    for (size_t i = 0; i < due; i++) {
        struct binary *binary = binaries->all.items[unused->next_to_check++ % count];
        if (!binary->is_deleted && (asks_all || user_is_gone(binary, tasks)) &&
            image_holds_deleted_file(&binary->image))
            any = binary->is_deleted = true;
    }
    vec_for_each (struct binary *, binary, &binaries->all)
        any |= (*binary)->is_deleted && user_is_gone(*binary, tasks);
    return any;
}

/* The kernel reports no munmap(), so for a deleted file only /proc can tell. */
static bool is_still_there(const struct mapping *mapping, const struct maps *maps)
{
    vec_for_each (const struct map_record, line, &maps->all)
        if (line->executable && line->start < mapping->end &&
            mapping->start < line->start + line->size)
            return true;
    return !maps->text;
}

static void mark_used_by(const struct task *task, const struct binaries *binaries, uint64_t now)
{
    const struct address_space *space = &task->process->space;
    struct maps maps = {0};

    for (const struct mapping *mapping = address_space_next(space, 0); mapping;
         mapping = address_space_next(space, mapping->end)) {
        struct binary *binary = binaries_find(binaries, mapping->object);
        if (!binary || binary->used_at == now)
            continue;
        if (binary->is_deleted && !maps.text)
            maps = maps_read(task->process->pid);
        if (!binary->is_deleted || is_still_there(mapping, &maps)) {
            binary->used_at = now;
            binary->user = task->tid;
            binary->user_address = mapping->start;
        }
    }
    maps_deinit(&maps);
}

static void mark_used(const struct binaries *binaries, const struct tasks *tasks, uint64_t now)
{
    struct key_set processes = {0};

    vec_for_each (struct task *, task, &tasks->all) {
        size_t known = processes.keys.count;
        if (!(*task)->exit && key_set_intern(&processes, (uintptr_t)(*task)->process, 0) == known)
            mark_used_by(*task, binaries, now);
    }
    key_set_deinit(&processes);
    for (size_t i = 0; i < COUNT_OF(binaries->vdsos); i++)
        if (binaries->vdsos[i])
            binaries->vdsos[i]->used_at = now;
}

void unused_binaries_drop(struct unused_binaries *unused, struct binaries *binaries,
                          const struct tasks *tasks, struct hits *hits, uint64_t now)
{
    size_t count = binaries->all.count, idle = 0;

    if (!may_waste_space(unused, binaries, tasks, now) && now < unused->next_sweep &&
        count < unused->count_after_sweep + IDLE_MAX)
        return;
    mark_used(binaries, tasks, now);
    for (size_t place = count; place-- > 0;) {
        struct binary *binary = binaries->all.items[place];
        bool is_due = binary->used_at != now &&
                      (binary->is_deleted || now - binary->used_at > GRACE || ++idle > IDLE_MAX);
        if (is_due && hits_release(hits, binary))
            binaries_drop(binaries, place);
    }
    unused->next_sweep = now + SWEEP_INTERVAL;
    unused->count_after_sweep = binaries->all.count;
}
