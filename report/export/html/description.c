/* The page's facts and names, as JSON. */
#include "common/memory.h"
#include "report/export/encode.h"
#include "report/export/html/page.h"

static const char *const kind_names[] = {
    [BINARY_FILE] = "file",     [BINARY_VDSO] = "file",     [BINARY_KERNEL] = "kernel",
    [BINARY_MODULE] = "kernel", [BINARY_ANONYMOUS] = "jit", [BINARY_UNKNOWN] = "unknown",
    [BINARY_LABEL] = "label",
};

/* As the text views show it: a browser would hide a control character, or obey it. */
static void write_name(struct json *json, const char *key, const char *name)
{
    struct buffer text = {0};
    json_string(json, key, name ? encode_printable(&text, name) : NULL);
    buffer_deinit(&text);
}

/* Takes `notice`, which may be NULL. */
static void write_notice(struct json *json, char *notice)
{
    if (notice)
        write_name(json, NULL, notice);
    free(notice);
}

static void write_device(struct json *json, const struct recording_info *info)
{
    const char *facts[] = {info->hostname, info->arch, info->os_release, info->cpu_description};
    json_begin_array(json, "device");
    for (size_t i = 0; i < COUNT_OF(facts); i++)
        if (facts[i] && *facts[i] && strcmp(facts[i], "(none)") != 0)
            write_name(json, NULL, facts[i]);
    json_end_array(json);
    write_name(json, "command", info->command_line);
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
        write_name(json, NULL, recording_info(*recording)->path);
    json_end_array(json);
    write_device(json, recording_info(analysis->recordings.items[0]));
    json_unsigned(json, "duration", run->span.duration);
    write_quality(json, analysis);
    json_end_object(json);
}

static void write_marked(struct json *json, const struct page *page,
                         const struct event_change *event, bool of_share)
{
    json_begin_array(json, of_share ? "share" : "cost");
    vec_for_each (const struct change, change, &event->functions)
        if ((of_share ? change->of_share : change->of_cost).significant)
            json_unsigned(json, NULL, page_find_compared(page, change->name));
    json_end_array(json);
}

/* `ids` has the event's number in each run. `change` is NULL unless there are two. */
static void write_event(struct json *json, const struct page *page, const uint32_t *ids,
                        const struct event_change *change)
{
    const struct event_total *event = &page->runs[0].analysis->profile.events.items[ids[0]];
    const char *unit = event->in_nanoseconds ? "ns" : "events";
    json_begin_object(json, NULL);
    write_name(json, "name", event->name);
    json_string(json, "unit", page_counts_samples(&page->runs[0], ids[0]) ? "samples" : unit);

    json_begin_array(json, "totals");
    for (int run = 0; run < (change ? RUN_COUNT : 1); run++) {
        struct weight total = page->runs[run].analysis->profile.events.items[ids[run]].weight;
        json_begin_object(json, NULL);
        json_unsigned(json, "samples", total.samples);
        json_unsigned(json, "weight",
                      page_counts_samples(&page->runs[run], ids[run]) ? total.samples
                                                                      : total.period);
        json_end_object(json);
    }
    json_end_array(json);

    if (change) {
        json_begin_object(json, "significant");
        json_bool(json, "hasCosts", page->comparison->has_costs);
        json_bool(json, "total", change->total.of_cost.significant);
        write_marked(json, page, change, true);
        write_marked(json, page, change, false);
        json_bool(json, "withCallees", page->runs[0].analysis->options->children);
        json_end_object(json);
    }
    json_end_object(json);
}

static void write_events(struct json *json, const struct page *page)
{
    json_begin_array(json, "events");
    if (page->comparison) {
        vec_for_each (const struct event_change, change, &page->comparison->events)
            write_event(json, page, change->event, change);
    } else {
        for (uint32_t id = 0; id < page->runs[0].analysis->profile.events.count; id++)
            if (page->runs[0].events[id] != NO_ID)
                write_event(json, page, &id, NULL);
    }
    json_end_array(json);
}

static void write_threads(struct json *json, const struct page *page)
{
    json_begin_array(json, "threads");
    for (int run = 0; run < page->run_count; run++) {
        vec_for_each (const struct thread, thread, &page->runs[run].analysis->profile.threads) {
            json_begin_object(json, NULL);
            json_signed(json, "run", run);
            write_name(json, "name", thread->comm);
            json_signed(json, "tid", thread->tid);
            json_end_object(json);
        }
    }
    json_end_array(json);
}

void page_write_description(const struct page *page, struct json *json)
{
    json_begin_array(json, "runs");
    for (int run = 0; run < page->run_count; run++)
        write_run(json, &page->runs[run]);
    json_end_array(json);
    write_events(json, page);
    write_threads(json, page);

    json_begin_array(json, "binaries");
    vec_for_each (const struct binary *const, binary, &page->binaries) {
        json_begin_object(json, NULL);
        write_name(json, "name", (*binary)->name);
        write_name(json, "path", (*binary)->path);
        json_string(json, "kind", kind_names[(*binary)->kind]);
        json_end_object(json);
    }
    json_end_array(json);

    json_begin_array(json, "functions");
    vec_for_each (const struct page_function, function, &page->functions) {
        json_begin_array(json, NULL);
        write_name(json, NULL, function->name);
        json_unsigned(json, NULL, function->binary);
        json_end_array(json);
    }
    json_end_array(json);
}
