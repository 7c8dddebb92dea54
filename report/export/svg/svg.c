/* A flame graph that is a whole picture without its script, since wikis and bug trackers run none.
 * explore.js adds zoom and search, from each box's data- attributes. */
#include <inttypes.h>

#include "common/embedded.h"
#include "common/utf8.h"
#include "report/export/encode.h"
#include "report/export/filters.h"
#include "report/export/named_stacks.h"
#include "report/names/pieces.h"
#include "report/names/short_names.h"
#include "report/output/amount.h"
#include "report/view.h"

extern const struct embedded_file picture_script[], picture_style[];

/* In pixels. */
enum { WIDTH = 1200, MARGIN = 10, HEADING = 34, ROW = 17, LABEL_INSET = 3, BASELINE = 12 };
#define CHARACTER_WIDTH 6.7
#define NARROWEST_BOX 0.1

enum { SHORTEST_LABEL = 3 };

struct box {
    const char *name, *label; /* Full, and as it is shown. */
    bool is_thread;
    size_t row;
    uint64_t start, weight;
};

struct graph {
    struct named_stacks named;
    VEC(const char *) labels; /* For each name. */
    bool inverted;
    double percent_limit, pixels_per_weight;
    VEC(struct box) boxes;
    bool lacks_boxes;
    size_t top, rows;
};

static void add_box(struct graph *graph, struct box box, uint64_t end)
{
    box.weight = end - box.start;
    if ((double)box.weight * graph->pixels_per_weight >= NARROWEST_BOX &&
        100 * (double)box.weight >= graph->percent_limit * (double)graph->named.total) {
        vec_push(&graph->boxes, box);
        graph->rows = MAX(graph->rows, box.row + 1);
    } else {
        graph->lacks_boxes = true;
    }
}

/* The stacks are sorted, so a box stays open until a stack comes that does not pass through it. */
static void lay_out(struct graph *graph)
{
    const struct named_stacks *named = &graph->named;
    VEC(struct box) open = {0};
    const uint32_t *previous = NULL;
    uint64_t position = 0;

    vec_for_each (const struct named_stack, stack, &named->stacks) {
        size_t shared = 0;
        while (shared < MIN(open.count, stack->count) && previous[shared] == stack->names[shared])
            shared++;
        while (open.count > shared)
            add_box(graph, open.items[--open.count], position);
        for (size_t i = shared; i < stack->count; i++) {
            const char *name = (const char *)named->names.items[stack->names[i]].data;
            bool is_thread = i == (graph->inverted ? stack->count - 1 : 0);
            const char *label = is_thread ? name : graph->labels.items[stack->names[i]];
            vec_push(&open, (struct box){name, label, is_thread, .row = i + 1, .start = position});
        }
        previous = stack->names;
        position += stack->weight;
    }
    while (open.count)
        add_box(graph, open.items[--open.count], position);
    add_box(graph, (struct box){.name = "all", .label = "all"}, position);
    vec_deinit(&open);
}

/* Writes at most `room` characters of printable UTF-8, the last an ellipsis if there are more. */
static void write_xml_text(struct output *out, const char *text, size_t room)
{
    for (size_t left = strlen(text), size; left; text += size, left -= size) {
        uint32_t character;
        size = utf8_decode(text, left, &character);
        if (--room == 0 && size < left) {
            output_text(out, "&#x2026;");
            return;
        }
        if (character == '&')
            output_text(out, "&amp;");
        else if (character == '"')
            output_text(out, "&quot;");
        else if (character == '<' || character == '>')
            output_text(out, character == '<' ? "&lt;" : "&gt;");
        else
            output_bytes(out, text, size);
    }
}

static size_t count_characters(const char *text)
{
    size_t count = 0;
    for (; *text; text++)
        count += (*text & 0xc0) != 0x80;
    return count;
}

static const char *last_part(const char *label)
{
    for (const char *inner; (inner = name_skip_scope(label));)
        label = inner;
    return label;
}

/* Scopes go first, from the outermost. */
static void write_label(struct output *out, const char *label, size_t room)
{
    const char *last = last_part(label);
    size_t count = count_characters(label);
    if (count > room && count_characters(last) >= room) {
        label = last;
    } else if (count > room) {
        output_text(out, "&#x2026;");
        for (; count >= room; count -= (*label & 0xc0) != 0x80)
            label++;
    }
    write_xml_text(out, label, room);
}

static void write_attribute(struct output *out, const char *name, const char *text)
{
    output_format(out, " %s=\"", name);
    write_xml_text(out, text, SIZE_MAX);
    output_char(out, '"');
}

/* Warm for functions, and the same for a name in every graph. Grey for what is no function. */
static void write_colour(struct output *out, const struct box *box)
{
    uint32_t hash = hash_bytes(box->name, strlen(box->name));
    if (!box->row || box->is_thread || box->name[0] == '[')
        output_text(out, "#d3d7de");
    else
        output_format(out, "#%02x%02x%02x", 238 + hash % 18, 135 + (hash >> 8) % 80,
                      70 + (hash >> 16) % 40);
}

static void write_title(struct output *out, const struct named_stacks *named, const struct box *box)
{
    bool is_timed = named->event->in_nanoseconds;
    char text[AMOUNT_TEXT_SIZE];
    output_text(out, "<title>");
    write_xml_text(out, box->name, SIZE_MAX);
    if (named->by_samples)
        output_format(out, " (%" PRIu64 " samples", box->weight);
    else
        output_format(out, " (%s%s", amount_text((double)box->weight, is_timed, text),
                      is_timed ? "" : " events");
    output_format(out, ", %.2f%%)</title>", 100 * (double)box->weight / (double)named->total);
}

static void write_box(struct output *out, const struct graph *graph, const struct box *box)
{
    double x = (double)MARGIN + (double)box->start * graph->pixels_per_weight;
    double width = (double)box->weight * graph->pixels_per_weight;
    size_t y = graph->top + (graph->rows - 1 - box->row) * ROW;

    output_format(out, "<g data-box=\"%zu %" PRIu64 " %" PRIu64 "\"%s", box->row, box->start,
                  box->weight, !box->row || box->is_thread ? " class=\"label\"" : "");
    if (strcmp(box->label, box->name) != 0)
        write_attribute(out, "data-name", box->label);
    if (last_part(box->label) != box->label)
        write_attribute(out, "data-last", last_part(box->label));
    output_char(out, '>');
    write_title(out, &graph->named, box);
    output_format(out, "<rect x=\"%.2f\" y=\"%zu\" width=\"%.2f\" height=\"%d\" rx=\"2\" fill=\"",
                  x, y, width > 2 ? width - 0.5 : width, ROW - 1);
    write_colour(out, box);
    output_text(out, "\"/>");

    double room = (width - 2 * LABEL_INSET) / CHARACTER_WIDTH;
    if (room >= (double)SHORTEST_LABEL) {
        output_format(out, "<text x=\"%.2f\" y=\"%zu\">", x + (double)LABEL_INSET, y + BASELINE);
        write_label(out, box->label, (size_t)room);
        output_text(out, "</text>");
    }
    output_text(out, "</g>\n");
}

static void write_heading(struct output *out, const struct event_total *event, const char *filters)
{
    struct buffer text = {0};
    output_format(out, "<text x=\"%d\" y=\"%d\" font-size=\"15\" font-family=\"sans-serif\">",
                  MARGIN, HEADING - BASELINE);
    if (event) {
        output_format(out, "%" PRIu64 " samples of ", event->weight.samples);
        write_xml_text(out, encode_printable(&text, event->name), SIZE_MAX);
    } else {
        output_text(out, "No samples");
    }
    output_text(out, "</text>\n");
    if (*filters) {
        output_format(out, "<text x=\"%d\" y=\"%d\">Filtered by ", MARGIN, HEADING + ROW / 2);
        write_xml_text(out, encode_printable(&text, filters), SIZE_MAX);
        output_text(out, "</text>\n");
    }
    buffer_deinit(&text);
}

static void write_embedded(struct output *out, const char *tag, const struct embedded_file *file)
{
    output_format(out, "<%s><![CDATA[\n", tag);
    output_bytes(out, file->bytes, file->size);
    output_format(out, "]]></%s>\n", tag);
}

static void write_graph(struct output *out, const struct graph *graph, const char *filters)
{
    size_t height = graph->top + graph->rows * ROW + MARGIN;
    output_format(out,
                  "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
                  "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%zu\" "
                  "viewBox=\"0 0 %d %zu\" font-family=\"monospace\" font-size=\"11\"%s>\n",
                  WIDTH, height, WIDTH, height, graph->lacks_boxes ? " data-partial=\"\"" : "");
    write_embedded(out, "style", picture_style);
    output_text(out, "<rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n");
    write_heading(out, graph->named.event, filters);
    vec_for_each (const struct box, box, &graph->boxes)
        write_box(out, graph, box);
    write_embedded(out, "script", picture_script);
    output_text(out, "</svg>\n");
}

static void svg_write(struct analysis *analysis, struct output *out)
{
    const struct options *options = analysis->options;
    struct graph graph = {.inverted = options->callers, .percent_limit = options->percent_limit};
    named_stacks_init(&graph.named, analysis, '\0', graph.inverted);

    struct arena label_storage = {0};
    vec_for_each (const struct span, name, &graph.named.names)
        vec_push(&graph.labels, (const char *)name->data);
    if (!options->full_names)
        short_names_replace(graph.labels.items, graph.labels.count, &label_storage);
    if (graph.named.total) {
        graph.pixels_per_weight = (WIDTH - 2 * MARGIN) / (double)graph.named.total;
        lay_out(&graph);
    }

    struct buffer filters = {0};
    filters_describe(&filters, &options->filter);
    graph.top = filters.size ? HEADING + ROW : HEADING;
    write_graph(out, &graph, buffer_text(&filters));

    buffer_deinit(&filters);
    arena_deinit(&label_storage);
    vec_deinit(&graph.labels);
    vec_deinit(&graph.boxes);
    named_stacks_deinit(&graph.named);
}

static const struct cli_option own_options[] = {
    OPTION_CALLERS,
    OPTION_PERCENT_LIMIT("leave out boxes under P percent"),
    OPTION_WEIGHT,
    OPTION_FULL_NAMES,
};

const struct view svg_view = {
    .name = "svg",
    .summary = "a flame graph, with zoom and search in a browser",
    .examples = "report export -o flame.svg\n"
                "report export -o callers.svg --callers --percent-limit 1\n",
    .takes = TAKES_ALL,
    .own = CLI_OF(own_options),
    .suffix = ".svg",
    .write = svg_write,
    .needs = NEED_STACKS,
};
