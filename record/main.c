#include <errno.h>
#include <string.h>

#include "common/diag.h"
#include "record/exit_status.h"
#include "record/modes/modes.h"

static int run(const struct options *options)
{
    if (options->help) {
        options_print_help();
        return 0;
    }
    if (options->version) {
        puts("record (thumbprof) " THUMBPROF_VERSION);
        return 0;
    }
    if (options->check)
        return run_check();
    if (options->list)
        return run_list(options);
    return options->count_only ? run_counting(options) : run_recording(options);
}

int main(int count, char **arguments)
{
    struct options options;
    int status = EXIT_RECORD_FAILED;

    (void)count;
    diag_init("record", EXIT_RECORD_FAILED);
    if (options_parse(&options, arguments)) {
        if (options.quiet)
            diag_set_level(DIAG_WARNINGS);
        status = run(&options);
    }
    options_deinit(&options);
    if (fflush(stdout) != 0)
        die("cannot write to standard output: %s", strerror(errno));
    return status;
}
