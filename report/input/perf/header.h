/* The start of a perf.data, and in file mode the sections that it points to. */
#pragma once

#include "report/input/perf/file.h"

bool header_recognize(struct span head);
/* Reads all but the records, and leaves the source at the first of those. */
bool header_read(struct perf_file *file);
