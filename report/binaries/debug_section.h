/* Debug sections, which may be compressed with zlib or zstd. */
#pragma once

#include "common/buffer.h"
#include "report/binaries/locator.h"

/* The contents of `.debug_NAME` or `.zdebug_NAME`, in the file or else in `storage`. Empty if there
 * is no such section, and, with a warning, if it cannot be decompressed. */
struct span debug_section_read(const struct located_file *file, const char *name,
                               struct buffer *storage);
