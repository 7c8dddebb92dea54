/* annotate as text: a column of shares for each event, then the address and the instruction. */
#include <inttypes.h>

#include "common/memory.h"
#include "report/host/device_paths.h"
#include "report/names/short_names.h"
#include "report/views/annotate/annotation.h"

enum {
    CONTEXT = 3,       /* Instructions that stay on each side of a sampled one. */
    SHORTEST_FOLD = 3, /* A fold takes a line itself. */
    SHORT_FUNCTION = 40,
    SHARE_WIDTH = 8,
    NARROWEST_TEXT = 20,
};

struct annotator {
    const struct annotation *annotation;
    struct output *out;
    const struct listing *listing;
    const char *name; /* As it is shown. */
    unsigned address_width;
    size_t indent; /* Columns before an instruction's text. */
    const struct instruction *source_shown;
};

static size_t room_after(const struct output *out, size_t used)
{
    if (!out->columns)
        return 0;
    return out->columns > used + NARROWEST_TEXT ? out->columns - used : NARROWEST_TEXT;
}

static void write_line(struct output *out, enum style style, size_t used, const char *text)
{
    output_style(out, style);
    output_name_within(out, text, room_after(out, used));
    output_style(out, STYLE_PLAIN);
    output_char(out, '\n');
}

/* Events that the function has no samples of get no column. */
static bool has_column(const struct annotator *printer, size_t event)
{
    return printer->listing->weights[event].samples != 0;
}

static size_t event_count(const struct annotator *printer)
{
    return printer->annotation->profile->events.count;
}

/* One line for each event, in the order of the columns. */
static void write_heading(struct annotator *printer)
{
    const struct annotation *annotation = printer->annotation;
    struct output *out = printer->out;
    char *text = xformat("  in %s", annotation_binary(annotation, printer->listing)->name);
    size_t room = room_after(out, MIN(output_name_width(text), out->columns / 2));

    output_style(out, STYLE_BOLD);
    size_t used = annotation->full_names ? output_name_within(out, printer->name, room)
                                         : output_function_within(out, printer->name, room);
    write_line(out, STYLE_BOLD, used, text);
    free(text);

    printer->indent = 0;
    for (size_t event = 0; event < event_count(printer); event++) {
        const struct event_total *total = &annotation->profile->events.items[event];
        struct weight weight = printer->listing->weights[event];
        if (!has_column(printer, event))
            continue;
        text = xformat("%*s%s: %" PRIu64 " sample%s, %.2f%% of all", (int)printer->indent + 2, "",
                       total->name, weight.samples, weight.samples == 1 ? "" : "s",
                       weight_percent(weight, total->weight));
        write_line(printer->out, STYLE_PLAIN, 0, text);
        free(text);
        printer->indent += SHARE_WIDTH;
    }
}

static void write_source(struct annotator *printer, const struct instruction *instruction)
{
    const struct instruction *shown = printer->source_shown;
    if (!instruction->file ||
        (shown && shown->file == instruction->file && shown->line == instruction->line))
        return;
    printer->source_shown = instruction;

    const char *source = instruction->source ? instruction->source : "";
    char *text = xformat("%s:%" PRIu32 "%s%s", path_last_part(instruction->file), instruction->line,
                         source[0] ? "  " : "", source + strspn(source, " \t"));
    for (char *tab = strchr(text, '\t'); tab; tab = strchr(tab, '\t'))
        *tab = ' ';
    output_spaces(printer->out, printer->indent + 2);
    write_line(printer->out, STYLE_CYAN, printer->indent + 2, text);
    free(text);
}

/* `weights` may be NULL. */
static void write_shares(struct annotator *printer, const struct weight *weights)
{
    struct output *out = printer->out;
    for (size_t event = 0; event < event_count(printer); event++) {
        if (weights && weights[event].samples) {
            double percent = weight_percent(weights[event], printer->listing->weights[event]);
            output_style(out, style_of_percent(percent));
            output_format(out, "%*.2f%%", SHARE_WIDTH - 1, percent);
            output_style(out, STYLE_PLAIN);
        } else if (has_column(printer, event)) {
            output_spaces(out, SHARE_WIDTH);
        }
    }
}

/* An instruction's text, with the short form of the name in `bl 1234 <NAME+0x10>`. */
static void put_short_label(struct buffer *out, const char *text)
{
    const char *name = strstr(text, " <"), *end = strrchr(text, '>');
    if (!name || !end || end < name) {
        buffer_format(out, "%s", text);
        return;
    }
    name += strlen(" <");
    char *label = xstrndup(name, (size_t)(end - name)), *offset = strstr(label, "+0x");
    if (offset) {
        end = name + (offset - label);
        *offset = '\0';
    }
    buffer_put(out, text, (size_t)(name - text));
    short_name_put(out, label);
    buffer_format(out, "%s", end);
    free(label);
}

static void write_instruction(struct annotator *printer, const struct instruction *instruction)
{
    struct output *out = printer->out;
    write_source(printer, instruction);
    write_shares(printer, instruction->weights);
    output_hex(out, instruction->address, printer->address_width + 4);
    output_text(out, ":  ");

    struct buffer text = {0};
    if (!printer->annotation->full_names)
        put_short_label(&text, instruction->text);
    write_line(out, instruction->is_data ? STYLE_DIM : STYLE_PLAIN,
               printer->indent + printer->address_width + 7,
               text.size ? buffer_text(&text) : instruction->text);
    buffer_deinit(&text);
}

static void write_fold(struct annotator *printer, size_t count)
{
    output_spaces(printer->out, printer->indent + 4);
    output_style(printer->out, STYLE_DIM);
    output_format(printer->out, "... %zu lines without samples", count);
    output_style(printer->out, STYLE_PLAIN);
    output_char(printer->out, '\n');
    printer->source_shown = NULL;
}

/* The instructions from `first` to before `end` have no samples. */
static void write_cold(struct annotator *printer, size_t first, size_t end)
{
    const struct instruction *instructions = printer->listing->instructions.items;
    size_t count = printer->listing->instructions.count;
    size_t before = first ? CONTEXT : 0, after = end < count ? CONTEXT : 0;

    if (printer->annotation->fold && count > SHORT_FUNCTION &&
        end - first >= before + SHORTEST_FOLD + after) {
        for (size_t i = first; i < first + before; i++)
            write_instruction(printer, &instructions[i]);
        write_fold(printer, end - first - before - after);
        first = end - after;
    }
    for (size_t i = first; i < end; i++)
        write_instruction(printer, &instructions[i]);
}

static void write_places(struct annotator *printer)
{
    static const char label[] = "  no code: ";
    output_text(printer->out, label);
    write_line(printer->out, STYLE_PLAIN, strlen(label), printer->listing->problem);

    vec_for_each (const struct sampled_place, place, &printer->listing->places) {
        bool has_address = place->address != NO_ADDRESS;
        write_shares(printer, place->weights);
        output_format(printer->out, "    %s%" PRIx64 "\n", has_address ? "" : "file offset ",
                      has_address ? place->address : place->location);
    }
}

static void write_listing(struct annotator *printer)
{
    const struct listing *listing = printer->listing;
    write_heading(printer);
    if (listing->problem) {
        write_places(printer);
        return;
    }

    for (uint64_t rest = vec_last(&listing->instructions)->address; rest; rest >>= 4)
        printer->address_width++;
    size_t cold_from = 0;
    for (size_t i = 0; i < listing->instructions.count; i++) {
        if (!listing->instructions.items[i].weights)
            continue;
        write_cold(printer, cold_from, i);
        write_instruction(printer, &listing->instructions.items[i]);
        cold_from = i + 1;
    }
    write_cold(printer, cold_from, listing->instructions.count);
}

void annotation_write_text(const struct annotation *annotation, struct output *out)
{
    const struct listing *listings = annotation->listings->of_function.items;
    VEC(const char *) names = {0};
    struct arena storage = {0};

    vec_for_each (const struct listing, listing, &annotation->listings->of_function)
        vec_push(&names, annotation_function(annotation, listing)->name);
    if (!annotation->full_names)
        short_names_replace(names.items, names.count, &storage);
    for (size_t i = 0; i < names.count; i++) {
        if (i)
            output_char(out, '\n');
        write_listing(&(struct annotator){annotation, out, &listings[i], .name = names.items[i]});
    }
    vec_deinit(&names);
    arena_deinit(&storage);
}
