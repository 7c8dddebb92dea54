#include "report/schedule/story.h"

#include <stdio.h>

#include "report/names/short_names.h"

enum { RIVALS_TOLD = 3, LEAST_RIVAL_SHARE = 50 /* A fiftieth of the longest. */ };

char *duration_text(uint64_t duration, char text[DURATION_TEXT_SIZE])
{
    static const char *const units[] = {"us", "ms", "s"};
    double value = (double)duration / 1000;
    size_t unit = 0;

    for (; unit + 1 < COUNT_OF(units) && value >= 999.5; unit++)
        value /= 1000;
    if (duration == 0)
        snprintf(text, DURATION_TEXT_SIZE, "0");
    else
        snprintf(text, DURATION_TEXT_SIZE, "%.*f %s",
                 value >= 99.95   ? 0
                 : value >= 9.995 ? 1
                                  : 2,
                 value, units[unit]);
    return text;
}

char *offset_text(const struct schedule *schedule, uint64_t time, char text[DURATION_TEXT_SIZE])
{
    double seconds = (double)(int64_t)(time - schedule->origin) / NANOSECONDS_PER_SECOND;

    snprintf(text, DURATION_TEXT_SIZE, "%+.3f s", seconds < 0 && seconds > -0.0005 ? 0 : seconds);
    return text;
}

void storyteller_init(struct storyteller *teller, const struct schedule *schedule,
                      const struct profile *profile, bool full_names)
{
    /* A new thread has its parent's name at first, so only last names count. */
    *teller =
        (struct storyteller){.schedule = schedule, .profile = profile, .full_names = full_names};
    vec_for_each (const struct thread_times, times, &schedule->threads) {
        const struct thread *thread = &profile->threads.items[times->thread];
        int32_t *owner = key_map_at(&teller->name_owners, (uintptr_t)thread->comm, 0, thread->tid);
        if (*owner != thread->tid)
            *owner = -1;
    }
}

void storyteller_deinit(struct storyteller *teller)
{
    key_map_deinit(&teller->name_owners);
    buffer_deinit(&teller->text);
}

static void tell_thread(struct storyteller *teller, uint32_t id)
{
    const struct thread *thread = &teller->profile->threads.items[id];
    const int32_t *owner = key_map_find(&teller->name_owners, (uintptr_t)thread->comm, 0);

    buffer_format(&teller->text, "%s", thread->comm);
    if (owner && *owner != thread->tid)
        buffer_format(&teller->text, "[%d]", thread->tid);
}

static void tell_duration(struct storyteller *teller, const char *before, uint64_t duration)
{
    char text[DURATION_TEXT_SIZE];
    buffer_format(&teller->text, "%s%s", before, duration_text(duration, text));
}

static void tell_place(struct storyteller *teller, const char *before, uint32_t stack)
{
    const struct function *place = schedule_place(teller->schedule, teller->profile, stack);

    if (!place)
        return;
    buffer_format(&teller->text, "%s%s", before, teller->full_names ? place->name : "");
    if (!teller->full_names)
        short_name_put(&teller->text, place->name);
}

static void tell_waker(struct storyteller *teller, struct waker waker)
{
    if (waker.is_interrupt)
        buffer_format(&teller->text, "%s", schedule_interrupt(teller->schedule, waker));
    else if (waker.thread != NO_ID)
        tell_thread(teller, waker.thread);
}

static void tell_rivals(struct storyteller *teller, const struct wait *wait, bool with_durations)
{
    for (uint32_t i = 0; i < MIN(wait->rival_count, RIVALS_TOLD); i++) {
        if (wait->rivals[i].duration < wait->rivals[0].duration / LEAST_RIVAL_SHARE)
            break;
        buffer_format(&teller->text, i ? ", " : ", while ");
        tell_thread(teller, wait->rivals[i].thread);
        if (with_durations)
            tell_duration(teller, i ? " " : " ran ", wait->rivals[i].duration);
    }
    if (wait->rival_count && !with_durations)
        buffer_format(&teller->text, " ran");
}

static void tell_circumstances(struct storyteller *teller, const struct wait *wait, bool is_single)
{
    bool has_waker = wait->waker.is_interrupt || wait->waker.thread != NO_ID;

    tell_place(teller, " in ", wait->stack);
    buffer_format(&teller->text, ", %s", schedule_reason(teller->schedule, wait).phrase);
    if (wait->preempted)
        buffer_format(&teller->text, " after a preemption");
    if (has_waker) {
        buffer_format(&teller->text, wait->state == WAIT_BLOCKED ? ", until " : " after ");
        tell_waker(teller, wait->waker);
        bool ends = schedule_waker_ends(teller->schedule, wait->waker);
        buffer_format(&teller->text, ends               ? " ended"
                                     : wait->is_newborn ? " started it"
                                                        : " woke it");
        if (wait->state == WAIT_BLOCKED && !wait->waker.is_interrupt && !ends)
            tell_place(teller, " from ", wait->waker.stack);
    }
    tell_rivals(teller, wait, is_single);
}

const char *story_of_wait(struct storyteller *teller, const struct wait *wait)
{
    char offset[DURATION_TEXT_SIZE];

    teller->text.size = 0;
    tell_thread(teller, wait->thread);
    tell_duration(teller, " waited ", wait->duration);
    buffer_format(&teller->text, "%s at %s",
                  wait->began_earlier || wait->ended_later ? " or more" : "",
                  offset_text(teller->schedule, wait->start, offset));
    tell_circumstances(teller, wait, true);
    return buffer_text(&teller->text);
}

const char *story_of_cause(struct storyteller *teller, struct waker waker, struct cause cause)
{
    teller->text.size = 0;
    tell_thread(teller, waker.thread);
    tell_duration(teller, " had itself waited ", cause.duration);
    buffer_format(&teller->text, " of that");
    if (cause.count > 1)
        buffer_format(&teller->text, " (%u times)", (unsigned)cause.count);
    tell_circumstances(teller, cause.longest, cause.duration == cause.longest->duration);
    return buffer_text(&teller->text);
}

const char *story_of_waker(struct storyteller *teller, const struct wait *wait)
{
    teller->text.size = 0;
    tell_waker(teller, wait->waker);
    return buffer_text(&teller->text);
}

const char *story_of_rivals(struct storyteller *teller, const struct wait *wait)
{
    teller->text.size = 0;
    for (uint32_t i = 0; i < wait->rival_count; i++) {
        buffer_format(&teller->text, "%s", i ? ", " : "");
        tell_thread(teller, wait->rivals[i].thread);
        tell_duration(teller, " ", wait->rivals[i].duration);
    }
    return buffer_text(&teller->text);
}
