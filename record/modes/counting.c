/* --count-only: totals instead of samples. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "common/diag.h"
#include "common/memory.h"
#include "record/events/counters.h"
#include "record/events/cpu_watch.h"
#include "record/events/plan.h"
#include "record/modes/modes.h"
#include "record/sampler/escapes.h"
#include "record/system/clock.h"
#include "record/targets/run.h"

enum { ATTACH_ATTEMPTS = 3 };

struct total {
    double count;
    uint64_t time_enabled, time_running;
};

struct counting {
    struct run run;
    struct plan plan;
    struct cpu_watch cpus;
    bool has_paused;
    FILE *out;
    struct total *totals; /* For each event: what was read and not yet printed. */
};

/* With more events than counters the kernel takes turns, and each count is scaled up to the whole
 * time. But a thread's counter for one CPU also stands still while the thread is on another. */
static void add_counter(const struct event *event, struct counter *counter, struct total *total)
{
    struct counter_value before = counter->counted, now = counter_read(event, counter);
    if (now.time_enabled < before.time_enabled)
        return;
    counter->counted = now;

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

static void read_counters(struct counting *c)
{
    for (size_t i = 0; i < c->plan.events.count; i++)
        vec_for_each (struct counter, counter, &c->plan.events.items[i].counters)
            add_counter(&c->plan.events.items[i], counter, &c->totals[i]);
}

/* What was counted since the last time. */
static void print_counts(struct counting *c)
{
    double elapsed = (double)(clock_now() - c->run.start) / SECOND;

    read_counters(c);
    for (size_t i = 0; i < c->plan.events.count; i++) {
        if (c->run.options->interval)
            fprintf(c->out, "%9.3f", elapsed);
        print_total(c->out, &c->plan.events.items[i], c->totals[i]);
        c->totals[i] = (struct total){0};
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

/* A thread that starts while we attach has inherited all the events, some or none. Counts cannot be
 * told apart by thread, so we start over until the list stands still. */
static bool attach(struct counting *c, const struct options *options)
{
    struct target *target = &c->run.target;

    if (target->is_system)
        cpu_watch_init(&c->cpus, &target->cpus);
    for (int attempt = 0; attempt < ATTACH_ATTEMPTS; attempt++) {
        vec_for_each (struct event, event, &c->plan.events)
            event_close(event);
        if (!counters_open(&c->plan.events, target, FOR_COUNTING,
                           target->is_command && !options->paused))
            return false;
        if (!target_refresh(target, options))
            return true;
    }
    warn("threads started while record attached, so some may be missing from the counts; use -a");
    return true;
}

static void follow_cpus(struct counting *c, uint64_t now)
{
    struct cpu_set returned;

    if (!cpu_watch_look(&c->cpus, now, &returned))
        return;
    read_counters(c);
    vec_for_each (struct event, event, &c->plan.events)
        event_close_on(event, &returned);

    struct target part = target_on_cpus(&c->run.target, &returned);
    counters_open(&c->plan.events, &part, FOR_COUNTING, false);
    enable_events(c, !c->run.paused);
    cpu_watch_tell(&returned);
    target_deinit(&part);
}

static void check_for_escapes(const struct counting *c)
{
    uint64_t watched = 0;

    if (!c->run.target.is_command || c->has_paused)
        return;
    vec_for_each (const struct event, event, &c->plan.events) {
        uint64_t time = counters_time_watched(event);
        watched = MAX(watched, time);
    }
    escapes_check_time(&(struct escapes){0}, &c->run.command, watched);
}

static bool start(struct counting *c, const struct options *options)
{
    const struct target *target = &c->run.target;

    if (!run_init(&c->run, options, false) || !plan_counting(&c->plan, options) ||
        !attach(c, options))
        return false;
    c->totals = xcalloc(c->plan.events.count, sizeof *c->totals);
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
        c->has_paused |= c->run.paused;
        if (run_wait(&c->run, &signals, 1,
                     MIN(next_print, c->run.target.is_system ? c->cpus.next_look : NEVER)) &
            RUN_PAUSE_CHANGED)
            enable_events(c, !c->run.paused);
        uint64_t now = clock_now();
        follow_cpus(c, now);
        if (now >= next_print && !c->run.has_ended)
            print_counts(c);
        while (next_print <= now)
            next_print += interval;
    }
    enable_events(c, false);
    print_counts(c);
    check_for_escapes(c);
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
    free(c.totals);
    cpu_watch_deinit(&c.cpus);
    plan_deinit(&c.plan);
    return run_finish(&c.run, ok);
}
