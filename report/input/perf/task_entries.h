/* The kernel's records other than samples, as entries about tasks and their code. */
#pragma once

#include "report/input/perf/file.h"

/* False if the record makes no entry, or on a failure. */
bool task_entry_decode(struct perf_file *file, const struct record *record, struct entry *entry);
