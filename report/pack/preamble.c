/* Linux perf's layouts are in tools/perf/Documentation/perf.data-file-format.txt of Linux. */
#include "report/pack/preamble.h"

#include "common/memory.h"
#include "common/perf/stream.h"
#include "common/perf/task_records.h"

struct attr packed_attr(const struct recorded_event *event)
{
    const uint64_t kept = SAMPLE_IP | SAMPLE_TID | SAMPLE_TIME | SAMPLE_CPU | SAMPLE_CALLCHAIN |
                          SAMPLE_BRANCH_STACK | SAMPLE_ADDR | SAMPLE_WEIGHT | SAMPLE_WEIGHT_STRUCT |
                          SAMPLE_DATA_SRC;
    struct attr attr = event->attr;

    attr.sample_type = (attr.sample_type & (kept | (event->tracepoint ? SAMPLE_RAW : 0))) |
                       (attr.sample_type & SAMPLE_STACK_USER ? SAMPLE_CALLCHAIN : 0) |
                       (event->has_remarks ? SAMPLE_RAW : 0) | SAMPLE_IDENTIFIER | SAMPLE_PERIOD |
                       SAMPLE_TRANSACTION;
    attr.size = sizeof attr;
    attr.flags = (attr.flags & ~ATTR_DEFER_CHAIN) | ATTR_SAMPLE_ID_ALL;
    attr.read_format = attr.user_registers = attr.interrupt_registers = 0;
    attr.user_stack_size = attr.aux_sample_size = 0;
    return attr;
}

/* Empties `body`. */
static void put_feature(enum feature feature, struct buffer *body, struct buffer *out)
{
    stream_put_feature(out, feature, buffer_span(body));
    body->size = 0;
}

static void put_device(const struct recording_info *info, struct buffer *out)
{
    const char *const strings[] = {[FEATURE_HOSTNAME] = info->hostname,
                                   [FEATURE_OS_RELEASE] = info->os_release,
                                   [FEATURE_ARCH] = info->arch,
                                   [FEATURE_CPU_DESCRIPTION] = info->cpu_description,
                                   [FEATURE_COMMAND_LINE] = info->command_line};
    struct buffer body = {0};

    for (size_t i = 0; i < COUNT_OF(strings); i++) {
        if (!strings[i])
            continue;
        if (i == FEATURE_COMMAND_LINE)
            buffer_put_u32(&body, 1);
        stream_put_string(&body, strings[i]);
        put_feature((enum feature)i, &body, out);
    }
    if (info->cpu_count) {
        buffer_put(&body, (uint32_t[]){info->cpu_count, info->cpu_count}, 8);
        put_feature(FEATURE_CPU_COUNT, &body, out);
    }
    if (info->has_wall_clock) {
        buffer_put(&body,
                   (uint32_t[]){CLOCK_DATA_VERSION, (uint32_t)info->events.items[0].attr.clock_id},
                   8);
        buffer_put(&body, (uint64_t[]){(uint64_t)info->wall_clock_offset, 0}, 16);
        put_feature(FEATURE_CLOCK_DATA, &body, out);
    }
    buffer_deinit(&body);
}

/* What the reader of the original worked out from the recorder's own parts, which are gone. */
static void put_findings(const struct recording_info *info, struct buffer *out)
{
    size_t start = extension_begin(out, EXTENSION_PACKED);

    buffer_put_u32(out, (info->of_bytecode ? PACKED_BYTECODE : 0U) |
                            (info->hides_losses ? PACKED_HIDES_LOSSES : 0U) |
                            (info->weighs_waits ? PACKED_WEIGHS_WAITS : 0U));
    vec_for_each (const struct recorded_event, event, &info->events)
        buffer_put_u8(out, event->in_nanoseconds);
    record_end(out, start);

    vec_for_each (const char *const, caveat, &info->caveats) {
        start = extension_begin(out, EXTENSION_CAVEAT);
        buffer_put_string(out, *caveat);
        record_end(out, start);
    }
    vec_for_each (const uint64_t, time, &info->breaks) {
        start = extension_begin(out, EXTENSION_BREAK);
        buffer_put_u64(out, *time);
        record_end(out, start);
    }
}

void preamble_put_header(const struct recording_info *info, uint64_t idle_fields,
                         struct buffer *out)
{
    stream_put_header(out);
    for (size_t i = 0; i < info->events.count; i++) {
        struct attr attr = packed_attr(&info->events.items[i]);
        attr.sample_type &= ~idle_fields;
        stream_put_attr(out, &attr, i + 1);
    }
    stream_put_tracing_data(out, buffer_span(&info->tracing_data));
    extension_put_version(out, info->has_bystanders ? RECORDING_BYSTANDERS : 0);
    for (size_t i = 0; i < info->events.count; i++)
        stream_put_event_name(out, i + 1, info->events.items[i].name);
    put_device(info, out);
    put_findings(info, out);
}

/* A frame, by the byte that gave it its name. */
struct looked_up {
    uint32_t binary, frame;
    uint64_t location;
};

static int compare_looked_up(const void *left, const void *right)
{
    const struct looked_up *a = left, *b = right;

    if (a->binary != b->binary)
        return ORDER(a->binary, b->binary);
    return a->location != b->location ? ORDER(a->location, b->location) : ORDER(a->frame, b->frame);
}

/* Undoes what the namer made of its lookup. */
static struct packed_place place_of(const struct profile *profile, const struct looked_up *key,
                                    struct packed_step steps[PACKED_STEPS_MAX])
{
    const struct frame *frame = &profile->frames.items[key->frame];
    const struct function *function = &profile->functions.items[frame->function];
    struct packed_place place = {key->location, NO_ADDRESS, .size = function->size, .steps = steps};

    place.bounded = function->named || function->size || function->address != frame->address;
    if (frame->address != NO_ADDRESS) {
        place.address = frame->address - (frame->location - key->location);
        place.offset = place.address - function->address;
    }
    for (uint32_t id = key->frame; id != NO_ID && place.step_count < PACKED_STEPS_MAX;
         id = frame->inlined) {
        frame = &profile->frames.items[id];
        function = &profile->functions.items[frame->function];
        steps[place.step_count++] = (struct packed_step){
            function->named ? function->name : "", frame->file ? frame->file : "", frame->line};
    }
    return place;
}

void preamble_put_places(const struct profile *profile, const struct namer *namer, size_t count,
                         struct buffer *out)
{
    struct looked_up *keys = xcalloc(count, sizeof *keys);
    struct place_writer writer = {0};

    for (uint32_t i = 0; i < count; i++) {
        const struct frame *frame = &profile->frames.items[i];
        keys[i] = (struct looked_up){frame->binary, i,
                                     frame->location - (frame->is_return && frame->location)};
    }
    qsort(keys, count, sizeof *keys, compare_looked_up);
    for (const struct looked_up *key = keys; key < keys + count; key++) {
        const struct binary *binary = profile->binaries.items[key->binary];
        struct packed_step steps[PACKED_STEPS_MAX];
        struct packed_place place = place_of(profile, key, steps);
        place.origin = namer_origin(namer, key->binary);
        if (key == keys || key[-1].binary != key->binary) {
            place_writer_end(&writer, out);
            place_writer_begin(&writer, (struct extension_binary){binary->path, binary->build_id},
                               binary->pid);
        }
        place_writer_add(&writer, &place, out);
    }
    place_writer_end(&writer, out);
    place_writer_deinit(&writer);
    free(keys);
}
