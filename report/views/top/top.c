#include "report/views/top/top.h"

#include <inttypes.h>

#include "common/text.h"
#include "report/output/table.h"
#include "report/views/top/live.h"
#include "report/views/top/rows.h"
#include "report/views/weights.h"

/* So that the hottest rows do not scroll away. */
enum { ROWS_ON_TERMINAL = 30 };

struct top {
    const struct options *options;
    const struct profile *profile;
    struct sort_order order;
    struct rows rows;
    struct output *out;
    uint64_t room; /* For the rows of an event, in text, if the user sets no limit. 0 for all. */
};

/* The rows of one event. */
struct section {
    const struct event_total *event;
    const struct row *rows;
    size_t count, shown;
};

static struct section next_section(const struct top *top, uint32_t event, size_t *first,
                                   uint64_t limit)
{
    struct section section = {.event = &top->profile->events.items[event]};

    for (; *first < top->rows.all.count && top->rows.all.items[*first].event == event; ++*first) {
        const struct row *row = &top->rows.all.items[*first];
        if (section.count++ == 0)
            section.rows = row;
        if ((!limit || section.shown < limit) &&
            weight_percent(row->weight, section.event->weight) >= top->options->percent_limit)
            section.shown++;
    }
    return section;
}

static void write_json(struct top *top)
{
    struct json json = {.out = top->out};
    size_t first = 0;

    json_begin_object(&json, NULL);
    json_begin_array(&json, "events");
    for (uint32_t event = 0; event < top->profile->events.count; event++) {
        struct section section = next_section(top, event, &first, top->options->limit);
        event_heading_begin_json(&json, section.event);
        json_begin_array(&json, "rows");
        for (size_t i = 0; i < section.shown; i++) {
            const struct row *row = &section.rows[i];
            json_begin_object(&json, NULL);
            for (size_t key = 0; key < top->order.count; key++) {
                if (top->order.keys[key]->is_number)
                    json_signed(&json, top->order.keys[key]->name, row->values[key].number);
                else if (row->values[key].is_literal)
                    json_literal(&json, top->order.keys[key]->name, text_of(row->values[key].text));
                else
                    json_string(&json, top->order.keys[key]->name, row->values[key].text);
            }
            weight_write_json(&json, row->weight, section.event->weight, false);
            if (top->options->children)
                weight_write_json(&json, row->self, section.event->weight, true);
            json_end_object(&json);
        }
        json_end_array(&json);
        json_end_object(&json);
    }
    json_end_array(&json);
    json_end_object(&json);
}

static void add_key_columns(struct table *table, const struct sort_order *order, bool titled,
                            enum column_kind of_functions)
{
    for (size_t i = 0; i < order->count; i++)
        table_add_column(table, titled ? order->keys[i]->title : order->keys[i]->name,
                         order->keys[i]->is_number     ? COLUMN_NUMBER
                         : order->keys[i]->shows_names ? of_functions
                                                       : COLUMN_NAME);
}

static void add_key_cells(struct table *table, const struct sort_order *order,
                          const struct row *row, bool short_paths)
{
    for (size_t i = 0; i < order->count; i++) {
        const char *text = row->values[i].text;
        const char *slash = short_paths && row->values[i].is_path ? strrchr(text, '/') : NULL;
        if (order->keys[i]->is_number)
            table_add(table, STYLE_PLAIN, "%" PRId64, row->values[i].number);
        else
            table_add(table, STYLE_PLAIN, "%s", slash && slash[1] ? slash + 1 : text);
    }
}

static void write_csv(struct top *top)
{
    struct table table = {0};
    size_t first = 0;

    table_add_column(&table, "event", COLUMN_NAME);
    add_key_columns(&table, &top->order, false, COLUMN_NAME);
    weight_add_columns(&table, false);
    if (top->options->children)
        weight_add_columns(&table, true);

    for (uint32_t event = 0; event < top->profile->events.count; event++) {
        struct section section = next_section(top, event, &first, top->options->limit);
        for (size_t i = 0; i < section.shown; i++) {
            table_add(&table, STYLE_PLAIN, "%s", section.event->name);
            add_key_cells(&table, &top->order, &section.rows[i], false);
            weight_add_cells(&table, section.rows[i].weight, section.event->weight);
            if (top->options->children)
                weight_add_cells(&table, section.rows[i].self, section.event->weight);
        }
    }
    table_write_csv(&table, top->out);
    table_deinit(&table);
}

static void add_share(struct table *table, struct weight part, struct weight total)
{
    double percent = weight_percent(part, total);
    table_add(table, style_of_percent(percent), "%.2f%%", percent);
}

static void write_section(struct top *top, struct section section)
{
    struct table table = {0};
    bool children = top->options->children;

    table_add_column(&table, children ? "Total" : "Share", COLUMN_NUMBER);
    if (children)
        table_add_column(&table, "Self", COLUMN_NUMBER);
    table_add_column(&table, top->order.needs & NEED_BRANCHES ? "Branches" : "Samples",
                     COLUMN_NUMBER);
    add_key_columns(&table, &top->order, true,
                    top->options->full_names ? COLUMN_NAME : COLUMN_FUNCTION);

    for (size_t i = 0; i < section.shown; i++) {
        const struct row *row = &section.rows[i];
        add_share(&table, row->weight, section.event->weight);
        if (children)
            add_share(&table, row->self, section.event->weight);
        table_add(&table, STYLE_PLAIN, "%" PRIu64, row->weight.samples);
        add_key_cells(&table, &top->order, row, true);
    }
    table_write_text(&table, top->out);
    table_deinit(&table);
}

static void write_text(struct top *top)
{
    const struct options *options = top->options;
    bool own_limit = top->room && !options->limit && options->percent_limit < 0;
    size_t first = 0;

    for (uint32_t event = 0; event < top->profile->events.count; event++) {
        struct section section =
            next_section(top, event, &first, own_limit ? top->room : options->limit);
        event_heading_write(top->out, section.event, event == 0);
        if (section.shown)
            write_section(top, section);
        if (own_limit && section.shown < section.count)
            output_format(top->out, "... %zu more; see --limit\n", section.count - section.shown);
    }
}

static void write_rows(struct analysis *analysis, struct output *out, uint64_t room)
{
    const struct top_options *own = (const struct top_options *)analysis->options;
    struct top top = {&own->shared, &analysis->profile, own->order, .out = out, .room = room};
    enum format format = own->shared.format;

    rows_init(&top.rows, analysis, &top.order);
    (format == FORMAT_JSON ? write_json : format == FORMAT_CSV ? write_csv : write_text)(&top);
    rows_deinit(&top.rows);
}

static void write_result(struct analysis *analysis, struct output *out)
{
    write_rows(analysis, out, out->columns ? ROWS_ON_TERMINAL : 0);
}

bool top_prepare(struct top_options *own)
{
    const struct options *options = &own->shared;
    struct sort_order *order = &own->order;
    const char *usual = own->branches ? "dso_from,symbol_from,dso_to,symbol_to" : "comm,dso,symbol";

    if (!sort_order_parse(order, own->sort ? own->sort : usual))
        return false;
    own->shared.fields = order->fields;
    order->needs |= own->branches ? NEED_BRANCHES : 0;
    if (options->children && (order->needs & NEED_BRANCHES))
        return fail("--children counts call stacks, and cannot be used with branches");

    own->needs = order->needs | (options->children ? NEED_STACKS | NEED_ALL_FUNCTIONS : 0);
    if (!order->shows_names && !options->filter.symbols.count)
        own->needs |= NEED_NO_NAMES;
    return true;
}

enum exit_status top_show(const struct top_options *own)
{
    const char *file = own->shared.files.items[0];

    if (own->order.fields.count && strcmp(file, "-") != 0 &&
        host_status(file, true).kind == HOST_MISSING)
        return fail_usage(
            "--sort has no key '%s', and there is no %s whose tracepoints could have that "
            "field; see --help",
            own->order.fields.names[0], file);
    return view_show(&own->shared, own->needs, sort_order_check_fields, write_result);
}

static bool watch(const struct top_options *own, struct feed feed, view_writer *write_total)
{
    struct live_view view = {own->needs, .write = write_rows, .write_total = write_total};

    for (size_t i = 0; i < own->order.count; i++)
        view.tells_threads_apart |= own->order.keys[i]->is_number;
    return live_watch(&own->shared, feed, &view);
}

bool top_watch(const struct top_options *own, struct feed feed)
{
    return watch(own, feed, NULL);
}

static enum exit_status run(struct options *options)
{
    struct top_options *own = (struct top_options *)options;

    if (!top_prepare(own))
        return STATUS_USAGE;
    if (!own->live)
        return top_show(own);
    if (options->files.count > 1 || strcmp(options->files.items[0], "-") != 0)
        return fail_usage("--live follows a stream: record -o - ./app | report top --live -");
    return watch(own, feed_of_pipe(stdin), write_result) ? STATUS_OK : STATUS_FAILED;
}

/* clang-format off */
static const struct cli_option own_options[] = {
    {"sort", 's', "KEYS", "what makes a row, of comm, pid, tid, cpu, dso, symbol, srcline and the fields of tracepoints; for branches dso_from, symbol_from, dso_to and symbol_to", cli_set_text, offsetof(struct top_options, sort)},
    {"branch-stack", 'b', NULL, "count branches by source and target", cli_set_flag, offsetof(struct top_options, branches)},
    {"live", 0, NULL, "show each second of a stream as it comes in", cli_set_flag, offsetof(struct top_options, live)},
    OPTION_CHILDREN,
    OPTION_LIMIT("show at most N rows"),
    OPTION_PERCENT_LIMIT("hide rows under P percent"),
    OPTION_FULL_NAMES,
};
/* clang-format on */

const struct view top_view = {
    .name = "top",
    .summary = "the hottest functions (the default)",
    .examples = "report top --sort dso --limit 5\n"
                "report top --children --percent-limit 5\n",
    .takes = TAKES_ALL,
    .own = CLI_OF(own_options),
    .options_size = sizeof(struct top_options),
    .formats = FORMAT_TEXT | FORMAT_JSON | FORMAT_CSV,
    .run = run,
};
