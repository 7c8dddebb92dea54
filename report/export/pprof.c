/* pprof's profile.proto, gzipped: for `go tool pprof`, Pyroscope and Parca. Ids there start at 1,
 * so each is our index plus one. */
#include "common/identity.h"
#include "common/memory.h"
#include "report/export/encode.h"
#include "report/export/time_span.h"
#include "report/view.h"

/* Field numbers, from github.com/google/pprof/proto/profile.proto. */
enum {
    PROFILE_SAMPLE_TYPE = 1,
    PROFILE_SAMPLE,
    PROFILE_MAPPING,
    PROFILE_LOCATION,
    PROFILE_FUNCTION,
    PROFILE_STRING_TABLE,
    PROFILE_TIME_NANOS = 9,
    PROFILE_DURATION_NANOS,
    PROFILE_PERIOD_TYPE,
    PROFILE_PERIOD,
    PROFILE_DEFAULT_SAMPLE_TYPE = 14,
};
enum { VALUE_TYPE_TYPE = 1, VALUE_TYPE_UNIT };
enum { PPROF_SAMPLE_LOCATION_ID = 1, PPROF_SAMPLE_VALUE, PPROF_SAMPLE_LABEL };
enum { LABEL_KEY = 1, LABEL_STR, LABEL_NUM };
enum {
    MAPPING_ID = 1,
    MAPPING_MEMORY_START,
    MAPPING_MEMORY_LIMIT,
    MAPPING_FILENAME = 5,
    MAPPING_BUILD_ID,
    MAPPING_HAS_FUNCTIONS,
};
enum { LOCATION_ID = 1, LOCATION_MAPPING_ID, LOCATION_ADDRESS, LOCATION_LINE };
enum { LINE_FUNCTION_ID = 1, LINE_LINE };
enum { FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_FILENAME = 4 };

enum { WIRE_VARINT = 0, WIRE_BYTES = 2, WIRE_TYPE_BITS = 3 };

/* What the samples use of a binary. */
struct extent {
    uint64_t lowest, highest, samples;
    bool used;
};

struct writer {
    const struct profile *profile;
    struct buffer file, message, part; /* Each is nested in the one before. */
    struct buffer text;
    struct blob_set strings;
    struct key_set functions; /* Function and source file: pprof has one file to a function. */
    VEC(uint32_t) events;     /* Those with samples. */
    bool *frame_is_used;
    struct extent *extents;
};

static void put_number(struct buffer *message, unsigned field, uint64_t value)
{
    if (value) {
        buffer_put_uleb(message, field << WIRE_TYPE_BITS | WIRE_VARINT);
        buffer_put_uleb(message, value);
    }
}

static void put_bytes(struct buffer *message, unsigned field, struct span bytes)
{
    buffer_put_uleb(message, field << WIRE_TYPE_BITS | WIRE_BYTES);
    buffer_put_uleb(message, bytes.size);
    buffer_put(message, bytes.data, bytes.size);
}

/* Leaves `inner` empty for the next one. */
static void nest(struct buffer *message, unsigned field, struct buffer *inner)
{
    put_bytes(message, field, buffer_span(inner));
    inner->size = 0;
}

/* Strict readers refuse a string that is not UTF-8. */
static uint32_t string_index(struct writer *writer, const char *text)
{
    return blob_set_intern_text(&writer->strings, encode_printable(&writer->text, text));
}

/* Returns the index of `type`. */
static uint32_t put_value_type(struct writer *writer, unsigned field, const char *type,
                               const char *unit)
{
    uint32_t index = string_index(writer, type);
    put_number(&writer->message, VALUE_TYPE_TYPE, index);
    put_number(&writer->message, VALUE_TYPE_UNIT, string_index(writer, unit));
    nest(&writer->file, field, &writer->message);
    return index;
}

/* Each event has two values: its samples and its period. The first event takes the names that
 * servers expect of a CPU profile. */
static void put_sample_types(struct writer *writer, bool weigh_samples)
{
    vec_for_each (const uint32_t, id, &writer->events) {
        const struct event_total *event = &writer->profile->events.items[*id];
        bool is_first = id == writer->events.items;
        bool is_cpu = is_first && event->in_nanoseconds && strstr(event->name, "-clock");
        const char *type = is_cpu ? "cpu" : event->name;
        const char *unit = event->in_nanoseconds ? "nanoseconds" : "count";

        char *count_type = is_first ? xstrdup("samples") : xformat("%s-samples", event->name);
        uint32_t samples = put_value_type(writer, PROFILE_SAMPLE_TYPE, count_type, "count");
        uint32_t period = put_value_type(writer, PROFILE_SAMPLE_TYPE, type, unit);
        free(count_type);
        if (is_first) {
            put_value_type(writer, PROFILE_PERIOD_TYPE, type, unit);
            put_number(&writer->file, PROFILE_PERIOD, event->weight.period / event->weight.samples);
            put_number(&writer->file, PROFILE_DEFAULT_SAMPLE_TYPE,
                       weigh_samples || !event->weight.period ? samples : period);
        }
    }
    if (!writer->events.count)
        put_value_type(writer, PROFILE_SAMPLE_TYPE, "samples", "count");
}

static void put_label(struct writer *writer, const char *key, unsigned field, uint64_t value)
{
    put_number(&writer->part, LABEL_KEY, string_index(writer, key));
    put_number(&writer->part, field, value);
    nest(&writer->message, PPROF_SAMPLE_LABEL, &writer->part);
}

static void put_sample(struct writer *writer, const struct bucket *bucket)
{
    const struct profile *profile = writer->profile;
    struct stack stack = profile_stack_at(profile, bucket->stack);
    for (size_t i = 0; i < stack.depth; i++) {
        buffer_put_uleb(&writer->part, stack.frames[i] + 1);
        writer->frame_is_used[stack.frames[i]] = true;
    }
    nest(&writer->message, PPROF_SAMPLE_LOCATION_ID, &writer->part);
    writer->extents[profile->frames.items[stack.frames[0]].binary].samples +=
        bucket->weight.samples;

    vec_for_each (const uint32_t, event, &writer->events) {
        buffer_put_uleb(&writer->part, *event == bucket->event ? bucket->weight.samples : 0);
        buffer_put_uleb(&writer->part, *event == bucket->event ? bucket->weight.period : 0);
    }
    nest(&writer->message, PPROF_SAMPLE_VALUE, &writer->part);

    const struct thread *thread = &profile->threads.items[bucket->thread];
    put_label(writer, "thread", LABEL_STR, string_index(writer, thread->comm));
    put_label(writer, "pid", LABEL_NUM, (uint64_t)thread->pid);
    put_label(writer, "tid", LABEL_NUM, (uint64_t)thread->tid);
    nest(&writer->file, PROFILE_SAMPLE, &writer->message);
}

static void put_location(struct writer *writer, uint32_t id)
{
    const struct frame *frame = &writer->profile->frames.items[id];
    enum binary_kind kind = writer->profile->binaries.items[frame->binary]->kind;
    put_number(&writer->message, LOCATION_ID, id + 1);
    if (kind != BINARY_LABEL) {
        /* A caller's address is expected to lie within its call instruction. */
        uint64_t address = frame->location - (frame->is_return && frame->location);
        struct extent *extent = &writer->extents[frame->binary];
        extent->lowest = extent->used ? MIN(extent->lowest, address) : address;
        extent->highest = MAX(extent->highest, address);
        extent->used = true;
        put_number(&writer->message, LOCATION_MAPPING_ID, frame->binary + 1);
        put_number(&writer->message, LOCATION_ADDRESS, address);
    }

    uint32_t file = frame->file ? string_index(writer, frame->file) : 0;
    put_number(&writer->part, LINE_FUNCTION_ID,
               key_set_intern(&writer->functions, frame->function, file) + 1);
    put_number(&writer->part, LINE_LINE, frame->line);
    nest(&writer->message, LOCATION_LINE, &writer->part);
    nest(&writer->file, PROFILE_LOCATION, &writer->message);
}

/* No system name: pprof would take that as a request to simplify ours. */
static void put_functions(struct writer *writer)
{
    for (size_t i = 0; i < writer->functions.keys.count; i++) {
        struct key_pair key = writer->functions.keys.items[i];
        const char *name = writer->profile->functions.items[key.a].name;
        put_number(&writer->message, FUNCTION_ID, i + 1);
        put_number(&writer->message, FUNCTION_NAME, string_index(writer, name));
        put_number(&writer->message, FUNCTION_FILENAME, key.b);
        nest(&writer->file, PROFILE_FUNCTION, &writer->message);
    }
}

/* A file's frames are offsets, which is as if it were mapped at address 0. */
static void put_mapping(struct writer *writer, const struct binary *binary)
{
    const struct extent *extent = &writer->extents[binary->id];
    bool by_offset = binary->kind == BINARY_FILE || binary->kind == BINARY_VDSO;
    char build_id[BUILD_ID_TEXT_SIZE];
    put_number(&writer->message, MAPPING_ID, binary->id + 1);
    put_number(&writer->message, MAPPING_MEMORY_START, by_offset ? 0 : extent->lowest);
    put_number(&writer->message, MAPPING_MEMORY_LIMIT, extent->highest + 1);
    put_number(&writer->message, MAPPING_FILENAME, string_index(writer, binary->path));
    put_number(&writer->message, MAPPING_BUILD_ID,
               string_index(writer, identity_build_id_text(&binary->build_id, build_id)));
    /* Or pprof would look for names in the files of the machine that it runs on. */
    put_number(&writer->message, MAPPING_HAS_FUNCTIONS, true);
    nest(&writer->file, PROFILE_MAPPING, &writer->message);
}

/* The first mapping is taken for the main program, so the hottest program goes there. */
static void put_mappings(struct writer *writer)
{
    const struct extent *extents = writer->extents;
    const struct binary *program = NULL;
    vec_for_each (struct binary *const, item, &writer->profile->binaries) {
        const struct binary *binary = *item;
        if (extents[binary->id].used && binary->kind == BINARY_FILE &&
            !strstr(binary->name, ".so") &&
            (!program || extents[binary->id].samples > extents[program->id].samples))
            program = binary;
    }
    if (program)
        put_mapping(writer, program);
    vec_for_each (struct binary *const, binary, &writer->profile->binaries)
        if (*binary != program && extents[(*binary)->id].used)
            put_mapping(writer, *binary);
}

static void writer_deinit(struct writer *writer)
{
    buffer_deinit(&writer->file);
    buffer_deinit(&writer->message);
    buffer_deinit(&writer->part);
    buffer_deinit(&writer->text);
    blob_set_deinit(&writer->strings);
    key_set_deinit(&writer->functions);
    vec_deinit(&writer->events);
    free(writer->frame_is_used);
    free(writer->extents);
}

static void pprof_write(struct analysis *analysis, struct output *out)
{
    const struct profile *profile = &analysis->profile;
    struct writer writer = {
        .profile = profile,
        .frame_is_used = xcalloc(profile->frames.count, sizeof(bool)),
        .extents = xcalloc(profile->binaries.count, sizeof(struct extent)),
    };
    for (uint32_t id = 0; id < profile->events.count; id++)
        if (profile->events.items[id].weight.samples)
            vec_push(&writer.events, id);
    string_index(&writer, ""); /* The format wants it first. */

    put_sample_types(&writer, analysis->options->weigh_samples);
    vec_for_each (const struct bucket, bucket, &profile->buckets)
        put_sample(&writer, bucket);
    for (uint32_t id = 0; id < profile->frames.count; id++)
        if (writer.frame_is_used[id])
            put_location(&writer, id);
    put_functions(&writer);
    put_mappings(&writer);

    struct time_span span = time_span_of(analysis);
    put_number(&writer.file, PROFILE_TIME_NANOS, span.date);
    put_number(&writer.file, PROFILE_DURATION_NANOS, span.duration);
    vec_for_each (const struct span, text, &writer.strings.blobs)
        put_bytes(&writer.file, PROFILE_STRING_TABLE, *text);

    encode_deflate(out, buffer_span(&writer.file), WRAPPER_GZIP);
    writer_deinit(&writer);
}

static const struct cli_option own_options[] = {
    OPTION_WEIGHT,
};

const struct view pprof_view = {
    .name = "pprof",
    .summary = "a profile for pprof, Pyroscope and Parca",
    .examples = "report export -o profile.pb.gz\n",
    .takes = TAKES_ALL,
    .own = CLI_OF(own_options),
    .suffix = ".pb.gz",
    .is_binary = true,
    .write = pprof_write,
    .needs = NEED_STACKS | NEED_TIMELINE,
};
