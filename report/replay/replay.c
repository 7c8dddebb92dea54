#include "report/replay/replay.h"

#include "common/diag.h"
#include "report/profile/clusters.h"
#include "report/replay/leaf_tally.h"
#include "report/replay/schedule_feed.h"

enum { ENTRIES_PER_PAUSE = 4096 };

/* In place of a profile's event. */
#define EVENT_FILTERED NO_ID
#define EVENT_UNUSED (NO_ID - 1)

struct replay {
    struct replay_settings settings;
    struct recording *recording;
    size_t since_pause; /* Entries. */
    struct device device;
    struct stack_builder builder;
    struct leaf_tally leaves;
    VEC(uint32_t) events, clusters; /* The profile's for each of the recording's events. */
    struct schedule_feed *feed;     /* May be NULL. */
    bool selective, started;
    struct time_window window;
    struct entry cut_wait;

    struct ending last_ending;
    uint32_t last_ending_id, no_ending_id;
};

static uint32_t add_event(struct replay *replay, const struct recorded_event *event)
{
    return profile_event(replay->settings.profile, event->name, event->in_nanoseconds);
}

/* A cluster that the filter names is wanted by itself. */
static bool goes_into_sum(const struct replay *replay, const char *event)
{
    const struct filter *filter = replay->settings.filter;

    if (filter->settings->events.count)
        return filter_names_sum(filter, event);
    return filter->settings->sums_clusters && cluster_has_sibling(replay->device.recording, event);
}

static uint32_t add_to_sum(struct replay *replay, const struct recorded_event *event)
{
    char *name = cluster_sum_name(event->name);
    uint32_t sum = profile_event(replay->settings.profile, name, event->in_nanoseconds);

    *vec_last(&replay->clusters) = profile_cluster(replay->settings.profile, event->name, sum);
    free(name);
    return sum;
}

/* Events keep the recording's order. One that only carries maps appears if it has a sample. */
static void learn_events(struct replay *replay)
{
    const struct recording_info *info = replay->device.recording;

    while (replay->events.count < info->events.count) {
        const struct recorded_event *event = &info->events.items[replay->events.count];
        bool dummy = event->attr.type == TYPE_SOFTWARE && event->attr.config == SOFTWARE_DUMMY;
        vec_push(&replay->clusters, 0);
        if (!filter_passes_event(replay->settings.filter, event->name))
            vec_push(&replay->events, EVENT_FILTERED);
        else if (goes_into_sum(replay, event->name))
            vec_push(&replay->events, add_to_sum(replay, event));
        else
            vec_push(&replay->events, dummy ? EVENT_UNUSED : add_event(replay, event));
    }
}

static uint32_t event_of(struct replay *replay, uint32_t recorded)
{
    if (UNLIKELY(recorded >= replay->events.count))
        learn_events(replay);
    uint32_t *event = &replay->events.items[recorded];
    if (UNLIKELY(*event == EVENT_UNUSED))
        *event = add_event(replay, &replay->device.recording->events.items[recorded]);
    return *event;
}

/* `--time +0` is where the first sample begins. Until that comes, it can only be now. */
static void start_at(struct replay *replay, uint64_t time, bool is_final)
{
    replay->window = filter_window(replay->settings.filter, time);
    replay->started = is_final;
    if (replay->settings.schedule)
        replay->settings.schedule->origin = time;
}

/* Returns whether the sample passes the filters, having cut a wait to their window. */
static bool select_sample(struct replay *replay, struct replayed_sample *replayed)
{
    struct filter *filter = replay->settings.filter;
    const struct entry *entry = replayed->entry;
    struct time_window span = entry_span(entry), window = replay->window;

    if (!filter_passes_thread(filter, replayed->thread) ||
        !filter_passes_cpu(filter, entry->sample.cpu))
        return false;
    if (time_window_holds(window, span.first) && time_window_holds(window, span.last))
        return true;
    span = (struct time_window){MAX(span.first, window.first), MIN(span.last, window.last)};
    if (span.first >= span.last)
        return false;

    replay->cut_wait = *entry;
    replay->cut_wait.sample.time = entry->span == SPAN_ENDS ? span.last : span.first;
    replay->cut_wait.sample.period = span.last - span.first;
    replayed->entry = &replay->cut_wait;
    return true;
}

static uint32_t ending_id(struct replay *replay, struct ending ending)
{
    const struct ending *last = &replay->last_ending;

    if (ending.end != last->end || ending.binary != last->binary || ending.joint != last->joint ||
        ending.is_wait != last->is_wait) {
        replay->last_ending = ending;
        replay->last_ending_id = profile_ending(replay->settings.profile, ending);
    }
    return replay->last_ending_id;
}

static void add_stack(struct replay *replay, struct replayed_sample *replayed, bool is_whole)
{
    struct ending ending;

    replayed->stack = stack_build(&replay->builder, replayed->entry, replayed->task, &ending);
    ending.is_wait = replayed->entry->span != SPAN_NONE;
    if (UNLIKELY(ending.is_wait) && replayed->stack.depth == 1 && replayed->entry->sample.ip == 0) {
        replay->builder.frames.items[0] =
            profile_label(replay->settings.profile, "[already waiting]");
        ending.end = STACK_NONE;
    }
    if (!is_whole) {
        replayed->stack.depth = ending.is_wait ? replayed->stack.depth : 1;
        if (ending.end == STACK_FRAME_POINTERS || ending.end == STACK_UNVERIFIED)
            ending.end = STACK_NONE;
    }
    replayed->ending = ending_id(replay, ending);
}

/* Stacks that we unwind are built even when only their ends are wanted, for the closing note. A
 * chain from elsewhere would need all its names to tell its end. */
static bool counts_as_leaf(const struct replay *replay, const struct entry *entry)
{
    const struct recording_info *info = replay->device.recording;
    const struct attr *attr = &info->events.items[entry->event].attr;

    return replay->settings.count_leaves && entry->span == SPAN_NONE &&
           (attr->sample_type & SAMPLE_IP) && !info->unwound_on_device && !info->is_packed &&
           !sample_can_unwind(attr, &entry->sample);
}

/* Returns whether anything else wants it. */
static bool feed_sample(struct replay *replay, struct replayed_sample *replayed)
{
    if (schedule_feed_wants_stack(replay->feed, replayed->entry) &&
        replay->settings.schedule_stacks)
        add_stack(replay, replayed, true);
    schedule_feed_sample(replay->feed, replayed->entry, replayed->task, replayed->stack,
                         replayed->ending);
    return replayed->stack.depth || !replay->settings.schedule_only;
}

static inline uint32_t thread_of(struct replay *replay, struct task *task)
{
    return LIKELY(task->tag != NO_ID) ? task->tag : device_thread(&replay->device, task);
}

/* Sets what depends on where a sample was taken. False if that does not pass the filters. */
static bool place_leaves(struct replay *replay, struct leaf_kind *kind,
                         const struct sample_place *place)
{
    struct filter *filter = replay->settings.filter;
    struct task *task = device_task(&replay->device, place->pid, place->tid);

    kind->space = space_of_mode(task, place->mode);
    kind->bucket.thread = thread_of(replay, task);
    kind->bucket.cpu = replay->settings.count_cpus ? place->cpu : -1;
    leaf_tally_name_kind(&replay->leaves, kind);
    return !replay->selective || (filter_passes_thread(filter, kind->bucket.thread) &&
                                  filter_passes_cpu(filter, place->cpu));
}

/* The samples that follow a leaf are leaves too, so they need not be entries first. */
static void add_leaves(struct replay *replay, const struct entry *first, uint32_t event)
{
    const struct sample *sample = &first->sample;
    const struct time_window window = replay->window;
    struct leaf_kind kind = {.bucket = {event, .ending = replay->no_ending_id,
                                        .cluster = replay->clusters.items[first->event]}};
    struct sample_place place = {sample->pid, sample->tid, sample->cpu, first->mode};
    struct brief_sample following[BRIEF_SAMPLES_MAX];
    bool passes = place_leaves(replay, &kind, &place);

    leaf_tally_add(&replay->leaves, &kind, sample->ip, sample->period);
    size_t count = recording_next_briefly(replay->recording, following);
    for (const struct brief_sample *next = following; next < following + count; next++) {
        if (UNLIKELY(memcmp(&next->place, &place, sizeof place) != 0)) {
            place = next->place;
            passes = place_leaves(replay, &kind, &place);
        }
        if (LIKELY(next + 16 < following + count))
            leaf_tally_expect(&replay->leaves, &kind, next[8].ip, next[16].ip);
        if (LIKELY(passes && time_window_holds(window, next->time)))
            leaf_tally_add(&replay->leaves, &kind, next->ip, next->period);
    }
    replay->since_pause += count;
}

static bool replay_sample(struct replay *replay, const struct entry *entry)
{
    struct task *task = device_task(&replay->device, entry->sample.pid, entry->sample.tid);
    uint32_t event = event_of(replay, entry->event);
    uint32_t thread = thread_of(replay, task);
    struct replayed_sample replayed = {entry, replay, task, .event = event, .thread = thread};
    if (UNLIKELY(!replay->started))
        start_at(replay, entry_span(entry).first, true);
    if (UNLIKELY(replay->feed) && !feed_sample(replay, &replayed))
        return true;
    if ((replay->selective && !select_sample(replay, &replayed)) || event == EVENT_FILTERED)
        return true;

    if (counts_as_leaf(replay, entry)) {
        add_leaves(replay, entry, event);
        return true;
    }
    replayed.cluster = replay->clusters.items[entry->event];
    if (replayed.stack.depth == 0)
        add_stack(replay, &replayed, replay->settings.stacks);
    return replay->settings.visit(replay->settings.context, &replayed);
}

static void add_announced_thread(struct device *device, const struct entry *entry)
{
    struct task *task = entry->kind == ENTRY_COMM   ? tasks_find(&device->tasks, entry->comm.tid)
                        : entry->kind == ENTRY_FORK ? tasks_find(&device->tasks, entry->fork.tid)
                                                    : NULL;
    if (task && task->comm)
        device_thread(device, task);
}

static void replay_change(struct replay *replay, const struct entry *entry)
{
    if (entry->kind != ENTRY_SWITCH) {
        device_apply(&replay->device, entry);
        if (replay->settings.all_threads)
            add_announced_thread(&replay->device, entry);
    }
    if (!replay->feed)
        return;
    if (!replay->started)
        start_at(replay, entry->time, false);
    schedule_feed_change(replay->feed, entry);
}

static bool any_event_passes(const struct replay *replay)
{
    const struct recording_info *info = replay->device.recording;
    struct buffer names = {0};

    vec_for_each (const uint32_t, event, &replay->events)
        if (*event != EVENT_FILTERED)
            return true;
    if (info->events.count == 0)
        return true;

    vec_for_each (const struct recorded_event, event, &info->events)
        buffer_put_listed(&names, event->name);
    (void)fail("%s has no event named %s; it has %s", info->path,
               replay->settings.filter->settings->events.items[0], buffer_text(&names));
    buffer_deinit(&names);
    return false;
}

bool replay_recording(struct recording *recording, const struct replay_settings *settings)
{
    struct replay replay = {
        .settings = *settings,
        .recording = recording,
        .leaves.device = &replay.device,
        .builder = {&replay.device, settings->unwinder, settings->joiner, {0}},
        .selective = filter_selects_samples(settings->filter),
        .window = {0, UINT64_MAX},
        .last_ending = {STACK_NONE, NO_ID, .joint = NO_ID},
    };
    replay.no_ending_id = profile_ending(settings->profile, replay.last_ending);
    replay.last_ending_id = replay.no_ending_id;
    device_init(&replay.device, settings->profile, settings->locator, recording_info(recording));
    if (settings->schedule)
        replay.feed = schedule_feed_create(settings->schedule, &replay.device, settings->filter,
                                           &replay.window);

    bool ok = true;
    const struct entry *entry;
    while (ok && (entry = recording_next(recording))) {
        if (LIKELY(entry->kind == ENTRY_SAMPLE))
            ok = replay_sample(&replay, entry);
        else
            replay_change(&replay, entry);
        if (++replay.since_pause >= ENTRIES_PER_PAUSE) {
            replay.since_pause = 0;
            settings->pause(settings->pause_context, recording_progress(recording));
        }
    }
    leaf_tally_flush(&replay.leaves);
    learn_events(&replay);
    ok = ok && !recording_failed(recording) && any_event_passes(&replay);

    if (replay.feed)
        schedule_feed_destroy(replay.feed);
    device_deinit(&replay.device);
    vec_deinit(&replay.builder.frames);
    vec_deinit(&replay.events);
    vec_deinit(&replay.clusters);
    return ok;
}

const struct recording_info *replayed_recording(const struct replayed_sample *sample)
{
    return sample->replay->device.recording;
}

uint32_t replayed_frame(const struct replayed_sample *sample, uint64_t address)
{
    return frame_in_sample(&sample->replay->device, sample->entry, sample->task, address);
}
