#include "report/views/top/rows.h"

#include "report/profile/place.h"

struct collector {
    struct rows *rows;
    struct profile *profile;
    const struct sort_order *order;
    struct blob_set row_keys;

    /* The row of each frame for each kind of sample, so that values are worked out once. */
    struct key_set contexts;
    KEY_MAP(uint32_t) row_of_place;
};

static uint32_t find_row(struct collector *collector, const struct bucket *bucket, uint32_t frame,
                         uint32_t source_frame)
{
    const struct sort_order *order = collector->order;
    struct sort_value values[SORT_KEYS_MAX];
    uint64_t key[SORT_KEYS_MAX + 1] = {bucket->event};

    for (size_t i = 0; i < order->count; i++) {
        struct sort_subject subject = {collector->profile, bucket,
                                       order->keys[i]->at_source ? source_frame : frame,
                                       order->keys[i]};
        values[i] = order->keys[i]->value(&subject);
        key[i + 1] = values[i].text ? (uintptr_t)values[i].text : (uint64_t)values[i].number;
    }

    struct rows *rows = collector->rows;
    uint32_t id = blob_set_intern(&collector->row_keys, key, (order->count + 1) * sizeof *key);
    if (id == rows->all.count)
        vec_push(&rows->all,
                 (struct row){
                     .event = bucket->event,
                     .last_bucket = NO_ID,
                     .value_count = order->count,
                     .values = arena_copy(&rows->values, values, order->count * sizeof *values),
                 });
    return id;
}

static uint32_t shown_row(struct collector *collector, const struct bucket *bucket, uint32_t frame,
                          struct filter *filter)
{
    bool shown = filter_passes_function(filter, collector->profile->frames.items[frame].function);
    return shown ? find_row(collector, bucket, frame, frame) : NO_ID;
}

static void add_with_children(struct collector *collector, uint32_t index, struct filter *filter)
{
    const struct bucket *bucket = &collector->profile->buckets.items[index];
    struct stack stack = profile_stack_at(collector->profile, bucket->stack);
    struct ending ending = collector->profile->endings.items[bucket->ending];
    uint32_t context =
        key_set_intern(&collector->contexts, (uint64_t)ending.fields << 32 | bucket->thread,
                       (uint64_t)bucket->event << 32 | (uint32_t)bucket->cpu);
    size_t self = ending.is_wait ? stack_place(collector->profile, stack) : 0;

    for (size_t i = 0; i < stack.depth; i++) {
        uint32_t frame = stack.frames[i];
        uint32_t id = *key_map_at(&collector->row_of_place, context, frame,
                                  shown_row(collector, bucket, frame, filter));
        if (id == NO_ID)
            continue;

        struct row *row = &collector->rows->all.items[id];
        if (i == self)
            weight_add(&row->self, bucket->weight);
        if (row->last_bucket != index) /* Recursion counts once. */
            weight_add(&row->weight, bucket->weight);
        row->last_bucket = index;
    }
}

static void add_self(struct collector *collector, const struct bucket *bucket)
{
    struct stack stack = profile_stack_at(collector->profile, bucket->stack);
    uint32_t id = find_row(collector, bucket, stack.frames[0], stack.frames[stack.depth - 1]);

    weight_add(&collector->rows->all.items[id].weight, bucket->weight);
    weight_add(&collector->rows->all.items[id].self, bucket->weight);
}

static int heavier_row_first(const void *left, const void *right)
{
    const struct row *a = left, *b = right;
    int order = ORDER(a->event, b->event);

    if (!order)
        order = weight_order(b->weight, a->weight);
    if (!order) /* Of two with the same total, the caller has less of its own. */
        order = weight_order(a->self, b->self);
    for (size_t i = 0; i < a->value_count && !order; i++)
        order = a->values[i].text ? strcmp(a->values[i].text, b->values[i].text)
                                  : ORDER(a->values[i].number, b->values[i].number);
    return order;
}

void rows_init(struct rows *rows, struct analysis *analysis, const struct sort_order *order)
{
    struct collector collector = {.rows = rows, .profile = &analysis->profile, .order = order};

    *rows = (struct rows){0};
    for (uint32_t i = 0; i < analysis->profile.buckets.count; i++) {
        if (analysis->options->children)
            add_with_children(&collector, i, &analysis->filter);
        else
            add_self(&collector, &analysis->profile.buckets.items[i]);
    }
    vec_sort(&rows->all, heavier_row_first);

    blob_set_deinit(&collector.row_keys);
    key_set_deinit(&collector.contexts);
    key_map_deinit(&collector.row_of_place);
}

void rows_deinit(struct rows *rows)
{
    vec_deinit(&rows->all);
    arena_deinit(&rows->values);
}
