/* Our folder on a device, in the first place that has room and lets a program run. It stays between
 * runs, so the program is sent once and the files are found again:
 *
 *     /tmp/thumbprof-USER/program-CHECKSUM/NAME
 *     /tmp/thumbprof-USER/work/              the files, and the link's current folder */
#pragma once

#include "common/cli.h"
#include "report/device/link.h"

/* Paths on this machine. */
struct cargo {
    const char *program, *program_name; /* It must succeed when given --version. */
    const cli_list *files;              /* A folder goes with all that it holds. */
    struct span input;                  /* It becomes WORKSPACE_INPUT, unless it is empty. */
    const char *const *left_out;        /* Up to a NULL: files that a folder goes without. */
};

#define WORKSPACE_INPUT "../input"

/* Returns the program's path on the device, for the caller to free. */
char *workspace_prepare(struct link *link, const struct cargo *cargo);
