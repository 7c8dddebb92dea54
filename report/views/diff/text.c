/* diff as text: for each event a table of its totals, and one of its functions. */
#include <math.h>

#include "report/output/amount.h"
#include "report/output/table.h"
#include "report/views/diff/formats.h"

/* Past this many rows, text lists only what is beyond noise. */
enum { USUAL_TEXT_ROWS = 25 };

#define INTERVAL_TITLE "95% interval"

static bool is_timed(const struct comparison *comparison, const struct event_change *event, int run)
{
    const struct event_total *total =
        &comparison->runs[run].profile.events.items[event->event[run]];
    return total->in_nanoseconds && total->weight.period;
}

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
        table_add(&table, STYLE_PLAIN, "%s", side_title(run));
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

void diff_write_text(const struct comparison *comparison, struct output *out)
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
