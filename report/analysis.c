#include "report/analysis.h"

#include "common/diag.h"
#include "report/host/progress.h"
#include "report/profile/counts.h"

bool analysis_begin(struct analysis *analysis, const struct options *options, unsigned needs)
{
    *analysis = (struct analysis){
        .options = options,
        .needs = needs,
        .filter = {.settings = &options->filter, .profile = &analysis->profile},
        .picker = {&options->fields, .profile = &analysis->profile},
        .joiner = options->join ? joiner_create() : NULL,
        .locator = locator_create(&options->symbols),
    };
    if (!analysis->locator)
        return false;

    bool by_function = filter_selects_functions(&analysis->filter) && !(needs & NEED_ALL_FUNCTIONS);
    analysis->finisher = (struct finisher){
        .profile = &analysis->profile,
        .filter = by_function ? &analysis->filter : NULL,
        .joiner = analysis->joiner,
        .inline_frames = options->inline_frames && !(needs & NEED_BRANCHES),
        .innermost_only = !(needs & (NEED_STACKS | NEED_BRANCHES)),
    };
    analysis->namer = namer_create(&analysis->profile, analysis->locator, &options->symbols);
    analysis->unwinder = host_unwinder_create(&analysis->profile, analysis->locator);
    return true;
}

static void look_ahead(void *context, double done)
{
    struct analysis *analysis = context;

    if (!(analysis->needs & NEED_NO_NAMES))
        namer_look_ahead(analysis->namer);
    if (!analysis->feed.read)
        progress_show("reading", done);
}

struct recording *analysis_open(struct analysis *analysis, const char *path)
{
    const struct input_settings *settings = &analysis->options->input;
    struct recording *recording = analysis->feed.read
                                      ? recording_open_feed(analysis->feed, settings)
                                      : recording_open(path, settings);
    if (recording) {
        vec_push(&analysis->recordings, recording);
        namer_add_recording(analysis->namer, recording_info(recording));
    }
    return recording;
}

bool analysis_read(struct analysis *analysis, const char *path, sample_visitor *visit,
                   void *context)
{
    struct recording *recording = analysis_open(analysis, path);
    if (!recording)
        return false;

    bool has_schedule = analysis->needs & (NEED_PROCESSES | NEED_SCHEDULE);
    return replay_recording(
        recording, &(struct replay_settings){
                       .profile = &analysis->profile,
                       .filter = &analysis->filter,
                       .locator = analysis->locator,
                       .unwinder = analysis->unwinder,
                       .joiner = analysis->joiner,
                       .schedule = has_schedule ? &analysis->schedule : NULL,
                       .stacks = analysis->needs & NEED_STACKS,
                       .schedule_stacks = analysis->needs & NEED_SCHEDULE,
                       .schedule_only = analysis->needs & NEED_NO_SAMPLES,
                       .count_leaves = !has_schedule &&
                                       !(analysis->needs & (NEED_STACKS | NEED_TIMELINE |
                                                            NEED_BRANCHES | NEED_EACH_AT_ONCE)),
                       .count_cpus = analysis->needs & NEED_CPUS,
                       .all_threads = analysis->needs & NEED_ALL_THREADS,
                       .visit = visit,
                       .context = context,
                       .pause = look_ahead,
                       .pause_context = analysis,
                   });
}

bool analysis_name(struct analysis *analysis)
{
    bool inlined = analysis->options->inline_frames;

    if (!namer_name_frames(analysis->namer))
        return false;
    return !(inlined || (analysis->needs & NEED_LINES)) ||
           namer_find_lines(analysis->namer, inlined);
}

static inline void count(struct analysis *analysis, const struct replayed_sample *replayed,
                         struct stack stack, uint64_t period)
{
    struct profile *profile = &analysis->profile;
    const struct sample *sample = &replayed->entry->sample;
    struct bucket kind = {
        .event = replayed->event,
        .cluster = replayed->cluster,
        .thread = replayed->thread,
        .ending = replayed->ending,
        .cpu = analysis->needs & NEED_CPUS ? sample->cpu : -1,
    };

    uint32_t id = profile_count(profile, stack, &kind, period);
    if (analysis->needs & NEED_TIMELINE) {
        struct time_window span = entry_span(replayed->entry);
        vec_push(&profile->timeline,
                 (struct moment){span.first, period, id, span.first < span.last});
    }
}

static void count_branches(struct analysis *analysis, const struct replayed_sample *replayed)
{
    struct words branches = replayed->entry->sample.branches;
    struct replayed_sample branch = *replayed;

    branch.ending =
        profile_ending(&analysis->profile, (struct ending){STACK_NONE, NO_ID, .joint = NO_ID});
    for (size_t i = 0; i + 2 < branches.count; i += 3) {
        uint64_t from = words_at(branches, i), to = words_at(branches, i + 1);
        if (from || to) {
            uint32_t frames[] = {replayed_frame(replayed, to), replayed_frame(replayed, from)};
            count(analysis, &branch, (struct stack){frames, COUNT_OF(frames)}, 1);
        }
    }
}

static void count_by_fields(struct analysis *analysis, const struct replayed_sample *replayed)
{
    const struct entry *entry = replayed->entry;
    const struct recorded_event *event = &replayed_recording(replayed)->events.items[entry->event];
    struct ending ending = analysis->profile.endings.items[replayed->ending];
    struct replayed_sample told_apart = *replayed;

    ending.fields = field_picker_pick(&analysis->picker, event->tracepoint, entry->sample.raw);
    told_apart.ending = profile_ending(&analysis->profile, ending);
    count(analysis, &told_apart, replayed->stack, entry->sample.period);
}

bool analysis_count(void *context, const struct replayed_sample *replayed)
{
    struct analysis *analysis = context;

    if (analysis->needs & NEED_BRANCHES)
        count_branches(analysis, replayed);
    else if (analysis->options->fields.count)
        count_by_fields(analysis, replayed);
    else
        count(analysis, replayed, replayed->stack, replayed->entry->sample.period);
    return true;
}

/* For a view without names, they only help to judge chains, so it goes on with those it can get. */
static void name_quietly(struct analysis *analysis)
{
    struct profile *profile = &analysis->profile;
    bool wanted = analysis->finisher.filter;

    vec_for_each (const struct ending, ending, &profile->endings)
        wanted |= ending->end == STACK_FRAME_POINTERS || ending->end == STACK_UNVERIFIED;
    if (wanted) {
        enum diag_level level = diag_set_level(DIAG_SILENT);
        namer_name_frames(analysis->namer);
        diag_set_level(level);
    }
    vec_for_each (struct frame, frame, &profile->frames)
        if (frame->function == NO_ID)
            frame->function = profile_function(
                profile, (struct function){"", frame->binary, .address = NO_ADDRESS});
}

/* Whatever the filters say of a wait's stack, it may be that of another's waker or cause. */
static void finish_wait_stacks(struct analysis *analysis)
{
    struct schedule *schedule = &analysis->schedule;
    struct filter *filter = analysis->finisher.filter;

    analysis->finisher.filter = NULL;
    while (schedule->named_stacks.count < schedule->stacks.keys.count) {
        uint32_t ending;
        struct stack stack =
            schedule_raw_stack(schedule, (uint32_t)schedule->named_stacks.count, &ending);
        finisher_edit(&analysis->finisher, &stack, &ending);
        schedule_name_stack(schedule, &analysis->profile, stack);
    }
    analysis->finisher.filter = filter;
}

bool analysis_passes_wait(struct analysis *analysis, const struct wait *wait)
{
    if (!analysis->finisher.filter)
        return true;
    if (wait->stack == NO_ID)
        return false;
    if (wait->stack >= analysis->schedule.named_stacks.count) {
        analysis->naming_failed = analysis->naming_failed || !analysis_name(analysis);
        if (analysis->naming_failed)
            return false;
        finish_wait_stacks(analysis);
    }
    return finisher_passes(&analysis->finisher, schedule_stack(&analysis->schedule, wait->stack),
                           true);
}

static void finish_schedule(struct analysis *analysis)
{
    struct schedule *schedule = &analysis->schedule;
    size_t kept = 0;

    finish_wait_stacks(analysis);
    vec_for_each (struct wait *, wait, &schedule->waits) {
        if (analysis_passes_wait(analysis, *wait))
            schedule->waits.items[kept++] = *wait;
        else
            wait_release(*wait);
    }
    schedule->waits.count = kept;
}

bool analysis_finish(struct analysis *analysis)
{
    if (!analysis->feed.read)
        progress_show("naming", -1);
    if (analysis->needs & NEED_NO_NAMES)
        name_quietly(analysis);
    else if (analysis->naming_failed || !analysis_name(analysis))
        return false;

    finish_schedule(analysis);
    if (finisher_has_work(&analysis->finisher))
        profile_finish(&analysis->profile, finisher_edit, &analysis->finisher);
    profile_add_up(&analysis->profile);
    return true;
}

bool analysis_init(struct analysis *analysis, const struct options *options,
                   const char *const *files, size_t file_count, unsigned needs)
{
    bool ok = analysis_begin(analysis, options, needs);

    for (size_t i = 0; ok && i < file_count; i++)
        ok = analysis_read(analysis, files[i], analysis_count, analysis);
    return ok && analysis_finish(analysis);
}

void analysis_deinit(struct analysis *analysis)
{
    host_unwinder_destroy(analysis->unwinder);
    namer_destroy(analysis->namer);
    locator_destroy(analysis->locator);
    field_picker_deinit(&analysis->picker);
    finisher_deinit(&analysis->finisher);
    joiner_destroy(analysis->joiner);
    filter_deinit(&analysis->filter);
    schedule_deinit(&analysis->schedule);
    profile_deinit(&analysis->profile);
    vec_for_each (struct recording *, recording, &analysis->recordings)
        recording_close(*recording);
    vec_deinit(&analysis->recordings);
}
