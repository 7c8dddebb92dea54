#include "report/input/perf/describe.h"

#include "report/input/perf/layout.h"

#define TASK "pid:i32 tid:i32 "
#define MAP TASK "start:x64 length:x64 file_offset:x64 "
#define MAP_END "protection:x32 flags:x32 path:text"
#define FAMILY "pid:i32 parent_pid:i32 tid:i32 parent_tid:i32 time:u64"
#define PART "total_size:u32 part_offset:u32 part_size:u32"
#define THROTTLING "time:u64 id:u64 stream_id:u64"

/* The names are Linux perf's. */
static const struct record_kind {
    uint32_t type;
    const char *name, *layout;
} kinds[] = {
    {RECORD_SAMPLE, "SAMPLE", ""},
    {RECORD_MMAP, "MMAP", MAP "path:text"},
    {RECORD_MMAP2, "MMAP2", MAP "major:u32 minor:u32 inode:u64 generation:u64 " MAP_END},
    {RECORD_FINISHED_ROUND, "FINISHED_ROUND", ""},
    {RECORD_COMM, "COMM", TASK "comm:text"},
    {RECORD_FORK, "FORK", FAMILY},
    {RECORD_EXIT, "EXIT", FAMILY},
    {RECORD_SWITCH, "SWITCH", ""},
    {RECORD_SWITCH_CPU_WIDE, "SWITCH_CPU_WIDE", "other_pid:i32 other_tid:i32"},
    {RECORD_LOST, "LOST", "id:u64 lost:u64"},
    {RECORD_LOST_SAMPLES, "LOST_SAMPLES", "lost:u64"},
    {RECORD_THROTTLE, "THROTTLE", THROTTLING},
    {RECORD_UNTHROTTLE, "UNTHROTTLE", THROTTLING},
    {RECORD_READ, "READ", TASK "values[* :u64 ]"},
    {RECORD_AUX, "AUX", "aux_offset:u64 aux_size:u64 flags:x64"},
    {RECORD_ITRACE_START, "ITRACE_START", TASK},
    {RECORD_NAMESPACES, "NAMESPACES", TASK "namespaces[u64 device:u64 inode:u64 ]"},
    {RECORD_KSYMBOL, "KSYMBOL", "start:x64 length:x32 kind:u16 flags:x16 name:text"},
    {RECORD_BPF_EVENT, "BPF_EVENT", "kind:u16 flags:x16 id:u32 tag:bytes8"},
    {RECORD_CGROUP, "CGROUP", "id:u64 path:text"},
    {RECORD_TEXT_POKE, "TEXT_POKE", "address:x64 old_size:u16 new_size:u16"},
    {RECORD_AUX_OUTPUT_HW_ID, "AUX_OUTPUT_HW_ID", "hardware_id:x64"},
    {RECORD_CALLCHAIN_DEFERRED, "CALLCHAIN_DEFERRED", "cookie:x64 chain[u64 :x64 ]"},

    {RECORD_HEADER_ATTR, "ATTR", ""},
    {RECORD_HEADER_EVENT_TYPE, "EVENT_TYPE", "config:x64 name:text64"},
    {RECORD_HEADER_TRACING_DATA, "TRACING_DATA", "data_size:u32"},
    {RECORD_HEADER_BUILD_ID, "BUILD_ID", "pid:i32 build_id:bytes20 -4 path:text"},
    {RECORD_ID_INDEX, "ID_INDEX", "ids[u64 id:u64 index:u64 cpu:x64 tid:x64 ]"},
    {RECORD_AUXTRACE_INFO, "AUXTRACE_INFO", "kind:u32 -4 values[* :x64 ]"},
    {RECORD_AUXTRACE, "AUXTRACE",
     "data_size:u64 aux_offset:u64 reference:x64 index:u32 tid:i32 cpu:i32"},
    {RECORD_AUXTRACE_ERROR, "AUXTRACE_ERROR",
     "kind:u32 code:u32 cpu:i32 " TASK "-4 ip:x64 time:u64 message:text64"},
    {RECORD_THREAD_MAP, "THREAD_MAP", "threads[u64 pid:u64 comm:text16 ]"},
    {RECORD_CPU_MAP, "CPU_MAP", "form:u16 values[* :u16 ]"},
    {RECORD_STAT_CONFIG, "STAT_CONFIG", "terms[u64 tag:u64 value:u64 ]"},
    {RECORD_STAT, "STAT", "id:u64 cpu:i32 thread:i32 value:u64 enabled:u64 running:u64"},
    {RECORD_STAT_ROUND, "STAT_ROUND", "kind:u64 time:u64"},
    {RECORD_EVENT_UPDATE, "EVENT_UPDATE", "kind:u64 id:u64"},
    {RECORD_TIME_CONV, "TIME_CONV",
     "shift:u64 multiplier:u64 zero:u64 cycles:u64 mask:x64 has_zero:u8 is_short:u8"},
    {RECORD_HEADER_FEATURE, "FEATURE", "feature:u64"},
    {RECORD_COMPRESSED, "COMPRESSED", ""},
    {RECORD_FINISHED_INIT, "FINISHED_INIT", ""},
    {RECORD_COMPRESSED2, "COMPRESSED2", "data_size:u64"},
    {RECORD_VENDOR_FEATURE, "VENDOR_FEATURE", ""},

    {SIMPLEPERF_KALLSYMS, "SIMPLEPERF_KALLSYMS", "data_size:u32"},
    {SIMPLEPERF_BINARY, "SIMPLEPERF_BINARY", "kind:u64 binary:u64 lowest_address:x64 path:text"},
    {SIMPLEPERF_SYMBOL, "SIMPLEPERF_SYMBOL", "address:x64 length:u64 binary:u64 name:text"},
    {SIMPLEPERF_SPLIT, "SIMPLEPERF_SPLIT", ""},
    {SIMPLEPERF_SPLIT_END, "SIMPLEPERF_SPLIT_END", ""},
    {SIMPLEPERF_EVENT_IDS, "SIMPLEPERF_EVENT_IDS", "ids[u64 event:u64 id:u64 ]"},
    {SIMPLEPERF_CALLCHAIN, "SIMPLEPERF_CALLCHAIN",
     TASK "kind:u64 time:u64 chain[u64 :x64 ] stack_pointers[* :x64 ]"},
    {SIMPLEPERF_UNWIND_RESULT, "SIMPLEPERF_UNWIND_RESULT", "time:u64 duration:u64 error:u64"},
    {SIMPLEPERF_TRACING_DATA, "SIMPLEPERF_TRACING_DATA", "data_size:u32"},
    {SIMPLEPERF_DEBUG, "SIMPLEPERF_DEBUG", "time:u64 message:text"},
};

_Static_assert(COUNT_OF(kinds) <= RECORD_KINDS_MAX, "each kind has its count");

static const struct record_kind extensions[] = {
    {EXTENSION_VERSION, "THUMBPROF_VERSION", "version:u32 flags:x32"},
    {EXTENSION_SYMBOLS, "THUMBPROF_SYMBOLS", ""},
    {EXTENSION_STACK_ENDS, "THUMBPROF_STACK_ENDS", ""},
    {EXTENSION_VDSO, "THUMBPROF_VDSO", PART},
    {EXTENSION_END, "THUMBPROF_END", ""},
    {EXTENSION_TRACING_DATA, "THUMBPROF_TRACING_DATA", PART},
    {EXTENSION_CAVEAT, "THUMBPROF_CAVEAT", "text:text"},
    {EXTENSION_IDENTITY, "THUMBPROF_IDENTITY", "path:text -1 identity:bytes20"},
};

static const struct record_kind *find_kind(const struct record_kind *table, size_t count,
                                           uint32_t type)
{
    for (size_t i = 0; i < count; i++)
        if (table[i].type == type)
            return &table[i];
    return NULL;
}

void record_counts_add(struct record_counts *counts, uint32_t type)
{
    const struct record_kind *kind = find_kind(kinds, COUNT_OF(kinds), type);

    if (kind)
        counts->known[kind - kinds]++;
    else
        counts->unknown++;
}

void describe_counts(const struct record_counts *counts, uint64_t samples,
                     const struct field_writer *out)
{
    field_begin_struct(out, "records");
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        uint64_t count = kinds[i].type == RECORD_SAMPLE ? samples : counts->known[i];
        if (count)
            field_unsigned(out, kinds[i].name, count);
    }
    field_end(out);
    field_unsigned(out, "unknown_records", counts->unknown);
}

static void describe_extension_list(uint32_t kind, struct cursor *c, const struct field_writer *out)
{
    struct extension_binary binary;
    struct extension_symbol symbol;
    struct extension_stack_end stop;

    extension_take_binary(c, &binary);
    field_text(out, "path", binary.path);
    field_hex_bytes(out, "build_id", (struct span){binary.build_id.bytes, binary.build_id.size},
                    "");
    field_begin_array(out, "entries");
    while (kind == EXTENSION_SYMBOLS && extension_take_symbol(c, &symbol)) {
        field_begin_struct(out, NULL);
        field_hex(out, "location", symbol.location);
        field_unsigned(out, "length", symbol.size);
        field_text(out, "name", symbol.name);
        field_end(out);
    }
    while (kind == EXTENSION_STACK_ENDS && extension_take_stack_end(c, &stop)) {
        field_begin_struct(out, NULL);
        field_hex(out, "location", stop.location);
        field_unsigned(out, "reason", stop.end);
        field_end(out);
    }
    field_end(out);
}

static void describe_trailer(const struct perf_file *file, const struct event *event,
                             const struct sample *trailer, const struct field_writer *out)
{
    struct recorded_event shown = file->info->events.items[event->number];

    shown.attr.sample_type &=
        SAMPLE_TID | SAMPLE_TIME | SAMPLE_ID | SAMPLE_STREAM_ID | SAMPLE_CPU | SAMPLE_IDENTIFIER;
    field_begin_struct(out, "trailer");
    describe_sample(&shown, trailer, out);
    field_end(out);
}

static void describe_kernel_record(const struct perf_file *file, const struct record *record,
                                   const char *layout, const struct field_writer *out)
{
    const struct event *event = event_of_record(&file->events, record);
    struct layout_reader reader = {.bytes = record_cursor(record), .out = out};
    struct record_header header = record->header;
    struct sample trailer;
    bool has_trailer = event->trailer_size && trailer_decode(&event->attr, &reader.bytes, &trailer);

    if (header.type == RECORD_MMAP2 && (header.misc & MISC_MMAP_BUILD_ID))
        layout = MAP "-4 build_id:bytes20 " MAP_END;
    layout_write_fields(&reader, layout);
    if (header.type == RECORD_SWITCH || header.type == RECORD_SWITCH_CPU_WIDE)
        field_text(out, "direction", header.misc & MISC_SWITCH_OUT ? "out" : "in");
    if (has_trailer)
        describe_trailer(file, event, &trailer, out);
}

static void describe_sample_record(const struct perf_file *file, struct samples *samples,
                                   const struct record *record, const struct field_writer *out)
{
    const struct event *event = event_of_record(&file->events, record);
    struct entry entry;

    if (!event || !samples_decode(samples, file, event, record, &entry)) {
        field_hex_bytes(out, "malformed", record->body, "");
        return;
    }
    field_text(out, "event", file->info->events.items[event->number].name);
    describe_sample(&file->info->events.items[event->number], &entry.sample, out);
}

/* What a layout cannot say. `reader` stands behind what it did say. */
static void describe_rest(const struct perf_file *file, const struct record *record,
                          struct layout_reader *reader)
{
    struct span rest = {reader->bytes.at, cursor_left(&reader->bytes)};
    uint32_t type = record->header.type;

    if (type == RECORD_HEADER_FEATURE || type == RECORD_VENDOR_FEATURE) {
        uint64_t number =
            type == RECORD_HEADER_FEATURE ? record_word(record, 0) : record->header.misc;
        describe_feature(file, number, rest, rest.size, reader->out);
    } else if (type == RECORD_HEADER_ATTR) {
        struct attr attr = attr_take(&reader->bytes);
        describe_attr(&attr, reader->out);
        layout_write_fields(reader, "ids[* :u64 ]");
    } else if (type == RECORD_EVENT_UPDATE && record_word(record, 0) == EVENT_UPDATE_NAME) {
        layout_write_fields(reader, "name:text");
    }
}

void describe_record(const struct perf_file *file, struct samples *samples,
                     const struct record *record, const struct field_writer *out)
{
    struct layout_reader reader = {.bytes = record_cursor(record), .out = out};
    uint32_t type = record->header.type;
    uint32_t extension = type == RECORD_HEADER_EVENT_TYPE ? extension_open(&reader.bytes) : 0;
    const struct record_kind *kind = extension
                                         ? find_kind(extensions, COUNT_OF(extensions), extension)
                                         : find_kind(kinds, COUNT_OF(kinds), type);

    field_unsigned(out, "offset", record->offset);
    field_text(out, "type", kind ? kind->name : "UNKNOWN");
    field_hex(out, "misc", record->header.misc);
    field_unsigned(out, "size", RECORD_HEADER_SIZE + record->body.size);

    if (!kind) {
        field_unsigned(out, "number", type);
        field_hex_bytes(out, "body", record->body, "");
    } else if (type == RECORD_SAMPLE) {
        describe_sample_record(file, samples, record, out);
    } else if (record_is_from_kernel(record)) {
        describe_kernel_record(file, record, kind->layout, out);
    } else if (extension == EXTENSION_SYMBOLS || extension == EXTENSION_STACK_ENDS) {
        describe_extension_list(extension, &reader.bytes, out);
    } else {
        layout_write_fields(&reader, kind->layout);
        describe_rest(file, record, &reader);
    }
}
