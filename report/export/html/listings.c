/* The code of the hottest functions. It carries no weights: each bucket names its instruction, so
 * that the page can add them up for any range of time. */
#include "common/memory.h"
#include "report/disassembly/flow_graph.h"
#include "report/disassembly/hot_functions.h"
#include "report/disassembly/lister.h"
#include "report/export/html/page.h"

enum { USUAL_FUNCTION_COUNT = 50, SOURCE_CONTEXT = 4 };

static void write_index(struct json *json, uint32_t index)
{
    json_signed(json, NULL, index == NO_ID ? -1 : (int64_t)index);
}

/* The instruction that a branch leads to, if that is in the same function. */
static uint32_t target_of(const struct listing *listing, const struct branch *branch)
{
    if (branch->kind != BRANCH_JUMP || !branch->has_target)
        return NO_ID;
    uint32_t index = listing_find(listing, branch->target);
    return index != NO_ID && listing->instructions.items[index].address == branch->target ? index
                                                                                          : NO_ID;
}

static void write_instructions(struct json *json, const struct listing *listing,
                               struct blob_set *files)
{
    json_begin_array(json, "instructions");
    vec_for_each (const struct instruction, instruction, &listing->instructions) {
        json_begin_array(json, NULL);
        json_hex(json, NULL, instruction->address);
        json_string(json, NULL, instruction->text);
        write_index(json,
                    instruction->file ? blob_set_intern_text(files, instruction->file) : NO_ID);
        json_unsigned(json, NULL, instruction->line);
        write_index(json, target_of(listing, &instruction->branch));
        json_end_array(json);
    }
    json_end_array(json);
}

static int compare_lines(const void *a, const void *b)
{
    return ORDER(*(const uint32_t *)a, *(const uint32_t *)b);
}

/* The lines that have instructions, and those around them that make them readable. */
static void write_source(struct json *json, struct listings *listings,
                         const struct listing *listing, const char *file)
{
    VEC(uint32_t) lines = {0};
    vec_for_each (const struct instruction, instruction, &listing->instructions)
        if (instruction->source && strcmp(instruction->file, file) == 0)
            vec_push(&lines, instruction->line);
    vec_sort(&lines, compare_lines);

    json_begin_object(json, NULL);
    json_string(json, "path", file);
    json_begin_array(json, "lines");
    uint32_t next = 1;
    vec_for_each (const uint32_t, line, &lines) {
        if (*line > next + SOURCE_CONTEXT)
            next = *line - SOURCE_CONTEXT;
        for (const char *text;
             next <= *line + SOURCE_CONTEXT && (text = listings_source_line(listings, file, next));
             next++) {
            json_begin_array(json, NULL);
            json_unsigned(json, NULL, next);
            json_string(json, NULL, text);
            json_end_array(json);
        }
    }
    json_end_array(json);
    json_end_object(json);
    vec_deinit(&lines);
}

static void write_blocks(struct json *json, const struct listing *listing, size_t event_count)
{
    struct flow_graph graph;
    flow_graph_init(&graph, listing, event_count);
    size_t edge = 0;

    json_begin_array(json, "blocks");
    for (uint32_t id = 0; id < graph.blocks.count; id++) {
        const struct basic_block *block = &graph.blocks.items[id];
        json_begin_object(json, NULL);
        json_unsigned(json, "first", block->first);
        json_unsigned(json, "count", block->count);
        json_bool(json, "leaves", block->leaves);
        json_begin_array(json, "next");
        bool guessed = false;
        for (; edge < graph.edges.count && graph.edges.items[edge].from == id; edge++) {
            json_unsigned(json, NULL, graph.edges.items[edge].to);
            guessed |= graph.edges.items[edge].kind == EDGE_GUESSED;
        }
        json_end_array(json);
        json_bool(json, "guessed", guessed);
        json_end_object(json);
    }
    json_end_array(json);
    flow_graph_deinit(&graph);
}

static void write_listing(struct json *json, struct listings *listings,
                          const struct listing *listing, size_t event_count)
{
    struct blob_set files = {0};
    write_instructions(json, listing, &files);
    json_begin_array(json, "sources");
    for (uint32_t file = 0; file < files.blobs.count; file++)
        write_source(json, listings, listing, blob_set_text(&files, file));
    json_end_array(json);
    write_blocks(json, listing, event_count);
    blob_set_deinit(&files);
}

/* The functions of a run that have samples of their own but no listing. */
struct unlisted {
    struct blob_set problems;
    struct key_set functions; /* Each is a problem and a function of the page. */
};

static void leave_out(struct unlisted *unlisted, uint32_t function, const char *problem)
{
    key_set_intern(&unlisted->functions, blob_set_intern_text(&unlisted->problems, problem),
                   function);
}

/* Why a function gets no listing when `chosen` others have one, for the caller to free; or NULL. */
static char *obstacle_for(const struct page *page, int run, const struct hot_function *hot,
                          size_t chosen)
{
    struct analysis *analysis = page->runs[run].analysis;
    const struct options *options = analysis->options;
    const struct function *function = &analysis->profile.functions.items[hot->function];
    char *obstacle = listing_obstacle(analysis->locator, &analysis->profile, function);

    if (obstacle)
        return obstacle;
    /* A comparison pools unnamed code, so no one listing could stand for it. */
    if (!function->named && (!function->size || page->comparison))
        return xstrdup("no symbol says where it begins and ends; pass the unstripped or debug file "
                       "with --binaries");
    if (hot->percent < options->percent_limit)
        return xformat("it has less than %g%% of the samples; export with a lower --percent-limit",
                       options->percent_limit);
    if (chosen >= (options->limit ? options->limit : USUAL_FUNCTION_COUNT))
        return xformat("it is not among the %zu hottest functions; export with a higher --limit, "
                       "or use report annotate --symbol",
                       chosen);
    return NULL;
}

static void list_functions(struct listings *listings, struct unlisted *unlisted, struct page *page,
                           int run)
{
    struct analysis *analysis = page->runs[run].analysis;
    const struct options *options = analysis->options;
    hot_functions hot = hot_functions_find(&analysis->profile, NULL);
    VEC(uint32_t) chosen = {0};
    vec_for_each (const struct hot_function, candidate, &hot) {
        char *obstacle = obstacle_for(page, run, candidate, chosen.count);
        if (obstacle)
            leave_out(unlisted, page_function(page, run, candidate->function), obstacle);
        else
            vec_push(&chosen, candidate->function);
        free(obstacle);
    }
    struct listing_inputs from = {&analysis->profile, analysis->locator, analysis->namer,
                                  &options->symbols, &options->source};
    listings_init(listings, from, chosen.items, chosen.count);
    vec_deinit(&chosen);
    vec_deinit(&hot);
}

/* Takes `unlisted`. */
static void write_unlisted(struct json *json, struct unlisted *unlisted)
{
    json_begin_object(json, NULL);
    json_begin_array(json, "problems");
    for (uint32_t id = 0; id < unlisted->problems.blobs.count; id++)
        json_string(json, NULL, blob_set_text(&unlisted->problems, id));
    json_end_array(json);
    json_begin_array(json, "functions");
    vec_for_each (const struct key_pair, key, &unlisted->functions.keys) {
        json_begin_array(json, NULL);
        json_unsigned(json, NULL, key->b);
        json_unsigned(json, NULL, key->a);
        json_end_array(json);
    }
    json_end_array(json);
    json_end_object(json);
    blob_set_deinit(&unlisted->problems);
    key_set_deinit(&unlisted->functions);
}

/* A function's listing, and the number that its first instruction has in the page. */
struct placed_listing {
    const struct listing *listing;
    uint32_t first;
};

static void number_instructions(struct page_run *run, const struct placed_listing *of_function)
{
    struct profile *profile = &run->analysis->profile;
    for (size_t i = 0; i < profile->buckets.count; i++) {
        const struct frame *frame = listing_sampled_frame(profile, &profile->buckets.items[i]);
        struct placed_listing placed = of_function[frame->function];
        uint32_t index = placed.listing ? listing_find(placed.listing, frame->address) : NO_ID;
        if (index != NO_ID)
            run->instructions[i] = placed.first + index;
    }
}

void page_write_listings(struct page *page, struct json *json)
{
    struct unlisted unlisted[RUN_COUNT] = {0};
    uint32_t first = 0;
    json_begin_array(json, "listings");
    for (int run = 0; run < page->run_count; run++) {
        const struct profile *profile = &page->runs[run].analysis->profile;
        struct placed_listing *of_function = xcalloc(profile->functions.count, sizeof *of_function);
        struct listings listings;
        list_functions(&listings, &unlisted[run], page, run);

        vec_for_each (const struct listing, listing, &listings.of_function) {
            uint32_t function = page_function(page, run, listing->function);
            if (listing->problem) {
                leave_out(&unlisted[run], function, listing->problem);
                continue;
            }
            json_begin_object(json, NULL);
            json_signed(json, "run", run);
            json_unsigned(json, "function", function);
            json_unsigned(json, "first", first);
            write_listing(json, &listings, listing, profile->events.count);
            json_end_object(json);
            of_function[listing->function] = (struct placed_listing){listing, first};
            first += (uint32_t)listing->instructions.count;
        }
        number_instructions(&page->runs[run], of_function);
        listings_deinit(&listings);
        free(of_function);
    }
    json_end_array(json);

    json_begin_array(json, "unlisted");
    for (int run = 0; run < page->run_count; run++)
        write_unlisted(json, &unlisted[run]);
    json_end_array(json);
}
