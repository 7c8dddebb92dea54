/* Takes one file out of a zip archive. These print nothing. */
#pragma once

#include "common/buffer.h"
#include "common/zip.h"

enum { ZIP_INFLATED_MAX = 256 << 20 };

enum zip_outcome { ZIP_FOUND, ZIP_ABSENT, ZIP_TOO_LARGE, ZIP_UNREADABLE };

/* `*contents` is in the archive if the file is stored, or else in `inflated`, which the caller
 * releases in any case. */
enum zip_outcome zip_unpack(struct span archive, const struct zip_member *member,
                            struct buffer *inflated, struct span *contents);
/* The same by name. */
enum zip_outcome zip_extract(struct span archive, const char *name, struct buffer *inflated,
                             struct span *contents);
