/* Two runs compared, as a table or a page, and the gate that fails a build on a regression. */
#include <math.h>

#include "report/compare/comparison.h"
#include "report/export/html/html.h"
#include "report/output/json.h"
#include "report/output/table.h"
#include "report/view.h"

/* Past this many rows, text lists only what is beyond noise. */
enum { USUAL_TEXT_ROWS = 25 };

/* So that a change of exactly the limit counts, however its division was rounded. */
#define ROUNDING_MARGIN 1e-9

struct diff_options {
    struct options shared;
    struct comparison_settings comparison;
    double fail_above;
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

/* Infinite for what cost nothing before, and NaN where there are no costs. */
static double percent_growth(const struct change *change)
{
    return 100 * change->cost_change / (double)change->cost[BEFORE].period;
}

/* Text. */

static void add_cost_cell(struct table *table, double cost, bool in_nanoseconds, bool with_sign)
{
    static const char *const units[2][5] = {{"", " k", " M", " G", " T"},
                                            {" ns", " us", " ms", " s", NULL}};
    const char *const *unit = units[in_nanoseconds];
    size_t step = 0;
    for (; fabs(cost) >= 1000 && step + 1 < COUNT_OF(units[0]) && unit[step + 1]; step++)
        cost /= 1000;
    table_add(table, STYLE_PLAIN, "%s%.*f%s", with_sign && cost > 0 ? "+" : "", step ? 1 : 0, cost,
              cost != 0 ? unit[step] : "");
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

static void add_text_row(struct table *table, const struct change *change, bool has_costs,
                         bool in_nanoseconds)
{
    for (int run = 0; run < RUN_COUNT; run++) {
        if (change->cost[run].samples)
            table_add(table, STYLE_PLAIN, "%.2f%%", change->percent[run]);
        else
            table_add(table, STYLE_DIM, "-");
    }
    add_change_cell(table, change_in_share(change), "", change->of_share);
    if (has_costs)
        add_cost_cell(table, change->cost_change, in_nanoseconds, true);
    else
        table_add(table, STYLE_DIM, "-");
    add_change_cell(table, percent_growth(change), "%", change->of_cost);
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
    table_add_column(&table, "File", COLUMN_NAME);
    for (int run = 0; run < RUN_COUNT; run++) {
        table_add(&table, STYLE_PLAIN, "%s", run_titles[run]);
        table_add(&table, STYLE_PLAIN, "%llu", (unsigned long long)event->total.cost[run].samples);
        add_cost_cell(&table, (double)event->total.cost[run].period,
                      is_timed(comparison, event, run), false);
        if (run == AFTER)
            add_change_cell(&table, percent_growth(&event->total), "%", event->total.of_cost);
        else
            table_add(&table, STYLE_PLAIN, "%s", "");
        table_add(&table, STYLE_PLAIN, "%s", options_of(comparison)->files.items[run]);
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
    table_add_column(&table, options->children ? "Function, with callees" : "Function",
                     COLUMN_NAME);

    size_t shown = 0, folded = 0;
    vec_for_each (const struct change, change, &event->functions) {
        if (!passes_limits(options, event, change))
            continue;
        if (options->limit || shown < USUAL_TEXT_ROWS || change->of_share.significant ||
            change->of_cost.significant) {
            add_text_row(&table, change, comparison->has_costs,
                         is_timed(comparison, event, BEFORE));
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
    output_text(out,
                comparison->events.count ? "* beyond sampling noise\n" : "Nothing to compare.\n");
}

/* JSON and CSV. */

static void write_json_change(struct json *json, const struct change *change, bool with_share)
{
    for (int run = 0; run < RUN_COUNT; run++) {
        json_begin_object(json, run_titles[run]);
        json_unsigned(json, "samples", change->cost[run].samples);
        json_unsigned(json, "period", change->cost[run].period);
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
    json_number(json, "cost_change_percent", percent_growth(change));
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
    json_string(json, "file", options_of(comparison)->files.items[run]);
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
    vec_for_each (const struct event_change, event, &comparison->events) {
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
}

static void add_csv_row(struct table *table, const char *event, const struct change *change,
                        bool has_costs)
{
    table_add(table, STYLE_PLAIN, "%s", event);
    table_add(table, STYLE_PLAIN, "%s", change->name);
    table_add(table, STYLE_PLAIN, "%s", change->dso);
    for (int run = 0; run < RUN_COUNT; run++) {
        table_add(table, STYLE_PLAIN, "%llu", (unsigned long long)change->cost[run].samples);
        table_add(table, STYLE_PLAIN, "%llu", (unsigned long long)change->cost[run].period);
        table_add(table, STYLE_PLAIN, "%.4f", change->percent[run]);
    }
    table_add(table, STYLE_PLAIN, "%.4f", change_in_share(change));
    table_add(table, STYLE_PLAIN, "%s", change->of_share.significant ? "true" : "false");
    if (has_costs)
        table_add(table, STYLE_PLAIN, "%.0f", change->cost_change);
    else
        table_add(table, STYLE_PLAIN, "%s", "");
    table_add(table, STYLE_PLAIN, "%s", change->of_cost.significant ? "true" : "false");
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
    vec_for_each (const struct event_change, event, &comparison->events)
        vec_for_each (const struct change, change, &event->functions)
            if (passes_limits(options_of(comparison), event, change))
                add_csv_row(&table, event->total.name, change, comparison->has_costs);
    table_write_csv(&table, out);
    table_deinit(&table);
}

/* The gate. It looks at every function, whatever --limit hides. */

static bool within_limit(const struct comparison *comparison, const struct diff_options *options)
{
    double limit = options->fail_above - ROUNDING_MARGIN;
    bool within = true;
    vec_for_each (const struct event_change, event, &comparison->events) {
        const struct change *total = &event->total;
        if (options->comparison.by_cost && total->of_cost.significant &&
            percent_growth(total) >= limit)
            within = fail("the total of %s grew by %.2f%%; the limit is %g%%", total->name,
                          percent_growth(total), options->fail_above);
        vec_for_each (const struct change, change, &event->functions)
            if (change->of_share.significant && change_in_share(change) >= limit)
                within = fail("%s grew from %.2f%% to %.2f%% of %s; the limit is %g points",
                              change->name, change->percent[BEFORE], change->percent[AFTER],
                              total->name, options->fail_above);
    }
    return within;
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

static enum exit_status diff(struct options *options)
{
    const struct diff_options *own = (const struct diff_options *)options;
    bool gated = own->comparison.gated, is_page = options->format == FORMAT_HTML;

    if (options->files.count != RUN_COUNT)
        return fail_usage("diff compares two recordings; run report diff BEFORE AFTER");
    if (!is_page && options->source.count)
        warn("diff ignores --source, except with --format html");
    if (!is_page && options->weigh_samples)
        warn("diff ignores --weight, except with --format html");

    /* The page says which names are missing, but a gate must not pass for want of them. */
    options->symbols.tools_optional = is_page && !gated;
    struct comparison comparison;
    enum exit_status status = STATUS_FAILED;
    if (comparison_init(&comparison, options, own->comparison) &&
        write_result(&comparison, options->format)) {
        for (int run = 0; run < RUN_COUNT; run++)
            analysis_print_notes(&comparison.runs[run]);
        status = !gated || within_limit(&comparison, own) ? STATUS_OK : STATUS_LIMIT_PASSED;
    }
    comparison_deinit(&comparison);
    return status;
}

static bool set_gate(void *field, const char *value, const char *option)
{
    struct diff_options *own = (void *)((char *)field - offsetof(struct diff_options, fail_above));
    own->comparison.gated = true;
    return cli_set_number(field, value, option);
}

/* clang-format off */
static const struct cli_option own_options[] = {
    {"fail-above", 0, "PERCENT", "exit 3 if a function's share grew by so many points, beyond sampling noise", set_gate, offsetof(struct diff_options, fail_above)},
    {"absolute", 0, NULL, "sort by cost; --fail-above also limits the total cost", cli_set_flag, offsetof(struct diff_options, comparison.by_cost)},
    OPTION_CHILDREN,
    OPTION_LIMIT("show at most N functions"),
    OPTION_PERCENT_LIMIT("hide functions under P percent in both runs"),
    OPTION_SOURCE,
    OPTION_WEIGHT,
};
/* clang-format on */

const struct view diff_view = {
    .name = "diff",
    .summary = "what changed between two recordings",
    .examples = "report diff before.data after.data --fail-above 2\n"
                "report diff before.data after.data --format html -o diff.html\n",
    .takes = TAKES_ALL,
    .own = CLI_OF(own_options),
    .options_size = sizeof(struct diff_options),
    .operands = "BEFORE AFTER",
    .formats = FORMAT_TEXT | FORMAT_JSON | FORMAT_CSV | FORMAT_HTML,
    .run = diff,
};
