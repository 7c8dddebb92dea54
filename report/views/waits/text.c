#include "report/views/waits/writers.h"

#include <inttypes.h>

#include "report/output/table.h"
#include "report/schedule/story.h"

/* Most of a system's threads sleep or wait for work most of the time. Those waits are the longest,
 * so they get sections of their own, behind the waits that held some work up. */
enum section { STALLS, WAITS_FOR_WORK, SLEEPS, SECTION_COUNT };

static const char *const headings[SECTION_COUNT] = {
    "Stalls: locks, I/O and waits for a CPU",
    "Waits for other threads and for input, which may be idle time",
    "Sleeps, time-outs and waits for children",
};

enum { WAITS_SHOWN = 20, THREADS_SHOWN = 20, SHARE_OF_A_LESSER_SECTION = 4 /* A quarter. */ };

struct line {
    enum section section;
    const struct wait *wait;
    const struct longest_waits *list;
};

typedef VEC(struct line) line_list;

static enum section section_of(const struct schedule *schedule, const struct wait *wait,
                               const struct longest_waits *list)
{
    struct wait_reason reason = schedule_reason(schedule, wait);

    if (!reason.may_be_idle)
        return STALLS;
    if (reason.kind == WAIT_FOR_TIME || reason.kind == WAIT_FOR_CHILD)
        return SLEEPS;
    /* A bare futex is taken for a lock, unless its thread does little but wait there. */
    bool is_whole = !wait->began_earlier && !wait->ended_later;
    bool is_habit = list->count > 1 && list->duration > (schedule->end - schedule->start) / 4 * 3;
    return reason.kind == WAIT_FOR_LOCK && is_whole && !is_habit ? STALLS : WAITS_FOR_WORK;
}

static int by_section_and_length(const void *left, const void *right)
{
    const struct line *a = left, *b = right;
    return a->section != b->section ? ORDER(a->section, b->section) : wait_order(a->wait, b->wait);
}

/* Stalls get what the others' shares leave, and the others what the stalls do not need. */
static void share_out(const line_list *lines, uint64_t limit, uint64_t shown[SECTION_COUNT])
{
    uint64_t counts[SECTION_COUNT] = {0}, left = limit;

    vec_for_each (const struct line, line, lines)
        counts[line->section]++;
    for (size_t i = 0; i < SECTION_COUNT; i++) {
        shown[i] = i == STALLS ? 0 : MIN(counts[i], limit / SHARE_OF_A_LESSER_SECTION);
        left -= shown[i];
    }
    for (size_t i = 0; i < SECTION_COUNT; i++) {
        uint64_t more = MIN(counts[i] - shown[i], left);
        shown[i] += more;
        left -= more;
    }
}

static void write_heading(struct output *out, const char *text, bool is_first)
{
    output_text(out, is_first ? "" : "\n");
    output_style(out, STYLE_BOLD);
    output_text(out, text);
    output_style(out, STYLE_PLAIN);
    output_char(out, '\n');
}

static void write_causes(struct storyteller *teller, const struct wait *wait, uint64_t since,
                         size_t indent, struct output *out)
{
    struct cause cause = wait_cause_since(wait, since);

    if (!cause.longest)
        return;
    output_spaces(out, indent);
    output_name(out, story_of_cause(teller, wait->waker, cause));
    output_char(out, '\n');
    write_causes(teller, cause.longest, MAX(since, wait->start), indent + 2, out);
}

static void write_line(struct storyteller *teller, const struct line *line, struct output *out)
{
    char total[DURATION_TEXT_SIZE];

    output_spaces(out, 2);
    output_name(out, story_of_wait(teller, line->wait));
    if (line->list->count > 1 && line->wait == line->list->waits.items[0]) {
        output_style(out, STYLE_DIM);
        output_format(out, " (longest of %" PRIu64 ", %s in all)", line->list->count,
                      duration_text(line->list->duration, total));
        output_style(out, STYLE_PLAIN);
    }
    output_char(out, '\n');
    write_causes(teller, line->wait, 0, 4, out);
}

static void write_sections(const struct analysis *analysis, const line_list *lines,
                           struct output *out)
{
    uint64_t limit = analysis->options->limit, left[SECTION_COUNT];
    struct storyteller teller;
    const struct line *last = NULL;

    share_out(lines, limit ? limit : WAITS_SHOWN, left);
    storyteller_init(&teller, &analysis->schedule, &analysis->profile,
                     analysis->options->full_names);
    vec_for_each (const struct line, line, lines) {
        if (left[line->section] == 0)
            continue;
        left[line->section]--;
        if (!last || last->section != line->section)
            write_heading(out, headings[line->section], !last);
        write_line(&teller, line, out);
        last = line;
    }
    storyteller_deinit(&teller);
}

static int busier_first(const void *left, const void *right)
{
    const struct thread_times *a = left, *b = right;
    int order = ORDER(b->running + b->runnable, a->running + a->runnable);
    return order ? order : ORDER(a->thread, b->thread);
}

static void add_duration(struct table *table, bool known, uint64_t duration)
{
    char text[DURATION_TEXT_SIZE];
    table_add(table, STYLE_PLAIN, "%s", known ? duration_text(duration, text) : "-");
}

static void add_thread(struct table *table, const struct analysis *analysis,
                       const struct thread_times *times)
{
    const struct thread *thread = &analysis->profile.threads.items[times->thread];
    const struct delays *delays = &times->wake_up_delays;

    table_add(table, STYLE_PLAIN, "%s", thread->comm);
    table_add(table, STYLE_PLAIN, "%d", thread->tid);
    add_duration(table, true, times->running);
    add_duration(table, analysis->schedule.knows_cpu_waits, times->runnable);
    add_duration(table, true, times->blocked);
    if (!analysis->schedule.knows_wakers)
        return;
    table_add(table, STYLE_PLAIN, "%" PRIu64, delays->count);
    add_duration(table, delays->count, delays_percentile(delays, 50));
    add_duration(table, delays->count, delays_percentile(delays, 99));
    add_duration(table, delays->count, delays->worst);
}

static void write_threads(const struct analysis *analysis, bool is_first, struct output *out)
{
    static const char *const titles[] = {"Thread",       "Tid",     "Running",
                                         "Runnable",     "Blocked", "Wake-ups",
                                         "Median delay", "99%",     "Worst"};
    enum { TITLES_OF_WAKE_UPS = 4 };
    const struct schedule *schedule = &analysis->schedule;
    VEC(struct thread_times) threads = {0};
    struct table table = {0};

    for (size_t i = 0; i < COUNT_OF(titles) - (schedule->knows_wakers ? 0 : TITLES_OF_WAKE_UPS);
         i++)
        table_add_column(&table, titles[i], i ? COLUMN_NUMBER : COLUMN_NAME);
    vec_for_each (const struct thread_times, times, &schedule->threads)
        vec_push(&threads, *times);
    vec_sort(&threads, busier_first);

    size_t shown = (size_t)MIN(threads.count, MAX(analysis->options->limit, THREADS_SHOWN));
    for (size_t i = 0; i < shown; i++)
        add_thread(&table, analysis, &threads.items[i]);
    output_text(out, is_first ? "" : "\n");
    table_write_text(&table, out);
    if (shown < threads.count)
        output_format(out, "... %zu more; see --limit\n", threads.count - shown);
    table_deinit(&table);
    vec_deinit(&threads);
}

void waits_write_text(const struct analysis *analysis, const struct longest_waits *lists,
                      size_t list_count, struct output *out)
{
    line_list lines = {0};

    for (size_t i = 0; i < list_count; i++)
        vec_for_each (struct wait *const, wait, &lists[i].waits)
            vec_push(&lines, (struct line){section_of(&analysis->schedule, *wait, &lists[i]), *wait,
                                           &lists[i]});
    vec_sort(&lines, by_section_and_length);
    write_sections(analysis, &lines, out);
    if (analysis->schedule.threads.count)
        write_threads(analysis, lines.count == 0, out);
    vec_deinit(&lines);
}
