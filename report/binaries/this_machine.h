/* Whether the machine that runs report is the one that was profiled. The answers come from /proc
 * and /sys, so on a system without those they are simply no. */
#pragma once

#include "common/buffer.h"
#include "report/input/recording_info.h"

/* Zeroed storage is ready: the facts are read when first asked for. */
struct this_machine {
    bool known;
    struct buffer hostname, os_release, vdso;
    struct build_id kernel;
};

/* The host name and the kernel release agree, and no build id says that the kernel is another. */
bool this_machine_made(struct this_machine *machine, const struct recording_info *recording);
bool this_machine_runs_kernel(struct this_machine *machine, const struct build_id *id);
/* A copy of the vDSO that the kernel gave this process. Empty if there is none. */
struct span this_machine_vdso(struct this_machine *machine);
void this_machine_deinit(struct this_machine *machine);
