#include "report/schedule/schedule.h"

#include "report/profile/place.h"

uint32_t schedule_add_stack(struct schedule *schedule, struct stack stack, uint32_t ending)
{
    uint32_t frames =
        blob_set_intern(&schedule->frames, stack.frames, stack.depth * sizeof *stack.frames);
    return key_set_intern(&schedule->stacks, frames, ending);
}

struct stack schedule_raw_stack(const struct schedule *schedule, uint32_t id, uint32_t *ending)
{
    struct key_pair key = schedule->stacks.keys.items[id];
    struct span frames = schedule->frames.blobs.items[key.a];

    *ending = (uint32_t)key.b;
    return (struct stack){(const void *)frames.data, frames.size / sizeof(uint32_t)};
}

bool schedule_stacks_are_alike(const struct schedule *schedule, uint32_t a, uint32_t b)
{
    const struct key_pair *keys = schedule->stacks.keys.items;
    return a == b || (a != NO_ID && b != NO_ID && keys[a].a == keys[b].a);
}

void schedule_name_stack(struct schedule *schedule, const struct profile *profile,
                         struct stack finished)
{
    size_t place = stack_place(profile, finished);

    finished.frames =
        arena_copy(&schedule->storage, finished.frames, finished.depth * sizeof *finished.frames);
    vec_push(&schedule->named_stacks,
             (struct named_wait_stack){finished, finished.frames[place],
                                       stack_clues_of(profile, finished, place)});
}

void schedule_deinit(struct schedule *schedule)
{
    vec_for_each (struct wait *, wait, &schedule->waits)
        wait_release(*wait);
    vec_for_each (struct thread_times, times, &schedule->threads)
        delays_deinit(&times->wake_up_delays);
    vec_deinit(&schedule->waits);
    vec_deinit(&schedule->runs);
    vec_deinit(&schedule->threads);
    vec_deinit(&schedule->processes);
    blob_set_deinit(&schedule->frames);
    key_set_deinit(&schedule->stacks);
    vec_deinit(&schedule->named_stacks);
    arena_deinit(&schedule->storage);
}

static struct named_wait_stack named(const struct schedule *schedule, uint32_t id)
{
    return id == NO_ID ? (struct named_wait_stack){0} : schedule->named_stacks.items[id];
}

struct stack schedule_stack(const struct schedule *schedule, uint32_t id)
{
    return named(schedule, id).stack;
}

const struct function *schedule_place(const struct schedule *schedule,
                                      const struct profile *profile, uint32_t id)
{
    return id == NO_ID ? NULL : profile_frame_function(profile, named(schedule, id).place);
}

struct wait_reason schedule_reason(const struct schedule *schedule, const struct wait *wait)
{
    return wait_reason_of(wait, named(schedule, wait->stack).clues,
                          named(schedule, wait->waker.stack).clues);
}

bool schedule_waker_ends(const struct schedule *schedule, struct waker waker)
{
    return !waker.is_interrupt && named(schedule, waker.stack).clues.in_exit;
}

const char *schedule_interrupt(const struct schedule *schedule, struct waker waker)
{
    return named(schedule, waker.stack).clues.in_timer ? "a timer" : "an interrupt";
}
