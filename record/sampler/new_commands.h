/* The kernel tells that a process has executed a program, but not its path or its arguments. This
 * reads them from /proc while the process lives. Zeroed storage is ready for use. */
#pragma once

#include "record/records.h"

struct new_commands {
    VEC(int32_t) pids; /* That have executed something since the last round. */
};

void new_commands_note(struct new_commands *commands, struct span record);
/* After a round: passes on a COMM record for each, with that trailer's time. */
void new_commands_describe(struct new_commands *commands, const struct tasks *tasks,
                           const struct attr *attr, struct sample trailer, record_consumer *consume,
                           void *context);
void new_commands_deinit(struct new_commands *commands);
