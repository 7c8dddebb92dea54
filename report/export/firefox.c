/* The Firefox Profiler's "processed" format, the one of its two that has sample weights. It is
 * described by src/types/profile.js in github.com/firefox-devtools/profiler, which upgrades older
 * versions as it loads them. A table there is an object of columns, and each track has its own. */
#include "common/identity.h"
#include "common/memory.h"
#include "common/text.h"
#include "report/export/firefox_markers.h"
#include "report/export/stack_table.h"
#include "report/export/time_span.h"
#include "report/output/json.h"
#include "report/view.h"

enum { PROCESSED_VERSION = 47, GECKO_VERSION = 27 };
#define NANOSECONDS_PER_MILLISECOND 1e6

enum category { CATEGORY_OTHER, CATEGORY_USER, CATEGORY_KERNEL, CATEGORY_JIT };

/* The profiler needs a grey one, for its default. */
static const struct {
    const char *name, *colour;
} categories[] = {{"Other", "grey"}, {"User", "yellow"}, {"Kernel", "orange"}, {"JIT", "green"}};

static const enum category category_of_kind[] = {
    [BINARY_FILE] = CATEGORY_USER,     [BINARY_VDSO] = CATEGORY_USER,
    [BINARY_KERNEL] = CATEGORY_KERNEL, [BINARY_MODULE] = CATEGORY_KERNEL,
    [BINARY_ANONYMOUS] = CATEGORY_JIT, [BINARY_UNKNOWN] = CATEGORY_OTHER,
    [BINARY_LABEL] = CATEGORY_OTHER,
};

/* The samples of one event in one thread. */
struct track {
    const struct event_total *event;
    const struct thread *thread;
    VEC(const struct moment *) moments;
    bool is_out_of_order; /* As with several recordings. */
    marker_list markers;  /* Its thread's waits, if it is that thread's first track. */
};

/* One track's tables. A row of `functions` is also a row of the frame table and a string. */
struct tables {
    struct stack_table stacks;
    struct key_set functions; /* Our function, and its resource. */
    struct key_set resources; /* Our binary. */
};

/* The row of `functions` that a frame has in the track being written. */
struct frame_row {
    const struct track *track;
    uint32_t row;
};

struct writer {
    struct json json;
    const struct analysis *analysis;
    const struct profile *profile;
    struct time_span span;
    struct storyteller teller;
    VEC(struct track) tracks;
    uint32_t *bucket_stacks; /* In the bucket's own track, plus one. */
    struct frame_row *frame_rows;
};

static void write_constant_column(struct json *json, const char *key, const char *text, size_t rows)
{
    struct span value = text_of(text);

    json_begin_array(json, key);
    for (size_t row = 0; row < rows; row++)
        json_literal(json, NULL, value);
    json_end_array(json);
}

static void write_counting_column(struct json *json, const char *key, size_t first, size_t rows)
{
    json_begin_array(json, key);
    for (size_t row = 0; row < rows; row++)
        json_unsigned(json, NULL, first + row);
    json_end_array(json);
}

static void write_row_number(struct json *json, uint64_t row)
{
    if (row == NO_ID)
        json_null(json, NULL);
    else
        json_unsigned(json, NULL, row);
}

static void write_key_column(struct json *json, const char *key, const struct key_set *table,
                             bool second)
{
    json_begin_array(json, key);
    vec_for_each (const struct key_pair, row, &table->keys)
        write_row_number(json, second ? row->b : row->a);
    json_end_array(json);
}

static void end_table(struct json *json, size_t rows)
{
    json_unsigned(json, "length", rows);
    json_end_object(json);
}

static uint32_t function_row(struct writer *writer, const struct track *track,
                             struct tables *tables, uint32_t id)
{
    struct frame_row *known = &writer->frame_rows[id];

    if (known->track != track) {
        const struct frame *frame = &writer->profile->frames.items[id];
        uint32_t resource = key_set_intern(&tables->resources, frame->binary, 0);
        *known = (struct frame_row){track,
                                    key_set_intern(&tables->functions, frame->function, resource)};
    }
    return known->row;
}

static uint32_t add_stack(struct writer *writer, const struct track *track, struct tables *tables,
                          struct stack stack)
{
    uint32_t row = NO_ID;

    for (size_t i = stack.depth; i-- > 0;)
        row = stack_table_intern(&tables->stacks, row,
                                 function_row(writer, track, tables, stack.frames[i]));
    return row;
}

static uint32_t stack_row(struct writer *writer, const struct track *track, struct tables *tables,
                          uint32_t bucket)
{
    const struct profile *profile = writer->profile;
    if (!writer->bucket_stacks[bucket]) {
        struct stack stack = profile_stack_at(profile, profile->buckets.items[bucket].stack);
        writer->bucket_stacks[bucket] = add_stack(writer, track, tables, stack) + 1;
    }
    return writer->bucket_stacks[bucket] - 1;
}

static void write_samples(struct writer *writer, const struct track *track, struct tables *tables)
{
    struct json *json = &writer->json;
    json_begin_object(json, "samples");
    json_begin_array(json, "stack");
    vec_for_each (const struct moment *const, moment, &track->moments)
        json_unsigned(json, NULL, stack_row(writer, track, tables, (*moment)->bucket));
    json_end_array(json);

    json_begin_array(json, "time");
    vec_for_each (const struct moment *const, moment, &track->moments)
        json_millionths(json, NULL, (*moment)->time - writer->span.first);
    json_end_array(json);

    bool weighted = !writer->analysis->options->weigh_samples && track->event->weight.period;
    bool timed = weighted && track->event->in_nanoseconds;
    json_string(json, "weightType", timed ? "tracing-ms" : "samples");
    if (weighted) {
        json_begin_array(json, "weight");
        vec_for_each (const struct moment *const, moment, &track->moments)
            (timed ? json_millionths : json_unsigned)(json, NULL, (*moment)->period);
        json_end_array(json);
    } else {
        json_null(json, "weight");
    }
    end_table(json, track->moments.count);
}

static enum category category_of(const struct profile *profile, uint64_t function)
{
    return category_of_kind[profile->binaries.items[profile->functions.items[function].binary]
                                ->kind];
}

static void write_stacks(struct writer *writer, const struct tables *tables)
{
    struct json *json = &writer->json;
    const struct stack_table *stacks = &tables->stacks;
    size_t rows = stacks->rows.count, run = 0;

    json_begin_object(json, "stackTable");
    json_begin_array(json, "prefix");
    for (uint32_t row = 0; row < rows; row++)
        write_row_number(json, stack_table_next_prefix(stacks, row, &run));
    json_end_array(json);
    json_begin_array(json, "frame");
    for (size_t row = 0; row < rows; row++)
        json_unsigned(json, NULL, stack_table_frame(stacks, row));
    json_end_array(json);
    json_begin_array(json, "category");
    for (size_t row = 0; row < rows; row++)
        json_unsigned(json, NULL,
                      category_of(writer->profile,
                                  tables->functions.keys.items[stack_table_frame(stacks, row)].a));
    json_end_array(json);
    write_constant_column(json, "subcategory", "0", rows);
    end_table(json, rows);
}

static void write_frames(struct writer *writer, const struct tables *tables)
{
    struct json *json = &writer->json;
    size_t rows = tables->functions.keys.count;
    json_begin_object(json, "frameTable");
    write_counting_column(json, "func", 0, rows);
    json_begin_array(json, "category");
    vec_for_each (const struct key_pair, row, &tables->functions.keys)
        json_unsigned(json, NULL, category_of(writer->profile, row->a));
    json_end_array(json);
    write_constant_column(json, "address", "-1", rows);
    write_constant_column(json, "inlineDepth", "0", rows);
    write_constant_column(json, "subcategory", "0", rows);
    write_constant_column(json, "nativeSymbol", "null", rows);
    write_constant_column(json, "innerWindowID", "0", rows);
    write_constant_column(json, "implementation", "null", rows);
    write_constant_column(json, "line", "null", rows);
    write_constant_column(json, "column", "null", rows);
    end_table(json, rows);
}

static void write_functions(struct writer *writer, const struct tables *tables)
{
    struct json *json = &writer->json;
    size_t rows = tables->functions.keys.count, resources = tables->resources.keys.count;
    json_begin_object(json, "funcTable");
    write_counting_column(json, "name", 0, rows);
    write_key_column(json, "resource", &tables->functions, true);
    write_constant_column(json, "isJS", "false", rows);
    write_constant_column(json, "relevantForJS", "false", rows);
    write_constant_column(json, "fileName", "null", rows);
    write_constant_column(json, "lineNumber", "null", rows);
    write_constant_column(json, "columnNumber", "null", rows);
    end_table(json, rows);

    json_begin_object(json, "resourceTable");
    write_key_column(json, "lib", &tables->resources, false);
    write_counting_column(json, "name", rows, resources);
    write_constant_column(json, "host", "null", resources);
    write_constant_column(json, "type", "1", resources); /* A library. */
    end_table(json, resources);

    json_begin_array(json, "stringArray");
    vec_for_each (const struct key_pair, row, &tables->functions.keys)
        json_string(json, NULL, writer->profile->functions.items[row->a].name);
    vec_for_each (const struct key_pair, row, &tables->resources.keys)
        json_string(json, NULL, writer->profile->binaries.items[row->a]->name);
    markers_write_names(json);
    json_end_array(json);
}

/* Their stacks add to the tables, and their names follow all of those. */
static void write_markers(struct writer *writer, struct track *track, struct tables *tables)
{
    vec_for_each (struct marker, marker, &track->markers)
        marker->stack = add_stack(writer, track, tables,
                                  schedule_stack(writer->teller.schedule, marker->wait->stack));
    markers_write_table(&writer->json, &writer->teller, &track->markers,
                        tables->functions.keys.count + tables->resources.keys.count,
                        writer->span.first);
}

static void write_track(struct writer *writer, struct track *track)
{
    static const char *const constants[][2] = {
        {"processType", "\"default\""},
        {"processStartupTime", "0"},
        {"processShutdownTime", "null"},
        {"registerTime", "0"},
        {"unregisterTime", "null"},
        {"pausedRanges", "[]"},
        {"nativeSymbols",
         "{\"libIndex\":[],\"address\":[],\"name\":[],\"functionSize\":[],\"length\":0}"},
    };
    struct json *json = &writer->json;
    const struct thread *thread = track->thread;
    bool is_first_event = track->event == writer->tracks.items[0].event;
    char *name = is_first_event ? xstrdup(thread->comm)
                                : xformat("%s (%s)", thread->comm, track->event->name);
    char *pid = xformat("%ld", (long)thread->pid);
    bool is_main = is_first_event && thread->pid == thread->tid;

    json_begin_object(json, NULL);
    json_string(json, "name", name);
    json_string(json, "pid", pid);
    json_signed(json, "tid", thread->tid);
    json_bool(json, "isMainThread", is_main);
    if (is_main)
        json_string(json, "processName", thread->comm);
    for (size_t i = 0; i < COUNT_OF(constants); i++)
        json_literal(json, constants[i][0], text_of(constants[i][1]));

    struct tables tables = {0};
    write_samples(writer, track, &tables);
    write_markers(writer, track, &tables);
    write_stacks(writer, &tables);
    write_frames(writer, &tables);
    write_functions(writer, &tables);
    json_end_object(json);

    stack_table_deinit(&tables.stacks);
    key_set_deinit(&tables.functions);
    key_set_deinit(&tables.resources);
    free(name);
    free(pid);
}

static void write_meta(struct writer *writer)
{
    struct json *json = &writer->json;
    const struct recording_info *info = recording_info(writer->analysis->recordings.items[0]);
    const struct event_total *event = writer->tracks.count ? writer->tracks.items[0].event : NULL;
    double interval = NANOSECONDS_PER_MILLISECOND;
    if (event && event->in_nanoseconds && event->weight.period)
        interval = (double)event->weight.period / (double)event->weight.samples;

    json_begin_object(json, "meta");
    json_unsigned(json, "version", GECKO_VERSION);
    json_unsigned(json, "preprocessedProfileVersion", PROCESSED_VERSION);
    json_string(json, "product", info->command_line ? info->command_line : info->path);
    json_string(json, "importedFrom", "thumbprof");
    json_number(json, "interval", interval / NANOSECONDS_PER_MILLISECOND);
    json_number(json, "startTime", (double)writer->span.date / NANOSECONDS_PER_MILLISECOND);
    json_unsigned(json, "processType", 0);
    json_unsigned(json, "stackwalk", 1);
    json_bool(json, "symbolicated", true);
    json_bool(json, "symbolicationNotSupported", true);
    json_bool(json, "usesOnlyOneStackType", true);
    markers_write_schema(json);
    json_begin_array(json, "categories");
    for (size_t i = 0; i < COUNT_OF(categories); i++) {
        json_begin_object(json, NULL);
        json_string(json, "name", categories[i].name);
        json_string(json, "color", categories[i].colour);
        json_literal(json, "subcategories", text_of("[\"Other\"]"));
        json_end_object(json);
    }
    json_end_array(json);
    json_end_object(json);
}

static void write_libraries(struct writer *writer)
{
    struct json *json = &writer->json;
    json_begin_array(json, "libs");
    vec_for_each (struct binary *const, binary, &writer->profile->binaries) {
        char build_id[BUILD_ID_TEXT_SIZE];
        json_begin_object(json, NULL);
        json_string(json, "name", (*binary)->name);
        json_string(json, "debugName", (*binary)->name);
        json_string(json, "path", (*binary)->path);
        json_string(json, "debugPath", (*binary)->path);
        json_string(json, "codeId", identity_build_id_text(&(*binary)->build_id, build_id));
        json_string(json, "breakpadId", "");
        json_string(json, "arch", "");
        json_end_object(json);
    }
    json_end_array(json);
}

static int compare_moments(const void *left, const void *right)
{
    const struct moment *a = *(const struct moment *const *)left;
    const struct moment *b = *(const struct moment *const *)right;
    return a->time != b->time ? ORDER(a->time, b->time) : ORDER(a, b);
}

static int compare_tracks(const void *left, const void *right)
{
    const struct track *a = left, *b = right;
    return a->event != b->event ? ORDER(a->event, b->event) : ORDER(a->thread, b->thread);
}

static uint64_t ids_of(const struct thread *thread)
{
    return (uint64_t)(uint32_t)thread->pid << 32 | (uint32_t)thread->tid;
}

/* A thread keeps its track when it is renamed, and the track takes the last name. */
static void gather_tracks(struct writer *writer)
{
    const struct profile *profile = writer->profile;
    struct key_set keys = {0};
    vec_for_each (const struct moment, moment, &profile->timeline) {
        const struct bucket *bucket = &profile->buckets.items[moment->bucket];
        const struct thread *thread = &profile->threads.items[bucket->thread];
        uint32_t id = key_set_intern(&keys, bucket->event, ids_of(thread));
        if (id >= writer->tracks.count)
            vec_push(&writer->tracks,
                     (struct track){.event = &profile->events.items[bucket->event]});
        struct track *track = &writer->tracks.items[id];
        track->thread = thread;
        track->is_out_of_order |=
            track->moments.count && (*vec_last(&track->moments))->time > moment->time;
        vec_push(&track->moments, moment);
    }
    key_set_deinit(&keys);

    vec_sort(&writer->tracks, compare_tracks);
    vec_for_each (struct track, track, &writer->tracks)
        if (track->is_out_of_order)
            vec_sort(&track->moments, compare_moments);
}

/* A thread that has waits but no samples gets a track for them. */
static void gather_markers(struct writer *writer)
{
    const struct profile *profile = writer->profile;
    KEY_MAP(size_t) first_tracks = {0}; /* By thread. */

    for (size_t i = 0; i < writer->tracks.count; i++)
        key_map_add(&first_tracks, ids_of(writer->tracks.items[i].thread), 0, i);
    vec_for_each (struct wait *const, wait, &writer->analysis->schedule.waits) {
        const struct thread *thread = &profile->threads.items[(*wait)->thread];
        size_t first = *key_map_at(&first_tracks, ids_of(thread), 0, writer->tracks.count);
        if (first >= writer->tracks.count) {
            const struct event_total *event =
                writer->tracks.count ? writer->tracks.items[0].event : profile->events.items;
            vec_push(&writer->tracks, (struct track){.event = event, .thread = thread});
        }
        vec_push(&writer->tracks.items[first].markers, (struct marker){*wait, NO_ID});
    }
    key_map_deinit(&first_tracks);
}

static void firefox_write(struct analysis *analysis, struct output *out)
{
    struct writer writer = {
        .json.out = out,
        .analysis = analysis,
        .profile = &analysis->profile,
        .span = time_span_of(analysis),
        .bucket_stacks = xcalloc(analysis->profile.buckets.count, sizeof(uint32_t)),
        .frame_rows = xcalloc(analysis->profile.frames.count, sizeof(struct frame_row)),
    };
    gather_tracks(&writer);
    if (analysis->profile.events.count)
        gather_markers(&writer);
    storyteller_init(&writer.teller, &analysis->schedule, &analysis->profile, true);

    json_begin_object(&writer.json, NULL);
    write_meta(&writer);
    write_libraries(&writer);
    json_begin_array(&writer.json, "threads");
    vec_for_each (struct track, track, &writer.tracks) {
        write_track(&writer, track);
        vec_deinit(&track->moments);
        vec_deinit(&track->markers);
    }
    json_end_array(&writer.json);
    json_end_object(&writer.json);

    storyteller_deinit(&writer.teller);
    vec_deinit(&writer.tracks);
    free(writer.bucket_stacks);
    free(writer.frame_rows);
}

static const struct cli_option own_options[] = {
    OPTION_WEIGHT,
};

const struct view firefox_view = {
    .name = "firefox",
    .summary = "a profile for the Firefox Profiler",
    .examples = "report export -o profile.json\n",
    .takes = TAKES_ALL,
    .own = CLI_OF(own_options),
    .suffix = ".json",
    .write = firefox_write,
    .needs = NEED_STACKS | NEED_TIMELINE | NEED_SCHEDULE,
};
