#include "report/input/perf/file.h"

#include <inttypes.h>

#include "common/diag.h"
#include "report/input/spe/spe.h"

void perf_file_set_dialect(struct perf_file *file, enum dialect dialect)
{
    static const char *const names[] = {"perf", "thumbprof", "hiperf", "simpleperf"};

    file->dialect = dialect;
    file->info->format = names[dialect];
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

void perf_file_deinit(struct perf_file *file)
{
    event_table_deinit(&file->events);
    for (size_t i = 0; i < FEATURE_BITS; i++)
        buffer_deinit(&file->features[i].bytes);
    tracing_formats_deinit(&file->formats);
    build_ids_deinit(&file->build_ids);
    embedded_symbols_deinit(&file->symbols);
    late_chains_deinit(&file->late_chains);
    hiperf_deinit(&file->hiperf);
    simpleperf_deinit(&file->simpleperf);
    buffer_deinit(&file->vdso.bytes);
    buffer_deinit(&file->tracing_data.bytes);
    if (file->spe)
        spe_destroy(file->spe);
}

bool perf_file_malformed(struct perf_file *file, uint64_t offset, const char *what)
{
    bool among_records = file->data_start && offset > file->data_start;

    file->recording->failed = true;
    return fail("%s is malformed at offset %" PRIu64 ": %s; %s", file->info->path, offset, what,
                among_records ? "a copy cut at that offset gives what comes before"
                              : "copy it from the device again");
}

void perf_file_ignore(struct perf_file *file, uint64_t offset, const char *part)
{
    if (file->parts_ignored++ == 0)
        warn("%s has a malformed %s at offset %" PRIu64 "; going on without the rest of it",
             file->info->path, part, offset);
}
