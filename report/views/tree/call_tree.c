#include "report/views/tree/call_tree.h"

#include "common/memory.h"

/* Sorted paths point all over the stacks, so their frames are asked for this far ahead. */
enum { PATHS_AHEAD = 16 };

/* What is left of one bucket's stack on the way down the tree. */
struct stack_path {
    const uint32_t *frame;
    uint32_t left;     /* Frames, with the one at `frame`. */
    uint32_t function; /* Of the frame that it has just passed. */
    struct weight weight;
};

/* A node, and the paths that go on from it, which lie side by side. */
struct subtree {
    struct call_node node;
    const char *name;
    size_t first_path, path_count;
};

struct builder {
    const struct profile *profile;
    const struct call_tree_settings *settings;
    struct weight total;
    uint32_t *function_of_frame;
    uint32_t *branch_of_function; /* In `waiting`, while paths are being split; else NO_ID. */
    VEC(struct stack_path) paths, moved;
    VEC(struct subtree) waiting; /* The last is visited next. */
};

/* Merged recordings can hold a function once for each of its builds. */
static uint32_t *merge_functions(const struct profile *profile)
{
    uint32_t *merged = xcalloc(profile->frames.count, sizeof *merged);
    KEY_MAP(uint32_t) first_of_name = {0};

    for (uint32_t frame = 0; frame < profile->frames.count; frame++)
        merged[frame] =
            *key_map_at(&first_of_name, (uintptr_t)profile_frame_binary(profile, frame)->path,
                        (uintptr_t)profile_frame_function(profile, frame)->name,
                        profile->frames.items[frame].function);
    key_map_deinit(&first_of_name);
    return merged;
}

static void advance(const struct builder *builder, struct stack_path *path)
{
    if (--path->left)
        path->frame += builder->settings->callers ? 1 : -1;
}

static void collect_paths(struct builder *builder, uint32_t event, struct filter *filter)
{
    bool selective = filter_selects_functions(filter);

    vec_for_each (const struct bucket, bucket, &builder->profile->buckets) {
        if (bucket->event != event)
            continue;
        struct stack stack = profile_stack_at(builder->profile, bucket->stack);
        struct stack_path path = {
            .frame = stack.frames + (builder->settings->callers ? 0 : stack.depth - 1),
            .left = (uint32_t)stack.depth,
            .weight = bucket->weight,
        };
        while (selective && path.left &&
               !filter_passes_function(filter, builder->function_of_frame[*path.frame]))
            advance(builder, &path);
        if (path.left)
            vec_push(&builder->paths, path);
    }
}

static int lighter_branch_first(const void *left, const void *right)
{
    const struct subtree *a = left, *b = right;
    int order = weight_order(a->node.weight, b->node.weight);

    if (!order)
        order = strcmp(b->name, a->name);
    return order ? order : ORDER(b->node.function, a->node.function);
}

static void add_to_branch(struct builder *builder, struct stack_path *path, uint32_t level)
{
    uint32_t function = path->function = builder->function_of_frame[*path->frame];
    uint32_t *slot = &builder->branch_of_function[function];

    if (*slot == NO_ID) {
        *slot = (uint32_t)builder->waiting.count;
        vec_push(&builder->waiting,
                 (struct subtree){.node = {.function = function, .level = level},
                                  .name = builder->profile->functions.items[function].name});
    }
    struct subtree *branch = &builder->waiting.items[*slot];
    weight_add(&branch->node.weight, path->weight);
    advance(builder, path);
    if (path->left)
        branch->path_count++;
    else
        weight_add(&branch->node.self, path->weight);
}

/* A counting sort of the parent's paths, into the branches from `start` on. */
static void group_paths(struct builder *builder, const struct subtree *parent, size_t start)
{
    size_t place = parent->first_path;

    for (size_t i = start; i < builder->waiting.count; i++) {
        struct subtree *branch = &builder->waiting.items[i];
        branch->first_path = place;
        place += branch->path_count;
    }
    if (builder->waiting.count == start + 1 && place == parent->first_path + parent->path_count)
        return;

    builder->moved.count = 0;
    for (size_t i = 0; i < parent->path_count; i++)
        if (builder->paths.items[parent->first_path + i].left)
            vec_push(&builder->moved, builder->paths.items[parent->first_path + i]);
    for (size_t i = start; i < builder->waiting.count; i++)
        builder->waiting.items[i].path_count = 0;
    vec_for_each (const struct stack_path, path, &builder->moved) {
        struct subtree *branch =
            &builder->waiting.items[builder->branch_of_function[path->function]];
        builder->paths.items[branch->first_path + branch->path_count++] = *path;
    }
}

static bool is_shown(const struct builder *builder, struct weight weight)
{
    return weight_percent(weight, builder->total) >= builder->settings->percent_limit;
}

/* Of the branches from `start` on, keeps those that will be shown, the heaviest last. */
static void select_branches(struct builder *builder, size_t start, uint64_t limit)
{
    size_t kept = 0;

    for (size_t i = start; i < builder->waiting.count; i++) {
        struct subtree branch = builder->waiting.items[i];
        builder->branch_of_function[branch.node.function] = NO_ID;
        if (is_shown(builder, branch.node.weight))
            builder->waiting.items[start + kept++] = branch;
    }
    if (kept) {
        struct subtree *branches = builder->waiting.items + start;
        qsort(branches, kept, sizeof *branches, lighter_branch_first);
        if (limit && kept > limit) {
            memmove(branches, branches + kept - limit, (size_t)limit * sizeof *branches);
            kept = (size_t)limit;
        }
        branches[0].node.is_last = true;
    }
    builder->waiting.count = start + kept;
}

/* Queues the parent's children. */
static void split(struct builder *builder, const struct subtree *parent, uint32_t level)
{
    size_t start = builder->waiting.count;

    for (size_t i = 0; i < parent->path_count; i++) {
        struct stack_path *path = &builder->paths.items[parent->first_path + i];
        if (i + PATHS_AHEAD < parent->path_count)
            PREFETCH(path[PATHS_AHEAD].frame);
        add_to_branch(builder, path, level);
    }
    group_paths(builder, parent, start);
    select_branches(builder, start, level == 0 ? builder->settings->root_limit : 0);
}

/* The rest of a stack that no other shares, which is where most nodes are. */
static void visit_chain(const struct builder *builder, const struct subtree *parent,
                        call_node_visitor *visit, void *context)
{
    struct stack_path path = builder->paths.items[parent->first_path];
    struct call_node node = {.level = parent->node.level, .is_last = true, .weight = path.weight};

    while (path.left && is_shown(builder, path.weight)) {
        node.function = builder->function_of_frame[*path.frame];
        node.level++;
        advance(builder, &path);
        if (!path.left)
            node.self = path.weight;
        visit(context, &node);
    }
}

void call_tree_walk(const struct profile *profile, uint32_t event, struct filter *filter,
                    const struct call_tree_settings *settings, call_node_visitor *visit,
                    void *context)
{
    struct builder builder = {
        .profile = profile,
        .settings = settings,
        .total = profile->events.items[event].weight,
        .function_of_frame = merge_functions(profile),
        .branch_of_function = xcalloc(profile->functions.count, sizeof(uint32_t)),
    };

    for (size_t i = 0; i < profile->functions.count; i++)
        builder.branch_of_function[i] = NO_ID;
    collect_paths(&builder, event, filter);
    split(&builder, &(struct subtree){.path_count = builder.paths.count}, 0);
    while (builder.waiting.count) {
        struct subtree branch = builder.waiting.items[--builder.waiting.count];
        visit(context, &branch.node);
        if (branch.path_count == 1)
            visit_chain(&builder, &branch, visit, context);
        else
            split(&builder, &branch, branch.node.level + 1);
    }

    free(builder.function_of_frame);
    free(builder.branch_of_function);
    vec_deinit(&builder.paths);
    vec_deinit(&builder.moved);
    vec_deinit(&builder.waiting);
}
