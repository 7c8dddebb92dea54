#include "report/compare/comparison.h"

#include <math.h>

#include "common/diag.h"
#include "common/identity.h"
#include "common/memory.h"
#include "common/text.h"
#include "report/names/stable_name.h"

/* With fewer samples than this in both runs together, a function is not tested. A profile has
 * thousands of those, and each test makes the others stricter. */
enum { FEWEST_TESTED_SAMPLES = 5 };

static const char *run_path(const struct comparison *comparison, int run)
{
    return comparison->settings.files[run].items[0];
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
        else if (binary->kind == BINARY_FILE && identity_is_known(id) &&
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
                                        "task-clock", "sw-cpu-clock", "sw-task-clock", NULL};
    return text_fits_any((struct span){(const uint8_t *)name, without_modifiers(name)}, text_equals,
                         names);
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
        (!comparison->has_costs && comparison->settings.needs_costs))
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
static bool accept_empty_run(const struct comparison *comparison, const char *path)
{
    const char *problem = "has no samples to compare; check the filters, or record it again";
    if (comparison->settings.gated)
        return fail("%s %s", path, problem);
    warn("%s %s", path, problem);
    return true;
}

static bool match_events(struct comparison *comparison)
{
    const struct event_total *first[RUN_COUNT];
    for (int run = 0; run < RUN_COUNT; run++) {
        first[run] = first_sampled_event(&comparison->runs[run].profile);
        if (!first[run])
            return accept_empty_run(comparison, run_path(comparison, run));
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

/* Each cluster that both sides have. */
static void pair_clusters(struct comparison *comparison, const struct event_change *sum)
{
    const struct profile *before = &comparison->runs[BEFORE].profile;

    vec_for_each (const struct cluster, one, &before->clusters) {
        const struct profile *after = &comparison->runs[AFTER].profile;
        vec_for_each (const struct cluster, other, &after->clusters)
            if (one->sum == sum->event[BEFORE] && strcmp(one->name, other->name) == 0)
                vec_push(&comparison->clusters,
                         (struct event_change){{one->sum, other->sum},
                                               {(uint32_t)(one - before->clusters.items) + 1,
                                                (uint32_t)(other - after->clusters.items) + 1},
                                               .total.name = one->name});
    }
}

/* Costs. */

/* Of the samples in the timeline from `first` to before `end`. */
static struct cost *bucket_costs(const struct profile *profile, size_t first, size_t end)
{
    struct cost *costs = xcalloc(profile->buckets.count, sizeof *costs);

    for (size_t i = first; i < end; i++) {
        const struct moment *moment = &profile->timeline.items[i];
        uint32_t event = profile->buckets.items[moment->bucket].event;
        uint64_t period = profile->events.items[event].weight.period ? moment->period : 1;
        cost_add(&costs[moment->bucket], (struct cost){1, period, (double)period * (double)period});
    }
    return costs;
}

/* Until finish_rows(), there is a row for every name, at the name's number. Returns the samples. */
static uint64_t add_run(const struct comparison *comparison, struct event_change *event, int side,
                        const struct cost *costs)
{
    const struct profile *profile = &comparison->runs[side].profile;
    bool children = comparison->runs[side].options->children;
    size_t name_count = comparison->names.blobs.count;
    struct cost total = {0};
    struct {
        struct cost cost;
        const struct bucket *counted_in; /* So that a recursive function counts once in a stack. */
    } *of_name = xcalloc(name_count, sizeof *of_name);

    vec_for_each (const struct bucket, bucket, &profile->buckets) {
        struct cost cost = costs[bucket - profile->buckets.items];
        if (!cost.samples || bucket->event != event->event[side] ||
            (event->cluster[side] && bucket->cluster != event->cluster[side]))
            continue;
        struct stack stack = profile_stack_at(profile, bucket->stack);
        cost_add(&total, cost);
        for (size_t i = 0; i < (children ? stack.depth : 1); i++) {
            const struct frame *frame = &profile->frames.items[stack.frames[i]];
            const struct binary *binary = profile->binaries.items[frame->binary];
            uint32_t name = comparison->function_names[side][frame->function];
            if (of_name[name].counted_in == bucket || (i && binary->kind == BINARY_LABEL))
                continue;
            of_name[name].counted_in = bucket;
            event->functions.items[name].dso = binary->path;
            cost_add(&of_name[name].cost, cost);
        }
    }
    change_add_run(&event->total, side, total, total.period);
    for (size_t name = 0; name < name_count; name++)
        change_add_run(&event->functions.items[name], side, of_name[name].cost, total.period);
    free(of_name);
    return total.samples;
}

static bool add_side(struct comparison *comparison, int side)
{
    const size_t *ends = comparison->run_ends[side].items;
    bool ok = true;

    for (size_t run = 0; ok && run < comparison->run_ends[side].count; run++) {
        struct cost *costs =
            bucket_costs(&comparison->runs[side].profile, run ? ends[run - 1] : 0, ends[run]);
        uint64_t samples = 0;
        vec_for_each (struct event_change, event, &comparison->events)
            samples += add_run(comparison, event, side, costs);
        vec_for_each (struct event_change, cluster, &comparison->clusters)
            add_run(comparison, cluster, side, costs);
        free(costs);
        if (!samples && comparison->events.count)
            ok = accept_empty_run(comparison, comparison->settings.files[side].items[run]);
    }
    return ok;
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

static void begin_rows(const struct comparison *comparison, event_changes *events)
{
    vec_for_each (struct event_change, event, events)
        for (uint32_t name = 0; name < comparison->names.blobs.count; name++)
            vec_push(&event->functions,
                     (struct change){.name = blob_set_text(&comparison->names, name)});
}

static void finish_rows(struct event_change *event, const bool *chosen, bool has_costs,
                        bool by_cost)
{
    size_t kept = 0;
    vec_for_each (struct change, change, &event->functions) {
        if (chosen[change - event->functions.items] &&
            (change->cost[BEFORE].samples || change->cost[AFTER].samples)) {
            change_measure(change, &event->total, has_costs);
            event->functions.items[kept++] = *change;
        }
    }
    event->functions.count = kept;
    vec_sort(&event->functions, by_cost ? compare_cost_changes : compare_share_changes);
    change_measure(&event->total, &event->total, has_costs);
}

/* Shares, costs and totals answer different questions, so each is its own family of tests. */
static void decide(event_changes *events)
{
    VEC(struct verdict *) shares = {0}, costs = {0}, totals = {0};
    vec_for_each (struct event_change, event, events) {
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

/* A cluster that a side never ran on has nothing to compare. */
static void finish_events(struct comparison *comparison, event_changes *events, const bool *chosen)
{
    size_t kept = 0;

    vec_for_each (struct event_change, event, events) {
        if (event->total.cost[BEFORE].samples && event->total.cost[AFTER].samples) {
            finish_rows(event, chosen, comparison->has_costs, comparison->settings.by_cost);
            events->items[kept++] = *event;
        } else {
            vec_deinit(&event->functions);
        }
    }
    events->count = kept;
    decide(events);
}

/* Finishing after each file leaves its samples in their final place in the timeline. */
static bool read_side(struct comparison *comparison, int side, const struct options *options)
{
    struct analysis *analysis = &comparison->runs[side];
    /* The timeline has each sample's own period. A function alone would always have all of the
     * samples that pass --symbol, so its share could never grow. */
    unsigned needs =
        NEED_STACKS | NEED_TIMELINE | (options->filter.symbols.count ? NEED_ALL_FUNCTIONS : 0);
    /* The page pairs threads by their order, which must not depend on which were sampled. */
    if (options->format == FORMAT_HTML)
        needs |= NEED_ALL_THREADS;

    if (!analysis_begin(analysis, options, needs))
        return false;
    vec_for_each (const char *const, file, &comparison->settings.files[side]) {
        if (!analysis_read(analysis, *file, analysis_count, analysis) || !analysis_finish(analysis))
            return false;
        vec_push(&comparison->run_ends[side], analysis->profile.timeline.count);
    }
    return true;
}

bool comparison_init(struct comparison *comparison, const struct options *options,
                     struct comparison_settings settings)
{
    *comparison = (struct comparison){settings, .has_costs = true};
    if (!read_side(comparison, BEFORE, options) || !read_side(comparison, AFTER, options) ||
        !match_events(comparison))
        return false;

    for (int run = 0; run < RUN_COUNT; run++)
        comparison->function_names[run] = name_functions(comparison, run);
    if (!options->filter.events.count)
        vec_for_each (const struct event_change, event, &comparison->events)
            pair_clusters(comparison, event);
    begin_rows(comparison, &comparison->events);
    begin_rows(comparison, &comparison->clusters);
    if (!add_side(comparison, BEFORE) || !add_side(comparison, AFTER))
        return false;

    bool *chosen = choose_names(comparison);
    finish_events(comparison, &comparison->events, chosen);
    finish_events(comparison, &comparison->clusters, chosen);
    free(chosen);
    vec_for_each (const struct event_change, event, &comparison->events)
        if (!event->functions.count)
            warn("no function that passes --symbol has samples of %s; check the name",
                 event->total.name);
    return true;
}

static void release_events(event_changes *events)
{
    vec_for_each (struct event_change, event, events)
        vec_deinit(&event->functions);
    vec_deinit(events);
}

void comparison_deinit(struct comparison *comparison)
{
    release_events(&comparison->events);
    release_events(&comparison->clusters);
    blob_set_deinit(&comparison->names);
    for (int run = 0; run < RUN_COUNT; run++) {
        free(comparison->function_names[run]);
        vec_deinit(&comparison->run_ends[run]);
        if (comparison->runs[run].options)
            analysis_deinit(&comparison->runs[run]);
    }
}
