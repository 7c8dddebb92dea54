#include <inttypes.h>

#include "common/memory.h"
#include "report/names/short_names.h"
#include "report/view.h"
#include "report/views/tree/call_tree.h"
#include "report/views/weights.h"

#define TEXT_PERCENT_LIMIT 0.5

enum { SHARES_WIDTH = 18, GUIDE_WIDTH = 2, MOST_GUIDES = 64, NARROWEST_NAME = 30 };

enum { CSV_CELLS_HELD = 1 << 14 };

typedef VEC(struct call_node) call_tree;

/* The JSON of the last weight of some kind. Nodes in a row mostly have the same. */
struct weight_memo {
    struct weight weight;
    struct output text;
};

struct tree {
    struct analysis *analysis;
    struct output *out;
    const struct event_total *event; /* The one being written. */

    uint32_t open_nodes;
    struct output *function_texts;
    struct weight_memo total, self, no_self;

    struct table table;
};

static void walk(struct tree *tree, double usual_limit, call_node_visitor *visit, void *context)
{
    const struct options *options = tree->analysis->options;
    const struct profile *profile = &tree->analysis->profile;
    struct call_tree_settings settings = {
        .callers = options->callers,
        .percent_limit = options->percent_limit < 0 ? usual_limit : options->percent_limit,
        .root_limit = options->limit,
    };

    call_tree_walk(profile, (uint32_t)(tree->event - profile->events.items),
                   &tree->analysis->filter, &settings, visit, context);
}

static const struct function *function_of(const struct tree *tree, const struct call_node *node)
{
    return &tree->analysis->profile.functions.items[node->function];
}

static const struct binary *binary_of(const struct tree *tree, const struct call_node *node)
{
    return tree->analysis->profile.binaries.items[function_of(tree, node)->binary];
}

static void write_share(struct output *out, struct weight part, struct weight total)
{
    double percent = weight_percent(part, total);

    output_style(out, part.samples ? style_of_percent(percent) : STYLE_DIM);
    output_format(out, "%6.2f%%", percent);
    output_style(out, STYLE_PLAIN);
    output_spaces(out, 2);
}

/* A tree too deep for the screen stops moving right, and gives the level as a number. Returns the
 * columns used. */
static size_t write_guides(struct output *out, const struct call_node *node, bool *continues)
{
    size_t most = MOST_GUIDES;
    if (out->columns) {
        size_t taken = SHARES_WIDTH + NARROWEST_NAME;
        most = out->columns > taken ? MIN((out->columns - taken) / GUIDE_WIDTH, most) : 0;
    }
    size_t guides = MIN(node->level, most);
    char level[16] = "";

    if (node->level <= most)
        continues[node->level] = !node->is_last;
    else
        snprintf(level, sizeof level, "(%" PRIu32 ") ", node->level);

    output_style(out, STYLE_DIM);
    for (size_t i = 1; i <= guides; i++) {
        if (i == node->level)
            output_text(out, node->is_last ? "`-" : "|-");
        else
            output_text(out, continues[i] ? "| " : "  ");
    }
    output_text(out, level);
    output_style(out, STYLE_PLAIN);
    return GUIDE_WIDTH * guides + strlen(level);
}

/* The name to show for each function that is in the tree. The caller frees the array. */
static const char **name_nodes(const struct tree *tree, const call_tree *nodes,
                               struct arena *storage)
{
    size_t count = tree->analysis->profile.functions.count;
    const char **names = xcalloc(count, sizeof(char *));

    for (size_t i = 0; i < count; i++)
        names[i] = "";
    vec_for_each (const struct call_node, node, nodes)
        names[node->function] = function_of(tree, node)->name;
    if (!tree->analysis->options->full_names)
        short_names_replace(names, count, storage);
    return names;
}

static void write_nodes(struct tree *tree, const call_tree *nodes)
{
    const struct event_total *event = tree->event;
    struct output *out = tree->out;
    bool continues[MOST_GUIDES + 1] = {false}, callers = tree->analysis->options->callers;

    event_heading_write(out, event, event == tree->analysis->profile.events.items);
    if (nodes->count == 0)
        return;
    output_style(out, STYLE_BOLD);
    output_text(out, callers ? "  Total  Function, callers below" : "  Total     Self  Function");
    output_style(out, STYLE_PLAIN);
    output_char(out, '\n');

    struct arena storage = {0};
    const char **names = name_nodes(tree, nodes, &storage);
    vec_for_each (const struct call_node, node, nodes) {
        write_share(out, node->weight, event->weight);
        if (!callers)
            write_share(out, node->self, event->weight);
        size_t used = SHARES_WIDTH + write_guides(out, node, continues);
        size_t room = out->columns > used ? out->columns - used : 1;
        if (tree->analysis->options->full_names)
            output_name_within(out, names[node->function], out->columns ? room : 0);
        else
            output_function_within(out, names[node->function], out->columns ? room : 0);
        output_char(out, '\n');
    }
    free((void *)names);
    arena_deinit(&storage);
}

static void keep_node(void *nodes, const struct call_node *node)
{
    vec_push((call_tree *)nodes, *node);
}

/* Short names depend on one another, so text needs all its nodes first. */
static void write_text(struct tree *tree)
{
    vec_for_each (const struct event_total, event, &tree->analysis->profile.events) {
        call_tree nodes = {0};
        tree->event = event;
        walk(tree, TEXT_PERCENT_LIMIT, keep_node, &nodes);
        write_nodes(tree, &nodes);
        vec_deinit(&nodes);
    }
}

static void close_nodes(struct tree *tree, uint32_t level)
{
    for (; tree->open_nodes > level; tree->open_nodes--)
        output_text(tree->out, "]}");
}

static void write_json_weight(struct tree *tree, struct weight_memo *memo, struct weight weight)
{
    struct output *text = &memo->text;

    if (text->at == text->block || weight_order(weight, memo->weight) != 0) {
        memo->weight = weight;
        text->at = text->block;
        weight_write_json(&(struct json){text, .depth = 1, .after_value = true}, weight,
                          tree->event->weight, memo != &tree->total);
    }
    output_bytes(tree->out, text->block, output_held(text).size);
}

/* There can be tens of millions, so each is put together from texts that are made once. */
static void write_json_node(void *context, const struct call_node *node)
{
    struct tree *tree = context;
    struct output *names = &tree->function_texts[node->function];

    if (!names->block) {
        struct json members = {.out = names};
        json_begin_object(&members, NULL);
        json_string(&members, "symbol", function_of(tree, node)->name);
        json_string(&members, "dso", binary_of(tree, node)->path);
    }
    bool has_sibling_before = tree->open_nodes > node->level;
    close_nodes(tree, node->level);
    if (has_sibling_before)
        output_char(tree->out, ',');
    output_bytes(tree->out, names->block, output_held(names).size);
    write_json_weight(tree, &tree->total, node->weight);
    write_json_weight(tree, node->self.samples ? &tree->self : &tree->no_self, node->self);
    output_text(tree->out, ",\"children\":[");
    tree->open_nodes++;
}

static void forget(struct weight_memo *memo)
{
    free(memo->text.block);
    *memo = (struct weight_memo){0};
}

static void write_json(struct tree *tree)
{
    const struct profile *profile = &tree->analysis->profile;
    struct json *json = &(struct json){.out = tree->out};

    tree->function_texts = xcalloc(profile->functions.count, sizeof(struct output));
    json_begin_object(json, NULL);
    json_begin_array(json, "events");
    vec_for_each (const struct event_total, event, &profile->events) {
        tree->event = event;
        event_heading_begin_json(json, event);
        json_begin_array(json, "roots");
        walk(tree, 0, write_json_node, tree);
        close_nodes(tree, 0);
        json_end_array(json);
        json_end_object(json);
        forget(&tree->total);
        forget(&tree->self);
        forget(&tree->no_self);
    }
    json_end_array(json);
    json_end_object(json);
    for (size_t i = 0; i < profile->functions.count; i++)
        free(tree->function_texts[i].block);
    free(tree->function_texts);
}

static void write_csv_node(void *context, const struct call_node *node)
{
    struct tree *tree = context;

    table_add(&tree->table, STYLE_PLAIN, "%s", tree->event->name);
    table_add(&tree->table, STYLE_PLAIN, "%" PRIu32, node->level);
    table_add(&tree->table, STYLE_PLAIN, "%s", binary_of(tree, node)->path);
    table_add(&tree->table, STYLE_PLAIN, "%s", function_of(tree, node)->name);
    weight_add_cells(&tree->table, node->weight, tree->event->weight);
    weight_add_cells(&tree->table, node->self, tree->event->weight);
    if (tree->table.cells.count >= CSV_CELLS_HELD)
        table_write_csv(&tree->table, tree->out);
}

static void write_csv(struct tree *tree)
{
    table_add_column(&tree->table, "event", COLUMN_NAME);
    table_add_column(&tree->table, "level", COLUMN_NUMBER);
    table_add_column(&tree->table, "dso", COLUMN_NAME);
    table_add_column(&tree->table, "symbol", COLUMN_NAME);
    weight_add_columns(&tree->table, false);
    weight_add_columns(&tree->table, true);
    vec_for_each (const struct event_total, event, &tree->analysis->profile.events) {
        tree->event = event;
        walk(tree, 0, write_csv_node, tree);
    }
    table_write_csv(&tree->table, tree->out);
    table_deinit(&tree->table);
}

static bool lacks_stacks(const struct profile *profile)
{
    vec_for_each (const struct bucket, bucket, &profile->buckets)
        if (profile->endings.items[bucket->ending].end != STACK_NONE)
            return false;
    return profile->buckets.count > 0;
}

static void write_result(struct analysis *analysis, struct output *out)
{
    struct tree tree = {.analysis = analysis, .out = out};
    enum format format = analysis->options->format;

    (format == FORMAT_JSON ? write_json : format == FORMAT_CSV ? write_csv : write_text)(&tree);
    output_flush(out);
    if (lacks_stacks(&analysis->profile))
        note("the recording has no call stacks; record with -g");
}

static const struct cli_option own_options[] = {
    OPTION_CALLERS,
    OPTION_FULL_NAMES,
    OPTION_LIMIT("show at most N roots"),
    OPTION_PERCENT_LIMIT("hide branches under P percent; default 0.5 in text"),
};

const struct view tree_view = {
    .name = "tree",
    .summary = "what each function calls, or with --callers what calls it",
    .examples = "report tree --symbol main --percent-limit 5\n"
                "report tree --callers --limit 3\n",
    .takes = TAKES_ALL,
    .own = CLI_OF(own_options),
    .formats = FORMAT_TEXT | FORMAT_JSON | FORMAT_CSV,
    .write = write_result,
    .needs = NEED_STACKS | NEED_ALL_FUNCTIONS,
};
