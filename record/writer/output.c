#include "record/writer/output.h"

#include <errno.h>

#include "common/diag.h"
#include "common/memory.h"
#include "common/perf/extension.h"
#include "common/perf/stream.h"
#include "common/perf/task_records.h"
#include "record/records.h"
#include "record/writer/destination.h"
#include "record/writer/gzip.h"

/* The data has every build id. The feature repeats only so many, to keep memory bounded. */
enum { BUILD_IDS_SIZE_MAX = 256 << 10 };
enum { BEYOND_MAX_SIZE = -1 }; /* In the place of an errno. */

struct output {
    const struct output_settings *settings;
    struct destination destination;
    struct gzip *gzip;
    enum output_state state;
    bool is_published;

    struct file_header header; /* Its offsets and sizes are those before gzip. */
    uint64_t checkpointed;     /* The data size in the file's own header. */
    struct output_totals totals;
    struct buffer build_ids; /* Those among the data, to be repeated as a feature. */
    struct hash_index build_id_places;
};

static bool means_no_room(int error)
{
    return error == BEYOND_MAX_SIZE || error == ENOSPC || error == EDQUOT || error == EFBIG;
}

static const char *advise(const struct output *output, int error)
{
    if (output->destination.is_stream)
        return "check where it leads, or give a file with -o";
    if (!means_no_room(error))
        return "check the medium, or stream with -o -";
    return output->gzip ? "make room, or stream with -o -"
                        : "make room, use -z, or stream with -o -";
}

/* Returns whether there was no error. Only the first one is reported. */
static bool check(struct output *output, int error)
{
    if (!error || output->state == OUTPUT_FAILED)
        return !error;
    if (error == BEYOND_MAX_SIZE && output->is_published) {
        output->state = OUTPUT_AT_LIMIT;
        return false;
    }

    const char *name = output->destination.name;
    output->state = OUTPUT_FAILED;
    if (error == BEYOND_MAX_SIZE)
        return fail("--max-size leaves no room for samples in %s; give more", name);
    if (error == EPIPE)
        return fail("cannot write to %s: its reader has gone", name);
    return fail("cannot write to %s: %s; %s%s", name, strerror(error),
                output->is_published ? "it keeps what was recorded until now; " : "",
                advise(output, error));
}

static struct span feature_body(const struct output *output, size_t feature)
{
    return buffer_span(feature == FEATURE_BUILD_ID
                           ? &output->build_ids
                           : &output->settings->metadata->features[feature]);
}

enum { FEATURE_COUNT = COUNT_OF(((struct metadata *)NULL)->features) };

static size_t closing_size(const struct output *output)
{
    size_t size = output->destination.is_stream ? EVENT_TYPE_RECORD_SIZE : 0;

    for (size_t i = 0; i < FEATURE_COUNT && !output->destination.is_stream; i++)
        if (feature_body(output, i).size)
            size += sizeof(struct file_section) + feature_body(output, i).size;
    return output->gzip ? gzip_bound(size) : size;
}

/* Writes at the end, provided that `spare` more bytes would fit behind. */
static int put(struct output *output, struct span plain, size_t spare)
{
    struct span bytes = output->gzip ? gzip_compress(output->gzip, plain) : plain;
    uint64_t end = output->totals.size, max_size = output->settings->max_size;

    if (max_size && end + bytes.size + spare > max_size)
        return BEYOND_MAX_SIZE;
    int error = spare ? destination_reserve(&output->destination, end, bytes.size + spare) : 0;
    if (!error)
        error = destination_write(&output->destination, end, bytes);
    if (!error)
        output->totals.size += bytes.size;
    return error;
}

static void note_build_id(struct output *output, struct span record)
{
    struct buffer *ids = &output->build_ids;
    uint32_t hash = hash_bytes(record.data, record.size);
    struct hash_probe probe = hash_index_probe(&output->build_id_places, hash);

    while (hash_index_next(&output->build_id_places, &probe))
        if (probe.id + record.size <= ids->size &&
            !memcmp(ids->data + probe.id, record.data, record.size))
            return;
    if (ids->size < BUILD_IDS_SIZE_MAX) {
        hash_index_add(&output->build_id_places, hash, ids->size);
        buffer_put(ids, record.data, record.size);
    }
}

static void tally(struct output *output, struct span records)
{
    for (size_t at = 0; at < records.size;) {
        struct span record = record_with_payload(records.data + at);
        struct record_header header = header_at(record.data);
        if (header.type == RECORD_SAMPLE)
            output->totals.samples++;
        else if (header.type == RECORD_LOST)
            output->totals.lost += lost_record_count(record);
        else if (header.type == RECORD_AUXTRACE)
            output->totals.trace_bytes += record.size - header.size;
        else if (header.type == RECORD_HEADER_BUILD_ID)
            note_build_id(output, record);
        at += record.size;
    }
}

/* All or none. */
static int put_records(struct output *output, struct span records)
{
    struct output_totals before = output->totals;
    size_t build_ids_before = output->build_ids.size;

    tally(output, records);
    int error = put(output, records, closing_size(output));
    if (error) {
        output->totals = before;
        output->build_ids.size = build_ids_before;
    } else {
        output->header.data.size += records.size;
    }
    return error;
}

/* The size of the first record, and of as many more as fit in `limit`. */
static size_t size_of_prefix(struct span records, size_t limit)
{
    size_t size = record_with_payload(records.data).size;

    while (size < records.size && size + record_with_payload(records.data + size).size <= limit)
        size += record_with_payload(records.data + size).size;
    return size;
}

/* Tries ever smaller pieces, until not even the next record fits. */
static void fill_up(struct output *output, struct span records)
{
    for (size_t limit = records.size / 2; records.size;) {
        size_t size = size_of_prefix(records, limit);
        if (put_records(output, span_part(records, 0, size)) == 0)
            records = span_from(records, size);
        else if (size > record_with_payload(records.data).size)
            limit = size / 2;
        else
            break;
    }
}

void output_append(struct output *output, struct span records)
{
    if (output->state != OUTPUT_OK || records.size == 0)
        return;

    int error = put_records(output, records);
    /* What a stream has taken of a failed write cannot be taken back. */
    if (error == BEYOND_MAX_SIZE || (means_no_room(error) && !output->destination.is_stream))
        fill_up(output, records);
    check(output, error);
}

static struct span header_bytes(struct output *output)
{
    struct span plain = {(const uint8_t *)&output->header, sizeof output->header};
    return output->gzip ? gzip_store(output->gzip, plain) : plain;
}

/* A header that counts bytes which never reached the medium would crash Linux perf. */
static void commit_header(struct output *output)
{
    const struct destination *destination = &output->destination;

    if (check(output, destination_sync(destination)) &&
        check(output, destination_write(destination, 0, header_bytes(output))) &&
        check(output, destination_sync(destination)))
        output->checkpointed = output->header.data.size;
}

void output_checkpoint(struct output *output)
{
    if (!output->destination.is_stream && output->checkpointed != output->header.data.size)
        commit_header(output);
}

/* The header, the ids, then the attrs, each with the place of its ids. */
static void begin_file(struct output *output, struct buffer *out)
{
    const struct metadata *metadata = output->settings->metadata;
    struct file_header *header = &output->header;
    size_t count = metadata->attrs.count;

    header->magic = PERF_MAGIC;
    header->size = sizeof *header;
    header->attr_entry_size = sizeof(struct attr) + sizeof(struct file_section);
    header->attrs =
        (struct file_section){header->size + 8 * count, count * header->attr_entry_size};
    header->data.offset = header->attrs.offset + header->attrs.size;
    output->totals.size = header_bytes(output).size; /* The first checkpoint writes it. */

    for (size_t i = 0; i < count; i++)
        buffer_put_u64(out, stored_id(i));
    for (size_t i = 0; i < count; i++) {
        buffer_put(out, &metadata->attrs.items[i], sizeof(struct attr));
        buffer_put(out, &(struct file_section){header->size + 8 * i, 8}, sizeof header->attrs);
    }
}

static void begin_stream(const struct metadata *metadata, struct buffer *out)
{
    stream_put_header(out);
    for (size_t i = 0; i < metadata->attrs.count; i++)
        stream_put_attr(out, &metadata->attrs.items[i], stored_id(i));
    stream_put_tracing_data(out, buffer_span(&metadata->features[FEATURE_TRACING_DATA]));
}

struct output *output_open(const struct output_settings *settings)
{
    struct output *output = xcalloc(1, sizeof *output);
    struct buffer start = {0};

    if (!destination_open(&output->destination, settings->path)) {
        free(output);
        return NULL;
    }
    output->settings = settings;
    output->gzip = settings->gzip_level ? gzip_create(settings->gzip_level) : NULL;
    if (output->destination.is_stream)
        begin_stream(settings->metadata, &start);
    else
        begin_file(output, &start);
    check(output, put(output, buffer_span(&start), closing_size(output)));
    buffer_deinit(&start);
    output_append(output, buffer_span(&settings->metadata->preamble));
    return output;
}

void output_publish(struct output *output, const char *suffix)
{
    if (output->state == OUTPUT_OK)
        output_checkpoint(output);
    if (output->state != OUTPUT_OK)
        return;
    output->is_published = destination_publish(&output->destination, suffix);
    if (!output->is_published)
        output->state = OUTPUT_FAILED;
}

enum output_state output_state(const struct output *output)
{
    return output->state;
}

/* A table of sections in the order of their numbers, then their bodies. */
static void put_features(const struct output *output, uint64_t present, struct buffer *out)
{
    uint64_t offset = output->header.data.offset + output->header.data.size +
                      count_bits(present) * sizeof(struct file_section);

    for (uint64_t rest = present; rest; rest &= rest - 1) {
        struct file_section section = {offset, feature_body(output, lowest_bit(rest)).size};
        buffer_put(out, &section, sizeof section);
        offset += section.size;
    }
    for (uint64_t rest = present; rest; rest &= rest - 1) {
        struct span body = feature_body(output, lowest_bit(rest));
        buffer_put(out, body.data, body.size);
    }
}

/* If even this fails, the file ends as a checkpoint does, with no features. */
static void end_file(struct output *output, struct buffer *out)
{
    uint64_t present = 0;

    for (size_t i = 0; i < FEATURE_COUNT; i++)
        present |= feature_body(output, i).size ? BIT(i) : 0;
    put_features(output, present, out);
    if (check(output, put(output, buffer_span(out), 0)))
        output->header.features[0] = present;
    check(output, destination_truncate(&output->destination, output->totals.size));
    commit_header(output);
}

static void end_stream(struct output *output, struct buffer *out)
{
    record_end(out, extension_begin(out, EXTENSION_END));
    if (output->state != OUTPUT_FAILED)
        check(output, put(output, buffer_span(out), 0));
}

enum output_state output_close(struct output *output, struct output_totals *totals)
{
    struct buffer end = {0};

    if (output->is_published)
        (output->destination.is_stream ? end_stream : end_file)(output, &end);
    check(output, destination_close(&output->destination));

    enum output_state state = output->state;
    *totals = output->is_published ? output->totals : (struct output_totals){0};
    buffer_deinit(&end);
    buffer_deinit(&output->build_ids);
    hash_index_deinit(&output->build_id_places);
    gzip_destroy(output->gzip);
    free(output);
    return state;
}
