/* The numbers that the kernel's records give a file. On an overlay they differ from stat()'s, and
 * from one Linux to the next, so we ask instead of predicting. */
#pragma once

#include "common/perf/task_records.h"

/* Maps the file, and gives the device and inode in the record of that. False if it cannot. */
bool kernel_view_of_file(const char *way, struct map_record *view);
