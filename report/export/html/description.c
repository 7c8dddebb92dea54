/* The page's facts and names, as JSON. */
#include "common/memory.h"
#include "report/export/filters.h"
#include "report/export/html/page.h"
#include "report/names/short_names.h"

static const char *const kind_names[] = {
    [BINARY_FILE] = "file",     [BINARY_VDSO] = "file",     [BINARY_KERNEL] = "kernel",
    [BINARY_MODULE] = "kernel", [BINARY_ANONYMOUS] = "jit", [BINARY_UNKNOWN] = "unknown",
    [BINARY_LABEL] = "label",
};

/* Takes `notice`, which may be NULL. */
static void write_notice(struct json *json, char *notice)
{
    if (notice)
        page_write_text(json, NULL, notice);
    free(notice);
}

static void write_device(struct json *json, const struct recording_info *info)
{
    const char *facts[] = {info->hostname, info->arch, info->os_release, info->cpu_description};
    json_begin_array(json, "device");
    for (size_t i = 0; i < COUNT_OF(facts); i++)
        if (facts[i] && *facts[i] && strcmp(facts[i], "(none)") != 0)
            page_write_text(json, NULL, facts[i]);
    json_end_array(json);
    page_write_text(json, "command", info->command_line);
}

static void write_quality(struct json *json, const struct analysis *analysis)
{
    const uint64_t *ends = analysis->profile.stack_ends;
    uint64_t cut = 0, lost = 0;
    vec_for_each (const struct cut_total, total, &analysis->profile.cuts)
        cut += total->samples;
    json_begin_object(json, "stacks");
    json_unsigned(json, "whole", ends[STACK_WHOLE]);
    json_unsigned(json, "cut", cut);
    json_unsigned(json, "unverified", ends[STACK_UNVERIFIED]);
    json_end_object(json);

    json_begin_array(json, "notices");
    vec_for_each (struct recording *const, recording, &analysis->recordings) {
        const struct recording_info *info = recording_info(*recording);
        lost += info->lost;
        vec_for_each (const char *const, caveat, &info->caveats)
            page_write_text(json, NULL, *caveat);
        if (info->truncated)
            write_notice(json, xformat("%s is cut short; this is the part before", info->path));
    }
    if (lost)
        write_notice(json, xstrdup("Samples were lost while recording; lower -F or raise -m"));
    /* A stray cut stack is normal, and the summary has the figure anyway. */
    if (cut > ends[STACK_WHOLE] / 100)
        write_notice(json, analysis_describe_stacks(analysis));
    write_notice(json, namer_describe_missing(analysis->namer));
    json_end_array(json);
    json_unsigned(json, "lost", lost);
}

static void write_run(struct json *json, const struct page_run *run)
{
    const struct analysis *analysis = run->analysis;
    json_begin_object(json, NULL);
    json_begin_array(json, "files");
    vec_for_each (struct recording *const, recording, &analysis->recordings)
        page_write_text(json, NULL, recording_info(*recording)->path);
    json_end_array(json);
    write_device(json, recording_info(analysis->recordings.items[0]));
    json_unsigned(json, "duration", run->span.duration);
    json_unsigned(json, "buckets", analysis->profile.buckets.count);
    write_quality(json, analysis);
    json_end_object(json);
}

static void write_threads(struct json *json, const struct page *page, int run)
{
    const struct profile *profile = &page->runs[run].analysis->profile;
    uint64_t *samples = xcalloc(profile->threads.count, sizeof *samples);
    vec_for_each (const struct bucket, bucket, &profile->buckets)
        samples[bucket->thread] += bucket->weight.samples;

    vec_for_each (const struct thread, thread, &profile->threads) {
        json_begin_object(json, NULL);
        json_signed(json, "run", run);
        page_write_text(json, "name", thread->comm);
        json_signed(json, "pid", thread->pid);
        json_signed(json, "tid", thread->tid);
        json_unsigned(json, "samples", samples[thread - profile->threads.items]);
        json_end_object(json);
    }
    free(samples);
}

/* Both, if the runs differ in it. */
static void write_pair(struct json *json, const char *key, const char *before, const char *after)
{
    char *text =
        strcmp(before, after) == 0 ? xstrdup(before) : xformat("%s \xe2\x86\x92 %s", before, after);
    page_write_text(json, key, text);
    free(text);
}

static void write_binaries(struct json *json, const struct page *page)
{
    json_begin_array(json, "binaries");
    vec_for_each (const struct page_binary, binary, &page->binaries) {
        const struct binary *first = binary->first;
        const struct binary *last = binary->in_run[AFTER] ? binary->in_run[AFTER] : first;
        json_begin_object(json, NULL);
        write_pair(json, "name", first->name, last->name);
        write_pair(json, "path", first->path, last->path);
        json_string(json, "kind", kind_names[first->kind]);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_functions(struct json *json, const struct page *page)
{
    struct arena storage = {0};
    VEC(const char *) names = {0};
    vec_for_each (const struct page_function, function, &page->functions)
        vec_push(&names, function->name);
    if (!page->runs[0].analysis->options->full_names)
        short_names_replace(names.items, names.count, &storage);

    json_begin_array(json, "functions");
    for (size_t i = 0; i < names.count; i++) {
        const struct page_function *function = &page->functions.items[i];
        bool is_label = function->binary == page->binaries.count - 1;
        json_begin_array(json, NULL);
        page_write_text(json, NULL, is_label ? function->name : names.items[i]);
        json_unsigned(json, NULL, function->binary);
        if (!is_label && strcmp(names.items[i], function->name) != 0)
            page_write_text(json, NULL, function->name);
        json_end_array(json);
    }
    json_end_array(json);
    vec_deinit(&names);
    arena_deinit(&storage);
}

void page_write_description(const struct page *page, struct json *json)
{
    struct buffer filters = {0};
    filters_describe(&filters, &page->runs[0].analysis->options->filter);
    page_write_text(json, "filters", buffer_text(&filters));
    buffer_deinit(&filters);

    json_begin_array(json, "runs");
    for (int run = 0; run < page->run_count; run++)
        write_run(json, &page->runs[run]);
    json_end_array(json);
    json_begin_array(json, "threads");
    for (int run = 0; run < page->run_count; run++)
        write_threads(json, page, run);
    json_end_array(json);
    page_write_events(page, json);
    write_binaries(json, page);
    write_functions(json, page);
    page_write_schedule(page, json);
}
