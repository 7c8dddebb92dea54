#include "report/command/command.h"
#include "report/command/help.h"
#include "report/host/overwrite.h"
#include "report/host/progress.h"

static enum exit_status run(const struct view *view, struct options *options)
{
    if (options->help) {
        help_print(view);
        return STATUS_OK;
    }
    if (options->version) {
        puts("report (thumbprof) " THUMBPROF_VERSION);
        return STATUS_OK;
    }
    diag_set_level(options->quiet ? DIAG_WARNINGS : options->verbose ? DIAG_DETAILS : DIAG_NOTES);
    if (!options->quiet)
        progress_enable();

    enum exit_status status =
        view->run ? view->run(options) : view_show(options, view->needs, NULL, view->write);
    progress_clear();
    return overwrite_hits_input() ? STATUS_USAGE : status;
}

int main(int argc, char **argv)
{
    struct command command;

    diag_init("report", STATUS_FAILED);
    argv = host_init(argv);
    enum exit_status status = command_init(&command, argv + (argc > 0))
                                  ? run(command.view, command.options)
                                  : STATUS_USAGE;
    command_deinit(&command);
    return (int)status;
}
