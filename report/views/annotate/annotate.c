/* The annotate view: which functions it takes, and how it ends. */
#include "common/memory.h"
#include "report/disassembly/hot_functions.h"
#include "report/disassembly/lister.h"
#include "report/view.h"
#include "report/views/annotate/annotation.h"

/* What text shows if no option chooses. */
enum { USUAL_LIMIT = 10 };
static const double usual_percent_limit = 1;

struct annotate_options {
    struct options shared;
    bool full;
};

typedef VEC(uint32_t) function_list;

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

static hot_functions find_candidates(struct analysis *analysis)
{
    struct profile *profile = &analysis->profile;
    hot_functions hot = hot_functions_find(profile, NULL);
    bool *is_wanted = xcalloc(profile->functions.count, sizeof *is_wanted);
    size_t kept = 0;

    vec_for_each (const struct bucket, bucket, &profile->buckets) {
        const struct frame *frame = listing_sampled_frame(profile, bucket);
        is_wanted[frame->function] |= passes_filter(analysis, frame);
    }
    vec_for_each (const struct hot_function, candidate, &hot)
        if (is_wanted[candidate->function])
            hot.items[kept++] = *candidate;
    hot.count = kept;
    free(is_wanted);
    return hot;
}

/* A function without code is named, but does not use up the limit. Returns how many the view's own
 * limits have left out. */
static size_t choose(struct analysis *analysis, function_list *chosen)
{
    const struct options *options = analysis->options;
    bool own_limits = options->format == FORMAT_TEXT && !options->limit &&
                      options->percent_limit < 0 && !options->filter.symbols.count;
    uint64_t limit = own_limits ? USUAL_LIMIT : options->limit;
    double percent_limit = own_limits ? usual_percent_limit : options->percent_limit;

    const struct profile *profile = &analysis->profile;
    hot_functions candidates = find_candidates(analysis);
    size_t with_code = 0, without = 0;
    vec_for_each (const struct hot_function, candidate, &candidates) {
        uint32_t binary = profile->functions.items[candidate->function].binary;
        bool has_code = locator_find(analysis->locator, profile->binaries.items[binary]).code;
        bool is_needed = own_limits && !with_code && (has_code || !without);
        if (limit && with_code >= limit)
            break;
        if ((candidate->percent < percent_limit && !is_needed) ||
            (!has_code && limit && without >= limit))
            continue;
        vec_push(chosen, candidate->function);
        ++*(has_code ? &with_code : &without);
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

static bool write_result(const struct annotation *annotation, const char *path, enum format format)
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

static bool annotate(struct analysis *analysis, bool fold)
{
    const struct options *options = analysis->options;
    function_list chosen = {0};
    size_t left_out = choose(analysis, &chosen);

    struct listings listings;
    struct listing_inputs from = {&analysis->profile, analysis->locator, analysis->namer,
                                  &options->symbols,
                                  options->source.count ? &options->source : NULL};
    listings_init(&listings, from, chosen.items, chosen.count);
    struct annotation annotation = {&analysis->profile, &listings, fold, options->full_names};
    bool ok = (chosen.count ? check_objdump(&annotation) : check_filters(options)) &&
              write_result(&annotation, options->output, options->format);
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

static enum exit_status run(struct options *options)
{
    vec_for_each (const char *, rule, &options->source)
        if (!source_rule_check(*rule))
            return STATUS_FAILED;

    struct analysis analysis;
    bool ok = analysis_init(&analysis, options, options->files.items, options->files.count,
                            NEED_ALL_FUNCTIONS) &&
              annotate(&analysis, !((struct annotate_options *)options)->full);
    analysis_deinit(&analysis);
    return ok ? STATUS_OK : STATUS_FAILED;
}

/* clang-format off */
static const struct cli_option own_options[] = {
    OPTION_SOURCE,
    OPTION_FULL_NAMES,
    {"full", 0, NULL, "do not fold cold code", cli_set_flag, offsetof(struct annotate_options, full)},
    OPTION_LIMIT("show at most N functions; default 10 in text"),
    OPTION_PERCENT_LIMIT("hide functions under P percent; default 1 in text"),
};
/* clang-format on */

const struct view annotate_view = {
    .name = "annotate",
    .summary = "the hottest functions, instruction by instruction",
    .examples = "report annotate --limit 3\n"
                "report annotate --symbol decode_frame --source src\n",
    .takes = TAKES_ALL,
    .own = CLI_OF(own_options),
    .options_size = sizeof(struct annotate_options),
    .formats = FORMAT_TEXT | FORMAT_JSON | FORMAT_CSV,
    .run = run,
};
