/* simpleperf's symbol tables, in all the forms that they have had. The two feature sections are
 * declared in simpleperf.h. Each returns false, with no message, if its record is malformed. */
#pragma once

#include "report/input/perf/file.h"

bool simpleperf_apply_kallsyms(struct perf_file *file, struct cursor *c);
bool simpleperf_apply_binary(struct perf_file *file, struct cursor *c);
bool simpleperf_apply_symbol(struct perf_file *file, struct cursor *c);
