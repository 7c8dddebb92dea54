#include "report/replay/replay.h"

#include "common/diag.h"

enum { SOFTWARE_DUMMY = 9, ENTRIES_PER_PAUSE = 4096 };

/* In place of a profile's event. */
#define EVENT_FILTERED NO_ID
#define EVENT_UNUSED (NO_ID - 1)

struct replay {
    struct replay_settings settings;
    struct device device;
    struct stack_builder builder;
    VEC(uint32_t) events; /* The profile's for each of the recording's. */
    bool selective, started;
    uint64_t start;

    struct ending last_ending;
    uint32_t last_ending_id, no_ending_id, innermost;
};

static uint32_t add_event(struct replay *replay, const struct recorded_event *event)
{
    return profile_event(replay->settings.profile, event->name, event->in_nanoseconds);
}

/* Events keep the recording's order. One that only carries maps appears if it has a sample. */
static void learn_events(struct replay *replay)
{
    const struct recording_info *info = replay->device.recording;

    while (replay->events.count < info->events.count) {
        const struct recorded_event *event = &info->events.items[replay->events.count];
        bool dummy = event->attr.type == TYPE_SOFTWARE && event->attr.config == SOFTWARE_DUMMY;
        if (!filter_passes_event(replay->settings.filter, event->name))
            vec_push(&replay->events, EVENT_FILTERED);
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

static bool passes(struct replay *replay, const struct replayed_sample *replayed)
{
    struct filter *filter = replay->settings.filter;
    const struct sample *sample = &replayed->entry->sample;

    if (!replay->started)
        replay->start = sample->time;
    replay->started = true;
    return filter_passes_thread(filter, replayed->thread) &&
           filter_passes_cpu(filter, sample->cpu) &&
           filter_passes_time(filter, sample->time, replay->start);
}

static uint32_t ending_id(struct replay *replay, struct ending ending)
{
    const struct ending *last = &replay->last_ending;

    if (ending.end != last->end || ending.binary != last->binary || ending.joint != last->joint) {
        replay->last_ending = ending;
        replay->last_ending_id = profile_ending(replay->settings.profile, ending);
    }
    return replay->last_ending_id;
}

static void add_stack(struct replay *replay, struct replayed_sample *replayed)
{
    const struct entry *entry = replayed->entry;
    const struct recording_info *info = replay->device.recording;
    const struct attr *attr = &info->events.items[entry->event].attr;

    /* Stacks that we unwind are built even when only their ends are wanted, for the closing note.
     * A chain from elsewhere would need all its names to tell its end. */
    bool ours = info->unwound_on_device || sample_can_unwind(attr, &entry->sample);
    if (!replay->settings.stacks && !ours && (attr->sample_type & SAMPLE_IP)) {
        replay->innermost = device_frame(
            &replay->device, space_of_mode(replayed->task, entry->mode), entry->sample.ip, false);
        replayed->stack = (struct stack){&replay->innermost, 1};
        replayed->ending = replay->no_ending_id;
        return;
    }

    struct ending ending;
    replayed->stack = stack_build(&replay->builder, entry, replayed->task, &ending);
    if (!replay->settings.stacks) {
        replayed->stack.depth = 1;
        ending.end = ending.end == STACK_FRAME_POINTERS ? STACK_UNVERIFIED : ending.end;
    }
    replayed->ending = ending_id(replay, ending);
}

static bool replay_sample(struct replay *replay, const struct entry *entry)
{
    struct task *task = device_task(&replay->device, entry->sample.pid, entry->sample.tid);
    struct replayed_sample replayed = {
        .entry = entry,
        .replay = replay,
        .task = task,
        .event = event_of(replay, entry->event),
        .thread = LIKELY(task->tag != NO_ID) ? task->tag : device_thread(&replay->device, task),
    };

    if ((replay->selective && !passes(replay, &replayed)) || replayed.event == EVENT_FILTERED)
        return true;
    add_stack(replay, &replayed);
    return replay->settings.visit(replay->settings.context, &replayed);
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
        buffer_format(&names, "%s%s", names.size ? ", " : "", event->name);
    (void)fail("%s has no event named %s; it has %s", info->path,
               replay->settings.filter->settings->events.items[0], buffer_text(&names));
    buffer_deinit(&names);
    return false;
}

bool replay_recording(struct recording *recording, const struct replay_settings *settings)
{
    struct replay replay = {
        .settings = *settings,
        .builder = {&replay.device, settings->unwinder, settings->joiner, {0}},
        .selective = filter_selects_samples(settings->filter),
        .last_ending = {STACK_NONE, NO_ID, NO_ID},
    };
    replay.no_ending_id = profile_ending(settings->profile, replay.last_ending);
    replay.last_ending_id = replay.no_ending_id;
    device_init(&replay.device, settings->profile, recording_info(recording));

    bool ok = true;
    const struct entry *entry;
    for (size_t count = 1; ok && (entry = recording_next(recording)); count++) {
        if (LIKELY(entry->kind == ENTRY_SAMPLE))
            ok = replay_sample(&replay, entry);
        else
            device_apply(&replay.device, entry);
        if (count % ENTRIES_PER_PAUSE == 0)
            settings->pause(settings->pause_context, recording_progress(recording));
    }
    learn_events(&replay);
    ok = ok && !recording_failed(recording) && any_event_passes(&replay);

    device_deinit(&replay.device);
    vec_deinit(&replay.builder.frames);
    vec_deinit(&replay.events);
    return ok;
}

const struct recording_info *replayed_recording(const struct replayed_sample *sample)
{
    return sample->replay->device.recording;
}

uint32_t replayed_frame(const struct replayed_sample *sample, uint64_t address)
{
    const struct address_space *space = &sample->task->process->space;
    bool may_be_kernel = sample->entry->mode == MODE_KERNEL || (address & BIT(63));

    if (may_be_kernel && !address_space_find(space, address))
        space = NULL;
    return device_frame(&sample->replay->device, space, address, false);
}
