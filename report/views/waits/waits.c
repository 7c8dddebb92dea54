/* The longest single waits. They are sifted as they end, so memory does not grow with their number.
 */
#include "report/view.h"
#include "report/views/waits/writers.h"

/* Without --limit. In text a few of one place stand for the rest. */
enum { WAITS_IN_JSON = 1000, WAITS_OF_A_PLACE = 3 };

struct sieve {
    struct analysis analysis;
    bool by_place;
    uint64_t wanted;                     /* In each list. */
    KEY_MAP(struct longest_waits) lists; /* By thread and place. */
};

static struct longest_waits *list_of(struct sieve *sieve, uint64_t thread, uint64_t place)
{
    return key_map_at(&sieve->lists, thread, place, (struct longest_waits){0});
}

static void sift(void *context, struct wait *wait)
{
    struct sieve *sieve = context;

    if (!analysis_passes_wait(&sieve->analysis, wait))
        return;
    /* Where a thread is preempted is chance. Without stacks, only its state tells waits apart. */
    uint64_t place = (uint64_t)(wait->state == WAIT_RUNNABLE ? NO_ID : wait->stack) << 2 |
                     (uint64_t)wait->state << 1 | wait->uninterruptible;
    struct longest_waits *list =
        sieve->by_place ? list_of(sieve, wait->thread, place) : list_of(sieve, 0, 0);
    longest_waits_offer(list, wait, sieve->wanted);
}

static bool write_result(struct sieve *sieve)
{
    const struct analysis *analysis = &sieve->analysis;
    struct output out;

    if (!output_begin(&out, analysis->options->output))
        return false;
    vec_for_each (struct longest_waits, list, &sieve->lists)
        longest_waits_settle(list, sieve->wanted);
    if (sieve->by_place)
        waits_write_text(analysis, sieve->lists.items, sieve->lists.count, &out);
    else
        waits_write_json(analysis, list_of(sieve, 0, 0), &out);
    return output_end(&out, true);
}

static void print_notes(const struct analysis *analysis)
{
    const struct schedule *schedule = &analysis->schedule;

    analysis_print_notes(analysis);
    if (!schedule->knows_waits)
        note("the recording does not tell of waits; record with --sched");
    else if (!schedule->knows_cpu_waits)
        note("the recording has no wakers, and waits for a CPU count as running or as part of a "
             "block; record with --sched");
    else if (!schedule->knows_wakers)
        note("the recording has no wakers, so a block includes the wait for a CPU after it; "
             "record with --sched, as root and with tracefs mounted");
    if (schedule->unended_waits)
        note("waits that are left out, as the recording lacks their ends: %llu",
             (unsigned long long)schedule->unended_waits);
}

static enum exit_status run(struct options *options)
{
    bool by_place = options->format == FORMAT_TEXT;
    uint64_t usual = by_place ? WAITS_OF_A_PLACE : WAITS_IN_JSON;
    struct sieve sieve = {.by_place = by_place, .wanted = options->limit ? options->limit : usual};
    struct analysis *analysis = &sieve.analysis;

    options->input.switches_stay_counts = true;
    bool ok = analysis_begin(analysis, options, NEED_STACKS | NEED_SCHEDULE | NEED_NO_SAMPLES);
    analysis->schedule.visit = sift;
    analysis->schedule.context = &sieve;
    vec_for_each (const char *const, file, &options->files)
        ok = ok && analysis_read(analysis, *file, analysis_count, analysis);
    ok = ok && analysis_finish(analysis) && write_result(&sieve);
    if (ok)
        print_notes(analysis);

    vec_for_each (struct longest_waits, list, &sieve.lists)
        longest_waits_deinit(list);
    key_map_deinit(&sieve.lists);
    analysis_deinit(analysis);
    return ok ? STATUS_OK : STATUS_FAILED;
}

static const struct cli_option own_options[] = {
    OPTION_LIMIT("show at most N waits (default: 20, or 1000 in JSON)"),
    OPTION_FULL_NAMES,
};

const struct view waits_view = {
    .name = "waits",
    .summary = "the longest single waits, and what ended each",
    .examples = "report waits\n"
                "report waits --limit 5 --format json\n",
    .takes = TAKES_ALL,
    .own = CLI_OF(own_options),
    .formats = FORMAT_TEXT | FORMAT_JSON,
    .run = run,
};
