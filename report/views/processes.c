/* The tree of processes, with when each lived and what it and its descendants cost. */
#include <inttypes.h>

#include "common/memory.h"
#include "common/text.h"
#include "report/output/json.h"
#include "report/output/table.h"
#include "report/schedule/story.h"
#include "report/view.h"

enum { BAR_WIDTH = 20, DEEPEST_INDENT = 32, KTHREADD_PID = 2 };

/* A process with its descendants. */
struct family {
    uint64_t processes, samples, cpu_time, end;
    uint32_t depth;
    uint32_t first_child, next_sibling; /* By their start, or NO_ID. */
};

struct tree {
    const struct schedule *schedule;
    struct family *families; /* Numbered like the schedule's processes. */
    VEC(uint32_t) order;     /* Each process, then its descendants. */
};

static int later_start_first(const void *left, const void *right)
{
    const struct lifetime *a = *(const struct lifetime *const *)left;
    const struct lifetime *b = *(const struct lifetime *const *)right;
    return a->start != b->start ? ORDER(b->start, a->start) : ORDER(b->pid, a->pid);
}

/* Returns the first process that has no parent. */
static uint32_t link_families(struct tree *tree)
{
    const struct lifetime *all = tree->schedule->processes.items;
    VEC(const struct lifetime *) by_start = {0};
    uint32_t first_root = NO_ID;

    vec_for_each (const struct lifetime, process, &tree->schedule->processes) {
        uint32_t depth = process->parent == NO_ID ? 0 : tree->families[process->parent].depth + 1;
        tree->families[process - all] = (struct family){
            1, process->samples, process->cpu_time, process->end, depth, NO_ID, NO_ID};
        vec_push(&by_start, process);
    }
    vec_sort(&by_start, later_start_first);
    vec_for_each (const struct lifetime *, process, &by_start) {
        uint32_t parent = (*process)->parent, id = (uint32_t)(*process - all);
        uint32_t *first = parent == NO_ID ? &first_root : &tree->families[parent].first_child;
        tree->families[id].next_sibling = *first;
        *first = id;
    }
    vec_deinit(&by_start);
    return first_root;
}

static void tree_init(struct tree *tree, const struct schedule *schedule)
{
    const struct lifetime *all = schedule->processes.items;
    struct family *families = xcalloc(schedule->processes.count, sizeof *families);

    *tree = (struct tree){.schedule = schedule, .families = families};
    for (uint32_t id = link_families(tree); id != NO_ID;) {
        vec_push(&tree->order, id);
        uint32_t next = families[id].first_child;
        for (; next == NO_ID && id != NO_ID; id = all[id].parent)
            next = families[id].next_sibling;
        id = next;
    }
    for (size_t id = schedule->processes.count; id-- > 0;) {
        if (all[id].parent == NO_ID)
            continue;
        struct family *above = &families[all[id].parent];
        above->processes += families[id].processes;
        above->samples += families[id].samples;
        above->cpu_time += families[id].cpu_time;
        above->end = MAX(above->end, families[id].end);
    }
}

/* Most of the kernel's own threads hardly ever run, and would fill the screen. */
static bool is_shown(const struct tree *tree, uint32_t id, double percent_limit)
{
    const struct lifetime *process = &tree->schedule->processes.items[id];
    const struct family *family = &tree->families[id];
    double percent = (double)(tree->schedule->end - tree->schedule->start) / 100;
    bool is_kernels =
        process->parent_pid == KTHREADD_PID && !process->arguments.size && family->processes == 1;

    if (is_kernels && process->began_earlier && (double)family->cpu_time < percent)
        return false;
    return (double)(family->end - process->start) >= percent_limit * percent;
}

static void write_cpu_time(struct json *json, const char *key, const struct tree *tree,
                           uint64_t time)
{
    if (tree->schedule->knows_cpu_time)
        json_unsigned(json, key, time);
    else
        json_null(json, key);
}

static void write_json_process(struct json *json, const struct tree *tree, uint32_t id)
{
    const struct lifetime *process = &tree->schedule->processes.items[id];
    const struct family *family = &tree->families[id];

    json_begin_object(json, NULL);
    json_signed(json, "pid", process->pid);
    json_signed(json, "ppid", process->parent_pid);
    json_unsigned(json, "depth", family->depth);
    json_string(json, "comm", process->comm);
    json_string(json, "program", process->program);
    json_string(json, "first_program", process->first_program);
    json_begin_array(json, "arguments");
    for (struct span rest = process->arguments; rest.size;)
        json_string_bytes(json, NULL, text_take_until(&rest, '\0'));
    json_end_array(json);
    json_unsigned(json, "start_ns", process->start);
    json_unsigned(json, "end_ns", process->end);
    json_bool(json, "began_earlier", process->began_earlier);
    json_bool(json, "ended_later", process->ended_later);
    json_unsigned(json, "samples", process->samples);
    write_cpu_time(json, "cpu_ns", tree, process->cpu_time);
    json_begin_object(json, "subtree");
    json_unsigned(json, "processes", family->processes);
    json_unsigned(json, "end_ns", family->end);
    json_unsigned(json, "samples", family->samples);
    write_cpu_time(json, "cpu_ns", tree, family->cpu_time);
    json_end_object(json);
    json_end_object(json);
}

static void write_json(const struct tree *tree, struct output *out)
{
    struct json json = {.out = out};

    json_begin_object(&json, NULL);
    json_unsigned(&json, "origin_ns", tree->schedule->origin);
    json_begin_array(&json, "processes");
    vec_for_each (const uint32_t, id, &tree->order)
        write_json_process(&json, tree, *id);
    json_end_array(&json);
    json_end_object(&json);
}

/* The program's own name is left out, and for a script all up to its path. */
static void put_command(const struct lifetime *process, struct buffer *out)
{
    struct span rest = process->arguments;

    text_take_until(&rest, '\0');
    struct span ahead = rest;
    for (int word = 0; word < MOST_WORDS_BEFORE_SCRIPT; word++)
        if (text_equals(text_take_until(&ahead, '\0'), process->program))
            rest = ahead;

    if (process->first_program)
        buffer_format(out, "%s -> ", process->first_program);
    buffer_format(out, "%s", *process->program ? process->program : "?");
    while (rest.size) {
        struct span word = text_take_until(&rest, '\0');
        buffer_format(out, " %.*s", (int)word.size, (const char *)word.data);
    }
    /* Without an exec, as when busybox runs one of its own commands, only the name changes. */
    if (!strstr(process->program, process->comm))
        buffer_format(out, " [%s]", process->comm);
}

static void add_bar(struct table *table, const struct schedule *schedule,
                    const struct lifetime *process)
{
    double scale = (double)BAR_WIDTH / (double)MAX(schedule->end - schedule->start, 1);
    double from = (double)(process->start - schedule->start) * scale;
    double to = (double)(process->end - schedule->start) * scale;
    char bar[BAR_WIDTH + 1] = {0};

    for (int i = 0; i < BAR_WIDTH; i++) {
        double covered = MIN(to, i + 1) - MAX(from, i);
        bar[i] = (char)(covered >= 0.5 ? '#' : covered > 0 ? '.' : ' ');
    }
    table_add(table, STYLE_CYAN, "%s", bar);
}

static void add_cost(struct table *table, const struct tree *tree, uint64_t time, uint64_t samples)
{
    char text[DURATION_TEXT_SIZE];

    if (tree->schedule->knows_cpu_time)
        table_add(table, STYLE_PLAIN, "%s", duration_text(time, text));
    else
        table_add(table, STYLE_PLAIN, "%" PRIu64, samples);
}

static void add_row(struct table *table, const struct tree *tree, uint32_t id)
{
    const struct lifetime *process = &tree->schedule->processes.items[id];
    const struct family *family = &tree->families[id];
    char text[DURATION_TEXT_SIZE];
    struct buffer command = {0};

    table_add(table, STYLE_PLAIN, "%s",
              process->began_earlier ? "earlier"
                                     : offset_text(tree->schedule, process->start, text));
    table_add(table, STYLE_PLAIN, "%s%s", process->began_earlier || process->ended_later ? ">" : "",
              duration_text(process->end - process->start, text));
    add_cost(table, tree, process->cpu_time, process->samples);
    if (family->processes > 1) {
        add_cost(table, tree, family->cpu_time, family->samples);
        table_add(table, STYLE_PLAIN, "%" PRIu64, family->processes);
    } else {
        table_add(table, STYLE_PLAIN, "%s", "");
        table_add(table, STYLE_PLAIN, "%s", "");
    }
    add_bar(table, tree->schedule, process);
    table_add(table, STYLE_PLAIN, "%d", process->pid);
    put_command(process, &command);
    table_add(table, STYLE_PLAIN, "%*s%s", 2 * (int)MIN(family->depth, DEEPEST_INDENT), "",
              buffer_text(&command));
    buffer_deinit(&command);
}

static void write_text(const struct tree *tree, double percent_limit, struct output *out)
{
    bool has_time = tree->schedule->knows_cpu_time;
    const char *const titles[] = {"Start",
                                  "Length",
                                  has_time ? "CPU" : "Samples",
                                  has_time ? "Tree CPU" : "Tree samples",
                                  "Processes",
                                  "When",
                                  "Pid"};
    struct table table = {0};
    size_t hidden = 0;

    for (size_t i = 0; i < COUNT_OF(titles); i++)
        table_add_column(&table, titles[i], COLUMN_NUMBER);
    table_add_column(&table, "Command", COLUMN_NAME);
    vec_for_each (const uint32_t, id, &tree->order) {
        if (is_shown(tree, *id, percent_limit))
            add_row(&table, tree, *id);
        else
            hidden++;
    }
    table_write_text(&table, out);
    if (hidden)
        output_format(out, "... %zu more: idle threads of the kernel, or under --percent-limit\n",
                      hidden);
    table_deinit(&table);
}

static void write_result(struct analysis *analysis, struct output *out)
{
    struct tree tree;

    tree_init(&tree, &analysis->schedule);
    if (analysis->options->format == FORMAT_JSON)
        write_json(&tree, out);
    else
        write_text(&tree, analysis->options->percent_limit, out);
    free(tree.families);
    vec_deinit(&tree.order);
}

static enum exit_status run(struct options *options)
{
    options->input.switches_stay_counts = true;
    return view_show(options, NEED_PROCESSES | NEED_NO_SAMPLES | NEED_NO_NAMES, NULL, write_result);
}

static const struct cli_option own_options[] = {
    OPTION_PERCENT_LIMIT("in text, hide what lasted under P percent of the recording"),
};

const struct view processes_view = {
    .name = "processes",
    .summary = "the process tree, with each one's start, length and CPU time",
    .examples = "report processes\n"
                "report processes --percent-limit 1\n",
    .takes = TAKES_SAMPLE_FILTERS,
    .own = CLI_OF(own_options),
    .formats = FORMAT_TEXT | FORMAT_JSON,
    .run = run,
};
