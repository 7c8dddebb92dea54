#include "record/modes/coverage.h"

#include "record/caveats.h"
#include "record/events/counters.h"
#include "record/sampler/spe_trace.h"
#include "record/sampler/standing_waits.h"

enum { ADOPTION_PASSES = 8 };

/* Bystanders are followed all the time, as the tracker follows the rest. */
static void enable_events(struct recording *r, bool enabled)
{
    vec_for_each (const struct event, event, &r->plan.events)
        if (event->kind != EVENT_BYSTANDERS)
            counters_enable(event, enabled);
}

void recording_drain(struct recording *r)
{
    uint64_t gaps = r->sampler.trace_gaps;
    struct ring_reader reader = {sampler_take, sampler_note_gap, &r->sampler, r->rings.stack_size};

    if (r->spe && !writer_is_behind(r->writer))
        spe_trace_drain(r->spe, &r->rings, &r->sampler.out);
    sampler_begin_round(&r->sampler);
    rings_merge(r->rings.data.items, r->rings.data.count, &r->rings.scratch, &reader);
    sampler_end_round(&r->sampler);
    /* The kernel disables a trace whose ring is full. */
    if (r->spe && r->sampler.trace_gaps > gaps && !r->run.paused && !r->run.has_ended)
        counters_enable(r->spe, true);
}

static bool extend(struct recording *r, const struct target *part)
{
    bool ok = rings_extend(&r->rings, &r->plan, part);

    sampler_learn_ids(&r->sampler);
    counters_enable(&r->plan.tracker, true);
    return ok;
}

/* From now on, their forks tell which new threads are covered. */
void recording_mark_as_covered(struct recording *r, const struct target *target)
{
    vec_for_each (const struct target_thread, thread, &target->threads)
        tasks_get(&r->sampler.tasks, thread->pid, thread->tid)->origin = thread->tid;
}

static struct target list_uncovered(struct recording *r)
{
    struct target late = target_relist(&r->run.target, r->options);
    size_t kept = 0;

    recording_drain(r);
    vec_for_each (const struct target_thread, thread, &late.threads) {
        const struct task *task = tasks_find(&r->sampler.tasks, thread->tid);
        if (!task || !task->origin)
            late.threads.items[kept++] = *thread;
    }
    late.threads.count = kept;
    return late;
}

/* A thread that started while we attached has inherited all the events, some or none, and nothing
 * tells which. So it gets a set of its own, and the sampler ignores any other. Meanwhile it may
 * have started threads itself. */
bool recording_adopt_late_threads(struct recording *r)
{
    recording_mark_as_covered(r, &r->run.target);
    struct target late = list_uncovered(r);
    bool any = late.threads.count > 0, ok = true;

    for (int pass = 0; ok && late.threads.count && pass < ADOPTION_PASSES; pass++) {
        ok = extend(r, &late);
        recording_drain(r);
        recording_mark_as_covered(r, &late);
        target_deinit(&late);
        late = list_uncovered(r);
    }
    if (ok && late.threads.count)
        caveat("threads started faster than record could attach, so some may be missing; use -a");
    if (any)
        sampler_describe_existing(&r->sampler, &r->run.target);
    r->sampler.has_copies = any;
    target_deinit(&late);
    return ok;
}

void recording_follow_bystanders(struct recording *r)
{
    const struct event *event = event_list_find(&r->plan.events, EVENT_BYSTANDERS);

    if (!event)
        return;
    counters_enable(event, true);
    sampler_describe_bystanders(&r->sampler);
    recording_drain(r);
}

/* A thread that is blocked now, and has not run since the events started, was blocked then. */
static void start_with_standing_waits(struct recording *r)
{
    const struct event *off_cpu = &r->plan.events.items[0];
    struct standing_waits waits;
    struct buffer record = {0};
    VEC(struct sample) threads = {0};

    standing_waits_init(&waits, &r->kernel, &off_cpu->attr);
    recording_drain(r);
    uint64_t start = sampler_start(&r->sampler);
    enable_events(r, true);
    vec_for_each (struct task *const, task, &r->sampler.tasks.all)
        if ((*task)->tid > 0 && !(*task)->exit && ((*task)->origin || r->run.target.is_system))
            vec_push(
                &threads,
                (struct sample){.pid = (*task)->process->pid, .tid = (*task)->tid, .time = start});

    vec_for_each (const struct sample, thread, &threads) {
        record.size = 0;
        if (start && standing_waits_sample(&waits, *thread, &record)) {
            recording_drain(r);
            sampler_take_standing_wait(&r->sampler, buffer_span(&record));
        }
    }
    vec_deinit(&threads);
    buffer_deinit(&record);
    standing_waits_deinit(&waits);
}

void recording_start_events(struct recording *r)
{
    if (r->options->off_cpu) {
        start_with_standing_waits(r);
    } else {
        sampler_start(&r->sampler);
        enable_events(r, true);
    }
    sampler_settle_in(&r->sampler);
}

/* Its exec starts its own events. */
void recording_start_events_for_command(struct recording *r)
{
    recording_drain(r);
    sampler_start(&r->sampler);
    vec_for_each (const struct event, event, &r->plan.events)
        if (event->is_everywhere)
            counters_enable(event, true);
    sampler_settle_in(&r->sampler);
}

void recording_stop_events(struct recording *r)
{
    enable_events(r, false);
    recording_drain(r);
    sampler_stop(&r->sampler);
}

void recording_follow_cpus(struct recording *r, uint64_t now)
{
    struct cpu_set returned;

    if (!cpu_watch_look(&r->cpus, now, &returned))
        return;
    recording_drain(r);
    sampler_note_blind_spot(&r->sampler);

    struct target part = target_on_cpus(&r->run.target, &returned);
    if (!extend(r, &part) || r->spe)
        caveat("some events could not be opened on a CPU that came online, and miss what it ran");
    if (!r->run.paused)
        enable_events(r, true);
    cpu_watch_tell(&returned);
    target_deinit(&part);
}
