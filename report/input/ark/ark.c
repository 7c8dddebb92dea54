/* Traces of the ArkCompiler sampler (.aspt), as the entries that a perf.data would give. They are
 * small, and are parsed in memory.
 *
 * Each module is given a range of made-up addresses, in which a method is one byte at its offset in
 * the .abc file. The trace has no pid, times or thread names: a thread is named by its state. */

#include <inttypes.h>

#include "common/memory.h"
#include "report/host/device_paths.h"
#include "report/input/ark/method_names.h"
#include "report/input/ark/rows.h"
#include "report/input/reader.h"

#define MODULE_SPAN BIT(33)
enum { TRACE_SIZE_MAX = 1 << 30 };

/* The first modules are not files. They stand for the runtime's own frames and for unknown keys. */
enum { MODULE_RUNTIME, MODULE_UNKNOWN, MODULE_FIRST_FILE };

static const char *const runtime_frame_names[] = {
    [ARK_KEY_BRIDGE] = "[bridge]",
    [ARK_KEY_DYNAMIC] = "[dynamic]",
};

static const char *const status_names[] = {
    [ARK_STATUS_UNSET] = "unknown",
    [ARK_STATUS_RUNNING] = "running",
    [ARK_STATUS_SUSPENDED] = "suspended",
};

struct ark_trace {
    const struct ark_layout *layout;
    struct recording_info *info;
    struct buffer file; /* Its whole rows. */

    VEC(struct ark_module) modules;
    KEY_MAP(uint32_t) module_of_key;

    size_t mapped_count;
    struct cursor rows;
    KEY_MAP(int) status_of_thread;
    struct entry entry;
    uint64_t chain[1 + ARK_FRAMES_MAX];
};

/* A file that is loaded again gets another key. `files` makes them one module. */
static void declare_module(struct ark_trace *trace, struct key_set *files,
                           const struct ark_row *row)
{
    if (key_map_find(&trace->module_of_key, row->key, 0))
        return; /* The first row wins, as in Ark's converter. */

    char *copy = xstrndup((const char *)row->path.data, row->path.size);
    const char *path = recording_info_keep(trace->info, copy);
    uint32_t module = MODULE_FIRST_FILE + key_set_intern(files, (uintptr_t)path, row->checksum);
    if (module == trace->modules.count)
        vec_push(&trace->modules, (struct ark_module){.path = path, .checksum = row->checksum});
    key_map_add(&trace->module_of_key, row->key, 0, module);
    free(copy);
}

/* Goes through all rows once, and drops a last one that is cut off. */
static bool read_modules(struct ark_trace *trace)
{
    struct recording_info *info = trace->info;
    struct cursor rows = little_endian_cursor(buffer_span(&trace->file));
    struct key_set files = {0};
    struct ark_row row;
    enum ark_row_kind kind;

    vec_push(&trace->modules, (struct ark_module){.path = "[ark runtime]"});
    vec_push(&trace->modules, (struct ark_module){.path = "[unknown module]"});
    while ((kind = ark_row_read(trace->layout, &rows, &row)) <= ARK_ROW_SAMPLE) {
        if (kind == ARK_ROW_MODULE)
            declare_module(trace, &files, &row);
        else
            info->sample_records++;
    }
    key_set_deinit(&files);

    size_t whole = trace->file.size - cursor_left(&rows);
    if (kind == ARK_ROW_MALFORMED)
        return fail("%s: the row at offset %zu is malformed for an Ark trace of layout %s; name "
                    "another with --ark-layout, or cut the file off there",
                    info->path, whole, trace->layout->name);
    if (whole == 0)
        return fail("%s: an Ark trace that ends at offset %zu, before its first row does; record "
                    "it again",
                    info->path, trace->file.size);
    if (kind == ARK_ROW_CUT) {
        warn("%s is cut short: read %" PRIu64 " samples from the first %zu of its %zu bytes",
             info->path, info->sample_records, whole, trace->file.size);
        info->truncated = true;
    }
    trace->file.size = whole;
    return true;
}

struct ark_place {
    uint32_t module, offset;
};

static struct ark_place place_of(const struct ark_trace *trace, const struct ark_row *row,
                                 size_t index)
{
    struct ark_frame frame = ark_row_frame(trace->layout, row, index);
    if (frame.key == ARK_KEY_BRIDGE || frame.key == ARK_KEY_DYNAMIC)
        return (struct ark_place){MODULE_RUNTIME, (uint32_t)frame.key};

    const uint32_t *module = key_map_find(&trace->module_of_key, frame.key, 0);
    return (struct ark_place){module ? *module : MODULE_UNKNOWN, frame.method};
}

static bool next_sample(const struct ark_layout *layout, struct cursor *rows, struct ark_row *row)
{
    enum ark_row_kind kind;
    while ((kind = ark_row_read(layout, rows, row)) == ARK_ROW_MODULE)
        continue;
    return kind == ARK_ROW_SAMPLE;
}

static void collect_methods(struct ark_trace *trace)
{
    struct cursor rows = little_endian_cursor(buffer_span(&trace->file));

    for (struct ark_row row; next_sample(trace->layout, &rows, &row);) {
        for (size_t i = 0; i < row.depth; i++) {
            struct ark_place place = place_of(trace, &row, i);
            key_set_intern(&trace->modules.items[place.module].methods, place.offset, 0);
        }
    }
    if (trace->modules.items[MODULE_UNKNOWN].methods.keys.count)
        warn("%s: some frames are in modules that the trace does not list, and stay unnamed",
             trace->info->path);
}

/* The checksum serves as the build id, which keeps two builds at one path apart. */
static struct build_id build_id_of(const struct ark_module *module)
{
    uint32_t checksum = machine_is_big_endian() ? module->checksum : swap_u32(module->checksum);
    return build_id_from((struct span){(const uint8_t *)&checksum, checksum ? sizeof checksum : 0});
}

/* An unnamed method is still known to be one, so it gets a symbol too. */
static void add_symbols(struct ark_trace *trace, uint32_t number, const char *sysroot)
{
    const struct ark_module *module = &trace->modules.items[number];
    const char **names = xcalloc(module->methods.keys.count, sizeof *names);
    struct build_id id = build_id_of(module);
    struct recorded_binary *binary = recording_info_add_binary(trace->info, module->path, &id);

    if (number >= MODULE_FIRST_FILE)
        ark_name_methods(module, sysroot, trace->info, names);
    for (size_t i = 0; i < module->methods.keys.count; i++) {
        uint64_t offset = module->methods.keys.items[i].a;
        const char *name = number == MODULE_RUNTIME ? runtime_frame_names[offset] : names[i];
        if (!name) {
            char *made_up = xformat("%.255s+0x%" PRIx64, path_last_part(module->path), offset);
            name = recording_info_keep(trace->info, made_up);
            free(made_up);
        }
        vec_push(&binary->symbols, (struct extension_symbol){name, offset, 1, offset});
    }
    free((void *)names);
}

static bool ark_open(struct recording *recording)
{
    struct ark_trace *trace = recording->state = xcalloc(1, sizeof *trace);
    struct recording_info *info = trace->info = &recording->info;
    const char *named = recording->settings.ark_layout;

    source_stream(recording->source);
    if (source_append(recording->source, TRACE_SIZE_MAX + 1, &trace->file))
        return fail("%s is an Ark trace of more than %d MiB, which is the limit; split the run",
                    info->path, TRACE_SIZE_MAX >> 20);
    if (source_problem(recording->source))
        return recording_fail_to_read(recording);

    trace->layout = named ? ark_layout_named(named) : ark_layout_by_fit(buffer_span(&trace->file));
    if (!trace->layout)
        return fail("--ark-layout %s is unknown; give 32 or 64 and then A, B or C", named);
    detail("%s: an Ark trace of layout %s", info->path, trace->layout->name);
    if (!read_modules(trace))
        return false;
    collect_methods(trace);
    for (uint32_t i = 0; i < trace->modules.count; i++)
        if (trace->modules.items[i].methods.keys.count)
            add_symbols(trace, i, recording->settings.sysroot);

    struct attr attr = {.period = 1, .sample_type = SAMPLE_IP | SAMPLE_TID | SAMPLE_CALLCHAIN};
    attr.max_stack = ARK_FRAMES_MAX;
    vec_push(&info->events, (struct recorded_event){.name = "samples", .attr = attr});
    info->format = "ark";
    info->of_bytecode = info->hides_losses = true;
    trace->rows = little_endian_cursor(buffer_span(&trace->file));
    return true;
}

static uint64_t module_start(size_t module)
{
    return (module + 1) * MODULE_SPAN;
}

static void make_map(struct ark_trace *trace, size_t number)
{
    const struct ark_module *module = &trace->modules.items[number];

    trace->entry.kind = ENTRY_MAP;
    trace->entry.map = (struct map_record){
        .start = module_start(number),
        .size = MODULE_SPAN,
        .build_id = build_id_of(module),
        .executable = true,
        .path = module->path,
    };
}

static void make_sample(struct ark_trace *trace, const struct ark_row *row)
{
    trace->chain[0] = CONTEXT_USER;
    for (size_t i = 0; i < row->depth; i++) {
        /* A caller's entry is a return address, which is looked up one byte earlier. */
        struct ark_place place = place_of(trace, row, i);
        trace->chain[1 + i] = module_start(place.module) + place.offset + (i > 0);
    }
    trace->entry.kind = ENTRY_SAMPLE;
    trace->entry.sample = (struct sample){
        .ip = trace->chain[1],
        .period = 1,
        .tid = (int32_t)row->thread,
        .cpu = -1,
        .chain = {(const uint8_t *)trace->chain, 1 + row->depth},
    };
}

/* Notes the state of the row's thread. True if that is news. */
static bool changes_status(struct ark_trace *trace, const struct ark_row *row)
{
    int *status = key_map_at(&trace->status_of_thread, row->thread, 0, -1);
    bool is_news = *status != (int)row->status;

    *status = (int)row->status;
    return is_news;
}

static const struct entry *ark_next(struct recording *recording)
{
    struct ark_trace *trace = recording->state;

    trace->entry = (struct entry){.mode = MODE_USER};
    while (trace->mapped_count < trace->modules.count) {
        if (trace->modules.items[trace->mapped_count++].methods.keys.count) {
            make_map(trace, trace->mapped_count - 1);
            return &trace->entry;
        }
    }

    struct cursor rest = trace->rows;
    struct ark_row row;
    if (!next_sample(trace->layout, &rest, &row))
        return NULL;
    if (changes_status(trace, &row)) {
        trace->entry.kind = ENTRY_COMM;
        trace->entry.comm =
            (struct comm_record){.tid = (int32_t)row.thread, .name = status_names[row.status]};
    } else {
        make_sample(trace, &row);
        trace->rows = rest;
    }
    return &trace->entry;
}

/* Opening the trace has reported any damage. */
static bool ark_dump_next(struct recording *recording, const struct field_writer *out)
{
    struct ark_trace *trace = recording->state;
    return ark_row_dump(trace->layout, &trace->rows, trace->file.size - cursor_left(&trace->rows),
                        out);
}

static void ark_close(struct recording *recording)
{
    struct ark_trace *trace = recording->state;

    vec_for_each (struct ark_module, module, &trace->modules)
        key_set_deinit(&module->methods);
    vec_deinit(&trace->modules);
    key_map_deinit(&trace->module_of_key);
    key_map_deinit(&trace->status_of_thread);
    buffer_deinit(&trace->file);
    free(trace);
}

const struct reader ark_reader = {
    .recognize = ark_recognize,
    .open = ark_open,
    .close = ark_close,
    .next = ark_next,
    .dump_next = ark_dump_next,
};
