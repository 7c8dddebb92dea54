/* A flame graph as a picture: no script, so that wikis and bug trackers show it. */
#include "common/utf8.h"
#include "report/export/encode.h"
#include "report/export/named_stacks.h"
#include "report/view.h"

/* In pixels. */
enum { WIDTH = 1200, MARGIN = 10, HEADING = 34, ROW = 17, LABEL_INSET = 3, BASELINE = 12 };
#define CHARACTER_WIDTH 6.7
#define NARROWEST_BOX 0.1

enum { SHORTEST_LABEL = 3 };

struct box {
    const char *name;
    size_t row;
    uint64_t start, weight;
};

struct graph {
    struct named_stacks named;
    bool inverted;
    double percent_limit, pixels_per_weight;
    VEC(struct box) boxes;
    size_t rows;
};

static void add_box(struct graph *graph, struct box box, uint64_t end)
{
    box.weight = end - box.start;
    if ((double)box.weight * graph->pixels_per_weight >= NARROWEST_BOX &&
        100 * (double)box.weight >= graph->percent_limit * (double)graph->named.total) {
        vec_push(&graph->boxes, box);
        graph->rows = MAX(graph->rows, box.row + 1);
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
            vec_push(&open, (struct box){name, .row = i + 1, .start = position});
        }
        previous = stack->names;
        position += stack->weight;
    }
    while (open.count)
        add_box(graph, open.items[--open.count], position);
    add_box(graph, (struct box){.name = "all"}, position);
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
        else if (character == '<' || character == '>')
            output_text(out, character == '<' ? "&lt;" : "&gt;");
        else
            output_bytes(out, text, size);
    }
}

/* Warm for functions, and the same for a name in every graph. Grey for what is no function. */
static void write_colour(struct output *out, const struct box *box, bool inverted)
{
    uint32_t hash = hash_bytes(box->name, strlen(box->name));
    if (box->row < (inverted ? 1U : 2U) || box->name[0] == '[')
        output_text(out, "#d3d7de");
    else
        output_format(out, "#%02x%02x%02x", 238 + hash % 18, 135 + (hash >> 8) % 80,
                      70 + (hash >> 16) % 40);
}

static void write_box(struct output *out, const struct graph *graph, const struct box *box,
                      const char *unit)
{
    double x = MARGIN + (double)box->start * graph->pixels_per_weight;
    double width = (double)box->weight * graph->pixels_per_weight;
    size_t y = HEADING + (graph->rows - 1 - box->row) * ROW;

    output_text(out, "<g><title>");
    write_xml_text(out, box->name, SIZE_MAX);
    output_format(out, " (%llu %s, %.2f%%)</title>", (unsigned long long)box->weight, unit,
                  100 * (double)box->weight / (double)graph->named.total);
    output_format(out, "<rect x=\"%.2f\" y=\"%zu\" width=\"%.2f\" height=\"%d\" rx=\"2\" fill=\"",
                  x, y, width > 2 ? width - 0.5 : width, ROW - 1);
    write_colour(out, box, graph->inverted);
    output_text(out, "\"/>");

    double room = (width - 2 * LABEL_INSET) / CHARACTER_WIDTH;
    if (room >= SHORTEST_LABEL) {
        output_format(out, "<text x=\"%.2f\" y=\"%zu\">", x + LABEL_INSET, y + BASELINE);
        write_xml_text(out, box->name, (size_t)room);
        output_text(out, "</text>");
    }
    output_text(out, "</g>\n");
}

static void write_heading(struct output *out, const struct event_total *event)
{
    output_format(out, "<text x=\"%d\" y=\"%d\" font-size=\"15\" font-family=\"sans-serif\">",
                  MARGIN, HEADING - BASELINE);
    if (event) {
        struct buffer name = {0};
        output_format(out, "%llu samples of ", (unsigned long long)event->weight.samples);
        write_xml_text(out, encode_printable(&name, event->name), SIZE_MAX);
        buffer_deinit(&name);
    } else {
        output_text(out, "No samples");
    }
    output_text(out, "</text>\n");
}

static void svg_write(struct analysis *analysis, struct output *out)
{
    const struct options *options = analysis->options;
    struct graph graph = {.inverted = options->callers, .percent_limit = options->percent_limit};
    named_stacks_init(&graph.named, analysis, '\0', graph.inverted);
    const struct named_stacks *named = &graph.named;
    const char *unit = NULL;
    if (named->total) {
        unit = named->by_samples ? "samples" : named->event->in_nanoseconds ? "ns" : "events";
        graph.pixels_per_weight = (WIDTH - 2 * MARGIN) / (double)named->total;
        lay_out(&graph);
    }

    size_t height = HEADING + graph.rows * ROW + MARGIN;
    output_format(out,
                  "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
                  "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%zu\" "
                  "viewBox=\"0 0 %d %zu\" font-family=\"monospace\" font-size=\"11\">\n"
                  "<style>g:hover rect { stroke: #000 }</style>\n"
                  "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
                  WIDTH, height, WIDTH, height);
    write_heading(out, named->event);
    vec_for_each (const struct box, box, &graph.boxes)
        write_box(out, &graph, box, unit);
    output_text(out, "</svg>\n");

    vec_deinit(&graph.boxes);
    named_stacks_deinit(&graph.named);
}

static const struct cli_option own_options[] = {
    OPTION_CALLERS,
    OPTION_PERCENT_LIMIT("leave out boxes under P percent"),
    OPTION_WEIGHT,
};

const struct view svg_view = {
    .name = "svg",
    .summary = "a flame graph",
    .examples = "report export -o flame.svg\n"
                "report export -o callers.svg --callers --percent-limit 1\n",
    .takes = TAKES_ALL,
    .own = CLI_OF(own_options),
    .suffix = ".svg",
    .write = svg_write,
    .needs = NEED_STACKS,
};
