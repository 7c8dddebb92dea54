#include "report/input/perf/intake.h"

#include <inttypes.h>

#include "report/input/perf/features.h"
#include "report/input/perf/side_records.h"

enum { MISC_LOST_BY_FILTER = 0x8000 };

void intake_init(struct intake *intake, struct perf_file *file)
{
    *intake = (struct intake){.file = file};
    walk_init(&intake->walk, file);
    intake->order = (struct order){
        .pool = &intake->walk.pool,
        .events = &file->events,
        .swap = file->swap,
        .zero_is_no_time = file->dialect == DIALECT_SIMPLEPERF,
    };
}

void intake_deinit(struct intake *intake)
{
    switch_times_deinit(&intake->switch_times);
    order_deinit(&intake->order);
    walk_deinit(&intake->walk);
}

static void count_loss(struct intake *intake, const struct record *record)
{
    const struct event_table *events = &intake->file->events;
    struct losses *losses = &intake->losses;
    uint64_t time = 0;

    event_time_of_record(events, record, &time);
    if (record->header.type == RECORD_LOST)
        losses->in_rings += record_word(record, 8);
    else if (record->header.misc & MISC_LOST_BY_FILTER)
        return;
    else if (time == 0 && (event_of_record(events, record)->attr.read_format & READ_LOST))
        losses->summed_up += record_word(record, 0);
    else
        losses->in_hardware += record_word(record, 0);
    intake->file->info->lost = MAX(losses->in_rings, losses->summed_up) + losses->in_hardware;
}

static void warn_if_cut(struct intake *intake)
{
    struct perf_file *file = intake->file;
    struct recording_info *info = file->info;
    const char *problem = source_problem(file->source);
    uint64_t end = intake->walk.whole_end;

    bool ends_before_events = file->piped && file->events.all.count == 0;
    info->truncated =
        intake->walk.cut || file->unfinished || file->features_cut || ends_before_events;
    if (!info->truncated)
        return;

    struct buffer detail = {0};
    if (file->data_end != UNKNOWN_END && end < file->data_end)
        buffer_format(&detail, ", %u%% of its data",
                      (unsigned)(100 * (double)(end - file->data_start) /
                                 (double)(file->data_end - file->data_start)));
    else if (file->features_cut)
        buffer_format(&detail, ", which is all of them, but names and build ids may be missing");
    else if (problem && intake->walk.cut)
        buffer_format(&detail, ", where %s", problem);
    warn("%s %s: read %" PRIu64 " samples in its first %" PRIu64 " bytes%s", info->path,
         file->unfinished ? "is cut short, as its recorder never finished it" : "is cut short",
         info->sample_records, end, buffer_text(&detail));
    buffer_deinit(&detail);
}

/* `perf record --threads` leaves the records of each of its threads in a further file. */
static bool is_in_parts(const struct perf_file *file)
{
    return file->features[FEATURE_DIRECTORY_FORMAT].present;
}

/* At the end of a file's records. Returns whether more follow in another. */
static bool end_part(struct intake *intake)
{
    struct perf_file *file = intake->file;
    struct recording *recording = file->recording;

    if (file->features_wait && !recording->failed)
        features_read(file);
    file->features_wait = false;
    if (intake->ended || recording->failed)
        return false;
    if (is_in_parts(file) && !intake->walk.cut && recording_open_next_part(recording)) {
        file->source = recording->source;
        file->data_start = 0;
        file->data_end = UNKNOWN_END;
        walk_restart(&intake->walk);
        return true;
    }
    if (recording->failed)
        return false;
    if (is_in_parts(file) && recording->parts.count == 1)
        warn("%s keeps its samples in data.0, data.1 and so on; name the folder that has them all",
             file->info->path);
    warn_if_cut(intake);
    return false;
}

bool intake_read(struct intake *intake, struct record *record)
{
    struct perf_file *file = intake->file;

    while (!walk_next(&intake->walk, record)) {
        intake->ended = !end_part(intake);
        if (intake->ended)
            return false;
    }
    uint32_t type = record->header.type;
    if (UNLIKELY(file->events.all.count == 0) && record_is_from_kernel(record))
        return perf_file_malformed(file, record->offset, "a record comes before any event's attr");
    if (LIKELY(type == RECORD_SAMPLE)) {
        file->info->sample_records++;
        return true;
    }
    record_counts_add(&intake->counts, type);
    if (type == RECORD_LOST || type == RECORD_LOST_SAMPLES)
        count_loss(intake, record);
    return true;
}

static void add_to_order(struct intake *intake, const struct record *record)
{
    struct perf_file *file = intake->file;
    struct switch_times *times = &intake->switch_times;
    bool is_sample = record->header.type == RECORD_SAMPLE;

    order_add(&intake->order, record, intake->walk.block);
    if (record->header.type == RECORD_CALLCHAIN_DEFERRED) {
        struct cursor body = record_cursor(record);
        late_chains_add_deferred(&file->late_chains, &body);
        if (body.overrun)
            perf_file_ignore(file, record->offset, "record");
    }
    if (is_sample && file->info->sample_records == 1)
        switch_times_begin(times, file);
    if (times->weighing) {
        switch_times_note(times, file, record);
    } else if (is_sample) {
        uint64_t count = 0;
        size_t size = order_add_following(&intake->order, walk_following(&intake->walk), &count);
        walk_skip(&intake->walk, size, count);
        file->info->sample_records += count;
    }
}

/* The end of a wait, the trace of a moment or the rest of a stack may come many rounds later. */
static bool needs_whole_file(const struct intake *intake)
{
    return intake->switch_times.weighing || intake->file->has_spe_trace ||
           intake->file->late_chains.expected || is_in_parts(intake->file);
}

void intake_scan(struct intake *intake)
{
    struct perf_file *file = intake->file;
    struct switch_times *times = &intake->switch_times;
    struct record record;

    while (intake_read(intake, &record)) {
        if (LIKELY(record_is_from_kernel(&record))) {
            add_to_order(intake, &record);
        } else if (record.header.type != RECORD_FINISHED_ROUND) {
            if (!side_record_apply(&intake->walk, &record, intake->order.latest.time))
                return;
        } else if (!needs_whole_file(intake)) {
            order_end_round(&intake->order);
            return;
        }
    }
    if (times->weighing)
        switch_times_finish(times, file);
    order_end_all(&intake->order);
}
