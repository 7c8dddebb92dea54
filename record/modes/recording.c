/* Recording: sets up the stages, and drives records from the rings through them. */
#include <sys/resource.h>

#include "common/diag.h"
#include "record/events/counters.h"
#include "record/modes/modes.h"
#include "record/modes/summary.h"
#include "record/sampler/sampler.h"
#include "record/sampler/spe_trace.h"
#include "record/system/clock.h"
#include "record/targets/existing.h"
#include "record/targets/run.h"
#include "record/writer/destination.h"

/* Half of the second that a crash may cost. The rest is for the medium. */
#define CHECKPOINT_INTERVAL (500 * MILLISECOND)
/* Soon enough to find the binaries of a short-lived process. */
#define DRAIN_INTERVAL (100 * MILLISECOND)

enum { SAMPLER_NICENESS = -10, ATTACH_ATTEMPTS = 3 };

struct recording {
    const struct options *options;
    const char *path;
    struct run run;
    struct plan plan;
    const struct event *spe; /* NULL if there is none. */
    struct rings rings;
    struct kernel_image kernel;
    struct binaries binaries;
    struct hits *hits;
    struct metadata metadata;
    struct writer *writer;
    struct sampler sampler;
};

static bool samples_kernel(const struct plan *plan)
{
    vec_for_each (const struct event, event, &plan->events)
        if (!(event->attr.flags & ATTR_EXCLUDE_KERNEL))
            return true;
    return false;
}

/* A thread that starts while we attach has inherited all the events, some or none. So we start over
 * until the list stands still. */
static bool attach(struct recording *r)
{
    for (int attempt = 1;; attempt++) {
        if (!rings_open(&r->rings, &r->plan, &r->run.target, r->options))
            return false;
        if (attempt == ATTACH_ATTEMPTS || !target_refresh(&r->run.target, r->options))
            return true;
    }
}

static bool set_up(struct recording *r)
{
    const struct options *options = r->options;

    if (!run_init(&r->run, options, destination_is_stdout(r->path)) ||
        !plan_sampling(&r->plan, options) || !attach(r))
        return false;
    r->spe = event_list_find(&r->plan.events, EVENT_SPE);
    if (r->spe && !r->spe->counters.count)
        return fail("none of the CPUs that are watched has %s", r->spe->name);
    if (samples_kernel(&r->plan))
        kernel_image_load(&r->kernel);

    r->hits = hits_create(&r->binaries, &r->kernel);
    metadata_init(&r->metadata, &r->plan, options->arguments);
    struct output_settings output = {r->path, options->gzip_level, options->max_size, &r->metadata};
    r->writer = writer_create(output, options->last, r->hits);
    if (!r->writer)
        return false;
    sampler_init(&r->sampler, &r->plan, &r->binaries, r->hits, r->writer);
    return true;
}

static void describe_start(struct recording *r)
{
    const struct attr *attr = &r->plan.tracker.attr;

    if (r->spe)
        spe_trace_describe(r->spe, &r->rings, &r->sampler.out);
    if (samples_kernel(&r->plan))
        kernel_image_describe(&r->kernel, attr, &r->sampler.out);
    /* First the tracker, so that nothing falls between it and /proc. */
    if (!r->run.target.is_command)
        counters_enable(&r->plan.tracker, true);
    existing_tasks_describe(&r->run.target, attr, sampler_take, &r->sampler);
}

static void enable_events(struct recording *r, bool enabled)
{
    vec_for_each (const struct event, event, &r->plan.events)
        counters_enable(event, enabled);
}

/* All that can fail is done before the command runs, and before an earlier file is touched. */
static bool start(struct recording *r)
{
    describe_start(r);
    sampler_flush(&r->sampler, WRITER_CHECKPOINT);
    writer_wait(r->writer);
    if (writer_state(r->writer) != OUTPUT_OK)
        return false;

    /* On a busy device the rings must be read in time. Only root may, and only this thread gains.
     */
    if (getpriority(PRIO_PROCESS, 0) == 0)
        setpriority(PRIO_PROCESS, 0, SAMPLER_NICENESS);
    if (!r->run.target.is_command && !r->run.paused)
        enable_events(r, true);
    if (!run_start(&r->run))
        return false;
    sampler_flush(&r->sampler, WRITER_PUBLISH);
    return true;
}

static void drain(struct recording *r)
{
    uint64_t gaps = r->sampler.trace_gaps;

    if (r->spe && !writer_is_behind(r->writer))
        spe_trace_drain(r->spe, &r->rings, &r->sampler.out);
    rings_merge(r->rings.data.items, r->rings.data.count, &r->rings.scratch, sampler_take,
                &r->sampler);
    sampler_end_round(&r->sampler);
    /* The kernel disables a trace whose ring is full. */
    if (r->spe && r->sampler.trace_gaps > gaps && !r->run.paused && !r->run.has_ended)
        counters_enable(r->spe, true);
}

static void stop_events(struct recording *r)
{
    enable_events(r, false);
    drain(r);
    sampler_stop(&r->sampler);
}

static void obey(struct recording *r, unsigned requests)
{
    if (requests & RUN_PAUSE_CHANGED) {
        if (r->run.paused)
            stop_events(r);
        else
            enable_events(r, true);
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

    while (!r->run.has_ended) {
        unsigned requests = run_wait(&r->run, r->rings.waits, r->rings.cpus.count + 1,
                                     MIN(now + DRAIN_INTERVAL, next_checkpoint));
        rings_forget_ended(&r->rings);
        drain(r);
        obey(r, requests);

        now = clock_now();
        if (now >= next_checkpoint) {
            sampler_flush(&r->sampler, WRITER_CHECKPOINT);
            next_checkpoint = now + CHECKPOINT_INTERVAL;
        }
        if (writer_state(r->writer) != OUTPUT_OK)
            run_hit_limit(&r->run);
    }
}

static bool finish(struct recording *r)
{
    counters_enable(&r->plan.tracker, false);
    stop_events(r);
    if (rings_may_hide_loss(&r->rings))
        sampler_store_hidden_loss(&r->sampler);
    sampler_flush(&r->sampler, WRITER_CLOSE);
    writer_wait(r->writer);
    summary_print(&r->sampler, &r->kernel, r->options, r->path);
    return writer_state(r->writer) != OUTPUT_FAILED;
}

static void tear_down(struct recording *r)
{
    writer_destroy(r->writer);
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
