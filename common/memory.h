/* Allocation that cannot fail: without memory the program ends, with a message. So a size that
 * comes from a file is checked against that file before it gets here. Release with free(). */
#pragma once

#include <stddef.h>

#include "common/compiler.h"

NEVER_NULL void *xmalloc(size_t size);
NEVER_NULL void *xcalloc(size_t count, size_t size);
NEVER_NULL void *xrealloc(void *block, size_t count, size_t size);
NEVER_NULL char *xstrdup(const char *text);
NEVER_NULL char *xstrndup(const char *text, size_t limit);
NEVER_NULL char *xformat(const char *format, ...) PRINTF_LIKE(1, 2);
