/* annotate as JSON and as CSV. Neither folds anything. */
#include <inttypes.h>

#include "report/views/annotate/annotation.h"
#include "report/views/weights.h"

/* The sums over all events, then each event's part of `wholes`, or of the profile if that is NULL.
 */
static void write_weights(const struct profile *profile, struct json *json,
                          const struct weight *weights, const struct weight *wholes)
{
    struct weight sum = {0};
    for (size_t event = 0; weights && event < profile->events.count; event++)
        weight_add(&sum, weights[event]);
    json_unsigned(json, "samples", sum.samples);
    json_unsigned(json, "period", sum.period);
    if (!weights)
        return;

    json_begin_array(json, "events");
    for (size_t event = 0; event < profile->events.count; event++) {
        const struct event_total *total = &profile->events.items[event];
        json_begin_object(json, NULL);
        json_string(json, "name", total->name);
        weight_write_json(json, weights[event], wholes ? wholes[event] : total->weight, false);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_line(const struct profile *profile, struct json *json,
                       const struct listing *listing, const struct instruction *instruction)
{
    json_begin_object(json, NULL);
    json_hex(json, "address", instruction->address);
    json_string(json, "text", instruction->text);
    write_weights(profile, json, instruction->weights, listing->weights);
    if (instruction->is_data)
        json_bool(json, "data", true);
    if (instruction->file) {
        json_string(json, "file", instruction->file);
        json_unsigned(json, "line", instruction->line);
    }
    if (instruction->source)
        json_string(json, "source", instruction->source);
    json_end_object(json);
}

static void write_places(const struct profile *profile, struct json *json,
                         const struct listing *listing)
{
    json_begin_array(json, "places");
    vec_for_each (const struct sampled_place, place, &listing->places) {
        json_begin_object(json, NULL);
        if (place->address != NO_ADDRESS)
            json_hex(json, "address", place->address);
        else
            json_hex(json, "file_offset", place->location);
        write_weights(profile, json, place->weights, listing->weights);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_functions(const struct annotation *annotation, struct json *json, bool listed)
{
    vec_for_each (const struct listing, listing, &annotation->listings->of_function) {
        if ((listing->problem == NULL) != listed)
            continue;
        json_begin_object(json, NULL);
        json_string(json, "symbol", annotation_function(annotation, listing)->name);
        json_string(json, "dso", annotation_binary(annotation, listing)->path);
        write_weights(annotation->profile, json, listing->weights, NULL);
        if (listed) {
            json_begin_array(json, "lines");
            vec_for_each (const struct instruction, instruction, &listing->instructions)
                write_line(annotation->profile, json, listing, instruction);
            json_end_array(json);
        } else {
            json_string(json, "reason", listing->problem);
            write_places(annotation->profile, json, listing);
        }
        json_end_object(json);
    }
}

void annotation_write_json(const struct annotation *annotation, struct output *out)
{
    struct json json = {.out = out};

    json_begin_object(&json, NULL);
    json_begin_array(&json, "functions");
    write_functions(annotation, &json, true);
    json_end_array(&json);
    json_begin_array(&json, "without_code");
    write_functions(annotation, &json, false);
    json_end_array(&json);
    json_end_object(&json);
}

static void add_rows(const struct annotation *annotation, struct table *table,
                     const struct listing *listing, size_t event)
{
    vec_for_each (const struct instruction, instruction, &listing->instructions) {
        table_add(table, STYLE_PLAIN, "%s", annotation->profile->events.items[event].name);
        table_add(table, STYLE_PLAIN, "%s", annotation_binary(annotation, listing)->path);
        table_add(table, STYLE_PLAIN, "%s", annotation_function(annotation, listing)->name);
        table_add(table, STYLE_PLAIN, "0x%" PRIx64, instruction->address);
        table_add(table, STYLE_PLAIN, "%s", instruction->text);
        weight_add_cells(table, instruction_weight(instruction, event), listing->weights[event]);
        if (instruction->file)
            table_add(table, STYLE_PLAIN, "%s:%" PRIu32, instruction->file, instruction->line);
        else
            table_add(table, STYLE_PLAIN, "%s", "");
    }
}

void annotation_write_csv(const struct annotation *annotation, struct output *out)
{
    static const char *const titles[] = {"event", "dso", "symbol", "address", "text"};
    struct table table = {0};
    for (size_t i = 0; i < COUNT_OF(titles); i++)
        table_add_column(&table, titles[i], COLUMN_NAME);
    weight_add_columns(&table, false);
    table_add_column(&table, "srcline", COLUMN_NAME);

    vec_for_each (const struct listing, listing, &annotation->listings->of_function)
        for (size_t event = 0; event < annotation->profile->events.count; event++)
            if (listing->weights[event].samples)
                add_rows(annotation, &table, listing, event);
    table_write_csv(&table, out);
    table_deinit(&table);
}
