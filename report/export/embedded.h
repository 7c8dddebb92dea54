/* The files of report/export/page, which the build turns into data. */
#pragma once

#include <stddef.h>

struct embedded_file {
    const char *name;           /* Without a folder. NULL ends the list. */
    const unsigned char *bytes; /* Followed by a NUL. */
    size_t size;
};

extern const struct embedded_file embedded_files[];
