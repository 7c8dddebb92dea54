#include "report/export/flame_chart.h"

#include "common/text.h"

/* For an event that does not count time, at the default rate. */
#define USUAL_INTERVAL (NANOSECONDS_PER_SECOND / 1000)

/* A sample, or else a run. */
struct item {
    int32_t tid;
    uint64_t time;
    const struct moment *sample;
    const struct thread_run *run;
};

struct chart {
    const struct profile *profile;
    slice_list slices;
    VEC(size_t) open; /* Outermost first. */
    uint64_t drawn_until;
};

static int by_thread_and_time(const void *left, const void *right)
{
    const struct item *a = left, *b = right;

    if (a->tid != b->tid)
        return ORDER(a->tid, b->tid);
    return a->time != b->time ? ORDER(a->time, b->time) : ORDER(!a->run, !b->run);
}

static uint32_t choose_event(const struct profile *profile)
{
    uint32_t first = NO_ID;

    vec_for_each (const struct moment, moment, &profile->timeline) {
        uint32_t event = profile->buckets.items[moment->bucket].event;
        if (!moment->is_wait && event < first &&
            !starts_with(profile->events.items[event].name, "sched:"))
            first = event;
    }
    return first;
}

static void draw(struct chart *chart, const struct moment *sample, uint64_t earliest)
{
    const struct profile *profile = chart->profile;
    const struct bucket *bucket = &profile->buckets.items[sample->bucket];
    struct stack stack = profile_stack_at(profile, bucket->stack);
    uint64_t interval =
        profile->events.items[bucket->event].in_nanoseconds ? sample->period : USUAL_INTERVAL;

    /* Timers are not exact, so a sample that is a little late still joins the one before. */
    uint64_t start = MAX(earliest, chart->drawn_until);
    if (start >= sample->time)
        return;
    if (sample->time - start > interval + interval / 2)
        start = sample->time - interval;
    if (start != chart->drawn_until)
        chart->open.count = 0;

    for (size_t level = 0; level < stack.depth; level++) {
        uint32_t function = profile->frames.items[stack.frames[stack.depth - 1 - level]].function;
        if (level >= chart->open.count ||
            chart->slices.items[chart->open.items[level]].function != function) {
            chart->open.count = level;
            vec_push(&chart->open, chart->slices.count);
            vec_push(&chart->slices, (struct slice){start, 0, bucket->thread, function});
        }
        chart->slices.items[chart->open.items[level]].end = sample->time;
    }
    chart->open.count = stack.depth;
    chart->drawn_until = sample->time;
}

slice_list flame_chart_of(const struct analysis *analysis)
{
    const struct profile *profile = &analysis->profile;
    const struct thread *threads = profile->threads.items;
    struct chart chart = {.profile = profile};
    uint32_t event = choose_event(profile);
    VEC(struct item) items = {0};

    vec_for_each (const struct thread_run, run, &analysis->schedule.runs)
        vec_push(&items, (struct item){threads[run->thread].tid, run->start, NULL, run});
    vec_for_each (const struct moment, moment, &profile->timeline) {
        const struct bucket *bucket = &profile->buckets.items[moment->bucket];
        if (bucket->event == event && !moment->is_wait && threads[bucket->thread].tid != 0)
            vec_push(&items,
                     (struct item){threads[bucket->thread].tid, moment->time, moment, NULL});
    }
    vec_sort(&items, by_thread_and_time);

    const struct thread_run *run = NULL;
    vec_for_each (const struct item, item, &items) {
        if (item->run || item == items.items || item[-1].tid != item->tid) {
            run = item->run;
            chart.open.count = 0;
            chart.drawn_until = 0;
        }
        bool is_running = run && item->time <= run->start + run->duration;
        if (item->sample && (is_running || !analysis->schedule.knows_waits))
            draw(&chart, item->sample, run ? run->start : analysis->schedule.start);
    }
    vec_deinit(&items);
    vec_deinit(&chart.open);
    return chart.slices;
}
