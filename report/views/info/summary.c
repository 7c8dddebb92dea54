#include "report/views/info/summary.h"

#include <inttypes.h>
#include <time.h>

#include "report/views/weights.h"

enum { LABEL_WIDTH = 10 };

/* Each line goes through here, so that text from the recording stays text. Empties `value`,
 * and writes nothing if it was empty. */
static void write_line(struct output *out, const char *label, struct buffer *value)
{
    if (value->size == 0)
        return;
    output_format(out, "%-*s", LABEL_WIDTH, label);
    output_name_bytes(out, buffer_span(value));
    output_char(out, '\n');
    value->size = 0;
}

static void list_if_known(struct buffer *line, const char *prefix, const char *text)
{
    if (text)
        buffer_format(line, "%s%s%s", line->size ? ", " : "", prefix, text);
}

static void describe_duration(const struct recording_info *info, struct buffer *line)
{
    uint64_t start = info->first_time + (uint64_t)info->wall_clock_offset;
    const struct tm *date = gmtime(&(time_t){(time_t)(start / NANOSECONDS_PER_SECOND)});
    char text[64];

    if (!info->first_time)
        return;
    buffer_format(line, "%.3f s",
                  (double)(info->last_time - info->first_time) / NANOSECONDS_PER_SECOND);
    if (info->has_wall_clock && date && strftime(text, sizeof text, "%Y-%m-%d %H:%M:%S UTC", date))
        list_if_known(line, "from ", text);
}

static void describe_samples(const struct recording_info *info, struct buffer *line)
{
    buffer_format(line, "%" PRIu64, info->sample_records);
    if (info->lost)
        buffer_format(line, ", and %" PRIu64 " lost (%.1f%%); lower -F or raise -m", info->lost,
                      100 * (double)info->lost /
                          ((double)info->lost + (double)info->sample_records));
    else if (!info->hides_losses)
        buffer_format(line, ", none lost");
}

static void write_origin(const struct recording_info *info, struct output *out, struct buffer *line)
{
    buffer_format(line, "%s (%s format%s)", info->path, info->format,
                  info->truncated ? ", cut short" : "");
    write_line(out, "File", line);

    list_if_known(line, "", info->hostname);
    list_if_known(line, "", info->arch);
    list_if_known(line, "", info->big_endian ? "big-endian" : NULL);
    list_if_known(line, "kernel ", info->os_release);
    write_line(out, "Device", line);

    if (info->cpu_count)
        buffer_format(line, "%" PRIu32, info->cpu_count);
    list_if_known(line, "", info->cpu_description);
    write_line(out, "CPUs", line);

    list_if_known(line, "", info->command_line);
    write_line(out, "Command", line);
}

/* The details list those with no samples too. */
static void write_events(const struct profile *profile, struct output *out)
{
    const char *label = "Events";

    vec_for_each (const struct event_total, event, &profile->events) {
        if (event->weight.samples == 0)
            continue;
        output_format(out, "%-*s", LABEL_WIDTH, label);
        event_heading_write(out, event, true);
        label = "";
    }
}

/* Each cause of cut stacks, with its remedy, gets a line of its own. */
static void write_stacks(const struct analysis *analysis, struct output *out, struct buffer *line)
{
    char *stacks = analysis_describe_stacks(analysis);
    const char *label = "Stacks";

    if (!stacks && analysis->profile.buckets.count) {
        buffer_format(line, "none; record with -g to see the callers");
        write_line(out, label, line);
    }
    for (const char *part = stacks, *end; part; part = end ? end + 2 : NULL, label = "") {
        end = strstr(part, "; ");
        buffer_put(line, part, end ? (size_t)(end - part) : strlen(part));
        write_line(out, label, line);
    }
    free(stacks);
}

void summary_write(const struct analysis *analysis, struct output *out)
{
    const struct recording_info *info = recording_info(analysis->recordings.items[0]);
    struct buffer line = {0};

    write_origin(info, out, &line);
    describe_duration(info, &line);
    write_line(out, "Duration", &line);
    describe_samples(info, &line);
    write_line(out, "Samples", &line);
    write_events(&analysis->profile, out);
    write_stacks(analysis, out, &line);
    buffer_deinit(&line);
}
