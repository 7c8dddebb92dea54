/* Every record of a recording, in file order, one to a line. */
#include "common/process/tasks.h"
#include "report/view.h"
#include "report/views/fields.h"

struct dump {
    const struct options *options;
    struct filter filter;
    struct output out;
    uint64_t written;

    struct tasks tasks; /* For their names. */
    uint64_t start;     /* The time of the first sample that is known of. */

    /* The record at hand, held until it is known to pass the filters. */
    VEC(struct field) fields;
    struct arena storage;
};

static void hold_field(void *context, const struct field *field)
{
    struct dump *dump = context;
    struct field held = *field;

    if (held.name)
        held.name = arena_copy(&dump->storage, held.name, strlen(held.name));
    held.value.data = arena_copy(&dump->storage, held.value.data, held.value.size);
    vec_push(&dump->fields, held);
}

/* The first of that name, so a record's own comes before its trailer's. Empty if there is none. */
static const char *text_field(const struct dump *dump, const char *name)
{
    vec_for_each (const struct field, field, &dump->fields)
        if (field->name && strcmp(field->name, name) == 0)
            return (const char *)field->value.data;
    return "";
}

static int32_t id_field(const struct dump *dump, const char *name)
{
    const char *text = text_field(dump, name);
    return *text ? (int32_t)strtol(text, NULL, 10) : -1;
}

/* A record that does not say what a filter asks about fails it. */
static bool passes(struct dump *dump)
{
    const char *type = text_field(dump, "type");
    int32_t pid = id_field(dump, "pid"), tid = MAX(id_field(dump, "tid"), id_field(dump, "thread"));
    uint64_t time = strtoull(text_field(dump, "time"), NULL, 10);

    if (strcmp(type, "COMM") == 0)
        tasks_apply_comm(
            &dump->tasks,
            &(struct comm_record){.pid = pid, .tid = tid, .name = text_field(dump, "comm")});
    else if (strcmp(type, "FORK") == 0)
        tasks_apply_fork(&dump->tasks,
                         &(struct fork_record){.pid = pid,
                                               .tid = tid,
                                               .parent_pid = id_field(dump, "parent_pid"),
                                               .parent_tid = id_field(dump, "parent_tid")});
    else if (strcmp(type, "SAMPLE") == 0)
        dump->start = MIN(dump->start, time);

    const struct task *task = tasks_find(&dump->tasks, tid);
    struct thread thread = {task && task->comm ? task->comm : "", pid, tid};
    return filter_passes_event(&dump->filter, text_field(dump, "event")) &&
           filter_passes_task(&dump->filter, &thread) &&
           filter_passes_cpu(&dump->filter, id_field(dump, "cpu")) &&
           time_window_holds(filter_window(&dump->filter, dump->start), time);
}

static void write_record(struct dump *dump)
{
    if (dump->options->format == FORMAT_TEXT) {
        struct text_fields text = {&dump->out, .unspaced = true};
        vec_for_each (const struct field, field, &dump->fields)
            text_fields_write(&text, field);
        output_char(&dump->out, '\n');
    } else {
        struct json json = {.out = &dump->out};
        struct json_fields fields = {.json = &json};
        json_begin_object(&json, NULL);
        vec_for_each (const struct field, field, &dump->fields)
            json_fields_write(&fields, field);
        json_end_object(&json);
    }
    dump->written++;
}

static bool dump_file(struct dump *dump, const char *path)
{
    struct recording *recording = recording_open(path, &dump->options->input);
    if (!recording)
        return false;

    bool filters = filter_selects_samples(&dump->filter) || dump->options->filter.events.count;
    uint64_t limit = dump->options->limit ? dump->options->limit : UINT64_MAX;
    dump->start = INT64_MAX;
    while (!dump->out.error && dump->written < limit &&
           recording_dump_next(recording, hold_field, dump)) {
        if (!filters || passes(dump))
            write_record(dump);
        dump->fields.count = 0;
        arena_deinit(&dump->storage);
    }
    bool whole = !recording_failed(recording);
    recording_close(recording);
    return whole;
}

static enum exit_status run(struct options *options)
{
    struct dump dump = {options, .filter.settings = &options->filter};
    bool whole = true;

    if (!output_begin(&dump.out, options->output))
        return STATUS_FAILED;
    vec_for_each (const char *const, file, &options->files)
        whole = whole && dump_file(&dump, *file);
    if (whole && !dump.written)
        note("no record passes the filters");
    vec_deinit(&dump.fields);
    tasks_deinit(&dump.tasks);
    /* The records that lead up to the damage are what one dumps a damaged file for. */
    return output_end(&dump.out, true) && whole ? STATUS_OK : STATUS_FAILED;
}

static const struct cli_option own_options[] = {
    OPTION_LIMIT("show at most N records"),
};

const struct view dump_view = {
    .name = "dump",
    .summary = "every record of the file",
    .examples = "report dump --limit 20\n"
                "report dump --comm app --time +0,+0.1 --format json\n",
    .takes = TAKES_SAMPLE_FILTERS,
    .own = CLI_OF(own_options),
    .formats = FORMAT_TEXT | FORMAT_JSON,
    .run = run,
};
