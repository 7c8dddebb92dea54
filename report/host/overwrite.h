/* Keeps a result from replacing a file that it was made from. Most of those are found along the
 * way, so every file that is opened for reading is compared with the one that is to be replaced. */
#pragma once

#include "report/host/host.h"

/* Call it before any thread starts. If nothing is at `path` yet, nothing will match. */
void overwrite_plan(const char *path);
/* Whether this is the planned file, however it is spelt. "-" is standard input. */
bool overwrite_hits(const char *path);

/* For host_open() and host_map(). */
void overwrite_note_input(const char *path);
bool overwrite_hits_input(void);
