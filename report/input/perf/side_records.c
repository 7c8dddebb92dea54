#include "report/input/perf/side_records.h"

#include <inttypes.h>

#include "common/unwind/stack_end.h"
#include "report/input/perf/features.h"
#include "report/input/perf/simpleperf.h"
#include "report/input/spe/spe.h"

enum { VDSO_SIZE_MAX = 1 << 20 };

static void apply_attr(struct perf_file *file, struct cursor c, uint64_t offset)
{
    struct attr attr = attr_take(&c);

    if (c.overrun)
        perf_file_malformed(file, offset, "an attr is larger than its record");
    else if (perf_file_add_event(file, &attr, offset))
        while (cursor_left(&c) >= 8)
            event_table_add_id(&file->events, file->events.all.count - 1, cursor_u64(&c));
}

static void apply_build_id(struct perf_file *file, const struct record *record, struct cursor *c)
{
    struct build_id_record entry;

    c->overrun = !build_id_record_decode(record->header, c, &entry);
    if (c->overrun)
        return;
    recording_info_add_binary(file->info, entry.path, &entry.id);
    build_ids_announce(&file->build_ids, &entry, record->number);
}

static void apply_identity(struct perf_file *file, const struct record *record, struct cursor *c)
{
    struct extension_binary binary;

    if (extension_take_binary(c, &binary))
        build_ids_announce(&file->build_ids,
                           &(struct build_id_record){.id = binary.build_id, .path = binary.path},
                           record->number);
}

static void apply_event_update(struct perf_file *file, struct cursor *c)
{
    uint64_t kind = cursor_u64(c);
    struct event *event = event_table_find(&file->events, cursor_u64(c));

    if (kind == EVENT_UPDATE_NAME && event)
        event_set_name(event, cursor_string(c), file->info);
}

static void apply_version(struct perf_file *file, struct cursor *c)
{
    uint32_t version = cursor_u32(c);
    uint32_t flags = cursor_u32(c);

    if (version > FORMAT_VERSION) {
        (void)recording_fail(file->recording,
                             "%s is in version %" PRIu32
                             " of the format, and this report reads up to %d; "
                             "use a report as new as the record that wrote it",
                             file->info->path, version, FORMAT_VERSION);
        return;
    }
    perf_file_set_dialect(file, DIALECT_THUMBPROF);
    file->info->unwound_on_device = flags & RECORDING_UNWOUND;
    file->info->has_bystanders = flags & RECORDING_BYSTANDERS;
    file->info->stores_symbols = true;
    /* Closing gives a file its features, and a pipe its EXTENSION_END. */
    file->unfinished |= !file->has_feature_table;
}

static void apply_list(struct recording_info *info, uint32_t kind, struct cursor *c)
{
    struct extension_binary about;
    struct extension_symbol symbol;
    struct extension_stack_end stop;

    if (!extension_take_binary(c, &about))
        return;
    struct recorded_binary *binary = recording_info_add_binary(info, about.path, &about.build_id);
    if (strcmp(about.path, KERNEL_PATH) == 0)
        binary->symbol_space = SYMBOLS_BY_ADDRESS;

    if (kind == EXTENSION_PLACES)
        place_table_take_places(&info->places, binary->number, c);
    while (kind == EXTENSION_SYMBOLS && extension_take_symbol(c, &symbol)) {
        symbol.name = recording_info_keep(info, symbol.name);
        vec_push(&binary->symbols, symbol);
    }
    while (kind == EXTENSION_STACK_ENDS && extension_take_stack_end(c, &stop))
        if (stop.end < STACK_END_COUNT)
            vec_push(&binary->stack_ends, stop);
}

/* The parts come in order. Returns whether this one was the last. */
static bool add_part(struct pieced_together *whole, size_t size_max, struct cursor *c)
{
    if (whole->complete) /* Others point into it, so it is never replaced. */
        return false;

    uint32_t total = cursor_u32(c);
    uint32_t offset = cursor_u32(c);
    struct span part = cursor_take(c, cursor_u32(c));
    c->overrun |=
        total > size_max || offset != whole->bytes.size || (uint64_t)offset + part.size > total;
    if (!c->overrun)
        buffer_put(&whole->bytes, part.data, part.size);
    return whole->complete = !c->overrun && whole->bytes.size == total;
}

static void apply_caveat(struct recording_info *info, struct cursor *c)
{
    const char *text = cursor_string(c);

    if (c->overrun || info->caveats.count == CAVEATS_MAX)
        return;
    vec_push(&info->caveats, recording_info_keep(info, text));
    warn("%s: %s", info->path, text);
}

static void apply_packed(struct perf_file *file, struct cursor *c)
{
    struct recording_info *info = file->info;
    uint32_t flags = cursor_u32(c);

    info->is_packed = true;
    info->of_bytecode = flags & PACKED_BYTECODE;
    info->hides_losses = flags & PACKED_HIDES_LOSSES;
    info->weighs_waits = flags & PACKED_WEIGHS_WAITS;
    vec_for_each (struct recorded_event, event, &info->events) {
        event->in_nanoseconds = cursor_u8(c);
        event->has_remarks = (event->attr.sample_type & SAMPLE_RAW) &&
                             event->attr.type != TYPE_TRACEPOINT && !event->tracepoint;
    }
}

static void apply_extension_or_event_type(struct perf_file *file, const struct record *record,
                                          struct cursor *c)
{
    uint32_t kind = extension_open(c);

    switch (kind) {
    case 0:
        feature_apply_event_type(file, c);
        break;
    case EXTENSION_VERSION:
        apply_version(file, c);
        break;
    case EXTENSION_SYMBOLS:
    case EXTENSION_STACK_ENDS:
    case EXTENSION_PLACES:
        apply_list(file->info, kind, c);
        break;
    case EXTENSION_VDSO:
        if (add_part(&file->vdso, VDSO_SIZE_MAX, c))
            recording_info_add_binary(file->info, "[vdso]", NULL)->image =
                buffer_span(&file->vdso.bytes);
        break;
    case EXTENSION_TRACING_DATA: /* A recording that was never closed has its formats only here. */
        if (add_part(&file->tracing_data, PART_SIZE_MAX, c)) {
            *c = cursor_over(buffer_span(&file->tracing_data.bytes), c->swap);
            perf_file_add_tracing_data(file, c);
        }
        break;
    case EXTENSION_IDENTITY:
        apply_identity(file, record, c);
        break;
    case EXTENSION_CAVEAT:
        apply_caveat(file->info, c);
        break;
    case EXTENSION_BREAK:
        vec_push(&file->info->breaks, cursor_u64(c));
        break;
    case EXTENSION_PACKED:
        apply_packed(file, c);
        break;
    case EXTENSION_STRING:
        place_table_take_string(&file->info->places, c);
        break;
    case EXTENSION_END:
        file->unfinished &= !file->piped;
        break;
    default:
        break;
    }
}

static struct spe *spe_of(struct perf_file *file)
{
    if (!file->spe)
        file->spe = spe_create(file->info);
    return file->spe;
}

/* Taking the payload moves the record, so its body is kept in front. */
static void apply_with_payload(struct record_walk *walk, uint32_t type, struct cursor *c,
                               uint64_t now)
{
    struct buffer bytes = {0};
    size_t body_size = cursor_left(c);

    buffer_put(&bytes, c->at, body_size);
    if (walk_take_payload(walk, &bytes)) {
        struct cursor rest = cursor_over(buffer_span(&bytes), c->swap);
        struct cursor body = cursor_over(cursor_take(&rest, body_size), c->swap);
        if (type == RECORD_AUXTRACE)
            spe_add_trace(spe_of(walk->file), body, cursor_take(&rest, cursor_left(&rest)), now);
        else
            perf_file_add_tracing_data(walk->file, &rest);
        c->overrun = rest.overrun;
    }
    buffer_deinit(&bytes);
}

bool side_record_apply(struct record_walk *walk, const struct record *record, uint64_t now)
{
    struct perf_file *file = walk->file;
    struct cursor c = record_cursor(record);
    uint32_t type = record->header.type;

    switch (type) {
    case RECORD_HEADER_ATTR:
        apply_attr(file, c, record->offset);
        break;
    case RECORD_HEADER_EVENT_TYPE:
        apply_extension_or_event_type(file, record, &c);
        break;
    case RECORD_HEADER_TRACING_DATA:
        if (walk->payload_size)
            apply_with_payload(walk, type, &c, now);
        else
            simpleperf_apply_record(file, type, &c);
        break;
    case RECORD_HEADER_BUILD_ID:
        apply_build_id(file, record, &c);
        break;
    case RECORD_EVENT_UPDATE:
        apply_event_update(file, &c);
        break;
    case RECORD_HEADER_FEATURE:
        feature_add(file, record_word(record, 0), span_from(record->body, 8), record->offset);
        break;
    case RECORD_VENDOR_FEATURE:
        feature_add(file, record->header.misc, record->body, record->offset);
        break;
    case RECORD_TIME_CONV:
        if (file->dialect != DIALECT_HIPERF) /* hiperf writes constants there. */
            spe_set_clock(spe_of(file), c);
        break;
    case RECORD_AUXTRACE_INFO:
        file->has_spe_trace = cursor_u32(&c) == AUXTRACE_KIND_SPE && spe_of(file);
        break;
    case RECORD_AUXTRACE:
        if (file->has_spe_trace)
            apply_with_payload(walk, type, &c, now);
        break;
    default:
        if (type >= SIMPLEPERF_KALLSYMS && type <= SIMPLEPERF_DEBUG)
            simpleperf_apply_record(file, type, &c);
    }
    if (c.overrun && !file->recording->failed)
        perf_file_ignore(file, record->offset, "record");
    return !file->recording->failed;
}
