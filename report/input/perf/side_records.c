#include "report/input/perf/side_records.h"

#include <inttypes.h>

#include "common/diag.h"
#include "common/unwind/stack_end.h"
#include "report/input/perf/features.h"
#include "report/input/spe/spe.h"

enum { VDSO_SIZE_MAX = 1 << 20 };

static bool apply_attr(struct perf_file *file, const struct record *record)
{
    struct cursor c = record_cursor(record);
    struct attr attr = attr_take(&c);

    if (c.overrun)
        return perf_file_malformed(file, record->offset, "an attr is larger than its record");
    if (!perf_file_add_event(file, &attr, record->offset))
        return false;
    while (cursor_left(&c) >= 8)
        event_table_add_id(&file->events, file->events.all.count - 1, cursor_u64(&c));
    return true;
}

static bool apply_build_id(struct perf_file *file, const struct record *record)
{
    struct cursor c = record_cursor(record);
    struct build_id_record entry;

    if (!build_id_record_decode(record->header, &c, &entry))
        return false;
    recording_info_add_binary(file->info, entry.path, &entry.id);
    build_ids_announce(&file->build_ids, &entry, record->number);
    return true;
}

static bool apply_event_update(struct perf_file *file, struct cursor *c)
{
    uint64_t kind = cursor_u64(c);
    struct event *event = event_table_find(&file->events, cursor_u64(c));

    if (kind == EVENT_UPDATE_NAME && event)
        event_set_name(event, cursor_string(c), file->info);
    return !c->overrun;
}

static bool apply_version(struct perf_file *file, struct cursor *c)
{
    uint32_t version = cursor_u32(c);
    uint32_t flags = cursor_u32(c);

    if (version > FORMAT_VERSION) {
        file->recording->failed = true;
        return fail("%s is in version %" PRIu32 " of the format, and this report reads up to %d; "
                    "use a report as new as the record that wrote it",
                    file->info->path, version, FORMAT_VERSION);
    }
    perf_file_set_dialect(file, DIALECT_THUMBPROF);
    file->info->unwound_on_device = flags & RECORDING_UNWOUND;
    file->info->stores_symbols = true;
    /* Closing gives a file its features, and a pipe its EXTENSION_END. */
    file->unfinished |= !file->has_feature_table;
    return !c->overrun;
}

static bool apply_list(struct recording_info *info, uint32_t kind, struct cursor *c)
{
    struct extension_binary about;
    struct extension_symbol symbol;
    struct extension_stack_end stop;

    if (!extension_take_binary(c, &about))
        return false;
    struct recorded_binary *binary = recording_info_add_binary(info, about.path, &about.build_id);
    if (strcmp(about.path, KERNEL_PATH) == 0)
        binary->symbol_space = SYMBOLS_BY_ADDRESS;

    while (kind == EXTENSION_SYMBOLS && extension_take_symbol(c, &symbol)) {
        symbol.name = recording_info_keep(info, symbol.name);
        vec_push(&binary->symbols, symbol);
    }
    while (kind == EXTENSION_STACK_ENDS && extension_take_stack_end(c, &stop))
        if (stop.end < STACK_END_COUNT)
            vec_push(&binary->stack_ends, stop);
    return !c->overrun;
}

/* The parts come in order. */
static bool add_part(struct pieced_together *whole, size_t size_max, struct cursor *c)
{
    uint32_t total = cursor_u32(c);
    uint32_t offset = cursor_u32(c);
    struct span part = cursor_take(c, cursor_u32(c));

    if (c->overrun || total > size_max || offset != whole->bytes.size ||
        (uint64_t)offset + part.size > total)
        return false;
    buffer_put(&whole->bytes, part.data, part.size);
    whole->complete = whole->bytes.size == total;
    return true;
}

/* Others point into a whole image, so it is never replaced. */
static bool apply_vdso(struct perf_file *file, struct cursor *c)
{
    if (!file->vdso.complete && !add_part(&file->vdso, VDSO_SIZE_MAX, c))
        return false;
    if (file->vdso.complete)
        recording_info_add_binary(file->info, "[vdso]", NULL)->image =
            buffer_span(&file->vdso.bytes);
    return true;
}

/* A recording that was never closed has its tracepoint formats only here. */
static bool apply_tracing_part(struct perf_file *file, struct cursor *c)
{
    struct pieced_together *tracing = &file->tracing_data;

    if (tracing->complete)
        return true;
    if (!add_part(tracing, PART_SIZE_MAX, c))
        return false;
    struct cursor whole = cursor_over(buffer_span(&tracing->bytes), c->swap);
    return !tracing->complete || feature_apply_tracing_data(file, &whole);
}

static bool apply_extension_or_event_type(struct perf_file *file, struct cursor *c)
{
    uint32_t kind = extension_open(c);

    switch (kind) {
    case 0:
        return feature_apply_event_type(file, *c);
    case EXTENSION_VERSION:
        return apply_version(file, c);
    case EXTENSION_SYMBOLS:
    case EXTENSION_STACK_ENDS:
        return apply_list(file->info, kind, c);
    case EXTENSION_VDSO:
        return apply_vdso(file, c);
    case EXTENSION_TRACING_DATA:
        return apply_tracing_part(file, c);
    case EXTENSION_END:
        file->unfinished &= !file->piped;
        return true;
    default:
        return true;
    }
}

static struct spe *spe_of(struct perf_file *file)
{
    if (!file->spe)
        file->spe = spe_create(file->info);
    return file->spe;
}

/* Taking the payload moves the record, so its body is kept in front. */
static bool apply_with_payload(struct walk *walk, const struct record *record, uint64_t now)
{
    struct perf_file *file = walk->file;
    struct buffer bytes = {0};
    size_t body_size = record->body.size;
    bool good = true;

    buffer_put(&bytes, record->body.data, body_size);
    if (walk_take_payload(walk, &bytes)) {
        struct cursor c = cursor_over(buffer_span(&bytes), record->swap);
        struct cursor body = cursor_over(cursor_take(&c, body_size), record->swap);
        if (record->header.type == RECORD_AUXTRACE)
            spe_add_trace(spe_of(file), body, cursor_take(&c, cursor_left(&c)), now);
        else
            good = feature_apply_tracing_data(file, &c);
    }
    buffer_deinit(&bytes);
    return good;
}

/* False if it is malformed, or on a failure. */
static bool apply(struct walk *walk, const struct record *record, uint64_t now)
{
    struct perf_file *file = walk->file;
    struct cursor c = record_cursor(record);
    uint32_t type = record->header.type;

    switch (type) {
    case RECORD_HEADER_ATTR:
        return apply_attr(file, record);
    case RECORD_HEADER_EVENT_TYPE:
        return apply_extension_or_event_type(file, &c);
    case RECORD_HEADER_TRACING_DATA:
        return walk->payload_size ? apply_with_payload(walk, record, now)
                                  : simpleperf_apply_record(file, record);
    case RECORD_HEADER_BUILD_ID:
        return apply_build_id(file, record);
    case RECORD_EVENT_UPDATE:
        return apply_event_update(file, &c);
    case RECORD_HEADER_FEATURE:
        feature_add(file, record_word(record, 0), span_part(record->body, 8, record->body.size - 8),
                    record->offset);
        return true;
    case RECORD_VENDOR_FEATURE:
        feature_add(file, record->header.misc, record->body, record->offset);
        return true;
    case RECORD_TIME_CONV:
        /* hiperf writes constants there. */
        if (file->dialect != DIALECT_HIPERF)
            spe_set_clock(spe_of(file), c);
        return true;
    case RECORD_AUXTRACE_INFO:
        file->has_spe_trace = cursor_u32(&c) == AUXTRACE_KIND_SPE && spe_of(file);
        return true;
    case RECORD_AUXTRACE:
        return !file->has_spe_trace || apply_with_payload(walk, record, now);
    default:
        return type < SIMPLEPERF_KALLSYMS || type > SIMPLEPERF_DEBUG ||
               simpleperf_apply_record(file, record);
    }
}

bool side_record_apply(struct walk *walk, const struct record *record, uint64_t now)
{
    struct perf_file *file = walk->file;

    if (!apply(walk, record, now) && !file->recording->failed)
        perf_file_ignore(file, record->offset, "record");
    return !file->recording->failed;
}
