/* Where stat() and the kernel's records of mappings give different numbers for one file. What they
 * say of an overlay differs from one Linux to the next, so we ask instead of predicting. */
#pragma once

#include "common/perf/task_records.h"

enum layering {
    LAYERS_NONE,
    LAYERS_SUBVOLUMES, /* btrfs and bcachefs: stat() gives each a device of its own. */
    LAYERS_OVERLAY,
};

enum layering kernel_view_layering(const char *way);
/* Maps the file, and gives the device and inode in the kernel's record of that. False if it cannot.
 */
bool kernel_view_of_file(const char *way, struct map_record *view);
