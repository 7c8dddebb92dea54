#include "report/views/waits/writers.h"

#include "report/output/json.h"

static void write_thread(struct json *json, const struct analysis *analysis, uint32_t id)
{
    const struct thread *thread = &analysis->profile.threads.items[id];

    json_string(json, "comm", thread->comm);
    json_signed(json, "pid", thread->pid);
    json_signed(json, "tid", thread->tid);
}

static void write_stack(struct json *json, const struct analysis *analysis, uint32_t id)
{
    const struct profile *profile = &analysis->profile;
    const struct function *place = schedule_place(&analysis->schedule, profile, id);
    struct stack stack = schedule_stack(&analysis->schedule, id);

    json_string(json, "place", place ? place->name : NULL);
    json_begin_array(json, "stack");
    for (size_t i = stack.depth; i-- > 0;)
        json_string(json, NULL, profile_frame_function(profile, stack.frames[i])->name);
    json_end_array(json);
}

static void write_waker(struct json *json, const struct analysis *analysis, struct waker waker)
{
    if (waker.thread == NO_ID) {
        json_null(json, "waker");
    } else {
        json_begin_object(json, "waker");
        write_thread(json, analysis, waker.thread);
        write_stack(json, analysis, waker.stack);
        json_end_object(json);
    }
    if (waker.is_interrupt) {
        json_begin_object(json, "interrupt");
        write_stack(json, analysis, waker.stack);
        json_end_object(json);
    } else {
        json_null(json, "interrupt");
    }
}

static void write_wait(struct json *json, const char *key, const struct analysis *analysis,
                       const struct wait *wait, uint64_t since)
{
    json_begin_object(json, key);
    write_thread(json, analysis, wait->thread);
    json_unsigned(json, "start_ns", wait->start);
    json_unsigned(json, "duration_ns", wait->duration);
    json_string(json, "state", wait->state == WAIT_BLOCKED ? "blocked" : "runnable");
    json_string(json, "kind", wait_kind_name(schedule_reason(&analysis->schedule, wait).kind));
    json_signed(json, "cpu", wait->cpu);
    json_bool(json, "preempted", wait->preempted);
    json_bool(json, "began_earlier", wait->began_earlier);
    json_bool(json, "ended_later", wait->ended_later);
    write_stack(json, analysis, wait->stack);
    write_waker(json, analysis, wait->waker);

    json_begin_array(json, "ran_instead");
    for (uint32_t i = 0; i < wait->rival_count; i++) {
        json_begin_object(json, NULL);
        write_thread(json, analysis, wait->rivals[i].thread);
        json_unsigned(json, "duration_ns", wait->rivals[i].duration);
        json_end_object(json);
    }
    json_end_array(json);

    struct cause cause = wait_cause_since(wait, since);
    if (cause.longest) {
        json_begin_object(json, "waker_waited");
        json_unsigned(json, "duration_ns", cause.duration);
        json_unsigned(json, "count", cause.count);
        write_wait(json, "longest", analysis, cause.longest, MAX(since, wait->start));
        json_end_object(json);
    } else {
        json_null(json, "waker_waited");
    }
    json_end_object(json);
}

static void write_if_known(struct json *json, const char *key, bool known, uint64_t value)
{
    if (known)
        json_unsigned(json, key, value);
    else
        json_null(json, key);
}

static void write_times(struct json *json, const struct analysis *analysis,
                        const struct thread_times *times)
{
    const struct delays *delays = &times->wake_up_delays;
    bool knows_cpu_waits = analysis->schedule.knows_cpu_waits;

    json_begin_object(json, NULL);
    write_thread(json, analysis, times->thread);
    json_unsigned(json, "running_ns", times->running);
    write_if_known(json, "runnable_ns", knows_cpu_waits, times->runnable);
    json_unsigned(json, "blocked_ns", times->blocked);
    write_if_known(json, "preemptions", knows_cpu_waits, times->preemptions);
    write_if_known(json, "wake_ups", analysis->schedule.knows_wakers, delays->count);
    write_if_known(json, "median_delay_ns", delays->count, delays_percentile(delays, 50));
    write_if_known(json, "p99_delay_ns", delays->count, delays_percentile(delays, 99));
    write_if_known(json, "worst_delay_ns", delays->count, delays->worst);
    json_end_object(json);
}

void waits_write_json(const struct analysis *analysis, const struct longest_waits *longest,
                      struct output *out)
{
    struct json json = {.out = out};

    json_begin_object(&json, NULL);
    json_unsigned(&json, "origin_ns", analysis->schedule.origin);
    json_unsigned(&json, "wait_count", longest->count);
    json_begin_array(&json, "waits");
    vec_for_each (struct wait *const, wait, &longest->waits)
        write_wait(&json, NULL, analysis, *wait, 0);
    json_end_array(&json);
    json_begin_array(&json, "threads");
    vec_for_each (const struct thread_times, times, &analysis->schedule.threads)
        write_times(&json, analysis, times);
    json_end_array(&json);
    json_end_object(&json);
}
