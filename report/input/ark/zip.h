/* Takes one file out of a zip archive, which is what an application package (.hap) is. */
#pragma once

#include "common/buffer.h"

enum { ZIP_INFLATED_MAX = 256 << 20 };

enum zip_outcome { ZIP_FOUND, ZIP_ABSENT, ZIP_TOO_LARGE, ZIP_UNREADABLE };

bool zip_recognize(struct span bytes);
/* `*contents` is in the archive if the file is stored, or else in `inflated`, which the caller
 * releases in any case. Prints nothing. */
enum zip_outcome zip_extract(struct span archive, const char *name, struct buffer *inflated,
                             struct span *contents);
