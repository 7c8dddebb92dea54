/* The annotate view: which functions it takes, and how it ends. */
#include "common/diag.h"
#include "common/memory.h"
#include "report/disassembly/source_file.h"
#include "report/views/annotate/annotation.h"
#include "report/views/view.h"

/* What text shows if no option chooses. */
enum { USUAL_LIMIT = 10 };
static const double usual_percent_limit = 1;

struct candidate {
    uint32_t id;
    const struct function *function;
    double percent; /* Of the event that it has most of. */
    bool has_code;
};

typedef VEC(struct candidate) candidate_list;
typedef VEC(uint32_t) function_list;

static int compare_hottest_first(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;
    int order = ORDER(b->percent, a->percent);
    if (!order)
        order = strcmp(a->function->name, b->function->name);
    return order ? order : ORDER(a->id, b->id);
}

/* With --inline, the name of inlined code chooses the real function that holds it. */
static bool passes_filter(struct analysis *analysis, const struct frame *frame)
{
    while (!filter_passes_function(&analysis->filter, frame->function)) {
        if (frame->inlined == NO_ID)
            return false;
        frame = &analysis->profile.frames.items[frame->inlined];
    }
    return true;
}

static void find_candidates(struct analysis *analysis, candidate_list *candidates)
{
    struct profile *profile = &analysis->profile;
    struct key_set keys = {0};
    VEC(struct weight) weights = {0}; /* For each function and event. */
    bool *is_wanted = xcalloc(profile->functions.count, sizeof *is_wanted);
    vec_for_each (const struct bucket, bucket, &profile->buckets) {
        const struct frame *frame = listing_sampled_frame(profile, bucket);
        is_wanted[frame->function] |= passes_filter(analysis, frame);
        uint32_t id = key_set_intern(&keys, frame->function, bucket->event);
        if (id >= weights.count)
            vec_push(&weights, (struct weight){0});
        weight_add(&weights.items[id], bucket->weight);
    }

    struct candidate *all = xcalloc(profile->functions.count, sizeof *all);
    for (size_t i = 0; i < weights.count; i++) {
        struct key_pair key = keys.keys.items[i];
        double percent = weight_percent(weights.items[i], profile->events.items[key.b].weight);
        all[key.a] = (struct candidate){(uint32_t)key.a, &profile->functions.items[key.a],
                                        MAX(percent, all[key.a].percent), false};
    }
    for (uint32_t id = 0; id < profile->functions.count; id++) {
        if (!all[id].function || !is_wanted[id])
            continue;
        const struct binary *binary = profile->binaries.items[all[id].function->binary];
        all[id].has_code = locator_find(analysis->locator, binary).code != NULL;
        vec_push(candidates, all[id]);
    }
    vec_sort(candidates, compare_hottest_first);

    free(all);
    free(is_wanted);
    vec_deinit(&weights);
    key_set_deinit(&keys);
}

/* A function without code is named, but does not use up the limit. Returns how many the view's own
 * limits have left out. */
static size_t choose(struct analysis *analysis, enum view_format format, function_list *chosen)
{
    const struct options *options = analysis->options;
    bool own_limits = format == FORMAT_TEXT && !options->limit && options->percent_limit < 0 &&
                      !options->filter.symbols.count;
    uint64_t limit = own_limits ? USUAL_LIMIT : options->limit;
    double percent_limit = own_limits ? usual_percent_limit : options->percent_limit;

    candidate_list candidates = {0};
    find_candidates(analysis, &candidates);
    size_t with_code = 0, without = 0;
    vec_for_each (const struct candidate, candidate, &candidates) {
        bool is_needed = own_limits && !with_code && (candidate->has_code || !without);
        if (limit && with_code >= limit)
            break;
        if ((candidate->percent < percent_limit && !is_needed) ||
            (!candidate->has_code && limit && without >= limit))
            continue;
        vec_push(chosen, candidate->id);
        ++*(candidate->has_code ? &with_code : &without);
    }
    size_t left_out = own_limits ? candidates.count - chosen->count : 0;
    vec_deinit(&candidates);
    return left_out;
}

static bool has_instructions(const struct listings *listings)
{
    vec_for_each (const struct listing, listing, &listings->of_function)
        if (!listing->problem)
            return true;
    return false;
}

static void tell_of_problem(const struct annotation *annotation, const struct listing *listing,
                            enum diag_level level)
{
    diag_print(level, "cannot show the code of %s in %s: %s",
               annotation_function(annotation, listing)->name,
               annotation_binary(annotation, listing)->path, listing->problem);
}

/* Code that is not at hand is no failure, but code that no tool will list is. */
static bool check_objdump(const struct annotation *annotation)
{
    if (has_instructions(annotation->listings))
        return true;
    vec_for_each (const struct listing, listing, &annotation->listings->of_function) {
        if (listing->has_code) {
            tell_of_problem(annotation, listing, DIAG_ERRORS);
            return false;
        }
    }
    return true;
}

/* When no function was chosen. */
static bool check_filters(const struct options *options)
{
    if (options->percent_limit >= 0)
        return true;
    if (options->filter.symbols.count)
        return fail("no sample is in a function called %s; `report top` lists those that have "
                    "some%s",
                    options->filter.symbols.items[0],
                    options->inline_frames ? "" : ", and --inline finds inlined ones");
    if (options->filter.dsos.count)
        return fail("no sample is in a binary called %s; `report top` lists those that have some",
                    options->filter.dsos.items[0]);
    return true;
}

static bool write_result(const struct annotation *annotation, const char *path,
                         enum view_format format)
{
    struct output out;
    if (!output_begin(&out, path))
        return false;
    if (format == FORMAT_JSON)
        annotation_write_json(annotation, &out);
    else if (format == FORMAT_CSV)
        annotation_write_csv(annotation, &out);
    else
        annotation_write_text(annotation, &out);
    return output_end(&out, true);
}

static bool annotate(struct analysis *analysis, enum view_format format)
{
    const struct options *options = analysis->options;
    function_list chosen = {0};
    size_t left_out = choose(analysis, format, &chosen);

    struct listings listings;
    listings_init(&listings, analysis, chosen.items, chosen.count, options->source.count != 0);
    struct annotation annotation = {&analysis->profile, &listings, !options->full};
    bool ok = (chosen.count ? check_objdump(&annotation) : check_filters(options)) &&
              write_result(&annotation, options->output, format);
    if (ok && chosen.count && !has_instructions(&listings))
        tell_of_problem(&annotation, listings.of_function.items, DIAG_WARNINGS);
    if (ok && left_out)
        note("%zu colder function%s not shown; choose with --symbol, --limit or --percent-limit",
             left_out, left_out == 1 ? " is" : "s are");
    /* Missing names may be why --symbol found nothing. */
    if (ok || !chosen.count)
        analysis_print_notes(analysis);

    listings_deinit(&listings);
    vec_deinit(&chosen);
    return ok;
}

enum exit_status annotate_run(const struct options *options)
{
    enum view_format format = view_format(options, FORMAT_TEXT | FORMAT_JSON | FORMAT_CSV);
    if (!format)
        return STATUS_USAGE;
    vec_for_each (const char *, rule, &options->source)
        if (!source_rule_check(*rule))
            return STATUS_FAILED;

    struct analysis analysis;
    bool ok = analysis_init(&analysis, options, options->files.items, options->files.count,
                            NEED_ALL_FUNCTIONS) &&
              annotate(&analysis, format);
    analysis_deinit(&analysis);
    return ok ? STATUS_OK : STATUS_FAILED;
}
