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

static inline void swap(struct named_stack *a, struct named_stack *b)
{
    struct named_stack kept = *a;
    *a = *b;
    *b = kept;
}

/* Stacks that are alike up to `level`. */
struct pile {
    size_t start, end, level;
};

/* Gives each its name at that level as its key. One that has ended comes before all that go on. */
static void take_keys(struct named_stack *stacks, struct pile pile)
{
    for (struct named_stack *stack = stacks + pile.start; stack < stacks + pile.end; stack++)
        stack->key = pile.level < stack->count ? stack->names[pile.level] + 1 : 0;
}

/* Parts a pile three ways by its keys. Returns the middle part. The pivot comes from
 * a hash, so that no order of the stacks is slow. */
static struct pile split(struct named_stack *stacks, struct pile pile)
{
    uint32_t choice = hash_pair(pile.start, pile.end + (pile.level << 20));
    uint32_t pivot = stacks[pile.start + choice % (uint32_t)(pile.end - pile.start)].key;

    for (size_t at = pile.start; at < pile.end;) {
        uint32_t key = stacks[at].key;
        if (key < pivot)
            swap(&stacks[at++], &stacks[pile.start++]);
        else if (key > pivot)
            swap(&stacks[at], &stacks[--pile.end]);
        else
            at++;
    }
    return pile;
}

/* Multikey quicksort. Stacks share most of their names, which qsort() would compare over and over.
 */
static void sort_and_merge(struct named_stacks *named)
{
    struct named_stack *stacks = named->stacks.items;
    VEC(struct pile) piles = {0};
    size_t kept = 0;

    if (!stacks)
        return;
    vec_push(&piles, (struct pile){0, named->stacks.count, 0});
    take_keys(stacks, piles.items[0]);
    while (piles.count) {
        struct pile pile = piles.items[--piles.count];
        if (pile.start == pile.end)
            continue;
        if (pile.start + 1 == pile.end || pile.level > stacks[pile.start].count) {
            stacks[kept] = stacks[pile.start];
            for (size_t twin = pile.start + 1; twin < pile.end; twin++)
                stacks[kept].weight += stacks[twin].weight;
            kept++;
            continue;
        }
        struct pile middle = split(stacks, pile);
        middle.level++;
        take_keys(stacks, middle);
        vec_push(&piles, (struct pile){middle.end, pile.end, pile.level});
        vec_push(&piles, middle);
        vec_push(&piles, (struct pile){pile.start, middle.start, pile.level});
    }
    named->stacks.count = kept;
    vec_deinit(&piles);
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
        vec_push(&named->stacks,
                 (struct named_stack){names, (uint32_t)stack.depth + 1, .weight = weight});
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
