/* `report run`: records on a device or here, into a local file, and shows the result. */
#include <errno.h>

#include "common/memory.h"
#include "common/text.h"
#include "report/device/workspace.h"
#include "report/export/html/html.h"
#include "report/host/device_paths.h"
#include "report/host/peer.h"
#include "report/run/capture.h"
#include "report/run/gather.h"
#include "report/run/input.h"
#include "report/run/record_line.h"
#include "report/run/recorders.h"
#include "report/views/top/top.h"

/* record's own statuses start here: the recording failed, or the command could not be run. */
enum { STATUS_RECORD_FAILED = 125, STATUS_NOT_FOUND = 127 };

struct run_options {
    struct top_options top;
    const char *device, *recorder;
    cli_list pushed;
    bool opens_page;
    struct record_line record;
};

struct run {
    struct run_options *own;
    struct options *options;
    const char *path; /* Of the recording. */
    path_list pushed_binaries;
    struct link *link; /* NULL on this machine. */
    struct capture capture;
};

static bool check_usage(struct run *run)
{
    struct run_options *own = run->own;
    bool to_standard_output = strcmp(run->path, "-") == 0 && !own->record.prints_text;

    if (!run->options->command.count && !own->record.has_target && !own->record.prints_text)
        return fail(
            "nothing to record: give a command, -p PID or -a; `report run --help` has more");
    if (to_standard_output && (own->top.live || host_terminal_columns(stdout)))
        return fail("-o - writes the recording to standard output; redirect that, and leave out "
                    "--live");
    if ((own->device && !link_check_name(own->device)) || !top_prepare(&own->top))
        return false;
    return !own->top.order.fields.count || own->record.has_events ||
           fail("--sort has no key '%s', and no tracepoint is recorded that could have that field; "
                "`report top --help` has the keys",
                own->top.order.fields.names[0]);
}

/* Now, and not once the recording is made. */
static bool check_files(struct run *run)
{
    cli_list *binaries = &run->options->symbols.binaries;

    vec_for_each (const char *const, file, &run->own->pushed) {
        if (host_status(*file, true).kind == HOST_MISSING)
            return fail("cannot push %s: %s", *file, strerror(ENOENT));
        gather_pushed(*file, &run->pushed_binaries);
    }
    vec_for_each (char *const, file, &run->pushed_binaries)
        vec_push(binaries, *file);

    struct locator *locator = locator_create(&run->options->symbols);
    locator_destroy(locator);
    return locator != NULL;
}

/* Returns the path of record where it is to run. */
static char *place_recorder(struct run *run, struct span input)
{
    const struct run_options *own = run->own;
    char *local = own->recorder ? xstrdup(own->recorder)
                  : run->link   ? recorder_for_device(run->link)
                                : recorder_for_this_machine();

    if (!local || !run->link)
        return local;
    /* With -a or --sched, samples hit it too. */
    vec_push(&run->pushed_binaries, local);
    vec_push(&run->options->symbols.binaries, local);
    const struct capture *capture = &run->capture;
    const char *const *outputs = WORD_LIST(capture->replacement.temporary_path,
                                           capture->replacement.path, capture->old_path);
    char *place = workspace_prepare(run->link,
                                    &(struct cargo){local, "record", &own->pushed, input, outputs});
    if (!place && own->recorder)
        recorder_explain_misfit(run->link, local);
    return place;
}

static bool start_job(struct run *run, const char *recorder, const char *input)
{
    cli_list words = {0};

    vec_push(&words, recorder);
    vec_push(&words, "-o-");
    if (run->options->quiet)
        vec_push(&words, "-q");
    vec_for_each (char *const, word, &run->own->record.words)
        vec_push(&words, *word);
    vec_push(&words, "--");
    vec_for_each (const char *const, word, &run->options->command)
        vec_push(&words, host_as_typed(*word));
    vec_push(&words, NULL);

    bool started = job_start(&run->capture.job, run->link, words.items, input);
    vec_deinit(&words);
    return started;
}

static bool start_recorder(struct run *run)
{
    struct buffer input = {0};

    if (run->own->device) {
        run->link = link_open(run->own->device);
        if (!run->link)
            return false;
    }
    char *recorder =
        !run->link || input_read_ahead(&input) ? place_recorder(run, buffer_span(&input)) : NULL;
    bool started = recorder && start_job(run, recorder, input.size ? WORKSPACE_INPUT : "/dev/null");
    free(recorder);
    buffer_deinit(&input);
    return started;
}

/* Its warnings would come again from the final view. */
static void watch(struct run *run)
{
    enum diag_level level = diag_set_level(DIAG_ERRORS);

    if (capture_await(&run->capture))
        top_watch(&run->own->top, capture_feed(&run->capture));
    diag_set_level(level);
}

/* For one that was given by its path on this machine, or by its bare name. */
static void explain_pushed_command(const struct run *run)
{
    const cli_list *command = &run->options->command;
    const char *name = command->count ? path_last_part(command->items[0]) : "";

    vec_for_each (const char *const, file, &run->own->pushed) {
        if (!name[0] || strcmp(name, path_last_part(*file)) != 0)
            continue;
        if (!run->link)
            note("there is no --device, so nothing was pushed; give one, or run %s", *file);
        else if (!text_starts_with(text_of(command->items[0]), "./"))
            note("%s was pushed to the working folder; run it as ./%s", *file, name);
    }
}

/* Returns record's status, or -1 if it gave none. */
static int record(struct run *run)
{
    if (!start_recorder(run))
        return -1;
    if (run->own->top.live && !run->own->record.prints_text)
        watch(run);
    int status = capture_drain(&run->capture);
    if (status == STATUS_NOT_FOUND)
        explain_pushed_command(run);
    else if (run->link && run->options->command.count)
        input_warn_of_rest();
    return status;
}

static bool open_page(const struct run *run)
{
    struct options options = *run->options;
    char *page = xformat("%s.html", run->path);

    options.output = page;
    options.limit = 0;
    enum diag_level level = diag_set_level(DIAG_ERRORS);
    bool written = html_view.run(&options) == STATUS_OK;
    diag_set_level(level);
    if (written && host_show_file(page))
        note("opened %s", page);
    else if (written)
        warn("cannot open a browser: %s; open %s yourself, or set BROWSER", strerror(errno), page);
    free(page);
    return written;
}

static int record_and_show(struct run *run)
{
    struct capture *capture = &run->capture;

    if (!check_files(run) || !capture_begin(capture, run->path))
        return STATUS_RECORD_FAILED;
    host_count_stops(true);
    int status = record(run);
    bool job_failed = status < 0 || (status >= STATUS_RECORD_FAILED && status <= STATUS_NOT_FOUND);
    bool has_recording = capture_end(capture, job_failed && !run->own->record.prints_text) &&
                         !run->own->record.prints_text;
    if (has_recording) {
        note("the recording is in %s", run->path);
        gather_binaries(run->options, run->link);
    }
    link_close(run->link);
    host_count_stops(false);

    bool shown = !has_recording || (top_show(&run->own->top) == STATUS_OK &&
                                    (!run->own->opens_page || open_page(run)));
    if (status < 0 || capture->has_failed)
        return STATUS_RECORD_FAILED;
    return status || shown ? status : STATUS_FAILED;
}

static enum exit_status run_command(struct options *options)
{
    struct run_options *own = (struct run_options *)options;
    const char *usual_path = own->record.prints_text ? "-" : "perf.data";
    struct run run = {own, options, .path = options->output ? options->output : usual_path};

    if (options->files.count)
        return fail_usage("run makes its own recording, so it takes no --input; -o names the file");
    /* From here on the options are top's: it reads the recording, and writes to standard output. */
    options->output = NULL;
    vec_push(&options->files, run.path);
    if (own->device && !own->device[0])
        own->device = NULL;

    int status = check_usage(&run) ? record_and_show(&run) : STATUS_USAGE;
    vec_free_all(&run.pushed_binaries);
    return (enum exit_status)status;
}

static void release(struct options *options)
{
    struct run_options *own = (struct run_options *)options;

    vec_deinit(&own->pushed);
    vec_free_all(&own->record.words);
}

#define OWN(field) offsetof(struct run_options, field)

/* clang-format off */
static const struct cli_option own_options[] = {
    {"device", 0, "DEVICE", "[USER@]HOST for ssh, adb, or adb:SERIAL; default this machine", cli_set_text, OWN(device)},
    {"push", 0, "FILE", "copy a file or folder to where COMMAND runs on the device; repeatable", cli_add_text, OWN(pushed)},
    {"output", 'o', "FILE", "the recording; default perf.data", cli_set_text, SHARED(output)},
    {"live", 0, NULL, "show the hottest functions of each second meanwhile", cli_set_flag, OWN(top.live)},
    {"open", 0, NULL, "then show the HTML page in the browser", cli_set_flag, OWN(opens_page)},
    {"recorder", 0, "FILE", "the build of record to use, if it is not found", cli_set_text, OWN(recorder)},
    OPTION_SOURCE,
    RECORD_OPTIONS(OWN(record)),
};
/* clang-format on */

const struct view run_view = {
    .name = "run",
    .summary = "a new recording, made on a device or on this machine",
    .remarks =
        "It takes all of record's options, such as -g, -p, -a and --duration, and top's others,\n"
        "such as --sort and --limit. Its exit status is record's.\n",
    .operands = "[--] [COMMAND...]",
    .examples = "report run --device pi@lab --push build/app -g -- ./app\n"
                "report run --device adb -g -p camerad --duration 10 --open\n"
                "report run --device pi@lab -a --live\n",
    .takes = TAKES_ALL,
    .own = {own_options, COUNT_OF(own_options), .first_operand_ends_options = true},
    .extends = &top_view,
    .options_size = sizeof(struct run_options),
    .formats = FORMAT_TEXT | FORMAT_JSON | FORMAT_CSV,
    .run = run_command,
    .release = release,
};
