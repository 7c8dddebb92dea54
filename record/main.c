#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "common/diag.h"
#include "record/exit_status.h"
#include "record/modes/modes.h"
#include "record/targets/named.h"

/* An init script may have closed one. The recording must not take its number, and our messages. */
static void occupy_standard_descriptors(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            open("/", O_RDONLY | O_CLOEXEC);
}

static int run(struct options *options)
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
    if (!named_resolve(options))
        return EXIT_RECORD_FAILED;
    return options->count_only ? run_counting(options) : run_recording(options);
}

int main(int count, char **arguments)
{
    struct options options;
    int status = EXIT_RECORD_FAILED;

    (void)count;
    occupy_standard_descriptors();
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
