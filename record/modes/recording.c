/* Recording: sets up the stages, and drives records from the rings through them. */
#include <sys/resource.h>
#include <unistd.h>

#include "common/diag.h"
#include "record/caveats.h"
#include "record/events/counters.h"
#include "record/modes/coverage.h"
#include "record/modes/modes.h"
#include "record/modes/summary.h"
#include "record/sampler/spe_trace.h"
#include "record/system/clock.h"
#include "record/targets/processes.h"
#include "record/writer/destination.h"

/* Half of the second that a crash may cost. The rest is for the medium. */
#define CHECKPOINT_INTERVAL (500 * MILLISECOND)
/* Soon enough to find the binaries of a short-lived process. */
#define DRAIN_INTERVAL (100 * MILLISECOND)
/* Under --sched, soon enough to read the arguments of a short step of a script. */
#define SCHED_DRAIN_INTERVAL (25 * MILLISECOND)
#define STARVED_ROUND (3 * DRAIN_INTERVAL)

enum { SAMPLER_NICENESS = -10 };

static bool samples_kernel(const struct plan *plan)
{
    vec_for_each (const struct event, event, &plan->events)
        if (!(event->attr.flags & ATTR_EXCLUDE_KERNEL))
            return true;
    return false;
}

static bool set_up(struct recording *r)
{
    const struct options *options = r->options;

    if (!run_init(&r->run, options, destination_is_stdout(r->path)) ||
        !plan_sampling(&r->plan, options))
        return false;
    if (samples_kernel(&r->plan))
        kernel_image_load(&r->kernel);
    if (r->run.target.is_system)
        cpu_watch_init(&r->cpus, &r->run.target.all_cpus);
    if (!rings_open(&r->rings, &r->plan, &r->run.target, options))
        return false;
    r->spe = event_list_find(&r->plan.events, EVENT_SPE);
    if (r->spe && !r->spe->counters.count)
        return fail("none of the CPUs that are watched has %s", r->spe->name);

    binaries_init(&r->binaries);
    r->hits = hits_create(&r->binaries, &r->kernel);
    metadata_init(&r->metadata, &r->plan, options->arguments);
    struct output_settings output = {r->path, options->gzip_level, options->max_size, &r->metadata};
    r->writer = writer_create(output, options->last, r->hits);
    if (!r->writer)
        return false;
    sampler_init(&r->sampler, &r->plan, &r->rings, &r->binaries, r->hits, r->writer);
    r->sampler.may_lose_processes = !r->run.target.is_system;
    r->sampler.follows_children = options->tids.count == 0;
    return true;
}

static void describe_start(struct recording *r)
{
    const struct attr *attr = &r->plan.tracker.attr;

    if (r->spe)
        spe_trace_describe(r->spe, &r->rings, &r->sampler.out);
    if (samples_kernel(&r->plan))
        kernel_image_describe(&r->kernel, attr, &r->sampler.out);
    if (r->run.target.is_system && pid_namespace_is_nested())
        sampler_name_outsiders(&r->sampler);
    /* First the tracker, so that nothing falls between it and /proc. */
    if (!r->run.target.is_command)
        counters_enable(&r->plan.tracker, true);
    sampler_describe_existing(&r->sampler, &r->run.target);
}

/* On a busy device the rings must be read in time. Only root may, and only this thread gains. A
 * user who chose a priority keeps it. */
static void raise_priority(struct recording *r)
{
    if (getpriority(PRIO_PROCESS, 0) != 0)
        return;
    setpriority(PRIO_PROCESS, 0, SAMPLER_NICENESS);
    r->guard = priority_guard_create(r->rings.fill_time, r->rings.fill_steadily);
    priority_guard_note_round(r->guard, r->rings.data.items, r->rings.data.count);
}

static void drop_guard(struct recording *r)
{
    priority_guard_destroy(r->guard);
    r->guard = NULL;
}

/* All that can fail is done before the command runs, and before an earlier file is touched. */
static bool start(struct recording *r)
{
    describe_start(r);
    if (!r->run.target.is_command && !r->run.target.is_system && !recording_adopt_late_threads(r))
        return false;
    if (r->run.target.is_command)
        recording_mark_as_covered(r, &r->run.target);
    recording_follow_bystanders(r);
    sampler_flush(&r->sampler, WRITER_CHECKPOINT);
    writer_wait(r->writer);
    if (writer_state(r->writer) != OUTPUT_OK)
        return false;

    raise_priority(r);
    if (!r->run.paused)
        (r->run.target.is_command ? recording_start_events_for_command : recording_start_events)(r);
    if (!run_start(&r->run))
        return false;
    sampler_flush(&r->sampler, WRITER_PUBLISH);
    return true;
}

static void obey(struct recording *r, unsigned requests)
{
    if (requests & RUN_PAUSE_CHANGED) {
        if (r->run.paused)
            recording_stop_events(r);
        else
            recording_start_events(r);
        note(r->run.paused ? "paused; SIGUSR1 resumes" : "recording; SIGUSR1 pauses");
    }
    if (!(requests & RUN_SNAPSHOT))
        return;
    if (!r->options->last)
        sampler_flush(&r->sampler, WRITER_CHECKPOINT);
    else if (destination_is_stream(r->path))
        run_hit_limit(&r->run); /* A stream holds one recording. */
    else
        sampler_flush(&r->sampler, WRITER_SNAPSHOT);
}

static void record_until_end(struct recording *r)
{
    uint64_t now = clock_now(), next_checkpoint = now + CHECKPOINT_INTERVAL;
    uint64_t interval = r->options->sched ? SCHED_DRAIN_INTERVAL : DRAIN_INTERVAL;

    while (!r->run.has_ended) {
        unsigned requests = run_wait(&r->run, r->rings.waits, r->rings.cpus.count + 1,
                                     MIN(now + interval, next_checkpoint));
        rings_forget_ended(&r->rings);
        recording_drain(r);
        obey(r, requests);

        uint64_t before = now;
        now = clock_now();
        r->longest_round = MAX(r->longest_round, now - before);
        recording_follow_cpus(r, now);
        if (now >= next_checkpoint) {
            sampler_flush(&r->sampler, WRITER_CHECKPOINT);
            next_checkpoint = now + CHECKPOINT_INTERVAL;
        }
        if (writer_state(r->writer) != OUTPUT_OK)
            run_hit_limit(&r->run);
        priority_guard_note_round(r->guard, r->rings.data.items, r->rings.data.count);
    }
}

static void check_for_escapes(struct recording *r)
{
    const struct task *command = tasks_find(&r->sampler.tasks, r->run.target.threads.items[0].pid);
    struct escapes *escapes = &r->sampler.escapes;

    /* The kernel takes the events away before it would report the exec, and with it the name. */
    if (r->sampler.tasks.exits == 1 && command && !command->comm && !escapes->any)
        escapes_tell(escapes, r->run.command.name);
    escapes_check_time(escapes, &r->run.command, counters_time_watched(&r->plan.tracker));
}

static void give_last_caveats(struct recording *r)
{
    struct sampler *sampler = &r->sampler;

    if (r->run.target.is_command)
        check_for_escapes(r);
    summary_tell_of_throttling(sampler, clock_now() - r->run.start);
    summary_tell_of_dropping(sampler, r->options);
    if (sampler->lost_in_rings && r->longest_round > STARVED_ROUND)
        caveat("record was kept from running for %.1f s, as by a real-time thread, so what ran "
               "then has too small a share%s",
               (double)r->longest_round / SECOND, geteuid() == 0 ? "" : "; run record as root");
}

static bool finish(struct recording *r)
{
    counters_enable(&r->plan.tracker, false);
    recording_stop_events(r);
    if (rings_may_hide_loss(&r->rings))
        sampler_store_hidden_loss(&r->sampler);
    give_last_caveats(r);
    drop_guard(r);
    sampler_flush(&r->sampler, WRITER_CLOSE);
    writer_wait(r->writer);
    summary_print(&r->sampler, &r->rings, &r->kernel, r->options, r->path);
    return writer_state(r->writer) != OUTPUT_FAILED;
}

static void tear_down(struct recording *r)
{
    drop_guard(r);
    writer_destroy(r->writer);
    cpu_watch_deinit(&r->cpus);
    sampler_deinit(&r->sampler);
    metadata_deinit(&r->metadata);
    hits_destroy(r->hits);
    binaries_deinit(&r->binaries);
    kernel_image_deinit(&r->kernel);
    rings_close(&r->rings);
    plan_deinit(&r->plan);
}

int run_recording(const struct options *options)
{
    struct recording r = {
        .options = options,
        .path = options->output ? options->output : "perf.data",
    };

    bool ok = set_up(&r) && start(&r);
    if (ok) {
        record_until_end(&r);
        ok = finish(&r);
    }
    tear_down(&r);
    return run_finish(&r.run, ok);
}
