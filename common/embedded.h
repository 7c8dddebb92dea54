/* Files that the build turns into data: see embed() in report/CMakeLists.txt. */
#pragma once

#include <stddef.h>

struct embedded_file {
    const char *name;           /* Within their folder. NULL ends a list. */
    const unsigned char *bytes; /* Followed by a NUL. */
    size_t size;
};
