/* The lines of /proc/PID/maps. */
#pragma once

#include "common/perf/task_records.h"

/* Takes the next line off `text`, which it changes and `map` then points into. The pid and tid are
 * left zero. False at the end, or if `text` is NULL. */
bool maps_take(char **text, struct map_record *map);

/* Unlike "[heap]" or "//anon". */
static inline bool is_file_path(const char *path)
{
    return path[0] == '/' && path[1] != '/';
}
