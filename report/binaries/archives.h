/* Our recorder and simpleperf name a library that was mapped from a package, as ARCHIVE!/MEMBER.
 * Linux perf has only the package and an offset in it, so there it takes the package to tell. */
#pragma once

#include "common/perf/task_records.h"
#include "report/binaries/locator.h"

/* If `map` is of a library in an archive that is on this machine, makes it a mapping of that
 * library. Returns its new path, for the caller to free, or else NULL. */
char *archive_resolve_map(struct locator *locator, const struct recording_info *recording,
                          struct map_record *map);
