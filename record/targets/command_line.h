/* What a running process was started as, from /proc. */
#pragma once

#include "common/perf/task_records.h"

/* Fills the name, the parent and the command of `comm`, whose pid is set. They point into
 * `storage`. False if the process is gone. The command is empty for the kernel's threads, and
 * during an exec or an exit. */
bool command_line_read(struct comm_record *comm, struct buffer *storage);
