#include "report/views/weights.h"

#include <inttypes.h>

void event_heading_write(struct output *out, const struct event_total *event, bool first)
{
    struct weight weight = event->weight;

    if (!first)
        output_char(out, '\n');
    output_style(out, STYLE_BOLD);
    output_name_within(out, event->name, out->columns / 2);
    output_style(out, STYLE_PLAIN);
    output_format(out, ": %" PRIu64 " sample%s", weight.samples, weight.samples == 1 ? "" : "s");
    if (event->in_nanoseconds)
        output_format(out, ", %.3f s", (double)weight.period / NANOSECONDS_PER_SECOND);
    else if (weight.period != weight.samples)
        output_format(out, ", %" PRIu64 " events", weight.period);
    output_char(out, '\n');
}

void event_heading_begin_json(struct json *json, const struct event_total *event)
{
    json_begin_object(json, NULL);
    json_string(json, "name", event->name);
    json_unsigned(json, "samples", event->weight.samples);
    json_unsigned(json, "period", event->weight.period);
}

void weight_write_json(struct json *json, struct weight part, struct weight total, bool self)
{
    json_unsigned(json, self ? "self_samples" : "samples", part.samples);
    json_unsigned(json, self ? "self_period" : "period", part.period);
    json_number(json, self ? "self_percent" : "percent", weight_percent(part, total));
}

void weight_add_columns(struct table *table, bool self)
{
    table_add_column(table, self ? "self_samples" : "samples", COLUMN_NUMBER);
    table_add_column(table, self ? "self_period" : "period", COLUMN_NUMBER);
    table_add_column(table, self ? "self_percent" : "percent", COLUMN_NUMBER);
}

void weight_add_cells(struct table *table, struct weight part, struct weight total)
{
    table_add(table, STYLE_PLAIN, "%" PRIu64, part.samples);
    table_add(table, STYLE_PLAIN, "%" PRIu64, part.period);
    table_add(table, STYLE_PLAIN, "%.4f", weight_percent(part, total));
}
