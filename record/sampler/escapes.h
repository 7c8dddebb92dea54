/* Processes that escape the recording. When a process executes a setuid, setgid or unreadable file,
 * or one with capabilities, the kernel takes our events off it and reports an EXIT. Only /proc
 * shows that it goes on. Zeroed storage is ready for use. */
#pragma once

#include "common/process/tasks.h"
#include "record/targets/command.h"

struct escapes {
    VEC(int32_t) exited; /* Since the last check. */
    VEC(struct survivor) survivors;
    bool any;
};

void escapes_note_exit(struct escapes *escapes, int32_t pid);
/* After each round. It warns of a process in the second round after its EXIT. */
void escapes_check(struct escapes *escapes, const struct tasks *tasks);
void escapes_deinit(struct escapes *escapes);

/* For those that were gone too soon for /proc to show: the command's CPU time still has theirs. */
void escapes_check_time(struct escapes *escapes, const struct command *command, uint64_t watched);
/* The warning itself. */
void escapes_tell(struct escapes *escapes, const char *name);
