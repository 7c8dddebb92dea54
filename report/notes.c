/* The part of analysis.h that tells what a profile lacks, and what mends it. */
#include "report/analysis.h"

#include <inttypes.h>

#include "common/diag.h"
#include "report/profile/clusters.h"

enum { CAUSES_SHOWN = 3, LARGEST_STACK_COPY = 65528 };

static const char *const remedies[STACK_END_COUNT] = {
    [STACK_NO_MAPPING] = "as happens during an exec, or after lost records",
    [STACK_NO_BINARY] = "pass the device's files with --sysroot or --binaries",
    [STACK_NO_RULE] = "record a build with -g, and pass it unstripped with --binaries",
    [STACK_BAD_FRAME] = "record a build with -g, and pass it unstripped with --binaries",
    [STACK_TOO_DEEP] = "only the innermost frames are kept",
    [STACK_FRAME_POINTERS] = "record with -g, which needs none",
    [STACK_UNKNOWN_MACHINE] = "record with --call-graph fp",
    [STACK_JOINED] = "outer frames are borrowed from other samples",
    [STACK_PAGE_ABSENT] = "the kernel cannot copy a page that is untouched since a fork, or unused",
    [STACK_OTHER_STACK] = "a sample has only the handler's stack; install it without SA_ONSTACK",
    [STACK_GENERATED_CODE] = "have the JIT compiler keep frame pointers",
};

/* Rounded so that 100% and 0% mean exactly that. */
static double share(uint64_t part, uint64_t total)
{
    double percent = 100 * (double)part / (double)total;
    return part == 0 || part == total ? percent : MIN(MAX(percent, 0.1), 99.9);
}

static void describe_short_copy(const struct analysis *analysis, struct buffer *line)
{
    uint32_t size = 0;

    vec_for_each (struct recording *const, recording, &analysis->recordings)
        vec_for_each (const struct recorded_event, event, &recording_info(*recording)->events)
            size = MAX(size, event->attr.user_stack_size);
    buffer_format(line, " at %" PRIu32 " bytes (", size);
    if (size < LARGEST_STACK_COPY)
        buffer_format(line, "record with --call-graph unwind,%d)", LARGEST_STACK_COPY);
    else
        buffer_format(line, "the most that the kernel copies%s)",
                      analysis->joiner ? ""
                                       : "; --join guesses the rest, if other samples show it");
}

/* Advice to supply a table is given only where there is none yet. */
static const char *remedy_for(const struct analysis *analysis, const struct cut_total *cut)
{
    if ((cut->end == STACK_NO_RULE || cut->end == STACK_BAD_FRAME) && cut->binary != NO_ID &&
        host_unwinder_has_tables(analysis->unwinder, cut->binary, cut->end))
        return "its own tables do not lead on from there; assembly needs .cfi directives";
    return remedies[cut->end];
}

/* A short copy is no binary's fault, so all of those are one cause. */
static void describe_causes(const struct analysis *analysis, uint64_t total, struct buffer *line)
{
    const struct profile *profile = &analysis->profile;
    bool told[STACK_END_COUNT] = {false};
    size_t shown = 0;

    vec_for_each (const struct cut_total, cut, &profile->cuts) {
        if (told[cut->end] || shown++ >= CAUSES_SHOWN)
            continue;
        told[cut->end] = true;
        uint64_t samples = profile->stack_ends[cut->end];
        buffer_format(line, "; %.1f%% cut: %s", share(samples, total), stack_end_reason(cut->end));
        if (cut->end == STACK_COPY_SHORT) {
            describe_short_copy(analysis, line);
            continue;
        }
        if (cut->binary != NO_ID)
            buffer_format(line, ", %sin %s", cut->samples < samples ? "most often " : "",
                          profile->binaries.items[cut->binary]->name);
        buffer_format(line, " (%s)", remedy_for(analysis, cut));
    }
}

char *analysis_describe_stacks(const struct analysis *analysis)
{
    const uint64_t *ends = analysis->profile.stack_ends;
    uint64_t total = 0;
    struct buffer line = {0};

    for (int end = STACK_WHOLE; end < STACK_END_COUNT; end++)
        total += ends[end];
    if (total == 0)
        return NULL;

    buffer_format(&line, "%.1f%% of stacks are whole", share(ends[STACK_WHOLE], total));
    describe_causes(analysis, total, &line);
    if (ends[STACK_UNVERIFIED])
        buffer_format(&line, "; %.1f%% cannot be verified (no frame is named as a thread's start)",
                      share(ends[STACK_UNVERIFIED], total));
    return buffer_text(&line);
}

static void print_losses(const struct recording_info *info)
{
    if (info->lost)
        warn("%s lost %" PRIu64 " samples (%.1f%%) while recording; lower -F or raise -m",
             info->path, info->lost, share(info->lost, MAX(info->lost + info->sample_records, 1)));
}

/* Where a view compares files, it says which one is meant. */
static void print_line(const struct analysis *analysis, char *line)
{
    if (line && analysis->options->files.count > analysis->recordings.count)
        note("%s: %s", recording_info(analysis->recordings.items[0])->path, line);
    else if (line)
        note("%s", line);
    free(line);
}

static bool lacks_cpu_numbers(const struct recording_info *info)
{
    vec_for_each (const struct recorded_event, event, &info->events)
        if (event->attr.sample_type & SAMPLE_CPU)
            return false;
    return true;
}

static void tell_of_clusters(const struct analysis *analysis)
{
    const struct recording_info *info = recording_info(analysis->recordings.items[0]);

    vec_for_each (const struct event_total, event, &analysis->profile.events) {
        if (!analysis->options->filter.events.count && cluster_has_sibling(info, event->name)) {
            char *sum = cluster_sum_name(event->name);
            note("each cluster of CPUs is shown by itself; --event %s adds them up", sum);
            free(sum);
            return;
        }
    }
}

/* For a view that applies the filter by function itself. */
static bool matches_no_function(const struct analysis *analysis)
{
    const struct filter *filter = &analysis->filter;

    vec_for_each (const bool, passes, &filter->functions)
        if (*passes)
            return false;
    return filter_selects_functions(filter) && filter->functions.count > 0;
}

void analysis_print_notes(const struct analysis *analysis)
{
    bool wants_cpus = (analysis->needs & NEED_CPUS) || analysis->options->filter.cpus.count;
    uint64_t recorded = 0;

    vec_for_each (struct recording *const, recording, &analysis->recordings) {
        const struct recording_info *info = recording_info(*recording);
        print_losses(info);
        if (wants_cpus && lacks_cpu_numbers(info))
            note("%s does not say on which CPU a sample was taken", info->path);
        recorded += info->sample_records;
    }
    print_line(analysis, filter_describe_misses(&analysis->filter));
    if (analysis->profile.buckets.count == 0 && (analysis->needs & NEED_NO_SAMPLES))
        return;
    if (analysis->profile.buckets.count == 0) {
        note("%s", !recorded                         ? "the recording has no samples"
                   : analysis->needs & NEED_BRANCHES ? "no sample has branches; record with -b"
                                                     : "no sample passes the filters");
        return;
    }
    tell_of_clusters(analysis);
    if (matches_no_function(analysis))
        note("no function passes the filters");
    print_line(analysis, analysis_describe_stacks(analysis));
    if (!(analysis->needs & NEED_NO_NAMES))
        print_line(analysis, namer_describe_missing(analysis->namer));
}
