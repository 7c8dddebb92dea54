/* perf.data behind the reader interface. Records flow one way:
 *
 *     source -> walk -> intake -> order -> samples, task_entries -> entries
 *                              -> side_records -> perf_file, recording_info */
#include "common/memory.h"
#include "report/input/perf/header.h"
#include "report/input/perf/intake.h"
#include "report/input/perf/side_records.h"
#include "report/input/perf/task_entries.h"
#include "report/input/spe/spe.h"

enum { BATCH_SIZE = BRIEF_SAMPLES_MAX };

struct perf_reader {
    struct perf_file file;
    struct intake intake;
    struct samples samples;

    struct stored_sample batch[BATCH_SIZE];
    size_t batch_size, batch_given;
    struct record due; /* The next in time order, if `has_due`. */
    uint64_t due_time;
    bool has_due;
    struct entry entry;
};

static inline struct record record_of_sample(struct stored_sample sample)
{
    struct record_header header = record_header_at(sample.bytes, false);

    return (struct record){
        .header = {RECORD_SAMPLE, header.misc, (uint16_t)sample.size},
        .body = {sample.bytes + RECORD_HEADER_SIZE, sample.size - RECORD_HEADER_SIZE},
        .offset = sample.offset,
    };
}

/* Returns whether the batch has a sample left. */
static bool refill_batch(struct perf_reader *reader)
{
    /* Weighing needs the numbers of records, and a trace their times, which a batch lacks. */
    if (reader->batch_given == reader->batch_size && !reader->intake.switch_times.weighing &&
        !reader->file.has_spe_trace) {
        reader->batch_size = order_next_samples(&reader->intake.order, reader->batch, BATCH_SIZE);
        reader->batch_given = 0;
    }
    return reader->batch_given < reader->batch_size;
}

/* A copy of a stack is large, so the next has long left the CPU's cache. A walk reads its start. */
static void prefetch_next(const struct perf_reader *reader)
{
    enum { CACHE_LINE = 64, WORTH_FETCHING = 1024 };
    const struct stored_sample *next = &reader->batch[reader->batch_given];

    if (reader->batch_given < reader->batch_size && next->size >= WORTH_FETCHING)
        for (size_t at = 0; at < WORTH_FETCHING; at += CACHE_LINE)
            PREFETCH(next->bytes + at);
}

static bool find_due(struct perf_reader *reader)
{
    struct recording *recording = reader->file.recording;

    if (refill_batch(reader)) {
        reader->due = record_of_sample(reader->batch[reader->batch_given++]);
        prefetch_next(reader);
        return true;
    }
    while (!order_next(&reader->intake.order, &reader->due, &reader->due_time)) {
        if (reader->intake.order.failed)
            return recording_fail_to_read(recording);
        if (reader->intake.ended)
            return false;
        intake_scan(&reader->intake);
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
        entry->time = reader->due_time;
        if (reader->due.header.type == RECORD_SAMPLE
                ? samples_begin(&reader->samples, file, &reader->intake.switch_times, &reader->due,
                                entry)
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

static size_t perf_next_briefly(struct recording *recording, struct brief_sample *samples)
{
    struct perf_reader *reader = recording->state;
    const struct event_table *events = &reader->file.events;
    if (!reader->samples.plain_event || !refill_batch(reader))
        return 0;

    /* Copies, which the compiler knows that no store in the loop changes. */
    const struct event *event = &events->all.items[reader->samples.plain_event - 1];
    const struct plain_layout layout = event->plain;
    struct sample sample = reader->entry.sample;
    const struct stored_sample *next = &reader->batch[reader->batch_given];
    const size_t left = reader->batch_size - reader->batch_given;
    const bool is_only_event = events->all.count == 1;
    size_t count = 0;

    for (; count < left; count++) {
        struct record record = record_of_sample(next[count]);
        if (UNLIKELY((!is_only_event && event_of_record(events, &record) != event) ||
                     !plain_sample_decode(&layout, record.body, &sample)))
            break;
        samples[count] = (struct brief_sample){
            sample.ip,
            sample.time,
            sample.period,
            {sample.pid, sample.tid, sample.cpu, record.header.misc & MISC_MODE_MASK}};
    }
    reader->batch_given += count;
    return count;
}

static bool perf_dump_next(struct recording *recording, const struct field_writer *out)
{
    struct perf_reader *reader = recording->state;
    struct record record;

    if (!intake_read(&reader->intake, &record))
        return false;
    describe_record(&reader->file, &reader->samples, &record, out);
    if (!record_is_from_kernel(&record))
        side_record_apply(&reader->intake.walk, &record, 0);
    return true;
}

static void perf_describe(const struct recording *recording, const struct field_writer *out)
{
    const struct perf_reader *reader = recording->state;

    describe_file(&reader->file, out);
    describe_counts(&reader->intake.counts, recording->info.sample_records, out);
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
    intake_init(&reader->intake, file);
    return true;
}

static void perf_close(struct recording *recording)
{
    struct perf_reader *reader = recording->state;

    samples_deinit(&reader->samples);
    intake_deinit(&reader->intake);
    perf_file_deinit(&reader->file);
    free(reader);
}

const struct reader perf_reader = {
    .recognize = header_recognize,
    .open = perf_open,
    .close = perf_close,
    .next = perf_next,
    .next_briefly = perf_next_briefly,
    .dump_next = perf_dump_next,
    .describe = perf_describe,
};
