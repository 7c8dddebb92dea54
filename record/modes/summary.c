#include "record/modes/summary.h"

#include "common/diag.h"
#include "record/caveats.h"
#include "record/system/clock.h"
#include "record/writer/destination.h"

enum { HARMLESS_THROTTLES = 10, HARMLESS_DROPS = 100, SAMPLES_PER_HARMLESS_DROP = 20 };

/* Advice names only what this run has not tried, and what its other options allow. */

static bool has_frequency(const struct plan *plan)
{
    vec_for_each (const struct event, event, &plan->events)
        if (event->attr.flags & ATTR_FREQ)
            return true;
    return false;
}

static const char *advise_fewer_samples(const struct plan *plan)
{
    return has_frequency(plan) ? "lower -F" : "raise -c";
}

static void advise_on_output(const struct plan *plan, const struct options *options,
                             struct buffer *text)
{
    buffer_format(text, "the output is too slow; write elsewhere with -o");
    if (!options->gzip_level)
        buffer_format(text, ", or use -z");
    if (plan->call_graph == CALL_GRAPH_DWARF)
        buffer_format(text, ", or use -g instead of --call-graph dwarf");
}

static void advise_on_rings(const struct plan *plan, const struct rings *rings, struct buffer *text)
{
    buffer_format(text, "the rings overflowed; %s", rings_advise_growth(rings));
    if (plan->call_graph >= CALL_GRAPH_DWARF)
        buffer_format(text, ", or lower BYTES in --call-graph");
}

static void explain_loss(const struct sampler *sampler, const struct rings *rings,
                         const struct options *options, struct output_totals totals)
{
    const struct plan *plan = sampler->plan;
    struct buffer text = {0};

    if (2 * sampler->dropped > totals.lost)
        advise_on_output(plan, options, &text);
    else
        advise_on_rings(plan, rings, &text);
    if (!options->off_cpu) /* That has a sample for each switch, whatever the rate. */
        buffer_format(&text, ", or %s", advise_fewer_samples(plan));
    if (totals.lost)
        warn("lost %llu samples (%.1f%%): %s", (unsigned long long)totals.lost,
             100.0 * (double)totals.lost / (double)(totals.lost + totals.samples),
             buffer_text(&text));
    buffer_deinit(&text);

    if (sampler->trace_gaps)
        warn("the trace has %llu gaps, where its ring was full; raise -c, or AUX in -m PAGES,AUX",
             (unsigned long long)sampler->trace_gaps);
}

static void explain_emptiness(const struct plan *plan, const struct options *options)
{
    const char *more = has_frequency(plan)   ? ", or raise -F"
                       : options->period > 1 ? ", or lower -c"
                                             : "";

    if (options->paused)
        note("there are no samples: it started paused, and SIGUSR1 resumes");
    else if (options->unwatched_children.size)
        warn("there are no samples, but the process has children, and -p leaves out those that "
             "were already running: %.*s; add them to -p, or use -a",
             (int)options->unwatched_children.size, (const char *)options->unwatched_children.data);
    else
        note("there are no samples: the target hardly ran, or its events did not happen; record "
             "for longer%s%s",
             more, options->off_cpu ? "" : ", or see where it waits with --off-cpu");
}

static void explain_gaps(const struct sampler *sampler, const struct kernel_image *kernel)
{
    const struct plan *plan = sampler->plan;

    if (sampler->saw_kernel && !kernel->anchor) {
        char *cause = kernel_image_explain_hidden();
        note("the kernel's functions have no names: %s", cause);
        free(cause);
    }
    if (sampler->binaries->saw_thumb && plan->call_graph == CALL_GRAPH_FRAME_POINTERS)
        warn("the kernel cannot follow the frame pointers of Thumb code, so stacks end early; %s",
             plan->support.has[CAN_COPY_STACKS] ? "use -g instead" : "build it with -marm");
    if (sampler->stacks.saw_wider_process)
        note("this 32-bit record cannot read the unwind tables of 64-bit processes; the arm64 "
             "build can finish more of their stacks on the device");
}

/* An event that is finding its frequency is throttled a few times, which costs next to nothing. */
void summary_tell_of_throttling(const struct sampler *sampler, uint64_t duration)
{
    unsigned long long count = sampler->throttles, limit = count ? kernel_max_frequency() : 0;
    const char *advice = advise_fewer_samples(sampler->plan);

    if (count > HARMLESS_THROTTLES + duration / SECOND)
        caveat("the kernel throttled sampling %llu times (kernel.perf_event_max_sample_rate is "
               "%llu), so totals are too small; %s",
               count, limit, advice);
    else if (count)
        note("the kernel throttled sampling %llu times (kernel.perf_event_max_sample_rate is "
             "%llu); %s",
             count, limit, advice);
}

void summary_tell_of_dropping(struct sampler *sampler, const struct options *options)
{
    unsigned long long count = sampler_hidden_loss(sampler);

    if (count <= HARMLESS_DROPS + sampler->samples_taken / SAMPLES_PER_HARMLESS_DROP)
        return;
    /* The count is the whole run's, and would pass for that of a flight recorder's window. */
    if (!options->last)
        sampler_store_loss(sampler, RECORD_LOST_SAMPLES, count);
    caveat("the kernel dropped %llu samples before they reached the rings, so totals are too "
           "small; %s",
           count, advise_fewer_samples(sampler->plan));
}

void summary_print(const struct sampler *sampler, const struct rings *rings,
                   const struct kernel_image *kernel, const struct options *options,
                   const char *path)
{
    struct output_totals totals = writer_totals(sampler->writer);
    enum output_state state = writer_state(sampler->writer);
    const struct stacks *stacks = &sampler->stacks;
    struct buffer text = {0};

    if (totals.size == 0)
        return;
    buffer_format(&text, "wrote %llu samples", (unsigned long long)totals.samples);
    if (totals.trace_bytes)
        buffer_format(&text, " and %llu bytes of trace", (unsigned long long)totals.trace_bytes);
    buffer_format(&text, " to %s (%llu KB%s)",
                  destination_is_stdout(path) ? "standard output" : path,
                  (unsigned long long)(totals.size + 1023) / 1024,
                  state == OUTPUT_AT_LIMIT ? ", stopped by --max-size" : "");
    if (stacks->finished < stacks->walked)
        buffer_format(&text, "; %.1f%% of the stacks are left for report to finish",
                      100.0 - 100.0 * (double)stacks->finished / (double)stacks->walked);
    note("%s", buffer_text(&text));
    buffer_deinit(&text);

    explain_loss(sampler, rings, options, totals);
    explain_gaps(sampler, kernel);
    if (!totals.samples && !totals.lost && !totals.trace_bytes && state == OUTPUT_OK &&
        !sampler->escapes.any)
        explain_emptiness(sampler->plan, options);
}
