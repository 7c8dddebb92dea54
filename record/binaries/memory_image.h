/* Puts a binary together again from a process's memory, for when only the process has it: a library
 * that was upgraded under it, to a user who may not follow /proc/PID/map_files. The result has the
 * code, the unwind tables and the exported names, but no sections. */
#pragma once

#include "record/binaries/image.h"

/* `first` maps the start of the file. If the whole would take more than `size_max`, the image is
 * just its first page, which has the build id, and `*is_whole` is false. */
bool memory_image_read(struct image *image, const struct map_record *first, size_t size_max,
                       bool *is_whole);
