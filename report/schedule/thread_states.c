#include "report/schedule/thread_states.h"

#include "common/memory.h"
#include "report/schedule/cpu_history.h"
#include "report/schedule/recent_waits.h"

enum { TURNS_BEFORE_SHRINKING = 512 };

enum activity { UNKNOWN, RUNNING, WAITING, ENDED };

/* What is known of the thread that has one tid now. */
struct follower {
    uint32_t thread; /* Under its present name. */
    enum activity activity;
    uint64_t since;
    uint64_t known_until; /* Where parts tell of waits: the end of the last part or sample. */
    int32_t cpu;
    struct departure departure;
    bool began_earlier;
    bool is_newborn; /* It has yet to run, and may be one that the recording does not follow. */

    /* A wake-up can overtake the switch away from its thread, so one is kept in any activity. */
    uint64_t woken; /* 0 if there was none since the thread last got a CPU. */
    struct waker waker;

    struct thread_times times;
    struct recent_waits recent;
};

struct thread_states {
    struct schedule *schedule;
    struct filter *filter;
    const struct time_window *window;
    struct lifetimes *lifetimes;

    bool follows_switches;
    uint64_t now;
    int32_t cpu;
    uint64_t unbroken_since; /* No event is missing after this time. */
    uint64_t last_gap;       /* When it ended, or 0. */

    KEY_MAP(struct follower) followers; /* By tid. */
    struct cpu_history history;
    size_t turn_limit;
};

struct thread_states *thread_states_create(struct schedule *schedule, struct filter *filter,
                                           const struct time_window *window,
                                           struct lifetimes *lifetimes)
{
    struct thread_states *states = xmalloc(sizeof *states);

    *states = (struct thread_states){.schedule = schedule,
                                     .filter = filter,
                                     .window = window,
                                     .lifetimes = lifetimes,
                                     .turn_limit = TURNS_BEFORE_SHRINKING};
    return states;
}

static const struct thread *thread_at(const struct thread_states *states, uint32_t thread)
{
    return &states->filter->profile->threads.items[thread];
}

static struct follower new_follower(void)
{
    return (struct follower){
        .cpu = -1, .departure.stack = NO_ID, .waker = NO_WAKER, .times.start = UINT64_MAX};
}

/* It lasts until the next call. */
static struct follower *follower_of_tid(struct thread_states *states, int32_t tid)
{
    return key_map_at(&states->followers, (uint32_t)tid, 0, new_follower());
}

static struct follower *follower_of(struct thread_states *states, uint32_t thread)
{
    struct follower *follower = follower_of_tid(states, thread_at(states, thread)->tid);

    follower->thread = thread;
    return follower;
}

/* From spans to the schedule. */

static uint64_t within_window(const struct thread_states *states, uint64_t time)
{
    return MIN(MAX(time, states->window->first), states->window->last);
}

/* Returns whether the span counts. */
static bool admit(struct thread_states *states, struct follower *follower, uint64_t start,
                  uint64_t end, int32_t cpu)
{
    if (start >= end || !filter_passes_thread(states->filter, follower->thread) ||
        !filter_passes_cpu(states->filter, cpu))
        return false;
    follower->times.thread = follower->thread;
    follower->times.start = MIN(follower->times.start, start);
    follower->times.end = MAX(follower->times.end, end);
    return true;
}

static void end_run(struct thread_states *states, struct follower *follower, uint64_t time)
{
    uint64_t start = within_window(states, follower->since), end = within_window(states, time);
    uint32_t thread = follower->thread;

    if (!admit(states, follower, start, end, follower->cpu))
        return;
    follower->times.running += end - start;
    if (states->follows_switches)
        lifetimes_add_cpu_time(states->lifetimes, thread_at(states, thread)->pid, end - start);
    if (!states->schedule->visit)
        vec_push(&states->schedule->runs,
                 (struct thread_run){start, end - start, thread, follower->cpu});
}

static struct cause find_cause(const struct thread_states *states, const struct wait *wait)
{
    if (wait->state != WAIT_BLOCKED || wait->waker.thread == NO_ID)
        return (struct cause){0};
    struct follower *waker =
        key_map_find(&states->followers, (uint32_t)thread_at(states, wait->waker.thread)->tid, 0);
    return waker ? recent_waits_explain(&waker->recent, wait) : (struct cause){0};
}

/* A wait that the filters leave out is still kept for a while, as it may be the cause of another.
 */
static void add_wait(struct thread_states *states, struct follower *follower, struct wait model,
                     uint64_t end)
{
    struct schedule *schedule = states->schedule;
    struct thread_times *times = &follower->times;
    struct rival rivals[RIVALS_MAX];

    model.began_earlier |= model.start < states->window->first;
    model.ended_later |= end > states->window->last;
    model.start = within_window(states, model.start);
    end = within_window(states, end);
    if (end <= model.start)
        return;
    model.duration = end - model.start;
    model.cause = find_cause(states, &model);
    if (model.state == WAIT_RUNNABLE)
        model.rival_count =
            cpu_history_rivals(&states->history, model.cpu, model.start, end, model.thread, rivals);

    struct wait *wait = wait_create(&model, rivals);
    if (schedule->knows_wakers)
        recent_waits_add(&follower->recent, wait);
    if (admit(states, follower, wait->start, end, wait->cpu)) {
        *(wait->state == WAIT_BLOCKED ? &times->blocked : &times->runnable) += wait->duration;
        times->preemptions += wait->preempted;
        if (wait->state == WAIT_RUNNABLE && !wait->preempted && !wait->began_earlier)
            delays_add(&times->wake_up_delays, wait->duration);
        if (schedule->visit)
            schedule->visit(schedule->context, wait);
        else
            vec_push(&schedule->waits, wait_retain(wait));
    }
    wait_release(wait);
}

/* When a waiting thread became runnable, or UINT64_MAX. */
static uint64_t runnable_since(const struct follower *follower)
{
    if (follower->departure.preempted)
        return follower->since;
    return follower->woken ? MAX(follower->woken, follower->since) : UINT64_MAX;
}

/* `arrives` is false where we only lose sight of the thread. */
static void end_wait(struct thread_states *states, struct follower *follower, uint64_t end,
                     bool arrives)
{
    /* An early wake-up proves to be meant for this wait only by the thread's coming back. */
    if (!arrives && follower->woken < follower->since)
        follower->woken = 0;

    bool preempted = follower->departure.preempted;
    uint64_t runnable = MIN(runnable_since(follower), end);
    struct wait wait = {
        .start = follower->since,
        .thread = follower->thread,
        .stack = follower->departure.stack,
        .cpu = follower->cpu,
        .state = WAIT_BLOCKED,
        .uninterruptible = follower->departure.uninterruptible,
        .is_newborn = follower->is_newborn,
        .began_earlier = follower->began_earlier,
        .ended_later = !arrives && runnable == end,
        .waker = follower->woken && !preempted ? follower->waker : NO_WAKER,
    };
    add_wait(states, follower, wait, runnable);

    /* A wake-up chooses the CPU anew. A thread that was preempted stays in its CPU's queue. */
    wait.cpu = arrives && (!preempted || wait.cpu < 0) ? states->cpu : wait.cpu;
    wait.state = WAIT_RUNNABLE;
    wait.began_earlier &= runnable == wait.start;
    wait.start = runnable;
    wait.preempted = preempted;
    wait.uninterruptible = false;
    wait.ended_later = !arrives;
    add_wait(states, follower, wait, end);
}

static void begin(struct follower *follower, enum activity activity, uint64_t time, int32_t cpu)
{
    follower->began_earlier = follower->activity == UNKNOWN;
    follower->is_newborn = false;
    follower->activity = activity;
    follower->since = follower->known_until = time;
    follower->cpu = cpu;
    if (activity != WAITING) {
        follower->departure = (struct departure){.stack = NO_ID};
        follower->woken = 0;
    }
}

/* Ends what the thread does, at `time` if switches would have told of a change. */
static void lose_sight(struct thread_states *states, struct follower *follower, uint64_t time)
{
    if (!states->follows_switches)
        time = follower->known_until;
    if (follower->activity == RUNNING)
        end_run(states, follower, time);
    else if (follower->activity == WAITING && !follower->is_newborn)
        end_wait(states, follower, time, !states->follows_switches && time < states->now);
    if (follower->activity != ENDED)
        begin(follower, UNKNOWN, time, -1);
}

static void retire(struct thread_states *states, struct follower *follower)
{
    struct schedule *schedule = states->schedule;

    lose_sight(states, follower, states->now);
    if (follower->times.start < follower->times.end && schedule->knows_waits)
        vec_push(&schedule->threads, follower->times);
    else
        delays_deinit(&follower->times.wake_up_delays);
    recent_waits_deinit(&follower->recent);
    *follower = new_follower();
}

void thread_states_destroy(struct thread_states *states)
{
    vec_for_each (struct follower, follower, &states->followers)
        lose_sight(states, follower, states->now);
    vec_for_each (struct follower, follower, &states->followers)
        retire(states, follower);
    key_map_deinit(&states->followers);
    cpu_history_deinit(&states->history);
    free(states);
}

/* From events to spans. */

static int earlier_first(const void *a, const void *b)
{
    return ORDER(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* The limit grows with the work done here, which makes that a constant for each switch. */
static void shrink_history(struct thread_states *states)
{
    VEC(uint64_t) moments = {0};

    vec_push(&moments, within_window(states, states->unbroken_since));
    vec_for_each (const struct follower, follower, &states->followers)
        if (follower->activity != RUNNING && runnable_since(follower) != UINT64_MAX)
            vec_push(&moments, within_window(states, runnable_since(follower)));
    vec_sort(&moments, earlier_first);
    cpu_history_shrink(&states->history, moments.items, moments.count);
    states->turn_limit = 2 * states->history.turn_count + TURNS_BEFORE_SHRINKING +
                         (states->followers.count + states->history.cpus.count) / 16;
    vec_deinit(&moments);
}

void thread_states_advance(struct thread_states *states, uint64_t time, int32_t cpu)
{
    if (!states->now)
        states->unbroken_since = time;
    states->now = MAX(states->now, time);
    states->cpu = cpu;
    if (states->history.turn_count > states->turn_limit)
        shrink_history(states);
}

void thread_states_follow_switches(struct thread_states *states)
{
    states->follows_switches = true;
}

/* Parts do not say that a wait is over. Only the next sign of the thread does. */
static void run_until(struct thread_states *states, struct follower *follower, uint64_t time)
{
    if (follower->activity == UNKNOWN) {
        begin(follower, RUNNING, states->follows_switches ? states->unbroken_since : time,
              states->cpu);
    } else if (follower->activity == WAITING && !states->follows_switches) {
        end_wait(states, follower, follower->known_until, true);
        begin(follower, RUNNING, follower->known_until, states->cpu);
    }
    follower->known_until = MAX(follower->known_until, time);
}

void thread_states_see_running(struct thread_states *states, uint32_t thread)
{
    if (thread != NO_ID)
        run_until(states, follower_of(states, thread), states->now);
}

void thread_states_fork(struct thread_states *states, uint32_t child, uint32_t parent)
{
    if (child == NO_ID)
        return;
    struct follower *follower = follower_of_tid(states, thread_at(states, child)->tid);

    retire(states, follower);
    follower->thread = child;
    begin(follower, states->follows_switches ? WAITING : RUNNING, states->now, states->cpu);
    follower->began_earlier = false;
    if (states->follows_switches) {
        follower->is_newborn = true;
        follower->woken = states->now;
        follower->waker = (struct waker){parent, NO_ID, false};
    }
}

static void end_turn(struct thread_states *states, struct cpu_turns *cpu, uint32_t thread)
{
    cpu_history_add(&states->history, cpu, within_window(states, states->now), thread);
}

void thread_states_exit(struct thread_states *states, uint32_t thread)
{
    if (thread == NO_ID)
        return;
    struct follower *follower = follower_of(states, thread);

    if (follower->activity != UNKNOWN)
        run_until(states, follower, states->now);
    if (follower->activity == RUNNING)
        end_run(states, follower, states->now);
    /* Its own records end here, without its last switch. */
    struct cpu_turns *cpu = cpu_history_find(&states->history, follower->cpu);
    if (cpu && follower->activity == RUNNING && !states->schedule->knows_rivals) {
        end_turn(states, cpu, thread);
        cpu->current = NO_ID;
    }
    states->schedule->unended_waits += follower->activity == WAITING && !follower->is_newborn;
    begin(follower, ENDED, states->now, -1);
}

/* An exec from another thread takes over the tid of the first one, which has just ended. */
void thread_states_exec(struct thread_states *states, uint32_t thread)
{
    if (thread == NO_ID)
        return;
    struct follower *follower = follower_of(states, thread);

    if (follower->activity == ENDED && follower->times.start < follower->times.end)
        begin(follower, RUNNING, states->now, states->cpu);
}

void thread_states_add_part(struct thread_states *states, uint32_t thread, struct time_window part,
                            struct departure departure)
{
    if (thread == NO_ID)
        return;
    struct follower *follower = follower_of(states, thread);
    bool is_first = follower->activity == UNKNOWN;

    if (states->follows_switches) {
        if (is_first)
            begin(follower, WAITING, MAX(part.first, states->last_gap), states->cpu);
        if (follower->activity == WAITING)
            follower->departure.stack = departure.stack;
        follower->departure.preempted |= is_first && departure.preempted;
        return;
    }
    if (follower->activity != WAITING || part.first != follower->known_until ||
        !schedule_stacks_are_alike(states->schedule, departure.stack, follower->departure.stack)) {
        uint64_t start = MAX(part.first, follower->known_until);
        run_until(states, follower, start);
        if (follower->activity == RUNNING)
            end_run(states, follower, start);
        begin(follower, WAITING, start, states->cpu);
        follower->departure = departure;
        follower->began_earlier = part.last - part.first == STANDING_WAIT_PERIOD ||
                                  (is_first && part.first <= states->unbroken_since);
    }
    follower->known_until = MAX(follower->known_until, part.last);
}

/* Switches can be missing with no word of a loss: a trace of one process has none that lead to it.
 */
static void notice_missing_switch(struct thread_states *states, struct follower *follower)
{
    if (follower->activity == WAITING && follower->woken > follower->since)
        end_wait(states, follower, follower->woken, true);
    else if (follower->activity == WAITING && !follower->is_newborn)
        states->schedule->unended_waits++;
    follower->activity = UNKNOWN;
    follower->woken = 0;
    states->unbroken_since = states->now;
}

void thread_states_hand_over(struct thread_states *states, uint32_t previous, uint32_t next)
{
    struct cpu_turns *cpu = cpu_history_find(&states->history, states->cpu);

    if (!cpu)
        return;
    if (cpu->current != NO_ID && cpu->current != previous) {
        int32_t expected = thread_at(states, cpu->current)->tid;
        struct follower *follower = follower_of_tid(states, expected);
        if (follower->activity == RUNNING && follower->cpu == states->cpu &&
            (previous == NO_ID || thread_at(states, previous)->tid != expected))
            notice_missing_switch(states, follower);
    }
    end_turn(states, cpu, previous);
    cpu->current = next;
}

uint32_t thread_states_on_cpu(struct thread_states *states)
{
    const struct cpu_turns *cpu = cpu_history_find(&states->history, states->cpu);
    return cpu ? cpu->current : NO_ID;
}

void thread_states_prepare_leaving(struct thread_states *states, uint32_t thread,
                                   struct departure departure)
{
    if (thread == NO_ID)
        return;
    struct follower *follower = follower_of(states, thread);

    if (follower->activity == WAITING)
        notice_missing_switch(states, follower);
    run_until(states, follower, states->now);
    follower->departure = departure;
}

void thread_states_leave(struct thread_states *states, uint32_t thread, bool preempted)
{
    if (thread == NO_ID)
        return;
    if (!states->schedule->knows_rivals)
        thread_states_hand_over(states, thread, NO_ID);
    struct follower *follower = follower_of(states, thread);

    if (follower->activity == ENDED)
        return;
    if (follower->activity == WAITING)
        notice_missing_switch(states, follower);
    run_until(states, follower, states->now);
    end_run(states, follower, states->now);
    begin(follower, WAITING, states->now, states->cpu);
    follower->departure.preempted |= preempted;
}

void thread_states_arrive(struct thread_states *states, uint32_t thread)
{
    if (thread == NO_ID)
        return;
    if (!states->schedule->knows_rivals)
        thread_states_hand_over(states, NO_ID, thread);
    struct follower *follower = follower_of(states, thread);

    if (follower->activity == ENDED)
        return;
    /* It has waited since before we could see. With no wake-up in between, it was runnable. */
    if (follower->activity == UNKNOWN) {
        if (!follower->woken && states->schedule->knows_wakers) {
            follower->woken = states->unbroken_since;
            follower->waker = NO_WAKER;
        }
        begin(follower, WAITING, states->unbroken_since, -1);
    }
    if (follower->activity == WAITING)
        end_wait(states, follower, states->now, true);
    else
        notice_missing_switch(states, follower);
    begin(follower, RUNNING, states->now, states->cpu);
}

void thread_states_wake(struct thread_states *states, int32_t tid, struct waker waker)
{
    struct follower *follower = follower_of_tid(states, tid);

    /* A kernel may trace both the start of a wake-up, in its waker, and its end. */
    bool is_repeat =
        follower->activity != RUNNING && follower->woken && follower->woken >= follower->since;
    if (!is_repeat) {
        follower->woken = states->now;
        follower->waker = waker;
    }
}

void thread_states_skip(struct thread_states *states, uint64_t start)
{
    const struct cpu_turns *cpu = cpu_history_find(&states->history, states->cpu);

    if (!start)
        start = cpu ? cpu->last_switch : states->now;
    vec_for_each (struct follower, follower, &states->followers)
        lose_sight(states, follower, MIN(start, states->now));
    vec_for_each (struct cpu_turns, turns, &states->history.cpus) {
        end_turn(states, turns, NO_ID);
        turns->current = NO_ID;
    }
    states->unbroken_since = states->last_gap = states->now;
}
