/* Which samples count. */
#pragma once

#include "common/cli.h"

/* As typed. Each item may be several values with commas between; one match is enough. */
struct filter_settings {
    cli_list events, comms, pids, tids, cpus, dsos, symbols;
    const char *time;
};
