#include "report/disassembly/hot_functions.h"

#include "common/memory.h"
#include "report/disassembly/listing.h"

/* Returns each function's largest share of an event, or each binary's; -1 if it has no samples. */
static double *largest_percents(struct profile *profile, const struct weight *totals,
                                bool of_binaries)
{
    KEY_MAP(struct weight) sums = {0};
    size_t count = of_binaries ? profile->binaries.count : profile->functions.count;
    double *percents = xcalloc(count, sizeof *percents);

    for (size_t i = 0; i < count; i++)
        percents[i] = -1;
    vec_for_each (const struct bucket, bucket, &profile->buckets) {
        const struct frame *frame = listing_sampled_frame(profile, bucket);
        uint32_t owner = of_binaries ? frame->binary : frame->function;
        struct weight *sum = key_map_at(&sums, owner, bucket->event, (struct weight){0});
        weight_add(sum, bucket->weight);

        struct weight total =
            totals ? totals[bucket->event] : profile->events.items[bucket->event].weight;
        percents[owner] = MAX(percents[owner], weight_percent(*sum, total));
    }
    key_map_deinit(&sums);
    return percents;
}

static int compare_heat(const void *left, const void *right)
{
    const struct hot_function *a = left, *b = right;
    int order = ORDER(b->percent, a->percent);
    if (!order)
        order = strcmp(a->name, b->name);
    return order ? order : ORDER(a->function, b->function);
}

hot_functions hot_functions_find(struct profile *profile, const struct weight *totals)
{
    double *of_function = largest_percents(profile, totals, false);
    double *of_binary = largest_percents(profile, totals, true);
    hot_functions hot = {0};
    for (uint32_t id = 0; id < profile->functions.count; id++) {
        const struct function *function = &profile->functions.items[id];
        if (of_function[id] >= 0)
            vec_push(&hot, (struct hot_function){id, function->name, of_function[id],
                                                 of_binary[function->binary]});
    }
    free(of_function);
    free(of_binary);
    vec_sort(&hot, compare_heat);
    return hot;
}
