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

bool analysis_read(struct analysis *analysis, const char *path, sample_visitor *visit,
                   void *context)
{
    const struct input_settings *settings = &analysis->options->input;
    struct recording *recording = analysis->feed.read
                                      ? recording_open_feed(analysis->feed, settings)
                                      : recording_open(path, settings);
    if (!recording)
        return false;

    vec_push(&analysis->recordings, recording);
    namer_add_recording(analysis->namer, recording_info(recording));
    return replay_recording(
        recording, &(struct replay_settings){
                       .profile = &analysis->profile,
                       .filter = &analysis->filter,
                       .unwinder = analysis->unwinder,
                       .joiner = analysis->joiner,
                       .stacks = analysis->needs & NEED_STACKS,
                       .count_leaves = !(analysis->needs & (NEED_STACKS | NEED_TIMELINE |
                                                            NEED_BRANCHES | NEED_EACH_AT_ONCE)),
                       .count_cpus = analysis->needs & NEED_CPUS,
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
    if (analysis->needs & NEED_TIMELINE)
        vec_push(&profile->timeline, (struct moment){sample->time, period, id});
}

static void count_branches(struct analysis *analysis, const struct replayed_sample *replayed)
{
    struct words branches = replayed->entry->sample.branches;
    struct replayed_sample branch = *replayed;

    branch.ending = profile_ending(&analysis->profile, (struct ending){STACK_NONE, NO_ID, NO_ID});
    for (size_t i = 0; i + 2 < branches.count; i += 3) {
        uint64_t from = words_at(branches, i), to = words_at(branches, i + 1);
        if (from || to) {
            uint32_t frames[] = {replayed_frame(replayed, to), replayed_frame(replayed, from)};
            count(analysis, &branch, (struct stack){frames, COUNT_OF(frames)}, 1);
        }
    }
}

bool analysis_count(void *context, const struct replayed_sample *replayed)
{
    struct analysis *analysis = context;

    if (analysis->needs & NEED_BRANCHES)
        count_branches(analysis, replayed);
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

bool analysis_finish(struct analysis *analysis)
{
    if (!analysis->feed.read)
        progress_show("naming", -1);
    if (analysis->needs & NEED_NO_NAMES)
        name_quietly(analysis);
    else if (!analysis_name(analysis))
        return false;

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
    if (analysis->locator) {
        host_unwinder_destroy(analysis->unwinder);
        namer_destroy(analysis->namer);
        locator_destroy(analysis->locator);
    }
    finisher_deinit(&analysis->finisher);
    joiner_destroy(analysis->joiner);
    filter_deinit(&analysis->filter);
    profile_deinit(&analysis->profile);
    vec_for_each (struct recording *, recording, &analysis->recordings)
        recording_close(*recording);
    vec_deinit(&analysis->recordings);
}
