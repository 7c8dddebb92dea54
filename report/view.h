/* A view or an export format: what it takes, and how it is run. Its help and the warnings about
 * unused options follow from this. To add one, define it and list it in command/catalogue.c. */
#pragma once

#include "common/diag.h"
#include "report/analysis.h"
#include "report/output/output.h"

enum exit_status { STATUS_OK, STATUS_FAILED, STATUS_USAGE, STATUS_LIMIT_PASSED };

/* fail(), as the status of bad usage. */
#define fail_usage(...) ((void)fail(__VA_ARGS__), STATUS_USAGE)

typedef void view_writer(struct analysis *analysis, struct output *out);

struct view {
    const char *name, *summary;
    const char *operands; /* NULL for "[FILE...]". */
    const char *remarks;  /* Lines for its help. May be NULL. */
    const char *examples; /* A command on each line. */
    unsigned takes;       /* Of the shared options. */
    struct cli own; /* If its first operand ends the options, it has a command line of its own. */
    const struct view
        *extends; /* It takes that one's options too, and its struct starts with that one's. */
    size_t options_size; /* If not 0, of a struct that starts with a struct options. */

    unsigned formats;   /* Of a view. */
    const char *suffix; /* Of an export format: such an output file needs no --format. */
    bool is_binary;

    /* Either `run`, or the arguments for view_show(). */
    enum exit_status (*run)(struct options *options);
    view_writer *write;
    unsigned needs;
    void (*release)(struct options *options); /* What its own options hold. May be NULL. */
};

/* Reads the files, writes the result and prints the closing notes. `check` may be NULL. It is for
 * options whose use only the recordings can prove wrong, and says why. */
enum exit_status view_show(const struct options *options, unsigned needs,
                           bool (*check)(struct analysis *analysis), view_writer *write);
