#include "report/disassembly/flow_graph.h"

#include "common/memory.h"
#include "common/text.h"

struct builder {
    struct flow_graph *graph;
    const struct listing *listing;
    bool *is_leader;
    uint32_t *block_of; /* For each leader. */
};

/* NO_ID unless an instruction of this function starts exactly there. */
static uint32_t instruction_at(const struct listing *listing, uint64_t address)
{
    uint32_t index = listing_find(listing, address);
    const struct instruction *found = index == NO_ID ? NULL : &listing->instructions.items[index];
    return found && found->address == address && !found->is_data ? index : NO_ID;
}

static bool ends_block(const struct instruction *instruction)
{
    return instruction->is_data ||
           (instruction->branch.kind != BRANCH_NONE && instruction->branch.kind != BRANCH_CALL);
}

static void mark_leader(struct builder *builder, uint64_t address)
{
    uint32_t index = instruction_at(builder->listing, address);
    if (index != NO_ID)
        builder->is_leader[index] = true;
}

static void find_blocks(struct builder *builder)
{
    const struct listing *listing = builder->listing;
    vec_for_each (const struct instruction, instruction, &listing->instructions)
        if (instruction->branch.kind == BRANCH_JUMP)
            mark_leader(builder, instruction->branch.target);
    vec_for_each (const struct table_jump, jump, &listing->table_jumps)
        mark_leader(builder, jump->to);

    for (uint32_t i = 0; i < listing->instructions.count; i++) {
        const struct instruction *instruction = &listing->instructions.items[i];
        if (instruction->is_data)
            continue;
        if (i == 0 || builder->is_leader[i] || ends_block(instruction - 1)) {
            builder->block_of[i] = (uint32_t)builder->graph->blocks.count;
            vec_push(&builder->graph->blocks, (struct basic_block){.first = i});
        }
        vec_last(&builder->graph->blocks)->count++;
    }
}

/* False if the target lies outside the function. */
static bool add_edge(struct builder *builder, uint32_t from, uint64_t target, enum edge_kind kind)
{
    uint32_t index = instruction_at(builder->listing, target);
    if (index != NO_ID)
        vec_push(&builder->graph->edges, (struct flow_edge){from, builder->block_of[index], kind});
    return index != NO_ID;
}

static const struct instruction *last_of(const struct builder *builder, uint32_t block)
{
    const struct basic_block *found = &builder->graph->blocks.items[block];
    return &builder->listing->instructions.items[found->first + found->count - 1];
}

static void find_edges(struct builder *builder)
{
    const struct listing *listing = builder->listing;
    size_t jump = 0;

    for (uint32_t i = 0; i < builder->graph->blocks.count; i++) {
        struct basic_block *block = &builder->graph->blocks.items[i];
        const struct instruction *last = last_of(builder, i);
        enum branch_kind kind = last->branch.kind;

        bool has_next = last < vec_last(&listing->instructions);
        if (has_next && (!ends_block(last) || last->branch.conditional))
            add_edge(builder, i, last[1].address, EDGE_NEXT);

        bool stays = kind == BRANCH_JUMP && add_edge(builder, i, last->branch.target, EDGE_JUMP);
        for (; jump < listing->table_jumps.count &&
               listing->table_jumps.items[jump].from <= last->address;
             jump++)
            if (listing->table_jumps.items[jump].from == last->address)
                stays |= add_edge(builder, i, listing->table_jumps.items[jump].to, EDGE_TABLE);
        block->leaves =
            !stays && (kind == BRANCH_JUMP || kind == BRANCH_INDIRECT || kind == BRANCH_RETURN);
    }
}

/* What aligns the next block. On x86 that is `nopl`, `cs nopw`, `xchg %ax,%ax` or `int3`. */
static bool is_padding(const struct builder *builder, const struct basic_block *block)
{
    for (uint32_t i = block->first; i < block->first + block->count; i++) {
        const char *text = builder->listing->instructions.items[i].text;
        if (!strstr(text, "nop") && !strstr(text, "%ax,%ax") && !text_equals(text_of(text), "int3"))
            return false;
    }
    return true;
}

/* AArch64 and x86 keep their jump tables outside the code. A block that nothing leads to is then
 * most likely a case of the nearest such jump before it. */
static void guess_cases(struct builder *builder)
{
    struct flow_graph *graph = builder->graph;
    bool *is_reached = xcalloc(graph->blocks.count, sizeof *is_reached);
    vec_for_each (struct flow_edge, edge, &graph->edges)
        if (edge->kind != EDGE_NEXT || is_reached[edge->from] ||
            !is_padding(builder, &graph->blocks.items[edge->from]))
            is_reached[edge->to] = true;

    uint32_t dispatch = NO_ID;
    for (uint32_t i = 0; i < graph->blocks.count; i++) {
        struct basic_block *block = &graph->blocks.items[i];
        if (dispatch != NO_ID && !is_reached[i] && !is_padding(builder, block)) {
            vec_push(&graph->edges, (struct flow_edge){dispatch, i, EDGE_GUESSED});
            graph->blocks.items[dispatch].leaves = false;
        }
        if (block->leaves && last_of(builder, i)->branch.kind == BRANCH_INDIRECT)
            dispatch = i;
    }
    free(is_reached);
}

static int compare_edges(const void *left, const void *right)
{
    const struct flow_edge *a = left, *b = right;
    if (a->from != b->from)
        return ORDER(a->from, b->from);
    return a->to != b->to ? ORDER(a->to, b->to) : ORDER(a->kind, b->kind);
}

static void tidy_edges(struct flow_graph *graph)
{
    vec_sort(&graph->edges, compare_edges);
    size_t kept = 0;
    vec_for_each (struct flow_edge, edge, &graph->edges)
        if (!kept || edge->from != graph->edges.items[kept - 1].from ||
            edge->to != graph->edges.items[kept - 1].to)
            graph->edges.items[kept++] = *edge;
    graph->edges.count = kept;
}

static void weigh_blocks(struct flow_graph *graph, const struct listing *listing,
                         size_t event_count)
{
    graph->weights = xcalloc(graph->blocks.count * event_count, sizeof *graph->weights);
    for (size_t i = 0; i < graph->blocks.count; i++) {
        struct basic_block *block = &graph->blocks.items[i];
        block->weights = graph->weights + i * event_count;
        for (size_t at = block->first; at < block->first + block->count; at++)
            for (size_t event = 0; event < event_count; event++)
                weight_add(&block->weights[event],
                           instruction_weight(&listing->instructions.items[at], event));
    }
}

void flow_graph_init(struct flow_graph *graph, const struct listing *listing, size_t event_count)
{
    *graph = (struct flow_graph){0};
    size_t count = listing->instructions.count;
    struct builder builder = {graph, listing, xcalloc(count, sizeof(bool)),
                              xcalloc(count, sizeof(uint32_t))};
    find_blocks(&builder);
    find_edges(&builder);
    guess_cases(&builder);
    tidy_edges(graph);
    weigh_blocks(graph, listing, event_count);
    free(builder.is_leader);
    free(builder.block_of);
}

void flow_graph_deinit(struct flow_graph *graph)
{
    vec_deinit(&graph->blocks);
    vec_deinit(&graph->edges);
    free(graph->weights);
}
