#include "report/input/perf/features.h"

#include "report/input/perf/describe.h"
#include "report/input/perf/hiperf.h"
#include "report/input/perf/simpleperf.h"
#include "report/input/perf/simpleperf_symbols.h"

/* Where a feature that is one string goes. NULL for the others. */
static const char **place_of_string(struct recording_info *info, size_t number)
{
    return number == FEATURE_HOSTNAME          ? &info->hostname
           : number == FEATURE_OS_RELEASE      ? &info->os_release
           : number == FEATURE_ARCH            ? &info->arch
           : number == FEATURE_CPU_DESCRIPTION ? &info->cpu_description
                                               : NULL;
}

static void apply_cpu_count(struct perf_file *file, struct cursor *c)
{
    cursor_skip(c, 4); /* Those present; hiperf has another number here. */
    file->info->cpu_count = cursor_u32(c);
}

static void apply_command_line(struct perf_file *file, struct cursor *c)
{
    struct buffer line = {0};

    for (uint32_t words = feature_is_one_string(*c) ? 1 : cursor_u32(c); words && !c->overrun;
         words--)
        buffer_format(&line, "%s%s", line.size ? " " : "", feature_take_string(c));
    if (line.size)
        file->info->command_line = recording_info_keep(file->info, buffer_text(&line));
    buffer_deinit(&line);
}

/* High-resolution timers give 1. A tick is 1/HZ, and HZ is between 24 and 1200. */
static void apply_clock_resolution(struct perf_file *file, struct cursor *c)
{
    uint64_t resolution = cursor_u64(c);

    if (resolution >= NANOSECONDS_PER_SECOND / 2000 && resolution <= NANOSECONDS_PER_SECOND / 20)
        file->tick = resolution;
}

static void apply_clock_data(struct perf_file *file, struct cursor *c)
{
    cursor_skip(c, 8); /* Version, and which clock. */
    uint64_t wall = cursor_u64(c);
    uint64_t sample_clock = cursor_u64(c);
    if (c->overrun)
        return;
    file->info->has_wall_clock = true;
    file->info->wall_clock_offset = (int64_t)(wall - sample_clock);
}

/* A description goes with the event that has its ids, or else with the one in its place. */
static void apply_event_descriptions(struct perf_file *file, struct cursor *c)
{
    uint32_t count = cursor_u32(c);
    uint32_t attr_size = cursor_u32(c);

    for (uint32_t i = 0; i < count && !c->overrun; i++) {
        cursor_skip(c, attr_size);
        uint32_t id_count = cursor_u32(c);
        const char *name = feature_take_string(c);
        struct cursor ids = cursor_over(cursor_take_array(c, id_count, 8), c->swap);

        struct event *event = id_count ? event_table_find(&file->events, cursor_u64(&ids)) : NULL;
        if (!event && i < file->events.all.count)
            event = &file->events.all.items[i];
        if (event)
            event_set_name(event, name, file->info);
    }
}

void feature_apply_event_type(struct perf_file *file, struct cursor *entry)
{
    uint64_t config = cursor_u64(entry);
    char name[EVENT_TYPE_NAME_SIZE + 1] = {0}; /* In a pipe, it may lack its NUL. */

    memcpy(name, entry->at, MIN(cursor_left(entry), EVENT_TYPE_NAME_SIZE));
    vec_for_each (struct event, event, &file->events.all) {
        if (!event->named && event->attr.config == config) {
            event_set_name(event, name, file->info);
            break;
        }
    }
}

static void apply_build_ids(struct perf_file *file, struct cursor *c)
{
    while (cursor_left(c) >= RECORD_HEADER_SIZE) {
        struct record_header header = record_header_at(c->at, c->swap);
        struct cursor entry = cursor_over(cursor_take(c, header.size), c->swap);
        struct build_id_record binary;
        cursor_skip(&entry, RECORD_HEADER_SIZE);
        c->overrun = !build_id_record_decode(header, &entry, &binary);
        if (c->overrun)
            return;
        recording_info_add_binary(file->info, binary.path, &binary.id);
    }
}

static void (*const appliers[FEATURE_BITS])(struct perf_file *file, struct cursor *c) = {
    [FEATURE_TRACING_DATA] = perf_file_add_tracing_data,
    [FEATURE_BUILD_ID] = apply_build_ids,
    [FEATURE_CPU_COUNT] = apply_cpu_count,
    [FEATURE_COMMAND_LINE] = apply_command_line,
    [FEATURE_EVENT_DESCRIPTIONS] = apply_event_descriptions,
    [FEATURE_CLOCK_ID] = apply_clock_resolution,
    [FEATURE_CLOCK_DATA] = apply_clock_data,
    [SIMPLEPERF_FEATURE_FILES] = simpleperf_apply_files,
    [SIMPLEPERF_FEATURE_META] = simpleperf_apply_meta,
    [SIMPLEPERF_FEATURE_FILES2] = simpleperf_apply_protobuf_files,
    [HIPERF_FEATURE_SYMBOLS] = hiperf_apply_symbols,
    [HIPERF_FEATURE_DEVHOST] = hiperf_apply_devhost,
    [HIPERF_FEATURE_STACKS] = hiperf_apply_stacks,
};

static void apply(struct perf_file *file, size_t number)
{
    const struct stored_feature *feature = &file->features[number];
    struct cursor c = cursor_over(buffer_span(&feature->bytes), file->swap);
    const char **kept = feature->bytes.size ? place_of_string(file->info, number) : NULL;
    const char *text = kept ? feature_take_string(&c) : "";

    if (kept && *text)
        *kept = recording_info_keep(file->info, text);
    if (feature->bytes.size && appliers[number])
        appliers[number](file, &c);
    if (c.overrun)
        perf_file_ignore(file, feature->section.offset, "feature section");
}

void feature_add(struct perf_file *file, uint64_t number, struct span bytes, uint64_t offset)
{
    if (number >= FEATURE_BITS)
        return;

    struct stored_feature *feature = &file->features[number];
    feature->present = true;
    feature->section = (struct file_section){offset, bytes.size};
    feature->bytes.size = 0;
    buffer_put(&feature->bytes, bytes.data, bytes.size);
    apply(file, (size_t)number);
}

void features_announce(struct perf_file *file, const uint64_t bits[FEATURE_BITS / 64])
{
    struct stored_feature *features = file->features;

    for (size_t i = 0; i < FEATURE_BITS; i++) {
        features[i].present = bits[i / 64] & BIT(i % 64);
        file->has_feature_table |= features[i].present;
    }
    if (features[HIPERF_FEATURE_TIME].present)
        perf_file_set_dialect(file, DIALECT_HIPERF);
    else if (features[SIMPLEPERF_FEATURE_FILES].present ||
             features[SIMPLEPERF_FEATURE_META].present)
        perf_file_set_dialect(file, DIALECT_SIMPLEPERF);
}

struct wanted_section {
    uint64_t offset;
    size_t number;
};

static int compare_wanted(const void *a, const void *b)
{
    const struct wanted_section *left = a, *right = b;
    return left->offset != right->offset ? ORDER(left->offset, right->offset)
                                         : ORDER(left->number, right->number);
}

/* Returns how many sections are not empty. */
static size_t read_table(struct perf_file *file, struct wanted_section wanted[FEATURE_BITS])
{
    struct buffer entry = {0};
    size_t count = 0;
    bool reached = source_seek(file->source, file->data_end);

    for (size_t number = 0; number < FEATURE_BITS; number++) {
        struct stored_feature *feature = &file->features[number];
        entry.size = 0;
        if (!feature->present)
            continue;
        if (!reached || !source_append(file->source, sizeof feature->section, &entry)) {
            file->features_cut = true;
            continue;
        }
        struct cursor c = cursor_over(buffer_span(&entry), file->swap);
        feature->section.offset = cursor_u64(&c);
        feature->section.size = cursor_u64(&c);
        if (feature->section.size)
            wanted[count++] = (struct wanted_section){feature->section.offset, number};
    }
    buffer_deinit(&entry);
    return count;
}

static bool read_section(struct perf_file *file, size_t number)
{
    struct stored_feature *feature = &file->features[number];
    struct file_section section = feature->section;

    if (section.offset < source_offset(file->source) || section.size > PART_SIZE_MAX) {
        perf_file_ignore(file, file->data_end, "table of features");
        return true;
    }
    if (!source_seek(file->source, section.offset))
        return false;
    if (!appliers[number] && !describe_needs_feature(number))
        return source_seek(file->source, section.offset + section.size);
    if (source_append(file->source, section.size, &feature->bytes))
        return true;
    feature->bytes.size = 0;
    return false;
}

bool features_read(struct perf_file *file)
{
    struct wanted_section wanted[FEATURE_BITS];
    size_t count = read_table(file, wanted);

    qsort(wanted, count, sizeof *wanted, compare_wanted); /* Gzip goes only forward. */
    for (size_t i = 0; i < count && !file->features_cut; i++)
        file->features_cut = !read_section(file, wanted[i].number);
    source_seek(file->source, UINT64_MAX); /* Gzip has its checksum at the end. */
    if (source_problem(file->source))
        return recording_fail_to_read(file->recording);

    for (size_t number = 0; number < FEATURE_BITS; number++)
        apply(file, number);
    return true;
}
