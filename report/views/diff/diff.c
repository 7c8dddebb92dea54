/* The diff view: which files it compares, and whether that fails a build. */
#include "report/compare/gate.h"
#include "report/export/html/html.h"
#include "report/view.h"
#include "report/views/diff/formats.h"

struct limit {
    bool given;
    double percent;
};

struct diff_options {
    struct options shared;
    struct comparison_settings comparison;
    struct limit of_shares, of_costs;
};

static bool write_result(struct comparison *comparison, enum format format)
{
    struct output out;
    if (!output_begin(&out, options_of(comparison)->output))
        return false;
    if (format == FORMAT_JSON)
        diff_write_json(comparison, &out);
    else if (format == FORMAT_CSV)
        diff_write_csv(comparison, &out);
    else if (format == FORMAT_HTML)
        html_write_comparison(comparison, &out);
    else
        diff_write_text(comparison, &out);
    return output_end(&out, true);
}

/* Leaves all the files in `options`, and each side's in the settings. */
static bool sort_out_files(struct options *options, cli_list sides[RUN_COUNT])
{
    bool by_options = sides[BEFORE].count || sides[AFTER].count;
    size_t from_standard_input = 0;

    if (by_options ? options->files_were_given || !sides[BEFORE].count || !sides[AFTER].count
                   : options->files.count != RUN_COUNT)
        return fail("diff compares two recordings, or several runs a side; run report diff BEFORE "
                    "AFTER, or report diff --before FILE... --after FILE...");
    for (int side = 0; !by_options && side < RUN_COUNT; side++)
        vec_push(&sides[side], options->files.items[side]);

    options->files.count = 0;
    for (int side = 0; side < RUN_COUNT; side++) {
        vec_for_each (const char *const, file, &sides[side]) {
            vec_push(&options->files, *file);
            from_standard_input += strcmp(*file, "-") == 0;
        }
    }
    if (options->format == FORMAT_HTML && sides[BEFORE].count != sides[AFTER].count)
        return fail("the page adds up the runs of each side, so give both sides equally many");
    return from_standard_input <= 1 || fail("standard input can be read only once");
}

static bool is_within_limits(const struct comparison *comparison, const struct diff_options *own)
{
    bool within = !own->of_shares.given || gate_on_shares(comparison, own->of_shares.percent);

    if (own->of_costs.given && !gate_on_costs(comparison, own->of_costs.percent)) {
        within = false;
        if (!has_several_runs(comparison))
            note("one run a side cannot tell a regression from a warm board; give several with "
                 "--before and --after");
    }
    return within;
}

static enum exit_status diff(struct options *options)
{
    struct diff_options *own = (struct diff_options *)options;
    struct comparison_settings *settings = &own->comparison;
    bool is_page = options->format == FORMAT_HTML;

    if (!sort_out_files(options, settings->files))
        return STATUS_USAGE;
    if (!is_page && options->source.count)
        warn("diff ignores --source, except with --format html");
    if (!is_page && options->weigh_samples)
        warn("diff ignores --weight, except with --format html");

    options->filter.sums_clusters = true;
    settings->gated = own->of_shares.given || own->of_costs.given;
    settings->needs_costs = settings->by_cost || own->of_costs.given;
    settings->by_cost |= own->of_costs.given && !own->of_shares.given;
    settings->all_matter = options->filter.symbols.count;
    /* The page says which names are missing, but a gate must not pass for want of them. */
    options->symbols.tools_optional = is_page && !settings->gated;

    struct comparison comparison;
    enum exit_status status = STATUS_FAILED;
    if (comparison_init(&comparison, options, *settings) &&
        write_result(&comparison, options->format)) {
        for (int run = 0; run < RUN_COUNT; run++)
            analysis_print_notes(&comparison.runs[run]);
        status = is_within_limits(&comparison, own) ? STATUS_OK : STATUS_LIMIT_PASSED;
    }
    comparison_deinit(&comparison);
    return status;
}

static bool set_limit(void *field, const char *value, const char *option)
{
    struct limit *limit = field;
    return limit->given = cli_set_number(&limit->percent, value, option);
}

#define OWN(field) offsetof(struct diff_options, field)

/* clang-format off */
static const struct cli_option own_options[] = {
    {"before", 0, "FILE...", "runs of the old build; repeatable", cli_add_text, OWN(comparison.files[BEFORE])},
    {"after", 0, "FILE...", "runs of the new build; repeatable", cli_add_text, OWN(comparison.files[AFTER])},
    {"fail-cost-above", 0, "PERCENT", "exit 3 if the total, or a function with 5% of it, costs so much more, beyond noise", set_limit, OWN(of_costs)},
    {"fail-above", 0, "PERCENT", "exit 3 if a function's share grew by so many points, beyond sampling noise", set_limit, OWN(of_shares)},
    {"absolute", 0, NULL, "sort by cost; --fail-above also limits the total cost", cli_set_flag, OWN(comparison.by_cost)},
    OPTION_CHILDREN,
    OPTION_FULL_NAMES,
    OPTION_LIMIT("show at most N functions"),
    OPTION_PERCENT_LIMIT("hide functions under P percent in both runs"),
    OPTION_SOURCE,
    OPTION_WEIGHT,
};
/* clang-format on */

const struct view diff_view = {
    .name = "diff",
    .summary = "what changed between two recordings",
    .examples = "report diff before.data after.data\n"
                "report diff --before old/*.data --after new/*.data --fail-cost-above 10\n"
                "report diff before.data after.data --format html -o diff.html\n",
    .takes = TAKES_ALL,
    .own = CLI_OF(own_options),
    .options_size = sizeof(struct diff_options),
    .operands = "BEFORE AFTER",
    .formats = FORMAT_TEXT | FORMAT_JSON | FORMAT_CSV | FORMAT_HTML,
    .run = diff,
};
