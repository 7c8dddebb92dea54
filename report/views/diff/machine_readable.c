/* diff as JSON and CSV. */
#include <math.h>

#include "report/output/json.h"
#include "report/output/table.h"
#include "report/views/diff/formats.h"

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
        json_begin_object(json, side_title(run));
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

    json_begin_object(json, side_title(run));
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

void diff_write_json(const struct comparison *comparison, struct output *out)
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

void diff_write_csv(const struct comparison *comparison, struct output *out)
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
