#include "report/input/perf/file.h"

#include <inttypes.h>

#include "report/input/spe/spe.h"

void perf_file_set_dialect(struct perf_file *file, enum dialect dialect)
{
    static const char *const names[] = {"perf", "thumbprof", "hiperf", "simpleperf"};

    file->dialect = dialect;
    file->info->format = names[dialect];
    file->info->hides_losses = dialect == DIALECT_HIPERF;
}

bool perf_file_add_event(struct perf_file *file, const struct attr *attr, uint64_t offset)
{
    if (!event_table_add(&file->events, attr, file->info))
        return perf_file_malformed(file, offset, "more than 16384 events");
    file->late_chains.expected |= (attr->flags & ATTR_DEFER_CHAIN) != 0;
    vec_last(&file->info->events)->tracepoint =
        attr->type == TYPE_TRACEPOINT ? tracing_formats_find(&file->formats, attr->config) : NULL;
    return true;
}

void perf_file_add_tracing_data(struct perf_file *file, struct cursor *c)
{
    if (!file->info->tracing_data.size)
        buffer_put(&file->info->tracing_data, c->at, cursor_left(c));
    tracing_formats_read(&file->formats, c);
    vec_for_each (struct event, event, &file->events.all) {
        if (event->attr.type != TYPE_TRACEPOINT)
            continue;
        const struct tracepoint *format = tracing_formats_find(&file->formats, event->attr.config);
        file->info->events.items[event->number].tracepoint = format;
        if (format && !event->named)
            event_set_name(event, tracepoint_name(format), file->info);
    }
}

void perf_file_deinit(struct perf_file *file)
{
    event_table_deinit(&file->events);
    for (size_t i = 0; i < FEATURE_BITS; i++)
        buffer_deinit(&file->features[i].bytes);
    tracing_formats_deinit(&file->formats);
    build_ids_deinit(&file->build_ids);
    embedded_symbols_deinit(&file->symbols);
    late_chains_deinit(&file->late_chains);
    key_map_deinit(&file->hiperf.nodes);
    buffer_deinit(&file->simpleperf.joined);
    key_map_deinit(&file->simpleperf.tables);
    buffer_deinit(&file->vdso.bytes);
    buffer_deinit(&file->tracing_data.bytes);
    spe_destroy(file->spe);
}

bool perf_file_malformed(struct perf_file *file, uint64_t offset, const char *what)
{
    bool among_records = file->data_start && offset > file->data_start;

    return recording_fail(file->recording, "%s is malformed at offset %" PRIu64 ": %s; %s",
                          file->info->path, offset, what,
                          among_records ? "a copy cut at that offset gives what comes before"
                                        : "copy it from the device again");
}

void perf_file_ignore(struct perf_file *file, uint64_t offset, const char *part)
{
    if (file->parts_ignored++ == 0)
        warn("%s has a malformed %s at offset %" PRIu64 "; going on without the rest of it",
             file->info->path, part, offset);
}
