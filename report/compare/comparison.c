#include "report/compare/comparison.h"

#include <math.h>

#include "common/diag.h"
#include "common/memory.h"
#include "report/compare/stable_name.h"

/* With fewer samples than this in both runs together, a function is not tested. A profile has
 * thousands of those, and each test makes the others stricter. */
enum { FEWEST_TESTED_SAMPLES = 5 };

static void cost_add(struct cost *sum, struct cost part)
{
    sum->samples += part.samples;
    sum->period += part.period;
    sum->squares += part.squares;
}

static const char *run_path(const struct comparison *comparison, int run)
{
    return comparison->runs[run].options->files.items[run];
}

/* Names. */

static uint32_t *name_functions(struct comparison *comparison, int run)
{
    const struct profile *profile = &comparison->runs[run].profile;
    struct blob_set other_builds = {0};
    vec_for_each (struct binary *, binary, &comparison->runs[!run].profile.binaries)
        blob_set_intern(&other_builds, (*binary)->build_id.bytes, (*binary)->build_id.size);

    uint32_t *names = xcalloc(profile->functions.count, sizeof *names);
    struct buffer name = {0};
    for (size_t i = 0; i < profile->functions.count; i++) {
        const struct function *function = &profile->functions.items[i];
        const struct binary *binary = profile->binaries.items[function->binary];
        const struct build_id *id = &binary->build_id;
        name.size = 0;
        if (function->named)
            stable_function_name(&name, function->name);
        else if (binary->kind == BINARY_FILE && id->size &&
                 blob_set_find(&other_builds, id->bytes, id->size) != NO_ID)
            buffer_format(&name, "%s", function->name);
        else
            stable_library_name(&name, binary->name);
        names[i] = blob_set_intern_text(&comparison->names, buffer_text(&name));
    }
    buffer_deinit(&name);
    blob_set_deinit(&other_builds);
    return names;
}

/* For each name, whether it gets a row. --symbol goes by either run, since the other may know the
 * function only as a clone. */
static bool *choose_names(struct comparison *comparison)
{
    bool *chosen = xcalloc(comparison->names.blobs.count, sizeof *chosen);
    for (int run = 0; run < RUN_COUNT; run++) {
        struct analysis *analysis = &comparison->runs[run];
        for (uint32_t id = 0; id < analysis->profile.functions.count; id++)
            if (!analysis->options->filter.symbols.count ||
                filter_passes_function(&analysis->filter, id))
                chosen[comparison->function_names[run][id]] = true;
    }
    return chosen;
}

/* Events. */

/* The length of `cycles` in `cycles:uP`. perf adds such modifiers unasked. */
static size_t without_modifiers(const char *name)
{
    const char *colon = strrchr(name, ':');
    if (colon && !colon[1 + strspn(colon + 1, "ukhpPGH")])
        return (size_t)(colon - name);
    return strlen(name);
}

static uint32_t find_event(const struct profile *profile, const char *name)
{
    uint32_t alike = NO_ID;
    size_t size = without_modifiers(name);
    for (uint32_t id = 0; id < profile->events.count; id++) {
        const struct event_total *event = &profile->events.items[id];
        if (!event->weight.samples || without_modifiers(event->name) != size ||
            memcmp(event->name, name, size) != 0)
            continue;
        if (strcmp(event->name, name) == 0)
            return id;
        alike = MIN(alike, id);
    }
    return alike;
}

static const struct event_total *first_sampled_event(const struct profile *profile)
{
    vec_for_each (const struct event_total, event, &profile->events)
        if (event->weight.samples)
            return event;
    return NULL;
}

static bool measures_cpu_time(const char *name)
{
    static const char *const names[] = {"cycles",     "cpu-cycles",   "hw-cpu-cycles", "cpu-clock",
                                        "task-clock", "sw-cpu-clock", "sw-task-clock"};
    size_t size = without_modifiers(name);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strlen(names[i]) == size && memcmp(names[i], name, size) == 0)
            return true;
    return false;
}

static void pair_events(struct comparison *comparison)
{
    const struct profile *before = &comparison->runs[BEFORE].profile;
    const struct profile *after = &comparison->runs[AFTER].profile;
    for (uint32_t id = 0; id < before->events.count; id++) {
        const char *name = before->events.items[id].name;
        uint32_t match = find_event(after, name);
        if (match == NO_ID || find_event(before, after->events.items[match].name) != id)
            continue;
        if (strcmp(name, after->events.items[match].name) != 0)
            warn("comparing %s with %s, which may not cover the same code", name,
                 after->events.items[match].name);
        vec_push(&comparison->events,
                 (struct event_change){.event = {id, match}, .total.name = name});
    }
}

/* A recorder falls back from cycles to a clock where the device has no counters. */
static bool pair_cpu_times(struct comparison *comparison, const struct event_total *first[])
{
    const char *before = first[BEFORE]->name, *after = first[AFTER]->name;
    comparison->has_costs = first[BEFORE]->in_nanoseconds == first[AFTER]->in_nanoseconds;
    if (!measures_cpu_time(before) || !measures_cpu_time(after) ||
        (!comparison->has_costs && comparison->settings.by_cost))
        return fail("%s has %s and %s has %s: no event in common; record both with the same -e",
                    run_path(comparison, BEFORE), before, run_path(comparison, AFTER), after);

    warn("comparing %s with %s%s", before, after,
         comparison->has_costs ? "" : ": shares only, since their units differ");
    struct event_change pair = {.total.name = before};
    for (int run = 0; run < RUN_COUNT; run++)
        pair.event[run] = (uint32_t)(first[run] - comparison->runs[run].profile.events.items);
    vec_push(&comparison->events, pair);
    return true;
}

/* Like any view of an empty recording, the result is empty. But a gate must not pass unjudged. */
static bool accept_empty_run(const struct comparison *comparison, int run)
{
    const char *problem = "has no samples to compare; check the filters, or record it again";
    if (comparison->settings.gated)
        return fail("%s %s", run_path(comparison, run), problem);
    warn("%s %s", run_path(comparison, run), problem);
    return true;
}

static bool match_events(struct comparison *comparison)
{
    const struct event_total *first[RUN_COUNT];
    for (int run = 0; run < RUN_COUNT; run++) {
        first[run] = first_sampled_event(&comparison->runs[run].profile);
        if (!first[run])
            return accept_empty_run(comparison, run);
    }
    pair_events(comparison);
    if (!comparison->events.count)
        return pair_cpu_times(comparison, first);

    for (int run = 0; run < RUN_COUNT; run++)
        vec_for_each (const struct event_total, event, &comparison->runs[run].profile.events)
            if (event->weight.samples &&
                find_event(&comparison->runs[!run].profile, event->name) == NO_ID)
                note("only %s has samples of %s, so it is left out", run_path(comparison, run),
                     event->name);
    return true;
}

/* Costs. */

static struct cost *bucket_costs(const struct profile *profile)
{
    struct cost *costs = xcalloc(profile->buckets.count, sizeof *costs);
    vec_for_each (const struct moment, moment, &profile->timeline)
        costs[moment->bucket].squares += (double)moment->period * (double)moment->period;

    for (size_t i = 0; i < profile->buckets.count; i++) {
        const struct bucket *bucket = &profile->buckets.items[i];
        uint64_t samples = bucket->weight.samples;
        if (profile->events.items[bucket->event].weight.period)
            costs[i] = (struct cost){samples, bucket->weight.period, costs[i].squares};
        else
            costs[i] = (struct cost){samples, samples, (double)samples};
    }
    return costs;
}

/* Until finish_rows(), there is a row for every name, at the name's number. */
static void add_run(const struct comparison *comparison, struct event_change *event, int run)
{
    const struct profile *profile = &comparison->runs[run].profile;
    bool children = comparison->runs[run].options->children;
    struct cost *costs = bucket_costs(profile);
    /* So that a recursive function counts once in each stack. */
    const struct bucket **counted_in = xcalloc(comparison->names.blobs.count, sizeof(void *));

    vec_for_each (const struct bucket, bucket, &profile->buckets) {
        if (bucket->event != event->event[run])
            continue;
        struct cost cost = costs[bucket - profile->buckets.items];
        struct stack stack = profile_stack_at(profile, bucket->stack);
        cost_add(&event->total.cost[run], cost);
        for (size_t i = 0; i < (children ? stack.depth : 1); i++) {
            const struct frame *frame = &profile->frames.items[stack.frames[i]];
            const struct binary *binary = profile->binaries.items[frame->binary];
            uint32_t name = comparison->function_names[run][frame->function];
            if (counted_in[name] == bucket || (i && binary->kind == BINARY_LABEL))
                continue;
            counted_in[name] = bucket;
            event->functions.items[name].dso = binary->path;
            cost_add(&event->functions.items[name].cost[run], cost);
        }
    }
    free((void *)counted_in);
    free(costs);
}

static void measure(struct change *change, const struct cost whole[RUN_COUNT], bool has_costs)
{
    for (int run = 0; run < RUN_COUNT; run++)
        change->percent[run] = 100 * (double)change->cost[run].period / (double)whole[run].period;
    change->of_share.p_value = significance_of_share(change->cost, whole);
    change->of_cost.p_value = has_costs ? significance_of_cost(change->cost, whole) : 1;
    change->cost_change =
        has_costs ? (double)change->cost[AFTER].period - (double)change->cost[BEFORE].period : NAN;
}

static int compare_share_changes(const void *left, const void *right)
{
    const struct change *a = left, *b = right;
    int order = ORDER(fabs(change_in_share(b)), fabs(change_in_share(a)));
    return order ? order : strcmp(a->name, b->name);
}

static int compare_cost_changes(const void *left, const void *right)
{
    const struct change *a = left, *b = right;
    int order = ORDER(fabs(b->cost_change), fabs(a->cost_change));
    return order ? order : compare_share_changes(a, b);
}

static void finish_rows(struct event_change *event, const bool *chosen, bool has_costs,
                        bool by_cost)
{
    size_t kept = 0;
    vec_for_each (struct change, change, &event->functions) {
        if (chosen[change - event->functions.items] &&
            (change->cost[BEFORE].samples || change->cost[AFTER].samples)) {
            measure(change, event->total.cost, has_costs);
            event->functions.items[kept++] = *change;
        }
    }
    event->functions.count = kept;
    vec_sort(&event->functions, by_cost ? compare_cost_changes : compare_share_changes);
    measure(&event->total, event->total.cost, has_costs);
}

/* Shares, costs and totals answer different questions, so each is its own family of tests. */
static void decide(struct comparison *comparison)
{
    VEC(struct verdict *) shares = {0}, costs = {0}, totals = {0};
    vec_for_each (struct event_change, event, &comparison->events) {
        vec_push(&totals, &event->total.of_cost);
        vec_for_each (struct change, change, &event->functions) {
            if (change->cost[BEFORE].samples + change->cost[AFTER].samples < FEWEST_TESTED_SAMPLES)
                continue;
            vec_push(&shares, &change->of_share);
            vec_push(&costs, &change->of_cost);
        }
    }
    significance_decide(shares.items, shares.count);
    significance_decide(costs.items, costs.count);
    significance_decide(totals.items, totals.count);
    vec_deinit(&shares);
    vec_deinit(&costs);
    vec_deinit(&totals);
}

bool comparison_init(struct comparison *comparison, const struct options *options,
                     struct comparison_settings settings)
{
    *comparison = (struct comparison){settings, .has_costs = true};
    /* The timeline has each sample's own period. A function alone would always have all of the
     * samples that pass --symbol, so its share could never grow. */
    unsigned needs =
        NEED_STACKS | NEED_TIMELINE | (options->filter.symbols.count ? NEED_ALL_FUNCTIONS : 0);
    for (int run = 0; run < RUN_COUNT; run++)
        if (!analysis_init(&comparison->runs[run], options, &options->files.items[run], 1, needs))
            return false;
    if (!match_events(comparison))
        return false;

    for (int run = 0; run < RUN_COUNT; run++)
        comparison->function_names[run] = name_functions(comparison, run);
    bool *chosen = choose_names(comparison);
    vec_for_each (struct event_change, event, &comparison->events) {
        for (uint32_t name = 0; name < comparison->names.blobs.count; name++)
            vec_push(&event->functions,
                     (struct change){.name = blob_set_text(&comparison->names, name)});
        for (int run = 0; run < RUN_COUNT; run++)
            add_run(comparison, event, run);
        finish_rows(event, chosen, comparison->has_costs, settings.by_cost);
        if (!event->functions.count)
            warn("no function that passes --symbol has samples of %s; check the name",
                 event->total.name);
    }
    free(chosen);
    decide(comparison);
    return true;
}

void comparison_deinit(struct comparison *comparison)
{
    vec_for_each (struct event_change, event, &comparison->events)
        vec_deinit(&event->functions);
    vec_deinit(&comparison->events);
    blob_set_deinit(&comparison->names);
    for (int run = 0; run < RUN_COUNT; run++) {
        free(comparison->function_names[run]);
        if (comparison->runs[run].options)
            analysis_deinit(&comparison->runs[run]);
    }
}
