/* Two runs compared, as a table or a page, and the gate that fails a build on a regression. */
#include <math.h>

#include "report/compare/gate.h"
#include "report/export/html/html.h"
#include "report/output/amount.h"
#include "report/output/json.h"
#include "report/output/table.h"
#include "report/view.h"

/* Past this many rows, text lists only what is beyond noise. */
enum { USUAL_TEXT_ROWS = 25 };

#define INTERVAL_TITLE "95% interval"

struct limit {
    bool given;
    double percent;
};

struct diff_options {
    struct options shared;
    struct comparison_settings comparison;
    struct limit of_shares, of_costs;
};

static const char *const run_titles[RUN_COUNT] = {"before", "after"};

static const struct options *options_of(const struct comparison *comparison)
{
    return comparison->runs[BEFORE].options;
}

static bool is_timed(const struct comparison *comparison, const struct event_change *event, int run)
{
    const struct event_total *total =
        &comparison->runs[run].profile.events.items[event->event[run]];
    return total->in_nanoseconds && total->weight.period;
}

static bool passes_limits(const struct options *options, const struct event_change *event,
                          const struct change *change)
{
    if (options->limit && (uint64_t)(change - event->functions.items) >= options->limit)
        return false;
    return MAX(change->percent[BEFORE], change->percent[AFTER]) >= options->percent_limit;
}

static bool has_several_runs(const struct comparison *comparison)
{
    return comparison->settings.files[BEFORE].count + comparison->settings.files[AFTER].count >
           RUN_COUNT;
}

/* Text. */

static void add_cost_cell(struct table *table, double cost, bool in_nanoseconds, bool with_sign)
{
    char text[AMOUNT_TEXT_SIZE];
    table_add(table, STYLE_PLAIN, "%s%s", with_sign && cost > 0 ? "+" : "",
              amount_text(cost, in_nanoseconds, text));
}

static void add_change_cell(struct table *table, double change, const char *unit,
                            struct verdict verdict)
{
    enum style style = !verdict.significant ? STYLE_DIM : change > 0 ? STYLE_RED : STYLE_GREEN;
    const char *mark = verdict.significant ? " *" : "  ";
    if (fabs(change) < HUGE_VAL)
        table_add(table, style, "%+.2f%s%s", change, unit, mark);
    else
        table_add(table, style, "%s%s", change > 0 ? "new" : "-", mark);
}

static void add_interval_cell(struct table *table, struct interval interval)
{
    if (isnan(interval.low))
        table_add(table, STYLE_DIM, "-");
    else
        table_add(table, STYLE_PLAIN, "%+.1f..%+.1f%%", interval.low, interval.high);
}

static void add_text_row(struct table *table, const struct comparison *comparison,
                         const struct change *change, bool in_nanoseconds)
{
    for (int run = 0; run < RUN_COUNT; run++) {
        if (change->cost[run].samples)
            table_add(table, STYLE_PLAIN, "%.2f%%", change->percent[run]);
        else
            table_add(table, STYLE_DIM, "-");
    }
    add_change_cell(table, change_in_share(change), "", change->of_share);
    if (comparison->has_costs)
        add_cost_cell(table, change->cost_change, in_nanoseconds, true);
    else
        table_add(table, STYLE_DIM, "-");
    add_change_cell(table, change_growth(change), "%", change->of_cost);
    if (has_several_runs(comparison))
        add_interval_cell(table, change->growth);
    table_add(table, STYLE_PLAIN, "%s", change->name);
}

static void write_text_totals(const struct comparison *comparison, const struct event_change *event,
                              struct output *out)
{
    struct table table = {0};
    table_add_column(&table, event->total.name, COLUMN_NAME);
    table_add_column(&table, "Samples", COLUMN_NUMBER);
    table_add_column(&table, "Cost", COLUMN_NUMBER);
    table_add_column(&table, "Change  ", COLUMN_NUMBER);
    if (has_several_runs(comparison))
        table_add_column(&table, INTERVAL_TITLE, COLUMN_NUMBER);
    table_add_column(&table, "File", COLUMN_NAME);
    for (int run = 0; run < RUN_COUNT; run++) {
        table_add(&table, STYLE_PLAIN, "%s", run_titles[run]);
        table_add(&table, STYLE_PLAIN, "%llu", (unsigned long long)event->total.cost[run].samples);
        add_cost_cell(&table, event->total.costs[run].mean, is_timed(comparison, event, run),
                      false);
        if (run == AFTER)
            add_change_cell(&table, change_growth(&event->total), "%", event->total.of_cost);
        else
            table_add(&table, STYLE_PLAIN, "%s", "");
        if (has_several_runs(comparison) && run == AFTER)
            add_interval_cell(&table, event->total.growth);
        else if (has_several_runs(comparison))
            table_add(&table, STYLE_PLAIN, "%s", "");

        const cli_list *files = &comparison->settings.files[run];
        if (files->count > 1)
            table_add(&table, STYLE_PLAIN, "mean of %s and %zu more", files->items[0],
                      files->count - 1);
        else
            table_add(&table, STYLE_PLAIN, "%s", files->items[0]);
    }
    table_write_text(&table, out);
    table_deinit(&table);
}

static void write_text_functions(const struct comparison *comparison,
                                 const struct event_change *event, struct output *out)
{
    const struct options *options = options_of(comparison);
    static const char *const titles[] = {"Before", "After", "Points  ", "Cost", "Change  "};
    struct table table = {0};
    for (size_t i = 0; i < COUNT_OF(titles); i++)
        table_add_column(&table, titles[i], COLUMN_NUMBER);
    if (has_several_runs(comparison))
        table_add_column(&table, INTERVAL_TITLE, COLUMN_NUMBER);
    table_add_column(&table, options->children ? "Function, with callees" : "Function",
                     options->full_names ? COLUMN_NAME : COLUMN_FUNCTION);

    size_t shown = 0, folded = 0;
    vec_for_each (const struct change, change, &event->functions) {
        if (!passes_limits(options, event, change))
            continue;
        if (options->limit || shown < USUAL_TEXT_ROWS || change->of_share.significant ||
            change->of_cost.significant) {
            add_text_row(&table, comparison, change, is_timed(comparison, event, BEFORE));
            shown++;
        } else {
            folded++;
        }
    }
    table_write_text(&table, out);
    table_deinit(&table);
    if (folded)
        output_format(out, "(%zu more within noise; see --limit)\n", folded);
}

static void write_text(const struct comparison *comparison, struct output *out)
{
    vec_for_each (const struct event_change, event, &comparison->events) {
        write_text_totals(comparison, event, out);
        output_char(out, '\n');
        write_text_functions(comparison, event, out);
        output_char(out, '\n');
    }
    output_text(out, !comparison->events.count      ? "Nothing to compare.\n"
                     : has_several_runs(comparison) ? "* beyond the noise between runs\n"
                                                    : "* beyond sampling noise\n");
}

/* JSON and CSV. */

typedef VEC(const struct event_change *) event_list;

/* Clusters stand where the recording has them, and their sums behind all the rest. */
static event_list list_events(const struct comparison *comparison)
{
    event_list list = {0}, sums = {0};

    vec_for_each (const struct event_change, event, &comparison->events) {
        size_t before = list.count;
        vec_for_each (const struct event_change, cluster, &comparison->clusters)
            if (cluster->event[BEFORE] == event->event[BEFORE])
                vec_push(&list, cluster);
        event_list *place = list.count > before ? &sums : &list;
        vec_push(place, event);
    }
    vec_for_each (const struct event_change *, sum, &sums)
        vec_push(&list, *sum);
    vec_deinit(&sums);
    return list;
}

static void write_json_change(struct json *json, const struct change *change, bool with_share)
{
    for (int run = 0; run < RUN_COUNT; run++) {
        json_begin_object(json, run_titles[run]);
        json_unsigned(json, "samples", change->cost[run].samples);
        json_unsigned(json, "period", change_mean(change, run));
        if (with_share)
            json_number(json, "percent", change->percent[run]);
        json_end_object(json);
    }
    if (with_share) {
        json_number(json, "share_change", change_in_share(change));
        json_number(json, "share_p_value", change->of_share.p_value);
        json_bool(json, "share_significant", change->of_share.significant);
    }
    json_number(json, "cost_change", change->cost_change);
    json_number(json, "cost_change_percent", change_growth(change));
    json_number(json, "cost_change_percent_low", change->growth.low);
    json_number(json, "cost_change_percent_high", change->growth.high);
    json_number(json, "cost_p_value", change->of_cost.p_value);
    json_bool(json, "cost_significant", change->of_cost.significant);
}

static void write_json_run(struct json *json, const struct comparison *comparison, int run)
{
    const struct profile *profile = &comparison->runs[run].profile;
    uint64_t cut = 0;
    vec_for_each (const struct cut_total, total, &profile->cuts)
        cut += total->samples;

    json_begin_object(json, run_titles[run]);
    json_string(json, "file", comparison->settings.files[run].items[0]);
    json_begin_array(json, "files");
    vec_for_each (const char *const, file, &comparison->settings.files[run])
        json_string(json, NULL, *file);
    json_end_array(json);
    json_begin_object(json, "stacks");
    json_unsigned(json, "whole", profile->stack_ends[STACK_WHOLE]);
    json_unsigned(json, "cut", cut);
    json_end_object(json);
    json_end_object(json);
}

static void write_json(const struct comparison *comparison, struct output *out)
{
    struct json json = {.out = out};
    json_begin_object(&json, NULL);
    for (int run = 0; run < RUN_COUNT; run++)
        write_json_run(&json, comparison, run);
    json_begin_array(&json, "events");
    event_list events = list_events(comparison);
    for (size_t i = 0; i < events.count; i++) {
        const struct event_change *event = events.items[i];
        json_begin_object(&json, NULL);
        json_string(&json, "name", event->total.name);
        write_json_change(&json, &event->total, false);
        json_begin_array(&json, "rows");
        vec_for_each (const struct change, change, &event->functions) {
            if (!passes_limits(options_of(comparison), event, change))
                continue;
            json_begin_object(&json, NULL);
            json_string(&json, "symbol", change->name);
            json_string(&json, "dso", change->dso);
            write_json_change(&json, change, true);
            json_end_object(&json);
        }
        json_end_array(&json);
        json_end_object(&json);
    }
    json_end_array(&json);
    json_end_object(&json);
    vec_deinit(&events);
}

static void add_csv_number(struct table *table, double number, int decimals)
{
    if (isnan(number))
        table_add(table, STYLE_PLAIN, "%s", "");
    else
        table_add(table, STYLE_PLAIN, "%.*f", decimals, number);
}

static void add_csv_row(struct table *table, const struct comparison *comparison, const char *event,
                        const struct change *change)
{
    table_add(table, STYLE_PLAIN, "%s", event);
    table_add(table, STYLE_PLAIN, "%s", change->name);
    table_add(table, STYLE_PLAIN, "%s", change->dso);
    for (int run = 0; run < RUN_COUNT; run++) {
        table_add(table, STYLE_PLAIN, "%llu", (unsigned long long)change->cost[run].samples);
        table_add(table, STYLE_PLAIN, "%llu", (unsigned long long)change_mean(change, run));
        table_add(table, STYLE_PLAIN, "%.4f", change->percent[run]);
    }
    table_add(table, STYLE_PLAIN, "%.4f", change_in_share(change));
    table_add(table, STYLE_PLAIN, "%s", change->of_share.significant ? "true" : "false");
    add_csv_number(table, change->cost_change, 0);
    table_add(table, STYLE_PLAIN, "%s", change->of_cost.significant ? "true" : "false");
    if (has_several_runs(comparison)) {
        add_csv_number(table, change->growth.low, 4);
        add_csv_number(table, change->growth.high, 4);
    }
}

static void write_csv(const struct comparison *comparison, struct output *out)
{
    static const char *const names[] = {"event", "symbol", "dso"};
    static const char *const numbers[] = {
        "before_samples", "before_period", "before_percent",    "after_samples", "after_period",
        "after_percent",  "share_change",  "share_significant", "cost_change",   "cost_significant",
    };
    struct table table = {0};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        table_add_column(&table, names[i], COLUMN_NAME);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        table_add_column(&table, numbers[i], COLUMN_NUMBER);
    if (has_several_runs(comparison)) {
        table_add_column(&table, "cost_change_percent_low", COLUMN_NUMBER);
        table_add_column(&table, "cost_change_percent_high", COLUMN_NUMBER);
    }
    event_list events = list_events(comparison);
    vec_for_each (const struct event_change *, event, &events)
        vec_for_each (const struct change, change, &(*event)->functions)
            if (passes_limits(options_of(comparison), *event, change))
                add_csv_row(&table, comparison, (*event)->total.name, change);
    vec_deinit(&events);
    table_write_csv(&table, out);
    table_deinit(&table);
}

static bool write_result(struct comparison *comparison, enum format format)
{
    struct output out;
    if (!output_begin(&out, options_of(comparison)->output))
        return false;
    if (format == FORMAT_JSON)
        write_json(comparison, &out);
    else if (format == FORMAT_CSV)
        write_csv(comparison, &out);
    else if (format == FORMAT_HTML)
        html_write_comparison(comparison, &out);
    else
        write_text(comparison, &out);
    return output_end(&out, true);
}

/* Leaves all the files in `options`, and each side's in the settings. */
static bool sort_out_files(struct options *options, cli_list sides[RUN_COUNT])
{
    bool by_options = sides[BEFORE].count || sides[AFTER].count;
    size_t from_standard_input = 0;

    if (by_options ? options->files_were_given || !sides[BEFORE].count || !sides[AFTER].count
                   : options->files.count != RUN_COUNT)
        return fail("diff compares two recordings, or several runs a side; run report diff BEFORE "
                    "AFTER, or report diff --before FILE... --after FILE...");
    for (int side = 0; !by_options && side < RUN_COUNT; side++)
        vec_push(&sides[side], options->files.items[side]);

    options->files.count = 0;
    for (int side = 0; side < RUN_COUNT; side++) {
        vec_for_each (const char *const, file, &sides[side]) {
            vec_push(&options->files, *file);
            from_standard_input += strcmp(*file, "-") == 0;
        }
    }
    if (options->format == FORMAT_HTML && sides[BEFORE].count != sides[AFTER].count)
        return fail("the page adds up the runs of each side, so give both sides equally many");
    return from_standard_input <= 1 || fail("standard input can be read only once");
}

static bool is_within_limits(const struct comparison *comparison, const struct diff_options *own)
{
    bool within = !own->of_shares.given || gate_on_shares(comparison, own->of_shares.percent);

    if (own->of_costs.given && !gate_on_costs(comparison, own->of_costs.percent)) {
        within = false;
        if (!has_several_runs(comparison))
            note("one run a side cannot tell a regression from a warm board; give several with "
                 "--before and --after");
    }
    return within;
}

static enum exit_status diff(struct options *options)
{
    struct diff_options *own = (struct diff_options *)options;
    struct comparison_settings *settings = &own->comparison;
    bool is_page = options->format == FORMAT_HTML;

    if (!sort_out_files(options, settings->files))
        return STATUS_USAGE;
    if (!is_page && options->source.count)
        warn("diff ignores --source, except with --format html");
    if (!is_page && options->weigh_samples)
        warn("diff ignores --weight, except with --format html");

    options->filter.sums_clusters = true;
    settings->gated = own->of_shares.given || own->of_costs.given;
    settings->needs_costs = settings->by_cost || own->of_costs.given;
    settings->by_cost |= own->of_costs.given && !own->of_shares.given;
    settings->all_matter = options->filter.symbols.count;
    /* The page says which names are missing, but a gate must not pass for want of them. */
    options->symbols.tools_optional = is_page && !settings->gated;

    struct comparison comparison;
    enum exit_status status = STATUS_FAILED;
    if (comparison_init(&comparison, options, *settings) &&
        write_result(&comparison, options->format)) {
        for (int run = 0; run < RUN_COUNT; run++)
            analysis_print_notes(&comparison.runs[run]);
        status = is_within_limits(&comparison, own) ? STATUS_OK : STATUS_LIMIT_PASSED;
    }
    comparison_deinit(&comparison);
    return status;
}

static bool set_limit(void *field, const char *value, const char *option)
{
    struct limit *limit = field;
    return limit->given = cli_set_number(&limit->percent, value, option);
}

#define OWN(field) offsetof(struct diff_options, field)

/* clang-format off */
static const struct cli_option own_options[] = {
    {"before", 0, "FILE...", "runs of the old build; repeatable", cli_add_text, OWN(comparison.files[BEFORE])},
    {"after", 0, "FILE...", "runs of the new build; repeatable", cli_add_text, OWN(comparison.files[AFTER])},
    {"fail-cost-above", 0, "PERCENT", "exit 3 if the total, or a function with 5% of it, costs so much more, beyond noise", set_limit, OWN(of_costs)},
    {"fail-above", 0, "PERCENT", "exit 3 if a function's share grew by so many points, beyond sampling noise", set_limit, OWN(of_shares)},
    {"absolute", 0, NULL, "sort by cost; --fail-above also limits the total cost", cli_set_flag, OWN(comparison.by_cost)},
    OPTION_CHILDREN,
    OPTION_FULL_NAMES,
    OPTION_LIMIT("show at most N functions"),
    OPTION_PERCENT_LIMIT("hide functions under P percent in both runs"),
    OPTION_SOURCE,
    OPTION_WEIGHT,
};
/* clang-format on */

const struct view diff_view = {
    .name = "diff",
    .summary = "what changed between two recordings",
    .examples = "report diff before.data after.data\n"
                "report diff --before old/*.data --after new/*.data --fail-cost-above 10\n"
                "report diff before.data after.data --format html -o diff.html\n",
    .takes = TAKES_ALL,
    .own = CLI_OF(own_options),
    .options_size = sizeof(struct diff_options),
    .operands = "BEFORE AFTER",
    .formats = FORMAT_TEXT | FORMAT_JSON | FORMAT_CSV | FORMAT_HTML,
    .run = diff,
};
