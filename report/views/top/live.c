#include "report/views/top/live.h"

#include "report/profile/counts.h"

enum {
    INTERVAL_MILLISECONDS = 1000,
    ROWS_OFF_TERMINAL = 20,
    HEADING_ROWS = 4,
    /* With --children the distinct stacks need never end, so beyond this the total starts over. */
    MOST_BUCKETS = 100000,
};

struct live {
    const struct live_view *view;
    struct feed feed;
    struct analysis analysis;
    struct output out;
    bool redraws, is_text;

    uint64_t start, next_draw, total_start;
    VEC(struct weight) drawn; /* Of each bucket, at the last drawing. */
};

static unsigned seconds_at(const struct live *live, uint64_t time)
{
    return (unsigned)((time - live->start) / 1000);
}

static void begin_table(struct live *live, const char *span, uint64_t time)
{
    if (live->redraws)
        output_text(&live->out, "\033[H\033[J");
    else if (live->is_text && live->drawn.count)
        output_char(&live->out, '\n');
    if (live->is_text)
        output_format(&live->out, "== %s %u s\n", span, seconds_at(live, time));
}

static uint64_t room_for_rows(const struct live *live)
{
    size_t events = MAX(live->analysis.profile.events.count, 1);
    size_t rows = live->redraws ? host_terminal_rows(live->out.file) / events : 0;

    return rows ? MAX(rows, HEADING_ROWS + 2) - HEADING_ROWS - 1 : ROWS_OFF_TERMINAL;
}

/* Buckets keep their places, so what is new is the difference in each. */
static void write_new_samples(struct live *live)
{
    struct profile *profile = &live->analysis.profile;
    bucket_list all = profile->buckets;

    profile->buckets = (bucket_list){0};
    for (size_t i = 0; i < all.count; i++) {
        struct bucket bucket = all.items[i];
        if (i == live->drawn.count)
            vec_push(&live->drawn, (struct weight){0});
        bucket.weight.samples -= live->drawn.items[i].samples;
        bucket.weight.period -= live->drawn.items[i].period;
        live->drawn.items[i] = all.items[i].weight;
        if (bucket.weight.samples)
            vec_push(&profile->buckets, bucket);
    }
    profile_add_up(profile);
    live->view->write(&live->analysis, &live->out, room_for_rows(live));
    vec_deinit(&profile->buckets);
    profile->buckets = all;
}

static void draw(struct live *live, uint64_t now)
{
    /* A tool that fails has said so, and the frames then go by their addresses. */
    analysis_finish(&live->analysis);
    begin_table(live, "the second up to", now);
    write_new_samples(live);
    output_flush(&live->out);

    if (live->drawn.count > MOST_BUCKETS) {
        profile_forget_counts(&live->analysis.profile);
        live->drawn.count = 0;
        live->total_start = now;
    }
}

/* The reader calls this between two samples, so the profile may be used here. */
static ptrdiff_t read_and_draw(void *context, void *bytes, size_t size)
{
    struct live *live = context;
    uint64_t now = host_milliseconds();

    if (now >= live->next_draw && live->analysis.profile.events.count) {
        draw(live, now);
        live->next_draw = now + INTERVAL_MILLISECONDS - (now - live->start) % INTERVAL_MILLISECONDS;
    }
    return live->feed.read(live->feed.context, bytes, size);
}

static bool draw_total(struct live *live)
{
    if (!analysis_finish(&live->analysis))
        return false;
    begin_table(live, "everything from", live->total_start);
    live->view->write_total(&live->analysis, &live->out);
    return true;
}

bool live_watch(const struct options *options, struct feed feed, const struct live_view *view)
{
    const struct filter_settings *filter = &options->filter;
    struct live live = {.view = view, .feed = feed, .is_text = options->format == FORMAT_TEXT};

    if (!output_begin(&live.out, options->output))
        return false;
    live.redraws = live.is_text && host_terminal_has_escapes(live.out.file);
    live.start = live.total_start = host_milliseconds();
    live.next_draw = live.start + INTERVAL_MILLISECONDS;

    bool ok = analysis_begin(&live.analysis, options, view->needs | NEED_EACH_AT_ONCE);
    live.analysis.feed = (struct feed){read_and_draw, &live};
    live.analysis.profile.merges_threads =
        !view->tells_threads_apart && !filter->pids.count && !filter->tids.count;
    ok = ok && analysis_read(&live.analysis, "-", analysis_count, &live.analysis) &&
         (!view->write_total || draw_total(&live));
    ok = output_end(&live.out, ok);
    if (ok && view->write_total)
        analysis_print_notes(&live.analysis);
    analysis_deinit(&live.analysis);
    vec_deinit(&live.drawn);
    return ok;
}
