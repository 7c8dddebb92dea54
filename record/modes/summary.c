#include "record/modes/summary.h"

#include "common/diag.h"
#include "record/writer/destination.h"

static void explain_loss(const struct sampler *sampler, struct output_totals totals)
{
    if (totals.lost)
        warn("lost %llu samples (%.1f%%): %s", (unsigned long long)totals.lost,
             100.0 * (double)totals.lost / (double)(totals.lost + totals.samples),
             2 * sampler->dropped > totals.lost
                 ? "the output is too slow; lower -F, or use -z or -g to write less"
                 : "the rings overflowed; raise -m, lower -F, or copy less stack");
    if (sampler->trace_gaps)
        warn("the trace has %llu gaps, where its ring was full; raise -c, or AUX in -m PAGES,AUX",
             (unsigned long long)sampler->trace_gaps);
    if (sampler->throttles)
        note("the kernel throttled sampling %llu times (kernel.perf_event_max_sample_rate is "
             "%llu); lower -F",
             (unsigned long long)sampler->throttles, (unsigned long long)kernel_max_frequency());
}

static void explain_gaps(const struct sampler *sampler, const struct kernel_image *kernel)
{
    if (sampler->saw_kernel && !kernel->anchor) {
        char *cause = kernel_image_explain_hidden();
        note("the kernel's functions have no names: %s", cause);
        free(cause);
    }
    if (sampler->saw_thumb && sampler->plan->call_graph == CALL_GRAPH_FRAME_POINTERS)
        warn("the kernel cannot follow the frame pointers of Thumb code, so stacks end early; "
             "use -g");
}

void summary_print(const struct sampler *sampler, const struct kernel_image *kernel,
                   const struct options *options, const char *path)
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

    explain_loss(sampler, totals);
    explain_gaps(sampler, kernel);
    if (!totals.samples && !totals.lost && !totals.trace_bytes && state == OUTPUT_OK)
        note("there are no samples: %s",
             options->paused ? "it started paused, and SIGUSR1 resumes"
                             : "the target hardly ran, or its events did not happen; record for "
                               "longer, raise -F, or see where it waits with --off-cpu");
}
