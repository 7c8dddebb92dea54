/* report's command line. A string is NULL if not given. */
#pragma once

#include "common/cli.h"
#include "report/binaries/locator.h"
#include "report/input/recording.h"
#include "report/profile/filter.h"

enum exit_status { STATUS_OK, STATUS_FAILED, STATUS_USAGE, STATUS_LIMIT_PASSED };

struct options {
    const struct view *view;
    cli_list files; /* At least one. */
    const char *output;
    const char *format; /* Not checked yet: each view knows its own. */

    struct input_settings input;
    struct symbol_settings symbols;
    struct filter_settings filter;
    bool inline_frames, join;

    const char *sort;
    bool children, callers, branches;
    uint64_t limit;       /* 0 if not given. */
    double percent_limit; /* Negative if not given. */
    bool weigh_samples;   /* --weight samples */

    cli_list source; /* Each is DIR or OLD=NEW. */
    bool full;       /* annotate folds nothing. */

    double fail_above; /* Negative if not given. */
    bool absolute;

    bool quiet, verbose, help, version;
};

/* `arguments` leaves out the program's name. False on bad usage. */
bool options_init(struct options *options, char **arguments);
void options_deinit(struct options *options);
void options_print_help(void);
