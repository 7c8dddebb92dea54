#include "report/export/named_stacks.h"

#include "common/diag.h"
#include "common/memory.h"
#include "report/export/encode.h"

/* Weights of different events have different units, so they cannot be added. */
static const struct event_total *choose_event(const struct profile *profile)
{
    const struct event_total *chosen = NULL;
    vec_for_each (const struct event_total, event, &profile->events) {
        if (!event->weight.samples)
            continue;
        if (chosen) {
            note("this format holds one event, so it shows %s; for another, add --event %s",
                 chosen->name, event->name);
            break;
        }
        chosen = event;
    }
    return chosen;
}

static uint32_t intern_name(struct blob_set *names, const char *name, char separator,
                            struct buffer *scratch)
{
    char *text = encode_printable(scratch, *name ? name : "[unnamed]");
    for (char *at = text; *at; at++)
        if (*at == separator)
            *at = ':';
    return blob_set_intern_text(names, text);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp((const char *)((const struct span *)a)->data,
                  (const char *)((const struct span *)b)->data);
}

/* Returns the number of each function's name, then of each thread's. Numbering the names in
 * alphabetical order lets stacks be sorted as integers. */
static uint32_t *number_names(struct named_stacks *named, const struct profile *profile,
                              char separator)
{
    struct blob_set *storage = &named->name_storage;
    struct buffer scratch = {0};
    size_t count = 0;
    uint32_t *numbers = xcalloc(profile->functions.count + profile->threads.count, sizeof *numbers);
    vec_for_each (const struct function, function, &profile->functions)
        numbers[count++] = intern_name(storage, function->name, separator, &scratch);
    vec_for_each (const struct thread, thread, &profile->threads)
        numbers[count++] = intern_name(storage, thread->comm, separator, &scratch);
    buffer_deinit(&scratch);

    vec_for_each (const struct span, name, &storage->blobs)
        vec_push(&named->names, *name);
    vec_sort(&named->names, compare_names);

    uint32_t *ranks = xcalloc(named->names.count, sizeof *ranks);
    for (uint32_t rank = 0; rank < named->names.count; rank++) {
        struct span name = named->names.items[rank];
        ranks[blob_set_find(storage, name.data, name.size)] = rank;
    }
    for (size_t i = 0; i < count; i++)
        numbers[i] = ranks[numbers[i]];
    free(ranks);
    return numbers;
}

static int compare_stacks(const void *left, const void *right)
{
    const struct named_stack *a = left, *b = right;
    size_t shared = MIN(a->count, b->count);
    for (size_t i = 0; i < shared; i++)
        if (a->names[i] != b->names[i])
            return ORDER(a->names[i], b->names[i]);
    return ORDER(a->count, b->count);
}

static void sort_and_merge(struct named_stacks *named)
{
    vec_sort(&named->stacks, compare_stacks);
    struct named_stack *stacks = named->stacks.items;
    size_t kept = 0;
    vec_for_each (const struct named_stack, stack, &named->stacks) {
        if (kept && compare_stacks(&stacks[kept - 1], stack) == 0)
            stacks[kept - 1].weight += stack->weight;
        else
            stacks[kept++] = *stack;
    }
    named->stacks.count = kept;
}

void named_stacks_init(struct named_stacks *named, const struct analysis *analysis, char separator,
                       bool inverted)
{
    const struct profile *profile = &analysis->profile;
    *named = (struct named_stacks){.event = choose_event(profile)};
    if (!named->event)
        return;
    named->by_samples = analysis->options->weigh_samples || !named->event->weight.period;

    uint32_t *function_names = number_names(named, profile, separator);
    const uint32_t *thread_names = function_names + profile->functions.count;
    vec_for_each (const struct bucket, bucket, &profile->buckets) {
        if (&profile->events.items[bucket->event] != named->event || !bucket->weight.samples)
            continue;
        struct stack stack = profile_stack_at(profile, bucket->stack);
        uint32_t *names = arena_alloc(&named->stack_storage, (stack.depth + 1) * sizeof *names);
        names[inverted ? stack.depth : 0] = thread_names[bucket->thread];
        for (size_t i = 0; i < stack.depth; i++)
            names[inverted ? i : stack.depth - i] =
                function_names[profile->frames.items[stack.frames[i]].function];

        uint64_t weight = named->by_samples ? bucket->weight.samples : bucket->weight.period;
        vec_push(&named->stacks, (struct named_stack){names, stack.depth + 1, weight});
        named->total += weight;
    }
    free(function_names);
    sort_and_merge(named);
}

void named_stacks_deinit(struct named_stacks *named)
{
    vec_deinit(&named->names);
    vec_deinit(&named->stacks);
    blob_set_deinit(&named->name_storage);
    arena_deinit(&named->stack_storage);
}
