#include "common/diag.h"
#include "report/host/host.h"
#include "report/host/progress.h"
#include "report/views/view.h"

static enum exit_status run(const struct options *options)
{
    if (options->help) {
        options_print_help();
        return STATUS_OK;
    }
    if (options->version) {
        puts("report (thumbprof) " THUMBPROF_VERSION);
        return STATUS_OK;
    }
    diag_set_level(options->quiet ? DIAG_WARNINGS : options->verbose ? DIAG_DETAILS : DIAG_NOTES);
    if (!options->quiet)
        progress_enable();

    enum exit_status status = options->view->run(options);
    progress_clear();
    return status;
}

int main(int argc, char **argv)
{
    struct options options;

    diag_init("report", STATUS_FAILED);
    argv = host_init(argv);
    enum exit_status status =
        options_init(&options, argv + (argc > 0)) ? run(&options) : STATUS_USAGE;
    options_deinit(&options);
    return (int)status;
}
