/* Samples are held in batches, so that each batch's new binaries are named together. */
#include "report/profile/counts.h"
#include "report/view.h"
#include "report/views/script/printer.h"

enum {
    BATCH_SAMPLES = 4096,
    BATCH_NANOSECONDS = 500000000,
    RARE_FIELDS = SAMPLE_ADDR | SAMPLE_WEIGHT | SAMPLE_WEIGHT_STRUCT | SAMPLE_DATA_SRC |
                  SAMPLE_RAW | SAMPLE_BRANCH_STACK,
};

struct script {
    struct analysis analysis;
    struct printer printer;
    void (*write)(struct printer *printer, const struct held_sample *sample);
    uint64_t written;
    bool holds_all; /* What it writes depends on the whole recording. */

    VEC(struct held_sample) batch;
    struct arena batch_storage;
};

/* The closing notes are worked out from the profile. */
static void count(struct profile *profile, const struct held_sample *sample)
{
    struct bucket kind = {
        .event = sample->event, .thread = sample->thread, .ending = sample->ending, .cpu = -1};
    profile_count(profile, (struct stack){sample->stack.frames, 1}, &kind, sample->period);
}

static bool write_batch(struct script *script)
{
    uint64_t limit = script->analysis.options->limit;

    if (!analysis_name(&script->analysis))
        return false;
    vec_for_each (struct held_sample, sample, &script->batch) {
        if (!finisher_edit(&script->analysis.finisher, &sample->stack, &sample->ending))
            continue;
        count(&script->analysis.profile, sample);
        if (!limit || script->written++ < limit)
            script->write(&script->printer, sample);
    }
    output_flush(script->printer.out);
    script->batch.count = 0;
    arena_deinit(&script->batch_storage);
    return true;
}

static const struct sample_extras *hold_extras(struct arena *storage, const struct entry *entry)
{
    const struct sample *sample = &entry->sample;
    struct sample_extras extras = {
        .address = sample->address,
        .weight = sample->weight,
        .data_source = sample->data_source,
        .raw = {arena_copy(storage, sample->raw.data, sample->raw.size), sample->raw.size},
        .branches = {arena_copy(storage, sample->branches.data, 8 * sample->branches.count),
                     sample->branches.count},
        .remarks =
            entry->remarks ? arena_copy(storage, entry->remarks, strlen(entry->remarks)) : NULL,
    };
    return arena_copy(storage, &extras, sizeof extras);
}

static bool hold_sample(void *context, const struct replayed_sample *replayed)
{
    struct script *script = context;
    const struct options *options = script->analysis.options;
    const struct entry *entry = replayed->entry;
    struct stack stack = replayed->stack;
    struct held_sample held = {
        .recording = replayed_recording(replayed),
        .recorded_event = entry->event,
        .event = replayed->event,
        .thread = replayed->thread,
        .ending = replayed->ending,
        .cpu = entry->sample.cpu,
        .time = entry->sample.time,
        .period = entry->sample.period,
        .ip = entry->sample.ip,
        .stack = {arena_copy(&script->batch_storage, stack.frames, stack.depth * sizeof(uint32_t)),
                  stack.depth},
    };

    if ((held_sample_event(&held)->attr.sample_type & RARE_FIELDS) || entry->remarks)
        held.extras = hold_extras(&script->batch_storage, entry);
    vec_push(&script->batch, held);

    /* The limit of time is for someone who watches a device through a pipe. */
    bool due = script->batch.count >= BATCH_SAMPLES ||
               held.time > script->batch.items[0].time + BATCH_NANOSECONDS;
    if (script->holds_all || !due)
        return true;
    if (!analysis_name(&script->analysis))
        return false;
    script->holds_all =
        strcmp(options->files.items[0], "-") != 0 && filter_is_unsettled(&script->analysis.filter);
    return script->holds_all || write_batch(script);
}

static bool write_samples(struct script *script)
{
    const struct options *options = script->analysis.options;
    struct output out;

    if (!output_begin(&out, options->output))
        return false;
    script->printer = (struct printer){.out = &out, .profile = &script->analysis.profile};
    script->analysis.finisher.keep_strays = true;

    bool ok = true;
    vec_for_each (const char *const, file, &options->files)
        ok = ok && analysis_read(&script->analysis, *file, hold_sample, script);
    ok = output_end(&out, ok && write_batch(script));

    vec_deinit(&script->printer.frame_texts);
    arena_deinit(&script->printer.storage);
    buffer_deinit(&script->printer.scratch);
    script->printer.out = NULL;
    return ok;
}

static enum exit_status run(struct options *options)
{
    bool as_json = options->format == FORMAT_JSON;
    struct script script = {.write = as_json ? printer_write_json : printer_write_text,
                            .holds_all = options->inline_frames || options->join};
    bool ok = analysis_begin(&script.analysis, options, NEED_STACKS) && write_samples(&script);
    if (ok) {
        profile_add_up(&script.analysis.profile);
        analysis_print_notes(&script.analysis);
    }
    vec_deinit(&script.batch);
    arena_deinit(&script.batch_storage);
    analysis_deinit(&script.analysis);
    return ok ? STATUS_OK : STATUS_FAILED;
}

static const struct cli_option own_options[] = {
    OPTION_LIMIT("show at most N samples"),
};

const struct view script_view = {
    .name = "script",
    .summary = "every sample, in time order",
    .examples = "report script --time +0.1,+0.2\n"
                "report script --limit 2 --format json\n",
    .takes = TAKES_ALL,
    .own = CLI_OF(own_options),
    .formats = FORMAT_TEXT | FORMAT_JSON,
    .run = run,
};
