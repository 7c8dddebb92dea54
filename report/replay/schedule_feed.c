#include "report/replay/schedule_feed.h"

#include "common/memory.h"
#include "report/input/scheduler_trace.h"
#include "report/profile/place.h"
#include "report/schedule/thread_states.h"

/* What tells of threads' states. */
enum state_source { FROM_NOTHING, FROM_WEIGHTS, FROM_TRACEPOINTS, FROM_SWITCH_RECORDS };

/* What one of the recording's events is good for. */
struct role {
    struct scheduler_format format;
    bool samples_switches; /* Its sample comes as its thread leaves the CPU. */
    bool is_counted;       /* Among a process's samples. */
    bool measures_cpu_time;
};

struct schedule_feed {
    struct schedule *schedule;
    struct device *device;
    struct filter *filter;
    const struct time_window *window;

    VEC(struct role) roles;
    enum state_source source;
    bool has_sample, has_switch;
    struct thread_states *states;
    struct lifetimes lifetimes;
    struct time_window recorded; /* Empty, from UINT64_MAX to 0, until an entry has a time. */
    size_t breaks_passed;
    VEC(uint64_t) last_sample; /* By CPU, of the event that measures CPU time. */
};

struct schedule_feed *schedule_feed_create(struct schedule *schedule, struct device *device,
                                           struct filter *filter, const struct time_window *window)
{
    struct schedule_feed *feed = xmalloc(sizeof *feed);

    *feed = (struct schedule_feed){
        schedule,
        device,
        filter,
        window,
        .lifetimes = {.schedule = schedule, .profile = device->profile},
        .recorded = {UINT64_MAX, 0},
    };
    feed->states = thread_states_create(schedule, filter, window, &feed->lifetimes);
    return feed;
}

/* A flight recorder also keeps the breaks from before its window. */
static void pass_breaks(struct schedule_feed *feed, uint64_t until)
{
    const struct recording_info *info = feed->device->recording;

    for (; feed->breaks_passed < info->breaks.count; feed->breaks_passed++) {
        uint64_t time = info->breaks.items[feed->breaks_passed];
        if (time >= until)
            break;
        if (time < feed->recorded.first)
            continue;
        feed->recorded.last = MAX(feed->recorded.last, time);
        thread_states_advance(feed->states, time, -1);
        thread_states_skip(feed->states, time);
    }
}

void schedule_feed_destroy(struct schedule_feed *feed)
{
    pass_breaks(feed, INT64_MAX);

    struct schedule *schedule = feed->schedule;
    uint64_t first = MAX(MIN(feed->recorded.first, feed->recorded.last), feed->window->first);
    uint64_t last = MIN(feed->recorded.last, feed->window->last);
    struct time_window shown = {first, last};

    thread_states_destroy(feed->states);
    feed->lifetimes.only_watched = feed->device->recording->has_bystanders;
    lifetimes_finish(&feed->lifetimes, feed->filter, shown);
    if (first < last) {
        schedule->start = schedule->end ? MIN(schedule->start, first) : first;
        schedule->end = MAX(schedule->end, last);
    }
    vec_deinit(&feed->roles);
    vec_deinit(&feed->last_sample);
    free(feed);
}

/* Learning what the recording has. */

static bool counts_cycles_by_time(const struct attr *attr)
{
    return attr->type == TYPE_HARDWARE && (uint32_t)attr->config == 0 &&
           (attr->flags & ATTR_FREQ) && attr->period;
}

static enum state_source source_of(const struct recording_info *info,
                                   const struct recorded_event *event, const struct role *role)
{
    if (event->attr.flags & ATTR_CONTEXT_SWITCH)
        return FROM_SWITCH_RECORDS;
    /* The other recorders trace the switches of their target alone, and weigh those. */
    if (role->format.event == SCHEDULER_SWITCH && !info->weighs_waits)
        return FROM_TRACEPOINTS;
    return info->weighs_waits ? FROM_WEIGHTS : FROM_NOTHING;
}

static void learn_events(struct schedule_feed *feed)
{
    const struct recording_info *info = feed->device->recording;
    struct schedule *schedule = feed->schedule;
    const struct recorded_event *clock = NULL;

    feed->roles.count = 0;
    vec_for_each (const struct recorded_event, event, &info->events) {
        const struct attr *attr = &event->attr;
        struct role role = {.format = scheduler_format_of(event->tracepoint)};
        bool is_software = attr->type == TYPE_SOFTWARE;
        bool is_clock = is_software && attr->config <= SOFTWARE_TASK_CLOCK && event->in_nanoseconds;

        role.samples_switches = is_software && attr->config == SOFTWARE_CONTEXT_SWITCHES;
        role.is_counted = !role.format.event && filter_passes_event(feed->filter, event->name);
        clock = !clock && (is_clock || counts_cycles_by_time(attr)) ? event : clock;
        /* Each cluster counts its cycles in an event of its own. */
        role.measures_cpu_time =
            event == clock || (clock && !clock->in_nanoseconds && counts_cycles_by_time(attr));
        feed->source = MAX(feed->source, source_of(info, event, &role));
        schedule->knows_wakers |= role.format.event == SCHEDULER_WAKE;
        vec_push(&feed->roles, role);
    }
    schedule->knows_waits |= feed->source != FROM_NOTHING;
    schedule->knows_cpu_waits |= feed->source >= FROM_TRACEPOINTS;
    schedule->knows_rivals |= feed->source == FROM_TRACEPOINTS;
    schedule->knows_cpu_time |= clock || feed->source >= FROM_TRACEPOINTS;
    if (feed->source >= FROM_TRACEPOINTS)
        thread_states_follow_switches(feed->states);
}

/* A stream tells of events bit by bit, but has told all by their first sample. */
static void keep_up_with_events(struct schedule_feed *feed, const struct entry *entry)
{
    bool is_sample = entry->kind == ENTRY_SAMPLE;

    if (feed->roles.count != feed->device->recording->events.count ? is_sample || entry->time
                                                                   : is_sample && !feed->has_sample)
        learn_events(feed);
    feed->has_sample |= is_sample;
}

/* Moves on to an entry's time. False if it has none. */
static bool advance(struct schedule_feed *feed, uint64_t time, int32_t cpu)
{
    if (time == 0 || time > INT64_MAX)
        return false;
    pass_breaks(feed, time);
    feed->recorded.first = MIN(feed->recorded.first, time);
    feed->recorded.last = MAX(feed->recorded.last, time);
    thread_states_advance(feed->states, time, cpu);
    return true;
}

/* Threads, as thread_states.h wants them. The kernel gives -1 for one that is nearly gone. */

static uint32_t thread_of_task(struct schedule_feed *feed, struct task *task)
{
    return task->tid > 0 ? device_thread(feed->device, task) : NO_ID;
}

static uint32_t thread_of_ids(struct schedule_feed *feed, int32_t pid, int32_t tid)
{
    return tid > 0 ? thread_of_task(feed, device_task(feed->device, pid, tid)) : NO_ID;
}

static uint32_t thread_of_traced(struct schedule_feed *feed, struct traced_thread traced)
{
    if (traced.tid <= 0)
        return NO_ID;
    struct task *task = tasks_find(&feed->device->tasks, traced.tid);
    if (task && task->comm)
        return device_thread(feed->device, task);

    char *comm = xstrndup(traced.comm.size ? (const char *)traced.comm.data : "", traced.comm.size);
    struct thread thread = {comm, task ? task->process->pid : traced.tid, traced.tid};
    uint32_t id = profile_thread(feed->device->profile, thread);
    free(comm);
    return id;
}

/* Samples. */

bool schedule_feed_wants_stack(struct schedule_feed *feed, const struct entry *entry)
{
    keep_up_with_events(feed, entry);
    const struct role *role = &feed->roles.items[entry->event];
    const struct attr *attr = &feed->device->recording->events.items[entry->event].attr;

    /* Without a chain, the address is only that of the tracepoint. */
    return feed->source != FROM_NOTHING && (attr->sample_type & SAMPLE_CALLCHAIN) &&
           (entry->span != SPAN_NONE || role->samples_switches ||
            role->format.event == SCHEDULER_SWITCH || role->format.event == SCHEDULER_WAKE);
}

static uint32_t add_stack(struct schedule_feed *feed, struct stack stack, uint32_t ending)
{
    return stack.depth ? schedule_add_stack(feed->schedule, stack, ending) : NO_ID;
}

static void take_traced_switch(struct schedule_feed *feed, struct traced_switch traced,
                               uint32_t stack)
{
    uint32_t previous = thread_of_traced(feed, traced.previous);
    uint32_t next = thread_of_traced(feed, traced.next);

    thread_states_prepare_leaving(
        feed->states, previous,
        (struct departure){stack, traced.preempted, traced.uninterruptible});
    if (feed->source == FROM_SWITCH_RECORDS)
        return;
    thread_states_hand_over(feed->states, previous, next);
    thread_states_leave(feed->states, previous, traced.preempted);
    thread_states_arrive(feed->states, next);
}

static void take_wake(struct schedule_feed *feed, struct traced_wake wake, struct task *task,
                      struct stack stack, uint32_t ending)
{
    struct profile *profile = feed->device->profile;
    struct waker waker = {thread_of_task(feed, task), NO_ID, wake.in_interrupt || task->tid == 0};

    if (waker.is_interrupt) {
        size_t depth = 0;
        while (depth < stack.depth && frame_is_kernels(profile, stack.frames[depth]))
            depth++;
        stack.depth = depth;
        ending = profile_ending(profile, (struct ending){STACK_NONE, NO_ID, .joint = NO_ID});
        waker.thread = NO_ID;
    }
    waker.stack = add_stack(feed, stack, ending);
    thread_states_wake(feed->states, wake.tid, waker);
}

/* Samples of cycles come at the rate that was asked for, except while the kernel seeks it. */
static uint64_t cpu_time_of(struct schedule_feed *feed, const struct entry *entry)
{
    const struct recorded_event *event = &feed->device->recording->events.items[entry->event];
    size_t cpu = (uint16_t)(entry->sample.cpu + 1);

    if (event->in_nanoseconds)
        return entry->sample.period;
    while (feed->last_sample.count <= cpu)
        vec_push(&feed->last_sample, 0);
    uint64_t gap = cpu ? entry->sample.time - feed->last_sample.items[cpu] : UINT64_MAX;
    feed->last_sample.items[cpu] = entry->sample.time;
    return MIN(gap, NANOSECONDS_PER_SECOND / event->attr.period);
}

static void count_for_process(struct schedule_feed *feed, const struct entry *entry,
                              const struct role *role, int32_t pid)
{
    const struct sample *sample = &entry->sample;

    if (!time_window_holds(*feed->window, sample->time) ||
        !filter_passes_cpu(feed->filter, sample->cpu))
        return;
    if (role->is_counted)
        lifetimes_add_sample(&feed->lifetimes, pid);
    if (role->measures_cpu_time && feed->source < FROM_TRACEPOINTS)
        lifetimes_add_cpu_time(&feed->lifetimes, pid, cpu_time_of(feed, entry));
}

static void take_state(struct schedule_feed *feed, const struct entry *entry, struct task *task,
                       struct stack stack, uint32_t ending)
{
    const struct recorded_event *event = &feed->device->recording->events.items[entry->event];
    const struct role *role = &feed->roles.items[entry->event];
    struct span raw = entry->sample.raw;
    bool has_switches = feed->source >= FROM_TRACEPOINTS;

    if (entry->span == SPAN_ENDS || (entry->span == SPAN_STARTS && !has_switches)) {
        struct departure departure = {add_stack(feed, stack, ending), event->is_preemption, false};
        thread_states_add_part(feed->states, thread_of_task(feed, task), entry_span(entry),
                               departure);
        feed->recorded.first = MIN(feed->recorded.first, entry_span(entry).first);
        feed->recorded.last = MAX(feed->recorded.last, entry_span(entry).last);
    } else if (role->format.event == SCHEDULER_SWITCH && has_switches) {
        take_traced_switch(feed, scheduler_read_switch(&role->format, raw),
                           add_stack(feed, stack, ending));
    } else if (role->format.event == SCHEDULER_WAKE && has_switches) {
        take_wake(feed, scheduler_read_wake(&role->format, raw), task, stack, ending);
    } else if (role->samples_switches && feed->source == FROM_SWITCH_RECORDS) {
        thread_states_prepare_leaving(feed->states, thread_of_task(feed, task),
                                      (struct departure){.stack = add_stack(feed, stack, ending)});
    } else if (event->attr.type != TYPE_TRACEPOINT && !role->samples_switches) {
        thread_states_see_running(feed->states, thread_of_task(feed, task));
    }
}

void schedule_feed_sample(struct schedule_feed *feed, const struct entry *entry, struct task *task,
                          struct stack stack, uint32_t ending)
{
    const struct role *role = &feed->roles.items[entry->event];
    int32_t pid = task->process->pid;

    if (role->format.event == SCHEDULER_EXEC)
        lifetimes_exec(&feed->lifetimes, pid,
                       scheduler_read_exec(&role->format, entry->sample.raw));
    if (role->format.event != SCHEDULER_WAKE)
        lifetimes_watch(&feed->lifetimes, pid);
    if (entry->span == SPAN_NONE)
        count_for_process(feed, entry, role, pid);
    if (advance(feed, entry->sample.time, entry->sample.cpu) && feed->source != FROM_NOTHING)
        take_state(feed, entry, task, stack, ending);
}

/* Other entries. */

static void take_switch(struct schedule_feed *feed, const struct switch_entry *change)
{
    uint32_t thread = thread_of_ids(feed, change->pid, change->tid);

    if (change->is_cpu_wide) {
        feed->schedule->knows_rivals = true;
        uint32_t previous = change->tid == -1 ? thread_states_on_cpu(feed->states) : thread;
        if (change->leaves)
            thread_states_hand_over(feed->states, previous,
                                    thread_of_ids(feed, change->other_pid, change->other_tid));
        if (feed->device->recording->has_bystanders)
            return;
    }
    if (thread != NO_ID)
        lifetimes_watch(&feed->lifetimes, change->pid);
    if (change->leaves)
        thread_states_leave(feed->states, thread, change->preempted);
    else
        thread_states_arrive(feed->states, thread);
}

static void change_states(struct schedule_feed *feed, const struct entry *entry)
{
    const struct fork_record *fork = &entry->fork;

    if (entry->kind == ENTRY_FORK && !fork->existing) {
        uint32_t child = thread_of_ids(feed, fork->pid, fork->tid);
        thread_states_fork(feed->states, child,
                           thread_of_ids(feed, fork->parent_pid, fork->parent_tid));
    } else if (entry->kind == ENTRY_EXIT) {
        thread_states_exit(feed->states, thread_of_ids(feed, fork->pid, fork->tid));
    } else if (entry->kind == ENTRY_COMM && entry->comm.exec) {
        thread_states_exec(feed->states, thread_of_ids(feed, entry->comm.pid, entry->comm.tid));
    } else if (entry->kind == ENTRY_SWITCH && feed->source == FROM_SWITCH_RECORDS) {
        take_switch(feed, &entry->cpu_switch);
    } else if (entry->kind == ENTRY_LOSS) {
        thread_states_skip(feed->states, 0);
    }
}

void schedule_feed_change(struct schedule_feed *feed, const struct entry *entry)
{
    keep_up_with_events(feed, entry);

    /* A recorder follows processes for a while before it starts to follow their switches. */
    feed->has_switch |= entry->kind == ENTRY_SWITCH;
    bool is_under_way = feed->source < FROM_TRACEPOINTS || feed->has_sample || feed->has_switch;
    if (is_under_way && advance(feed, entry->time, entry->cpu) && feed->source != FROM_NOTHING)
        change_states(feed, entry);

    if (entry->kind == ENTRY_FORK)
        lifetimes_fork(&feed->lifetimes, &entry->fork, entry->time);
    else if (entry->kind == ENTRY_EXIT)
        lifetimes_exit(&feed->lifetimes, &entry->fork, entry->time);
    else if (entry->kind == ENTRY_COMM)
        lifetimes_name(&feed->lifetimes, &entry->comm, entry->time);
    else if (entry->kind == ENTRY_MAP)
        lifetimes_map(&feed->lifetimes, &entry->map);
}
