/* --count-only: totals instead of samples. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "common/diag.h"
#include "record/events/counters.h"
#include "record/events/plan.h"
#include "record/modes/modes.h"
#include "record/system/clock.h"
#include "record/targets/run.h"

struct counting {
    struct run run;
    struct plan plan;
    FILE *out;
    VEC(struct counter_value) printed; /* For each counter of each event, as last read. */
};

struct total {
    double count;
    uint64_t time_enabled, time_running;
};

/* With more events than counters the kernel takes turns, and each count is scaled up to the whole
 * time. But a thread's counter for one CPU also stands still while the thread is on another. */
static void add_counter(const struct counter *counter, struct counter_value now,
                        struct counter_value before, struct total *total)
{
    uint64_t enabled = now.time_enabled - before.time_enabled;
    uint64_t running = now.time_running - before.time_running;

    if (counter->tid != -1 && counter->cpu != -1)
        enabled = running;
    total->time_enabled += enabled;
    total->time_running += running;
    total->count +=
        (double)(now.count - before.count) * (running ? (double)enabled / (double)running : 1);
}

static void print_total(FILE *out, const struct event *event, struct total total)
{
    if (!event->counters.count)
        fprintf(out, "%16s  %s", "not supported", event->name);
    else if (total.time_enabled && !total.time_running)
        fprintf(out, "%16s  %s", "not counted", event->name);
    else
        fprintf(out, "%16.0f  %s", total.count, event->name);

    if (event_is_clock(event))
        fprintf(out, "  (%.2f ms)", total.count / MILLISECOND);
    if (total.time_running && total.time_running < total.time_enabled)
        fprintf(out, "  (scaled: counted %.1f%% of the time)",
                100.0 * (double)total.time_running / (double)total.time_enabled);
    fputc('\n', out);
}

/* What was counted since the last time. */
static void print_counts(struct counting *c)
{
    double elapsed = (double)(clock_now() - c->run.start) / SECOND;
    size_t place = 0;

    vec_for_each (const struct event, event, &c->plan.events) {
        struct total total = {0};
        vec_for_each (const struct counter, counter, &event->counters) {
            if (place == c->printed.count)
                vec_push(&c->printed, (struct counter_value){0});
            struct counter_value value = counter_read(event, counter);
            if (value.time_enabled >= c->printed.items[place].time_enabled) {
                add_counter(counter, value, c->printed.items[place], &total);
                c->printed.items[place] = value;
            }
            place++;
        }
        if (c->run.options->interval)
            fprintf(c->out, "%9.3f", elapsed);
        print_total(c->out, event, total);
    }
    if (!c->run.options->interval)
        fprintf(c->out, "%16.6f  seconds elapsed\n", elapsed);
    fflush(c->out);
}

static void enable_events(const struct counting *c, bool enabled)
{
    vec_for_each (const struct event, event, &c->plan.events)
        counters_enable(event, enabled);
}

static bool start(struct counting *c, const struct options *options)
{
    const struct target *target = &c->run.target;

    if (!run_init(&c->run, options, false) || !plan_counting(&c->plan, options) ||
        !counters_open(&c->plan.events, target, FOR_COUNTING,
                       target->is_command && !options->paused))
        return false;
    if (options->output && strcmp(options->output, "-") != 0)
        c->out = fopen(options->output, "ae");
    if (!c->out)
        return fail("cannot create %s: %s", options->output, strerror(errno));
    if (!target->is_command && !options->paused)
        enable_events(c, true);
    if (!run_start(&c->run))
        return false;
    /* Only now, so that a failed start leaves earlier counts alone. A pipe refuses, harmlessly. */
    if (c->out != stdout)
        (void)!ftruncate(fileno(c->out), 0);
    return true;
}

static void count_until_end(struct counting *c, uint64_t interval)
{
    uint64_t next_print = interval ? c->run.start + interval : NEVER;

    while (!c->run.has_ended && !ferror(c->out)) {
        struct pollfd signals;
        if (run_wait(&c->run, &signals, 1, next_print) & RUN_PAUSE_CHANGED)
            enable_events(c, !c->run.paused);
        uint64_t now = clock_now();
        if (now >= next_print && !c->run.has_ended)
            print_counts(c);
        while (next_print <= now)
            next_print += interval;
    }
    enable_events(c, false);
    print_counts(c);
}

int run_counting(const struct options *options)
{
    struct counting c = {.out = stdout};

    bool ok = start(&c, options);
    if (ok) {
        count_until_end(&c, options->interval);
        ok = !ferror(c.out) || fail("cannot write the counts: %s", strerror(errno));
    }
    if (c.out && c.out != stdout)
        fclose(c.out);
    vec_deinit(&c.printed);
    plan_deinit(&c.plan);
    return run_finish(&c.run, ok);
}
