/* perf.data behind the reader interface. Records flow one way:
 *
 *     source -> walk -> order -> samples, task_entries -> entries
 *                    \> side_records -> perf_file, recording_info */
#include <inttypes.h>

#include "common/diag.h"
#include "common/memory.h"
#include "report/input/perf/describe.h"
#include "report/input/perf/features.h"
#include "report/input/perf/header.h"
#include "report/input/perf/order.h"
#include "report/input/perf/samples.h"
#include "report/input/perf/side_records.h"
#include "report/input/perf/task_entries.h"
#include "report/input/spe/spe.h"

enum { MISC_LOST_BY_FILTER = 0x8000, BATCH_SIZE = 256 };

struct losses {
    uint64_t in_rings;  /* As the kernel reported them along the way. */
    uint64_t summed_up; /* The same again, as newer Linux perf adds them at the end. */
    uint64_t in_hardware;
};

struct perf_reader {
    struct perf_file file;
    struct walk walk;
    struct order order;
    struct switch_times switch_times;
    struct samples samples;
    struct losses losses;
    struct record_counts counts;
    bool scanned;

    struct stored_sample batch[BATCH_SIZE];
    size_t batch_size, batch_given;
    struct record due; /* The next in time order, if `has_due`. */
    uint64_t due_time;
    bool has_due;
    struct entry entry;
};

static void count_loss(struct perf_reader *reader, const struct record *record)
{
    const struct event_table *events = &reader->file.events;
    struct losses *losses = &reader->losses;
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
    reader->file.info->lost = MAX(losses->in_rings, losses->summed_up) + losses->in_hardware;
}

static void warn_if_cut(struct perf_reader *reader)
{
    struct perf_file *file = &reader->file;
    struct recording_info *info = file->info;
    const char *problem = source_problem(file->source);
    uint64_t end = reader->walk.whole_end;

    info->truncated = reader->walk.cut || file->unfinished || file->features_cut;
    if (!info->truncated)
        return;

    struct buffer detail = {0};
    if (file->data_end != UNKNOWN_END && end < file->data_end)
        buffer_format(&detail, ", %.0f%% of its data",
                      100 * (double)(end - file->data_start) /
                          (double)(file->data_end - file->data_start));
    else if (file->features_cut)
        buffer_format(&detail, ", which is all of them, but names and build ids may be missing");
    else if (problem && reader->walk.cut)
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
static bool end_part(struct perf_reader *reader)
{
    struct perf_file *file = &reader->file;
    struct recording *recording = file->recording;

    if (file->features_wait && !recording->failed)
        features_read(file);
    file->features_wait = false;
    if (reader->scanned || recording->failed)
        return false;
    if (is_in_parts(file) && !reader->walk.cut && recording_open_next_part(recording)) {
        file->source = recording->source;
        file->data_start = 0;
        file->data_end = UNKNOWN_END;
        walk_restart(&reader->walk);
        return true;
    }
    if (!recording->failed)
        warn_if_cut(reader);
    return false;
}

/* The next record in file order, counted. False at the end, or on a failure. */
static bool read_record(struct perf_reader *reader, struct record *record)
{
    struct perf_file *file = &reader->file;

    while (!walk_next(&reader->walk, record)) {
        reader->scanned = !end_part(reader);
        if (reader->scanned)
            return false;
    }
    uint32_t type = record->header.type;
    if (UNLIKELY(file->events.all.count == 0) && record_is_from_kernel(record))
        return perf_file_malformed(file, record->offset, "a record comes before any event's attr");
    if (LIKELY(type == RECORD_SAMPLE)) {
        file->info->sample_records++;
        return true;
    }
    record_counts_add(&reader->counts, type);
    if (type == RECORD_LOST || type == RECORD_LOST_SAMPLES)
        count_loss(reader, record);
    return true;
}

static void add_to_order(struct perf_reader *reader, const struct record *record)
{
    struct perf_file *file = &reader->file;
    struct switch_times *times = &reader->switch_times;
    bool is_sample = record->header.type == RECORD_SAMPLE;

    order_add(&reader->order, record, reader->walk.block);
    if (record->header.type == RECORD_CALLCHAIN_DEFERRED &&
        !late_chains_add_deferred(&file->late_chains, record_cursor(record)))
        perf_file_ignore(file, record->offset, "record");
    if (is_sample && file->info->sample_records == 1)
        switch_times_begin(times, file);
    if (times->weighing) {
        switch_times_note(times, file, record);
    } else if (is_sample) {
        uint64_t count = 0;
        size_t size = order_add_following(&reader->order, walk_following(&reader->walk), &count);
        walk_skip(&reader->walk, size, count);
        file->info->sample_records += count;
    }
}

/* The end of a wait, the trace of a moment or the rest of a stack may come many rounds later. */
static bool needs_whole_file(const struct perf_reader *reader)
{
    return reader->switch_times.weighing || reader->file.has_spe_trace ||
           reader->file.late_chains.expected || is_in_parts(&reader->file);
}

/* Reads on until some records may go, or to the end. */
static void scan(struct perf_reader *reader)
{
    struct perf_file *file = &reader->file;
    struct switch_times *times = &reader->switch_times;
    struct record record;

    while (read_record(reader, &record)) {
        if (LIKELY(record_is_from_kernel(&record))) {
            add_to_order(reader, &record);
        } else if (record.header.type != RECORD_FINISHED_ROUND) {
            if (!side_record_apply(&reader->walk, &record, reader->order.latest.time))
                return;
        } else if (!needs_whole_file(reader)) {
            order_end_round(&reader->order);
            return;
        }
    }
    if (times->weighing)
        switch_times_finish(times, file);
    order_end_all(&reader->order);
}

static inline struct record record_of_sample(struct stored_sample sample)
{
    struct record_header header = record_header_at(sample.bytes, false);

    return (struct record){
        .header = {RECORD_SAMPLE, header.misc, header.size},
        .body = {sample.bytes + RECORD_HEADER_SIZE, header.size - (size_t)RECORD_HEADER_SIZE},
        .offset = sample.offset,
    };
}

static bool find_due(struct perf_reader *reader)
{
    struct recording *recording = reader->file.recording;

    if (reader->batch_given == reader->batch_size && !reader->switch_times.weighing &&
        !reader->file.has_spe_trace) {
        reader->batch_size = order_next_samples(&reader->order, reader->batch, BATCH_SIZE);
        reader->batch_given = 0;
    }
    if (reader->batch_given < reader->batch_size) {
        reader->due = record_of_sample(reader->batch[reader->batch_given++]);
        return true;
    }
    while (!order_next(&reader->order, &reader->due, &reader->due_time)) {
        if (reader->order.failed)
            return recording_fail_to_read(recording);
        if (reader->scanned)
            return false;
        scan(reader);
        if (recording->failed)
            return false;
    }
    return true;
}

NEVER_INLINE static const struct entry *next_of_any_kind(struct perf_reader *reader)
{
    struct perf_file *file = &reader->file;
    struct entry *entry = &reader->entry;

    if (samples_next(&reader->samples, entry))
        return entry;
    while (!file->recording->failed) {
        reader->has_due = reader->has_due || find_due(reader);
        if (file->has_spe_trace && !file->recording->failed) {
            const struct entry *traced =
                spe_next(file->spe, reader->has_due ? reader->due_time : UINT64_MAX);
            if (traced)
                return traced;
        }
        if (!reader->has_due)
            break;
        reader->has_due = false;
        if (reader->due.header.type == RECORD_SAMPLE
                ? samples_begin(&reader->samples, file, &reader->switch_times, &reader->due, entry)
                : task_entry_decode(file, &reader->due, entry))
            return entry;
    }
    return NULL;
}

/* Nearly every entry is a sample like the one before. */
static const struct entry *perf_next(struct recording *recording)
{
    struct perf_reader *reader = recording->state;

    if (LIKELY(reader->batch_given < reader->batch_size)) {
        struct record record = record_of_sample(reader->batch[reader->batch_given]);
        if (LIKELY(samples_repeat(&reader->samples, &reader->file, &record, &reader->entry))) {
            reader->batch_given++;
            return &reader->entry;
        }
    }
    return next_of_any_kind(reader);
}

static bool perf_dump_next(struct recording *recording, const struct field_writer *out)
{
    struct perf_reader *reader = recording->state;
    struct record record;

    if (!read_record(reader, &record))
        return false;
    describe_record(&reader->file, &reader->samples, &record, out);
    if (!record_is_from_kernel(&record))
        side_record_apply(&reader->walk, &record, 0);
    return true;
}

static void perf_describe(const struct recording *recording, const struct field_writer *out)
{
    const struct perf_reader *reader = recording->state;

    describe_file(&reader->file, out);
    describe_counts(&reader->counts, recording->info.sample_records, out);
}

static bool perf_open(struct recording *recording)
{
    struct perf_reader *reader = recording->state = xcalloc(1, sizeof *reader);
    struct perf_file *file = &reader->file;

    file->recording = recording;
    file->source = recording->source;
    file->info = &recording->info;
    perf_file_set_dialect(file, DIALECT_PERF);
    if (!header_read(file))
        return false;
    walk_init(&reader->walk, file);
    reader->order = (struct order){
        .pool = &reader->walk.pool,
        .events = &file->events,
        .swap = file->swap,
        .zero_is_no_time = file->dialect == DIALECT_SIMPLEPERF,
    };
    return true;
}

static void perf_close(struct recording *recording)
{
    struct perf_reader *reader = recording->state;

    samples_deinit(&reader->samples);
    switch_times_deinit(&reader->switch_times);
    order_deinit(&reader->order);
    walk_deinit(&reader->walk);
    perf_file_deinit(&reader->file);
    free(reader);
}

const struct reader perf_reader = {
    .recognize = header_recognize,
    .open = perf_open,
    .close = perf_close,
    .next = perf_next,
    .dump_next = perf_dump_next,
    .describe = perf_describe,
};
