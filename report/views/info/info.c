/* What a recording is and what it holds. Text sums up for a person what JSON gives as its first
 * keys, and the details are the same in both. */
#include "common/identity.h"
#include "report/input/field_writer.h"
#include "report/view.h"
#include "report/views/info/outline.h"
#include "report/views/info/summary.h"

static void write_known(const struct field_writer *out, const char *name, const char *text)
{
    if (text)
        field_text(out, name, text);
}

static void write_origin(const struct recording_info *info, const struct field_writer *out)
{
    field_text(out, "file", info->path);
    field_text(out, "format", info->format);
    if (info->arch)
        field_text(out, "arch", info->arch);
    else
        field_unknown(out, "arch");
    field_boolean(out, "big_endian", info->big_endian);
    write_known(out, "hostname", info->hostname);
    write_known(out, "os_release", info->os_release);
    write_known(out, "cpu", info->cpu_description);
    if (info->cpu_count)
        field_unsigned(out, "cpus", info->cpu_count);
    write_known(out, "command_line", info->command_line);
}

static void write_stacks(const struct profile *profile, const struct field_writer *out)
{
    uint64_t cut = 0;

    for (int end = 0; end < STACK_END_COUNT; end++)
        cut += stack_end_is_cut(end) ? profile->stack_ends[end] : 0;
    field_begin_struct(out, "stacks");
    field_unsigned(out, "whole", profile->stack_ends[STACK_WHOLE]);
    field_unsigned(out, "cut", cut);
    field_unsigned(out, "unverified", profile->stack_ends[STACK_UNVERIFIED]);
    field_end(out);

    field_begin_array(out, "cuts");
    vec_for_each (const struct cut_total, total, &profile->cuts) {
        field_begin_struct(out, NULL);
        field_unsigned(out, "samples", total->samples);
        field_text(out, "reason", stack_end_reason(total->end));
        if (total->binary != NO_ID)
            field_text(out, "dso", profile->binaries.items[total->binary]->path);
        field_end(out);
    }
    field_end(out);
}

static void write_events(const struct profile *profile, const struct field_writer *out)
{
    field_begin_array(out, "events");
    vec_for_each (const struct event_total, event, &profile->events) {
        field_begin_struct(out, NULL);
        field_text(out, "name", event->name);
        field_unsigned(out, "samples", event->weight.samples);
        field_unsigned(out, "period", event->weight.period);
        field_text(out, "unit", event->in_nanoseconds ? "ns" : "events");
        field_end(out);
    }
    field_end(out);
}

static void write_binaries(const struct recording_info *info, const struct field_writer *out)
{
    field_begin_array(out, "binaries");
    vec_for_each (struct recorded_binary *const, item, &info->binaries) {
        const struct recorded_binary *binary = *item;
        char id[BUILD_ID_TEXT_SIZE];
        field_begin_struct(out, NULL);
        field_text(out, "dso", binary->path);
        if (identity_kind(&binary->build_id) == IDENTITY_BUILD_ID)
            field_text(out, "build_id", build_id_text(&binary->build_id, id));
        if (binary->symbols.count)
            field_unsigned(out, "stored_symbols", binary->symbols.count);
        field_end(out);
    }
    field_end(out);
}

static void write_totals(const struct recording_info *info, const struct field_writer *out)
{
    field_unsigned(out, "samples", info->sample_records);
    field_unsigned(out, "lost", info->lost);
    field_boolean(out, "truncated", info->truncated);
    if (info->first_time)
        field_unsigned(out, "duration_ns", info->last_time - info->first_time);
}

static void write_details(const struct analysis *analysis, const struct field_writer *out)
{
    const struct recording *recording = analysis->recordings.items[0];

    write_events(&analysis->profile, out);
    write_stacks(&analysis->profile, out);
    recording_describe(recording, out->visit, out->context);
    write_binaries(recording_info(recording), out);
}

static void write_text(const struct analysis *analysis, struct output *out)
{
    struct outline outline = {.line.out = out};

    summary_write(analysis, out);
    output_char(out, '\n');
    write_details(analysis, &(struct field_writer){outline_write, &outline});
    outline_deinit(&outline);
}

static void write_json(const struct analysis *analysis, struct output *out)
{
    const struct recording_info *info = recording_info(analysis->recordings.items[0]);
    struct json json = {.out = out};
    struct field_writer fields = {json_fields_write, &(struct json_fields){.json = &json}};

    json_begin_object(&json, NULL);
    write_origin(info, &fields);
    write_totals(info, &fields);
    write_details(analysis, &fields);
    json_end_object(&json);
}

static bool show_file(const struct options *options, const char *const *path, struct output *out)
{
    enum format format = options->format;
    struct analysis analysis;
    bool good = analysis_init(&analysis, options, path, 1, NEED_STACKS | NEED_NO_NAMES);

    if (good && format == FORMAT_JSON)
        write_json(&analysis, out);
    else if (good)
        write_text(&analysis, out);
    output_flush(out);
    /* The summary has told of losses and stacks, but not why there is nothing to show. */
    if (good && (format == FORMAT_JSON || analysis.profile.buckets.count == 0))
        analysis_print_notes(&analysis);
    analysis_deinit(&analysis);
    return good;
}

static enum exit_status run(struct options *options)
{
    struct output out;

    if (!output_begin(&out, options->output))
        return STATUS_FAILED;
    bool good = true;
    for (size_t i = 0; good && i < options->files.count; i++) {
        if (i && options->format == FORMAT_TEXT)
            output_char(&out, '\n');
        good = show_file(options, &options->files.items[i], &out);
    }
    return output_end(&out, good) ? STATUS_OK : STATUS_FAILED;
}

const struct view info_view = {
    .name = "info",
    .summary = "the device, the events, and how good the recording is",
    .examples = "report info\n"
                "report info --format json before.data after.data\n",
    .takes = TAKES_ALL & ~TAKES_LINES,
    .formats = FORMAT_TEXT | FORMAT_JSON,
    .run = run,
};
